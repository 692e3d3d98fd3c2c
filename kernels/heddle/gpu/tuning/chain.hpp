// The chain kernel's numbers, with which the planner chooses tiles and splits. They suit an H100.
#pragma once

#include <heddle/gpu/tile/grid.hpp>
#include <heddle/gpu/tuning/stencil_blocking.hpp>
#include <heddle/plan/chain/model.hpp>

namespace heddle::detail {

inline constexpr int chain_thread_bits = 8;
inline constexpr int chain_threads = 1 << chain_thread_bits;
/// Where the warps of a block leave their parts of one reduction.
inline constexpr int reduction_bytes = 8 * chain_threads / warp_size;

/// A plain running fold of more planes would drift.
inline constexpr index most_looped_planes = 256;

/// The planes of a folded axis that one block takes, beside so many tiles. More blocks fill the
/// last wave better, and spare some of the quarter wave that its stragglers take. But each leaves a
/// tile of partial results, which costs about two planes.
inline index looped_share(index planes, double tiles) {
  constexpr double wave = planned_multiprocessors * 4;
  const index least = ceil_div(planes, most_looped_planes);
  const index most = lesser(planes, greater(least, convert<index>(2 * wave / tiles)));
  index best = 1;
  double least_cost = infinity<double>;
  for (auto splits = greater<index>(least, 1); splits <= most; splits += 1 + (splits / 8)) {
    const index share = ceil_div(planes, splits);
    const double waves = std::ceil(tiles * static_cast<double>(ceil_div(planes, share)) / wave);
    const double cost = (waves + 0.25) * static_cast<double>(share + 2);
    if (cost < least_cost) best = share;
    least_cost = lesser(least_cost, cost);
  }
  return best;
}

struct chain_tuning {
  static constexpr chain_model model{
      .threads = chain_threads,
      .warp = warp_size,
      // Four blocks fit a multiprocessor, and leave some cache. With 55 KB one chain was 16%
      // faster, and another 45% slower.
      .most_bytes = 47 << 10U,
      .reduction_bytes = reduction_bytes,
      .channels = 8,  // a sector of floats
      // Windows of narrower pixels go to the strip kernel, which has a third of the instructions.
      .least_folded_bytes = 4,
      .most_running = 40,  // in 64 registers
      // Larger filters are bound by their products, and a joint launch has more of those.
      .most_backward_taps = 25,
      .longest_backward_line = most_short_taps,
      .item_cost = 40,
      .access_cost = 3,
      .tile_read_cost = 2,  // it is half as fast as the instructions that ask for it
      .byte_cost = 10,
      .usual_overhead = 1.6,
      .lanes = {4, 6, 8, 12, 16},
      // Whole sectors of floats. Those just under a power of two leave room for a halo.
      .widths = {16, 32, 56, 64, 112, 120, 128},
      .pixel_widths = {8, 12, 16, 20, 24, 28, 32},
      .heights = {8, 16, 24, 32, 48},
  };
};

}  // namespace heddle::detail
