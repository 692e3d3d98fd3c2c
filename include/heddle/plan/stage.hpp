// Splits a tree in two for a schedule with phases: a staged subtree, which is computed first, and
// the consumer, which finds that value in its point. `Path::child<Node>` says which child leads to
// the staged subtree, or -1 at that subtree.
#pragma once

#include <heddle/nodes/leaf.hpp>

namespace heddle::detail {

template <class Path, class Node>
const auto& staged_part(const Node& n) {
  if constexpr (constexpr int next = Path::template child<Node>(); next < 0) {
    return n;
  } else {
    return staged_part<Path>(nth<next>(n.children));
  }
}

template <class Path, class Node>
auto consumer_part(const Node& n) {
  if constexpr (Path::template child<Node>() < 0) {
    return known_node<staged_key>(n);
  } else {
    return with_children(n, []<int I>(ordinal<I>, const auto& child) {
      if constexpr (I == Path::template child<Node>()) {
        return consumer_part<Path>(child);
      } else {
        return child;
      }
    });
  }
}

}  // namespace heddle::detail
