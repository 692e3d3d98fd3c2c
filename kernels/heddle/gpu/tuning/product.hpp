// Which sums of products take the product kernel, and how it tiles and splits them. The numbers
// suit an H100. They are fixed, and not read from the device, so that sums have the same order
// everywhere.
#pragma once

#include <cmath>
#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// Rows, columns and terms are counted in packs.
struct product_problem {
  double batch;
  double rows;
  double columns;
  double terms;
  double products;  // that count

  [[nodiscard]] bool can_be_numbered() const {
    return products > 0 && 8 * greater(greater(rows, columns), terms) <= most_extent;
  }

  [[nodiscard]] double tiles(int row_packs, int column_packs) const {
    return batch * std::ceil(rows / row_packs) * std::ceil(columns / column_packs);
  }
};

inline constexpr double launch_cycles = 5000;

inline constexpr int product_lanes = 4;
/// The packs of terms that a block loads at a time: a cache line of floats.
inline constexpr int product_step = 8;

/// A tile's packs along its rows or its columns, of which a thread has `each`.
struct product_side {
  int packs;
  int each;

  constexpr product_side(index count, int most)
      : packs(count == dynamic
                  ? most
                  : bounded(1 << bits_for(ceil_div<index>(count, product_lanes)), 8, most)),
        each(packs > 8 ? 2 : 1) {}
};

template <class Roles>
struct product_blocking {
  static constexpr product_side rows{Roles::row_count, sizeof(typename Roles::total) > 4 ? 8 : 16};
  static constexpr product_side columns{Roles::column_count, 32};
  static constexpr int threads = (rows.packs / rows.each) * (columns.packs / columns.each);
  static constexpr int least_blocks = 512 / threads;

  /// The multiply-adds of all tiles.
  static double padded(const product_problem& problem) {
    return problem.tiles(rows.packs, columns.packs) * rows.packs * columns.packs * problem.terms *
           product_lanes * product_lanes * product_lanes;
  }

  /// A term takes the reduce kernel so many times as long. Where the batch lies fastest, a block
  /// here uses little of each sector. Integers are added in 64 bits, at half the rate.
  static constexpr double most_gain = floating<typename Roles::total> ? 12 : 4;
  static constexpr double gain = has<typename Roles::batch, Roles::inner> ? 2 : most_gain;

  static bool repays(const product_problem& problem) {
    return problem.can_be_numbered() && padded(problem) < gain * problem.products;
  }

  /// Whether a factor lies neither along its terms nor along its `Lines`. Each of its elements is
  /// then a sector, and the kernel takes nearly twice as long.
  template <class Factor, class Lines>
  static constexpr bool is_gathered = prefers<Factor, last_letter<Lines>>.widest > 0 &&
                                      !prefers<Factor, last_letter<Lines>>.along &&
                                      !prefers<Factor, last_letter<typename Roles::terms>>.along;
  static constexpr bool gathers =
      is_gathered<typename Roles::row_factor, typename Roles::rows> ||
      is_gathered<typename Roles::column_factor, typename Roles::columns>;

  /// Of the faster of the two kernels.
  static double cycles(const product_problem& problem) {
    constexpr double each_cycle = planned_multiprocessors * 128 * 0.65;
    constexpr double step_latency = 2500;
    const double steps = static_cast<double>(share(problem)) / product_step;
    const double waiting =
        ((steps + 1) * step_latency) + (steps * product_step < problem.terms ? launch_cycles : 0);
    return repays(problem) ? greater(padded(problem) * (gathers ? 1.8 : 1) / each_cycle, waiting)
                           : gain * problem.products / each_cycle;
  }

  /// The packs of terms in a split. Splits fill one wave of blocks, and each has some steps.
  static index share(const product_problem& problem) {
    constexpr double least_steps = 2;
    const double steps = std::ceil(problem.terms / product_step);
    const double wave = planned_multiprocessors * least_blocks;
    const double splits =
        lesser(wave / problem.tiles(rows.packs, columns.packs), steps / least_steps);
    return convert<index>(std::ceil(steps / greater(std::floor(splits), 1.0))) * product_step;
  }
};

/// For the extremes of sums over all pairs; see staged/product/slabs.hpp.
inline constexpr index most_slab_pairs = index{1} << 26;

/// The distances of points in space are faster in place.
constexpr bool repays_slabs(index terms, index pairs_each) {
  return terms > 4 && pairs_each <= most_slab_pairs;
}

/// The first stage leaves so many `results`. With few pairs for each it would fill no tile.
constexpr bool repays_pair_stages(index terms, index pairs_each, double results) {
  return repays_slabs(terms, pairs_each) && pairs_each >= 8 && 8 * results <= most_slab_pairs;
}

/// A slab stays in the second-level cache, unless it would then have too few outputs for a tile.
constexpr index outputs_per_slab(index pairs_each) {
  const auto each = bounded<index>(pairs_each, 1, most_slab_pairs);
  return bounded(256 * each, most_slab_pairs / 8, most_slab_pairs) / each;
}

}  // namespace heddle::detail
