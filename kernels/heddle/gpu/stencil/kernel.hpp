// The stencil kernel.
//
// A thread owns a stretch of one output column, in registers. The input tile lies in shared memory
// column by column, so for each column of taps a thread reads its inputs 16 bytes at a time and
// uses each for many rows. Neighbouring threads own neighbouring columns, or planes if those are
// adjacent in memory, so loads and stores are coalesced at any width and alignment, and a change of
// layout is free. A filter that needs more than one tile of input is summed in several passes.
#pragma once

#include <heddle/gpu/stencil/loader.hpp>

namespace heddle::detail {

template <class Stencil>
struct stencil_kernel {
  using index_type = int;
  using blocking = stencil_blocking<Stencil>;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  static constexpr int quad = blocking::quad;
  static constexpr int rows = blocking::rows;
  static constexpr int most_threads = blocking::most_threads;
  static constexpr int least_blocks = blocking::least_blocks;

  // Blocks that run together share cache lines: of the input if the filter is dense, or of planes.
  using order = joined<typename Stencil::outer,
                       std::conditional_t<Stencil::dense || blocking::loads_planes_first ||
                                              blocking::stores_planes_first,
                                          axes<row, column, plane>, axes<plane, row, column>>>;

  /// A thread's place in the tile. `group` is past the last for a thread that only helps to load.
  struct place {
    int plane, group, column;
  };

  using sums = pack<sum, rows>[blocking::planes];

  Stencil s;
  stencil_tile tile;
  grid<int, order::rank> tiles;
  numbered_box<3> places;  // of the threads
  stencil_loader<Stencil> loader;
  int threads;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto corner = point_at(order{}, corner_of(static_cast<int>(block.index())));
    const auto thread = static_cast<int>(block.thread());
    sum* shared = reinterpret_cast<sum*>(block.shared());
    sums totals = {};
    if constexpr (blocking::one_pass) {
      for_each_pass([&](const stencil_pass& now) {
        loader.load(s, tile, corner, now, {thread, threads}, shared);
        block.barrier();
        prefetch(static_cast<int>(block.index()), thread);
        const place mine = place_of(thread);
        if (!holds_output(corner, mine)) return;
        add_products(now, mine, shared, totals);
        store(corner, mine, totals);
      });
    } else {
      const place mine = place_of(thread);
      const bool computes = holds_output(corner, mine);
      for_each_pass([&](const stencil_pass& now) {
        loader.load(s, tile, corner, now, {thread, threads}, shared);
        block.barrier();
        if constexpr (blocking::is_thin && blocking::light_producer) {
          if (thread < rows) loader.prefetch_row(s, tile, corner, now.channel + 1, thread);
        }
        if (computes) add_products(now, mine, shared, totals);
        block.barrier();
      });
      if (computes) store(corner, mine, totals);
    }
  }

