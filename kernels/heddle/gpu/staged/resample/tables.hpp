// Weights that are costly to work out come from a table in workspace, which a launch fills first.
#pragma once

#include <heddle/gpu/tile/grid.hpp>
#include <heddle/nodes/banded.hpp>

namespace heddle::detail {

template <class Band>
concept is_costly_band = requires { requires Band::is_costly; };

template <class Band>
struct tabulated_band {
  using real = typename Band::real;
  static constexpr int fixed_taps = 0;
  static constexpr int most_threads = 128;
  static constexpr int least_blocks = 1;

  Band band;
  real* table;  // each output's weights, from the first input that it covers
  int taps = band.most_taps();

  struct weighting {
    const real* own;
    stretch inputs;

    HEDDLE_DETAIL_INLINE real operator()(int input) const {
      return input >= inputs.first && input < inputs.end ? own[input - inputs.first] : 0;
    }
  };

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return band.inputs(); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return band.outputs(); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int output) const { return band.cover(output); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE weighting weights(int output) const {
    return {table + (index{output} * taps), cover(output)};
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE index entries() const { return index{outputs()} * taps; }

  /// The kernel that fills the table, with a thread for each entry.
  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const index entry = (index{block.index()} * most_threads) + block.thread();
    if (entry >= entries()) return;
    const auto output = static_cast<int>(entry / taps);
    const stretch covered = cover(output);
    const auto input = static_cast<int>(covered.first + (entry % taps));
    if (input < covered.end) table[entry] = band.weights(output)(input);
  }
};

/// Only a node that resamples one axis has such a band.
template <class Node>
concept has_costly_band = Node::policy_type::summed::rank == 1 &&
                          is_costly_band<nth_type<0, decltype(Node::policy_type::bands)>>;

template <class Node>
auto tabulated(const Node& n, [[maybe_unused]] void* scratch) {
  if constexpr (has_costly_band<Node>) {
    using band = tabulated_band<nth_type<0, decltype(n.policy.bands)>>;
    return banded_node<typename Node::operand_type, typename Node::policy_type::summed>(
        n.shape, nth<0>(n.children),
        band{nth<0>(n.policy.bands), static_cast<typename band::real*>(scratch)});
  } else {
    return n;
  }
}

}  // namespace heddle::detail
