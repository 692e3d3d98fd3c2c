// Splits a tree in two for a schedule with phases: a staged subtree, which is computed first, and
// the consumer, which finds that value in its point. `Path::child<Node>` says which child leads to
// the staged subtree, or -1 at that subtree.
#pragma once

#include <heddle/nodes/leaf.hpp>

namespace heddle::detail {

/// The path through each child for which `Test::accepts<Child>`.
template <class Test>
struct path_through {
  template <class Node>
  static constexpr int child() {
    int found = -1;
    for_each_ordinal<Node::arity>([&]<int I>(ordinal<I>) {
      if (Test::template accepts<child_type<Node, I>>) found = I;
    });
    return found;
  }
};

template <class Path, class Node>
const auto& staged_part(const Node& n) {
  if constexpr (constexpr int next = Path::template child<Node>(); next < 0) {
    return n;
  } else {
    return staged_part<Path>(nth<next>(n.children));
  }
}

/// The tree with another in the place of its staged subtree.
template <class Path, class Node, class Other>
auto with_part([[maybe_unused]] const Node& n, const Other& other) {
  if constexpr (Path::template child<Node>() < 0) {
    return other;
  } else {
    return with_children(n, [&]<int I>(ordinal<I>, const auto& child) {
      if constexpr (I == Path::template child<Node>()) {
        return with_part<Path>(child, other);
      } else {
        return child;
      }
    });
  }
}

template <class Path, class Node>
auto consumer_part(const Node& n) {
  return with_part<Path>(n, known_node<staged_key>(staged_part<Path>(n)));
}

}  // namespace heddle::detail
