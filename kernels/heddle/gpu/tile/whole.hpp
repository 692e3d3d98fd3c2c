// Whether a kernel may load packs with no test of where they lie.
#pragma once

#include <heddle/gpu/tile/grid.hpp>
#include <heddle/nodes/leaf.hpp>

namespace heddle::detail {

/// Whether, in each view of a tree, the packs along `Inner` are adjacent elements that start on a
/// pack's boundary. The `domain` has the extents that are visited.
template <char Inner, class Tree, class Domain>
bool has_aligned_packs(const Tree& tree, const Domain& domain, int lanes) {
  bool aligned = true;
  for_each_node(tree, [&]<class Node>([[maybe_unused]] const Node& n) {
    if constexpr (in_memory<Node> && has<typename Node::names, Inner>) {
      aligned =
          aligned && index(at<Inner>(n.policy.strides)) == 1 &&
          rows_aligned<Inner>(leaf_view(n), arrange<typename Node::names>(domain, n.shape), lanes);
    }
  });
  return aligned;
}

}  // namespace heddle::detail
