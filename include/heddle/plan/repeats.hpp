// Finds the costly values that were written more than once without a name, and so are computed
// more than once.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/plan/cuts.hpp>
#include <heddle/plan/print.hpp>
#include <string>
#include <vector>

namespace heddle::detail {

template <class Node>
inline constexpr bool has_costly = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_costly<node<Policy, Value, Shape, Children...>> =
    is_costly(Policy::what) || (has_costly<Children> || ...);

/// It is a template, so that only a file that explains compiles it.
template <class = void>
class repeat_finder {
 public:
  /// The tree must outlive the finder. The names in a `call` mean something only within it.
  template <class Node>
  void add([[maybe_unused]] const Node& n, [[maybe_unused]] const void* scope = nullptr) {
    if constexpr (has_costly<Node>) {
      if constexpr (!is_implied<typename Node::shape_type>) {
        if (is_repeat({&n, are_equal<Node>, scope, Node::names::letters, n.shape.values})) return;
      }
      add_children(n, scope, places_of<Node>{});
    }
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    std::vector<std::string> result;
    for (const entry& e : seen_) {
      if (e.count > 1)
        result.push_back(text("a value ",
                              shape_text(e.letters, [&](int i) { return e.extents[i]; }),
                              " is computed ", e.count, " times; name it with let to share it"));
    }
    return result;
  }

 private:
  struct entry {
    const void* node;
    bool (*equal)(const void*, const void*);  // its address tells the types of nodes apart
    const void* scope;
    const char* letters;
    const index* extents;
    int count = 1;
  };

  template <class Node>
  static bool are_equal(const void* a, const void* b) {
    return same_value(*static_cast<const Node*>(a), *static_cast<const Node*>(b));
  }

  template <class Node, int... I>
  void add_children(const Node& n, const void* scope, std::integer_sequence<int, I...>) {
    (add(nth<I>(n.children),
         labels_for<typename Node::policy_type, I>::type::count > 0 ? &n : scope),
     ...);
  }

  [[gnu::noinline]] bool is_repeat(const entry& next) {
    for (entry& e : seen_) {
      if (e.equal != next.equal || e.scope != next.scope || !e.equal(e.node, next.node)) continue;
      ++e.count;
      return true;
    }
    seen_.push(next);
    return false;
  }

  growing_list<entry> seen_;
};

}  // namespace heddle::detail
