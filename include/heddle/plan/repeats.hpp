// Finds the costly values that were written more than once without a name, and so are computed
// more than once.
#pragma once

#include <algorithm>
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
  void add(const Node& n, const void* scope = nullptr) {
    if constexpr (has_costly<Node> && !is_implied<typename Node::shape_type>) {
      const auto twin = std::ranges::find_if(seen_, [&](const entry& e) {
        return e.type == &type_mark<Node> && e.scope == scope &&
               same_value(*static_cast<const Node*>(e.node), n);
      });
      if (twin != seen_.end()) {
        ++twin->count;
        return;
      }
      seen_.push_back({&n, &type_mark<Node>, scope,
                       shape_text(Node::names::letters, [&](int i) { return n.shape.values[i]; })});
    }
    for_each_child(n, [&]<int I>(ordinal<I>, const auto& child) {
      add(child, labels_for<typename Node::policy_type, I>::type::count > 0 ? &n : scope);
    });
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    std::vector<std::string> result;
    for (const entry& e : seen_) {
      if (e.count > 1)
        result.push_back(text("a value ", e.shape, " is computed ", e.count,
                              " times; name it with let to share it"));
    }
    return result;
  }

 private:
  struct entry {
    const void* node;
    const void* type;
    const void* scope;
    std::string shape;
    int count = 1;
  };

  template <class Node>
  static inline char type_mark = 0;

  std::vector<entry> seen_;
};

}  // namespace heddle::detail
