// The matrix kernel. A block stays on its multiprocessor and takes tile after tile. Some of its
// threads fill a ring of stages, and run ahead into the next tile while the others store theirs.
//
// The block's `matrix_unit` has the instructions; gemm/instructions.cuh describes them. A `Job` has
//
//   format, transposed             its numbers, and the layout of a stage
//   columns, is_short              the tile's width, and whether it has half the rows
//   tile_at(number)                a tile, with its `steps` for each product of pieces
//   load(tile, thread, ring)       fills that many stages for each, in `for_each_product`'s order
//   store(tile, thread, sums)
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>

namespace heddle::detail {

inline constexpr int most_ring_stages = 6;
/// For each stage, a barrier that opens when it is full and one when it is free.
inline constexpr int ring_barrier_bytes = 2 * most_ring_stages * int{sizeof(std::uint64_t)};

/// One thread's place in the ring.
template <class Unit>
class stage_ring {
 public:
  using unit_type = Unit;

  HEDDLE_DETAIL_DEVICE stage_ring(const Unit& with, int stages, int stage_bytes)
      : unit(with),
        first_(static_cast<int>(
            next_multiple<unsigned>(with.shared() + ring_barrier_bytes, stage_alignment))),
        stages_(stages),
        stage_bytes_(stage_bytes) {}

  HEDDLE_DETAIL_DEVICE void prepare() const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < stages_; ++i) {
      unit.prepare(full(i), Unit::loaders);
      unit.prepare(free(i), Unit::releases);
    }
    unit.order_with_async_proxy();
  }

  /// `fill(stage, barrier)` starts the thread's copies into the next stage.
  template <class Fill>
  HEDDLE_DETAIL_DEVICE void produce(const Fill& fill) {
    unit.await(free(place_), lap_ ^ 1U);
    fill(first_ + (place_ * stage_bytes_), full(place_));
    unit.publish(full(place_));
    advance();
  }

  /// `use(stage)` starts the multiplications of each of the next `count` stages, which is not 0.
  template <class Use>
  HEDDLE_DETAIL_DEVICE void consume(int count, tile_sums& sums, const Use& use) {
    int last = -1;
    HEDDLE_DETAIL_UNROLL_BY(1)
    do {
      unit.await(full(place_), lap_);
      use(first_ + (place_ * stage_bytes_));
      if constexpr (Unit::overlaps) {
        unit.template finish<1>(sums);
        if (last >= 0) unit.release(free(last));
        last = place_;
      } else {
        unit.release(free(place_));
      }
      advance();
    } while (--count > 0);
    if constexpr (Unit::overlaps) {
      unit.template finish<0>(sums);
      unit.release(free(last));
    }
  }

  Unit unit;

 private:
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int full(int place) const {
    return unit.shared() + (16 * place);
  }
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int free(int place) const { return full(place) + 8; }

  HEDDLE_DETAIL_DEVICE void advance() {
    const bool wraps = ++place_ == stages_;
    place_ = wraps ? 0 : place_;
    lap_ ^= unsigned{wraps};
  }

  int first_;
  int stages_;
  int stage_bytes_;
  int place_ = 0;
  unsigned lap_ = 0;
};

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
  int stages;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    stage_ring<typename Block::matrix_unit> ring({block}, stages,
                                                 first_factor_bytes + (job.columns * line_bytes));
    const auto thread = static_cast<int>(block.thread());
    if (thread == 0) ring.prepare();
    block.barrier();
    const auto count = static_cast<unsigned>(job.tiles.count);
    if (thread >= multiplying_threads) {
      ring.unit.start_loading();
      for (unsigned number = block.index(); number < count; number += blocks)
        job.load(job.tile_at(static_cast<int>(number)), thread - multiplying_threads, ring);
      ring.unit.stop_loading();
    } else {
      ring.unit.start_multiplying();
      for (unsigned number = block.index(); number < count; number += blocks) {
        tile_sums sums{};
        add_products(ring, job.tile_at(static_cast<int>(number)).steps, sums);
        job.store(job.tile_at(opaque(static_cast<int>(number))), thread, sums);
      }
    }
  }

 private:
  /// Tensor cores round their sums towards 0, by about 1e-7 of them for each step. So a sum that is
  /// to be as good as a `float`'s moves into an ordinary one after this many.
  static constexpr int most_rough_steps = 20;

  template <class Ring>
  HEDDLE_DETAIL_DEVICE void add_products(Ring& ring, int steps, tile_sums& sums) const {
    if (steps == 0) return;
    if constexpr (format::pieces == 1) {
      multiply(ring, steps, sums);
    } else {
      // Volatile, so that they wait in local memory and leave the registers to the sums.
      [[maybe_unused]] volatile float totals[tile_sums::rows * tile_sums::most_columns];
      const int most = format::pieces < 3 ? steps : most_rough_steps;
      int level = format::pieces - 1;
      int done = 0;
      HEDDLE_DETAIL_UNROLL_BY(1)
      while (done < steps) {
        const int count = level > 0 ? (level + 1) * steps : lesser(steps - done, most);
        multiply(ring, count, sums);
        if (level > 0) {
          sums.for_each([](int, float& sum) { sum /= piece_scale; });
          --level;
          continue;
        }
        if (done > 0) sums.for_each([&](int i, float& sum) { sum += totals[i]; });
        done += count;
        if (done == steps) break;
        sums.for_each([&](int i, float& sum) {
          totals[i] = sum;
          sum = 0;
        });
      }
    }
  }

  template <int Columns = most_tile_columns, class Ring>
  HEDDLE_DETAIL_DEVICE void multiply(Ring& ring, int count, tile_sums& sums) const {
    if constexpr (Columns > Job::column_unit) {
      if (job.columns < Columns) return multiply<Columns - Job::column_unit>(ring, count, sums);
    }
    const auto with_slabs = [&](auto slabs) {
      ring.consume(count, sums, [&](int stage) {
        ring.unit.template multiply<format::type, decltype(slabs)::value, Columns, Job::transposed>(
            stage, sums);
      });
    };
    if (Columns == most_tile_columns && job.is_short) {
      with_slabs(constant < Columns == most_tile_columns && !Job::transposed ? 1 : 2 > {});
    } else {
      with_slabs(constant<2>{});
    }
  }
};

/// Launches a job over a box of tiles.
template <class Job, class Box, class Launch>
void launch_tiles(Job job, const Box& tiles, const matrix_hardware& hardware, index most_items,
                  const Launch& launch) {
  constexpr int spare = ring_barrier_bytes + stage_alignment;
  const int stage_bytes = first_factor_bytes + (job.columns * line_bytes);
  const int stages = lesser((hardware.shared_bytes - spare) / stage_bytes, most_ring_stages);
  for_each_grid<int>(tiles, most_items, [&](const auto& part) {
    job.tiles = part;
    const int blocks = lesser(part.count, hardware.multiprocessors);
    launch(gemm_kernel<Job>{job, blocks, stages},
           launch_shape{static_cast<unsigned>(blocks), gemm_kernel<Job>::most_threads,
                        static_cast<std::size_t>(spare + (stages * stage_bytes)), true,
                        hardware.shared_bytes});
  });
}

}  // namespace heddle::detail
