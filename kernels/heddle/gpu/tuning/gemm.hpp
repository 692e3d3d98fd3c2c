// When a product takes tensor cores, and what a tile of it costs. The numbers suit an H100.
#pragma once

#include <heddle/gpu/tuning/product.hpp>

namespace heddle::detail {

/// The rows of one matrix instruction.
inline constexpr int slab_rows = 64;

/// How many times as fast as the stencil tensor cores are, for one product of pieces.
inline constexpr double tensor_core_gain = 16;

/// The groups that are taken as one, whose filter is 0 between them: as many as fill the narrowest
/// tile. Pieces would take too long for those zeros.
constexpr index bundled_groups(index groups, index inputs, index outputs, int products) {
  for (auto count = lesser<index>(groups, 32 / greater<index>(outputs, 1));
       count > 1 && products == 1; --count) {
    if (groups % count == 0 && count * inputs <= 64 && count * inputs % 8 == 0) return count;
  }
  return 1;
}

/// The stencil takes one group at a time, and so uses little of each sector of an image whose
/// channels lie together. There tensor cores beat it for any bundle with half a tile of outputs.
constexpr bool repays_interleaved_bundles(index groups, index inputs, index outputs, int products) {
  const index count = bundled_groups(groups, inputs, outputs, products);
  return inputs > 0 && count > 1 && count * outputs >= 16;
}

/// Whether tensor cores beat the stencil for groups of so many channels. They work on whole units
/// and on at least 32 columns, once for each product of pieces. Pieces must be packed first, which
/// takes as long as 32 more.
constexpr bool repays_tensor_cores(index groups, index inputs, index outputs, index merged,
                                   int products) {
  const index count = bundled_groups(groups, inputs, outputs, products);
  const index lanes = count * inputs <= 4 ? 4 : next_multiple<index>(count * inputs, 8);
  const double plain =
      static_cast<double>(count) * static_cast<double>(inputs) * static_cast<double>(outputs);
  const auto columns = greater<index>(count * outputs * merged, products > 1 ? 64 : 32);
  return plain * static_cast<double>(merged) >= 64 && plain >= 16 &&
         tensor_core_gain * plain * static_cast<double>(merged) >=
             static_cast<double>(lanes) * static_cast<double>(columns) * products;
}

/// An image that must be packed, and outputs too few for a whole run, cost tensor cores as much as
/// so many products for each output cost the stencil.
constexpr bool repays_packing(index outputs, double products) {
  return outputs >= 8 || products > 128;
}

/// How many times as many taps along an axis a transposed product walks as the stencil, which skips
/// those that miss the input from its tile. A filter much larger than the input has mostly those.
constexpr double walked_in_vain(index taps, index inputs) {
  constexpr index tile_side = 48;
  return greater(static_cast<double>(taps) / static_cast<double>(inputs + tile_side), 1.0);
}

/// The squares of 16 inputs that a band of so many taps, or `dynamic`, lies in.
constexpr int toeplitz_squares(index taps) {
  return taps == dynamic ? 3 : static_cast<int>(lesser<index>(ceil_div<index>(taps + 15, 16), 5));
}

/// Whether a filter on each plane has taps enough for Toeplitz products. Where the planes lie side
/// by side, a block uses a sixteenth of what it loads.
constexpr bool repays_toeplitz(index rows, index columns, bool is_planar) {
  return rows <= 65 && columns <= 65 && columns >= 5 && rows * columns >= (is_planar ? 81 : 441);
}

/// A smaller image would leave most of a block idle.
constexpr bool fills_toeplitz(index height, index width) { return height > 16 && width > 16; }

/// With more, a transposed convolution is mostly stores.
inline constexpr index most_gemm_phases = 64;
/// A product with up to so many output channels fills more of its columns if a row has several
/// outputs. With more, the products of its zeros cost as much as that spares.
inline constexpr index most_stacked_channels = 32;
inline constexpr int stack_heights[] = {2, 3, 4, 8};
inline constexpr index usual_stack_height = 4;

struct gemm_config {
  int rows;
  int columns;
};

inline constexpr gemm_config gemm_configs[] = {
    {256, 128}, {256, 96}, {256, 64}, {256, 32}, {128, 128}};

/// An estimate of the cycles for so many tiles. A step is bound by the tensor cores, by shared
/// memory, which moves a line a cycle, or by the instructions that load its share of a strip. A
/// strip serves `uses` steps, and `eighths` of each line are filled.
inline double gemm_cycles(gemm_config tile, index tiles, index steps, int uses, int eighths) {
  const auto [rows, columns] = tile;
  const int moved = rows + (rows * columns / 64) + (rows / uses) + columns;
  const int multiplying = greater(moved, rows * columns / 32) * eighths / 8;
  const int loading = (600 + (3 * rows / 2)) / uses;
  const index each = (steps * (greater(multiplying, loading) + 50)) + (rows * columns / 16) + 1000;
  return static_cast<double>(ceil_div(tiles, planned_multiprocessors)) * static_cast<double>(each);
}

/// For so many outputs, whose sums are split. Outputs in planes lie otherwise than their parts, and
/// are stored one by one.
inline double combining_cycles(double outputs, index splits, bool in_planes = false) {
  const double each = static_cast<double>(splits) + (in_planes ? 6 : 0);
  return splits > 1 ? launch_cycles + (outputs * each / 250) : 0;
}

/// A tile of a filter's gradient, which has so many `slabs` of rows.
struct filter_grad_form {
  int slabs;
  int columns;
  index splits;
};

/// For a filter with so many slabs and columns in each group. The estimate has a step, which its
/// loads bound, the store of a tile, and the combining. Small tiles fill the card with fewer
/// splits.
inline filter_grad_form choose_filter_grad(index groups, int slabs, index columns, int most_columns,
                                           index steps, int products) {
  constexpr double combined_each_cycle = 450;  // partial sums
  constexpr int narrow = slab_rows;            // a transposed side has its columns in slabs too
  filter_grad_form best{};
  double least = infinity<double>;
  const double weights = double{slab_rows} * slabs * static_cast<double>(groups * columns);
  const std::pair<int, int> choices[] = {{4, most_columns}, {4, narrow}, {2, narrow}};
  for (const auto& [most_slabs, width] : choices) {
    const int used = even_share(greater(slabs, 1), most_slabs);
    const index tiles = groups * ceil_div(slabs, used) * ceil_div<index>(columns, width);
    for (index splits = 1; splits <= bounded<index>(steps, 1, planned_multiprocessors); ++splits) {
      const double each = (static_cast<double>(ceil_div(steps, splits)) * products *
                           (550 + (3 * width) + (70 * used))) +
                          (width * (20 + (6 * used)));
      const double cycles =
          (static_cast<double>(ceil_div(tiles * splits, planned_multiprocessors)) * each) +
          (weights * static_cast<double>(splits) / combined_each_cycle);
      if (cycles < least) best = {used, width, splits};
      least = lesser(least, cycles);
    }
  }
  return best;
}

/// A packed filter takes a launch. But it comes by bulk copies, which counts in a long job, and
/// where a tile of so many rows loads so many strips that the second-level cache sets its pace.
inline bool repays_packed_filter(double cycles, int rows, int strips) {
  return cycles > 100'000 || 8 * index{strips} >= rows;
}

/// Whether a sum of products with such extents, each of which may be `dynamic`, could gain from
/// tensor cores. Pieces must be packed first, which takes as long as the plain units do for 64
/// uses.
constexpr bool may_repay_gemm(index rows, index columns, index terms, int products) {
  const auto exceeds = [](index count, index least) { return count == dynamic || count > least; };
  return products == 1 ? exceeds(terms, 16)
                       : exceeds(terms, 64) && exceeds(rows, 64) && exceeds(columns, 64);
}

/// For a factor that is written to so many bytes, and about as many are read.
inline double packing_cycles(index bytes) {
  return bytes == 0 ? 0 : launch_cycles + (static_cast<double>(bytes) / 800);
}

struct product_gemm_form {
  gemm_config tile{};
  index steps = 0;  // of a split
  double cycles = infinity<double>;
};

/// The problem has single rows, and packs of eight columns and terms.
template <class Rounding>
product_gemm_form choose_product_gemm(const product_problem& problem, int products) {
  product_gemm_form best;
  const auto all_steps = convert<index>(std::ceil(problem.terms / 8));
  constexpr gemm_config choices[] = {{256, 128}, {256, 64}, {128, 128}};
  for (const gemm_config tile : choices) {
    const auto tiles = convert<index>(lesser(problem.tiles(tile.rows, tile.columns / 8), 0x1p40));
    const index most =
        lesser(all_steps, greater<index>(index{2} * planned_multiprocessors / tiles, 1));
    for (index wanted = 1; wanted <= most; wanted += 1 + (wanted / 16)) {
      const index steps = ceil_div(all_steps, wanted);
      const index splits = ceil_div(all_steps, steps);
      if (tile.columns > Rounding::most_columns(tile.rows, steps * products)) continue;
      const double cycles =
          gemm_cycles(tile, tiles * splits, steps * products, 1, 8) +
          combining_cycles(problem.batch * problem.rows * problem.columns * 8, splits);
      if (cycles < best.cycles) best = {tile, steps, cycles};
    }
  }
  return best;
}

}  // namespace heddle::detail
