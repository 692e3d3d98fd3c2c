// Listings: the trees of a `run`, first its bindings and then its statements.
//
// A listing has `binding_count`, `task_count`, the `labels` of its bindings, `tree<I>()`, and
// `out<I>()` for each statement. It may make its trees only when they are asked for.
#pragma once

#include <heddle/plan/graph.hpp>

namespace heddle::detail {

/// The listing as the user wrote it. Each of `Tasks` has a `tree`.
template <class Bindings, class... Tasks>
struct written {
  using labels = Bindings;
  static constexpr int binding_count = Bindings::count;
  static constexpr int task_count = sizeof...(Tasks);

  Bindings bindings;
  tuple<Tasks...> tasks;

  template <int Tree>
  [[nodiscard]] const auto& tree() const {
    if constexpr (Tree < binding_count) {
      return nth<Tree>(bindings).value;
    } else {
      return nth<Tree - binding_count>(tasks).tree;
    }
  }

  template <int Task>
  [[nodiscard]] const auto& out() const {
    return nth<Task>(tasks).out;
  }
};

template <class Listing, int Tree>
struct tree_of {
  using type = std::remove_cvref_t<decltype(std::declval<const Listing&>().template tree<Tree>())>;
};

template <class Listing, int... Tree>
consteval auto make_outline(std::integer_sequence<int, Tree...>) {
  constexpr int sizes[] = {tree_of<Listing, Tree>::type::size...};
  graph<(0 + ... + sizes[Tree]), sizeof...(Tree)> g{};
  g.bindings = Listing::binding_count;
  for (int i = 0; i < int{sizeof...(Tree)}; ++i) g.roots[i + 1] = g.roots[i] + sizes[i];
  const frame names{g.roots, nullptr};
  (describe<typename Listing::labels>(
       static_cast<const typename tree_of<Listing, Tree>::type*>(nullptr), g.vertices, names,
       g.roots[Tree]),
   ...);
  return g;
}

/// The listing's table, before any planning.
template <class Listing>
inline constexpr auto outline = make_outline<Listing>(
    std::make_integer_sequence<int, Listing::binding_count + Listing::task_count>{});

template <int Offset, int Child = 0, class Node>
const auto& descend(const Node& n) {
  if constexpr (Offset == 0) {
    return n;
  } else if constexpr (Offset < child_id<Node, 0, Child + 1>) {
    return descend<Offset - child_id<Node, 0, Child>>(nth<Child>(n.children));
  } else {
    return descend<Offset, Child + 1>(n);
  }
}

/// The tree that holds a vertex.
constexpr int tree_holding(outline_view g, int id) {
  int first = 0;
  for (int last = g.trees; last - first > 1;) {
    const int middle = (first + last) / 2;
    (g.roots[middle] <= id ? first : last) = middle;
  }
  return first;
}

/// The node that is the vertex `Id`: a copy, if its tree is made on demand.
template <int Id, class Listing>
decltype(auto) node_at(const Listing& source) {
  constexpr int tree = tree_holding(outline<Listing>.view(), Id);
  constexpr int offset = Id - outline<Listing>.roots[tree];
  if constexpr (std::is_reference_v<decltype(source.template tree<tree>())>) {
    return descend<offset>(source.template tree<tree>());
  } else {
    const auto root = source.template tree<tree>();
    auto part = descend<offset>(root);
    return part;
  }
}

}  // namespace heddle::detail
