// `narrow`, `split` and their kin give a view of a view, but an index map of a view that has a
// name. This makes views of those too, which kernels can copy in whole vectors.
#pragma once

#include <heddle/nodes/leaf.hpp>

namespace heddle::detail {

template <class Node>
inline constexpr bool may_be_view = in_memory<Node>;
template <class Policy, class Value, class Shape, class Child>
  requires(Policy::keeps_views)
inline constexpr bool may_be_view<node<Policy, Value, Shape, Child>> = may_be_view<Child>;

/// The node as a leaf, if it can be one.
template <class Node>
auto as_leaf(const Node& n) {
  if constexpr (may_be_view<Node> && !in_memory<Node>) {
    return memory_node(n.policy.viewed("run", leaf_view(as_leaf(nth<0>(n.children))), n.shape));
  } else {
    return n;
  }
}

}  // namespace heddle::detail