  /// While the others compute, the last warp keeps device memory busy.
  HEDDLE_DETAIL_DEVICE void prefetch([[maybe_unused]] int block,
                                     [[maybe_unused]] int thread) const {
    // The distance suits an H100's 50 MB cache. In a small one the data would be gone again.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 900
    if constexpr (blocking::prefetches) {
      const int y = threads - 1 - thread;
      if (y < rows && block < tiles.count - blocking::prefetch_distance) {
        const auto later = point_at(order{}, corner_of(block + blocking::prefetch_distance));
        loader.prefetch_row(s, tile, later, get<plane>(later), y);
      }
    }
#endif
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE auto corner_of(int block) const {
    auto digits = tiles.locate(block);
    digits.values[position<order, plane>] *= tile.planes * blocking::planes;
    digits.values[position<order, row>] *= tile.groups * rows;
    digits.values[position<order, column>] *= tile.columns;
    add_firsts(digits, order{});
    return digits;
  }

  template <char... A>
  HEDDLE_DETAIL_DEVICE void add_firsts(pack<int, order::rank>& digits, axes<A...>) const {
    ((digits.values[position<order, A>] += static_cast<int>(s.template first<A>())), ...);
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE place place_of(int thread) const {
    const auto digits = places.decode(thread);
    const auto [group, middle, fastest] = digits.values;
    if constexpr (blocking::stores_planes_first) {
      return {fastest, group, middle};
    } else {
      return {middle, group, fastest};
    }
  }

  template <class Corner>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE bool holds_output(const Corner& corner, place mine) const {
    return mine.group < tile.groups && get<plane>(corner) + mine.plane < s.template end<plane>() &&
           get<row>(corner) + (mine.group * rows) < s.template end<row>() &&
           get<column>(corner) + mine.column < s.template end<column>();
  }

  template <class F>
  HEDDLE_DETAIL_DEVICE void for_each_pass(const F& f) const {
    const auto channels = static_cast<int>(s.channels());
    const int step = Stencil::dense ? tile.input_planes : 1;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int channel = 0; channel < channels; channel += step) {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int t = 0; t < static_cast<int>(s.template taps<'d'>()); ++t) {
        tile.down.template for_each_run<blocking::one_row_run>([&](int first_r, int count_r) {
          tile.along.template for_each_run<blocking::one_column_run>([&](int first_s, int count_s) {
            f(stencil_pass{
                channel, lesser(step, channels - channel), t, first_r,
                blocking::one_row_run ? blocking::row_taps : count_r, first_s,
                blocking::one_column_run ? static_cast<int>(s.template taps<column>()) : count_s});
          });
        });
      }
    }
  }

  HEDDLE_DETAIL_DEVICE void add_products(const stencil_pass& now, place mine, const sum* shared,
                                         sums& totals) const {
    [[maybe_unused]] constexpr int unrolled = blocking::unrolled_columns;
    const int column_step =
        (blocking::column_gap != 0 ? blocking::column_gap
                                   : lesser(tile.along.gap, blocking::column_halo)) *
        blocking::pitch;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int c = 0; c < now.channels; ++c) {
      const int input_plane = (mine.group * tile.input_planes) + (Stencil::dense ? c : mine.plane);
      const int slot = (c * tile.filter_planes) + (Stencil::planes_share_filter ? 0 : mine.plane);
      const int x = (input_plane * tile.input_columns) + (mine.column * tile.along.output_step);
      const sum* inputs = shared + (x * blocking::pitch);
      const sum* weights = shared + tile.weights_start + (slot * tile.slot_pitch);
      HEDDLE_DETAIL_UNROLL_BY(unrolled)
      for (int u = 0; u < now.count_s; ++u) {
        add_column(inputs, weights, now.count_r, totals);
        inputs += column_step;
        weights += blocking::held_weights;
      }
    }
  }

  HEDDLE_DETAIL_DEVICE static void add_column(const sum* inputs, const sum* weights,
                                              [[maybe_unused]] int count_r, sums& totals) {
    const auto in = words<sum, blocking::held_inputs>::load(inputs).unpack();
    const auto w = words<sum, blocking::held_weights>::load(weights).unpack();
    const auto add = [&](int i, int j) {
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < blocking::planes; ++k) {
        totals[k].values[i] +=
            w.values[(k * blocking::row_taps) + j] * in.values[i + (j * blocking::row_gap)];
      }
    };
    if constexpr (blocking::one_row_run) {
      // Input by input, so that each needs its register only briefly.
      HEDDLE_DETAIL_UNROLL
      for (int entry = 0; entry < blocking::held_inputs; ++entry) {
        HEDDLE_DETAIL_UNROLL
        for (int j = 0; j < blocking::row_taps; ++j) {
          const int i = entry - (j * blocking::row_gap);
          if (i >= 0 && i < rows) add(i, j);
        }
      }
    } else {
      // Taps that the run lacks are skipped: a weight of 0 would turn an infinity into NaN.
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < blocking::row_taps; ++j) {
        if (j >= count_r) break;
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < rows; ++i) add(i, j);
      }
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store(const Corner& corner, place mine, const sums& totals) const {
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < blocking::planes; ++k) {
      s.finish(corner, get<plane>(corner) + mine.plane + (k * tile.planes),
               ramp<int, rows>{get<row>(corner) + (mine.group * rows)},
               get<column>(corner) + mine.column, totals[k]);
    }
  }
};

}  // namespace heddle::detail
