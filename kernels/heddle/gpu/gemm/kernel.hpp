// The matrix kernel. A block stays on its multiprocessor and takes tile after tile. Some of its
// threads fill a ring of stages, and run ahead into the next tile while the others store theirs.
//
// The block's `matrix_unit` has the instructions; gemm/instructions.cuh describes them. A `Job` has
//
//   format, layout                 its numbers, and a `tile_layout`
//   columns, is_short              the tile's width, and whether it has half the rows
//   column_unit, tiles             what `columns` is a multiple of, and the grid of tiles
//   rounding                       a `sum_rounding`, which `columns` obeys
//   may_be_short                   whether `is_short` can hold
//   may_be_narrow                  whether a line may have only `narrow_units`
//   may_lack_terms                 whether a tile may have no steps
//   tile_at(number)                a tile, with its `steps` for each product of pieces
//   load(tile, thread, ring)       fills that many steps for each, in `for_each_product`'s order
//   with_way_to_load(f)            if it `has_ways_to_load`: calls `f` with `load`'s last arguments
//   store(tile, thread, unit, sums)
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/ring.hpp>
#include <heddle/gpu/gemm/rounding.hpp>
#include <heddle/gpu/gemm/runs.hpp>
#include <heddle/gpu/tile/long_sums.hpp>

namespace heddle::detail {

/// `f(i, j)` for the pieces that meet, the smallest products first.
template <class Format, class F>
HEDDLE_DETAIL_DEVICE void for_each_product(const F& f) {
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int level = Format::pieces - 1; level >= 0; --level) {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i <= level; ++i) f(i, level - i);
  }
}

template <class Job>
struct gemm_kernel {
  using format = typename Job::format;
  static constexpr int most_threads = multiplying_threads + (2 * group_threads);
  static constexpr int least_blocks = 1;
  /// The backend launches it with as many threads as its matrix unit has.
  static constexpr bool needs_tensor_cores = true;

  Job job;
  int blocks;
  ring_layout layout;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    stage_ring<typename Block::matrix_unit> ring({block}, layout);
    const auto thread = static_cast<int>(block.thread());
    if (thread == 0) ring.prepare();
    block.barrier();
    const auto count = static_cast<unsigned>(job.tiles.count);
    if (thread >= multiplying_threads) {
      ring.unit.start_loading();
      const int loader = opaque(thread - multiplying_threads);
      const auto load_tiles = [&](auto... way) {
        for (unsigned number = block.index(); number < count; number += blocks)
          job.load(job.tile_at(static_cast<int>(number)), loader, ring, way...);
      };
      if constexpr (requires { Job::has_ways_to_load; }) {
        job.with_way_to_load(load_tiles);
      } else {
        load_tiles();
      }
      ring.unit.stop_loading();
    } else {
      ring.unit.start_multiplying();

      for (unsigned number = block.index(); number < count; number += blocks) {
        tile_sums sums{};
        add_products(ring, job.tile_at(static_cast<int>(number)).steps, sums);
        job.store(job.tile_at(opaque(static_cast<int>(number))), opaque(thread), ring.unit, sums);
      }
    }
  }

 private:
  using rounding = typename Job::rounding;
  /// The steps between two carries into local memory. In registers, 64 stretches add up well.
  static constexpr int most_steps = rounding::stretch * (rounding::in_registers ? 64 : 1);

  /// The products of the lower levels are small, and so are their errors.
  template <class Ring>
  HEDDLE_DETAIL_DEVICE void add_products(Ring& ring, int steps, tile_sums& sums) const {
    if (Job::may_lack_terms && steps == 0) return;
    const auto each_sum = [&sums](const auto& f) { sums.for_each(f); };
    using carried_sums = long_sums<float, tile_sums::rows * tile_sums::most_columns>;
    carried_sums::memory memory;
    carried_sums carried(memory);
    bool fresh = format::pieces == 1 && !rounding::in_registers;
    if (fresh) ring.unit.start(sums);
    int level = format::pieces - 1;
    int left = (level + 1) * steps;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (;; fresh = false) {
      const int count = lesser(left, level > 0 ? most_coarse_steps : most_steps);
      if constexpr (rounding::in_registers) {
        add_stretches(ring, count, sums);
      } else {
        multiply(ring, count, fresh, sums);
      }
      left -= count;
      if (left > 0) {
        carried.carry(each_sum);
        continue;
      }
      carried.settle(each_sum);
      if (level == 0) break;
      sums.for_each([](int, float& sum) { sum /= piece_scale; });
      left = level-- * steps;
    }
  }

  /// If there are several, the tile is small, and the other half of its sums is 0 before and
  /// after.
  template <class Ring>
  HEDDLE_DETAIL_DEVICE void add_stretches(Ring& ring, int count, tile_sums& sums) const {
    const auto move = [](float& from, float& to) {
      to += from;
      from = 0;
    };
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int left = count;; left -= rounding::stretch) {
      multiply(ring, lesser(left, int{rounding::stretch}), false, sums);
      if (left <= rounding::stretch) break;
      sums.for_each_pair(job.is_short, move);
    }
    if (count > rounding::stretch)
      sums.for_each_pair(job.is_short, [&](float& used, float& spare) { move(spare, used); });
  }

  template <int Columns = most_tile_columns, class Ring>
  HEDDLE_DETAIL_DEVICE void multiply(Ring& ring, int count, bool fresh, tile_sums& sums) const {
    if constexpr (Columns > Job::column_unit) {
      if (job.columns < Columns)
        return multiply<Columns - Job::column_unit>(ring, count, fresh, sums);
    }
    if constexpr (Columns == most_tile_columns && Job::may_be_short) {
      if (job.is_short) return multiply_slabs<1, Columns>(ring, count, fresh, sums);
    }
    multiply_slabs<2, Columns>(ring, count, fresh, sums);
  }

  template <int Slabs, int Columns, int Width = line_units, class Ring>
  HEDDLE_DETAIL_DEVICE void multiply_slabs(Ring& ring, int count, bool fresh,
                                           tile_sums& sums) const {
    if constexpr (Width == line_units && Job::may_be_narrow) {
      if (layout.width == narrow_units)
        return multiply_slabs<Slabs, Columns, narrow_units>(ring, count, fresh, sums);
    }
    ring.template consume<format::type, step_shape<Slabs, Columns, Width, typename Job::layout>>(
        count, fresh, sums);
  }
};

/// Launches a job over a box of tiles.
template <class Job, class Box, class Launch>
void launch_tiles(Job job, const step_order& order, const Box& tiles,
                  const matrix_hardware& hardware, index most_items, const Launch& launch) {
  const ring_layout layout(order, job.is_short ? tile_rows / 2 : tile_rows, job.columns,
                           hardware.shared_bytes);
  for_each_grid<int>(tiles, most_items, [&](const auto& part) {
    job.tiles = part;
    const int blocks = lesser(part.count, hardware.multiprocessors);
    launch(gemm_kernel<Job>{job, blocks, layout},
           launch_shape{static_cast<unsigned>(blocks), gemm_kernel<Job>::most_threads,
                        static_cast<std::size_t>(layout.bytes()), hardware.shared_bytes});
  });
}

}  // namespace heddle::detail
