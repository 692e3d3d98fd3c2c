// The stencil kernel.
//
// A thread owns a stretch of one output column, in registers. The input tile lies in shared memory
// column by column, so for each column of taps a thread reads its inputs 16 bytes at a time and
// uses each for many rows. Neighbouring threads own neighbouring columns, or planes if those are
// adjacent in memory, so loads and stores are coalesced at any width and alignment, and a change of
// layout is free. A filter that needs more than one tile of input is summed in several passes.
// Where tiles are few, blocks split a dense filter's input planes, and store partial sums.
#pragma once

#include <heddle/gpu/staged/stencil/loader.hpp>
#include <heddle/gpu/tile/long_sums.hpp>
#include <heddle/gpu/tile/partials.hpp>

namespace heddle::detail {

template <class Stencil, stencil_height Height = stencil_height::usual>
struct stencil_kernel {
  using blocking = stencil_blocking<Stencil, false, Height>;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  static constexpr int rows = blocking::rows;
  static constexpr int most_threads = blocking::most_threads;
  static constexpr int least_blocks = blocking::least_blocks;

  // Blocks that run together share cache lines: of the input if the filter is dense, or of planes.
  using order = joined<axes_if<blocking::may_split, axis<split_axis>>, typename Stencil::outer,
                       std::conditional_t<Stencil::dense || blocking::planes_first,
                                          axes<row, column, plane>, axes<plane, row, column>>>;

  /// The columns of taps that one thread takes in a pass: `count` of them, from the tile's column
  /// `input` and the weights' column `weight` on.
  struct column_run {
    int input, input_step;
    int weight, weight_step;
    int count;
  };

  using place = tile_place;
  using sums = pack<sum, rows>[blocking::planes];
  using carried_sums = long_sums<sum, blocking::may_be_long ? blocking::planes * rows : 0>;

  static constexpr char fastest = blocking::stores_planes_first ? plane : column;
  using partial_names = joined<axis<split_axis>, without<typename Stencil::names, axis<fastest>>,
                               common<typename Stencil::names, axis<fastest>>>;

  struct splitting {
    partials_view<sum, partial_names> partials;
    int channels;  // of one split
  };

  Stencil s;
  stencil_tile tile;
  grid<int, order::rank> tiles;
  thread_places<blocking> places;
  stencil_loader<Stencil, blocking> loader;
  int threads;
  std::conditional_t<blocking::may_split, splitting, std::nullptr_t> split{};

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto corner = point_at(order{}, corner_of(static_cast<int>(block.index())));
    const auto thread = static_cast<int>(block.thread());
    sum* shared = reinterpret_cast<sum*>(block.shared());
    sums totals = {};
    typename carried_sums::memory memory;
    carried_sums carried(memory);
    if constexpr (blocking::one_pass) {
      for_each_pass(corner, [&](const stencil_pass& now) {
        loader.load(s, tile, corner, now, {thread, threads}, shared);
        block.barrier();
        prefetch(static_cast<int>(block.index()), thread);
        const place mine = places[thread];
        if (!has_output(corner, mine)) return;
        add_products(corner, now, mine, shared, totals, carried);
        carried.settle(each_of(totals));
        store(corner, mine, totals);
      });
    } else {
      const place mine = places[thread];
      const bool computes = has_output(corner, mine);
      for_each_pass(corner, [&](const stencil_pass& now) {
        loader.load(s, tile, corner, now, {thread, threads}, shared);
        block.barrier();
        if (now.first_r == 0 && now.first_s == 0) prefetch(static_cast<int>(block.index()), thread);
        if constexpr (blocking::is_thin && blocking::light_producer && !blocking::phased_columns) {
          if (thread < rows && now.channel + 1 < s.channels()) {
            loader.prefetch_row(s, tile, corner, s.input_plane(get<plane>(corner), now.channel + 1),
                                thread);
          }
        }
        if (computes) add_products(corner, now, mine, shared, totals, carried);
        block.barrier();
      });
      carried.settle(each_of(totals));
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
        loader.prefetch_row(s, tile, later, s.input_plane(get<plane>(later), 0), y);
      }
    }
#endif
  }

  /// Along a row a tile holds all phases.
  template <char A>
  [[nodiscard]] static index tile_count(const Stencil& s, const stencil_tile& tile) {
    const int extent = tile.extent<blocking, A>();
    return A == column ? ceil_div<index>(s.template count<A>(), extent)
                       : s.template tile_count<A>(extent);
  }

  HEDDLE_DETAIL_DEVICE auto corner_of(int block) const {
    return starts(tiles.locate(block), order{});
  }

  template <char... A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE pack<int, order::rank> starts(
      const pack<int, order::rank>& digits, axes<A...>) const {
    return {(A == column ? static_cast<int>(s.template first<A>()) +
                               (digits.values[position<order, A>] * tile.columns)
                         : s.template tile_start<A>(digits.values[position<order, A>],
                                                    tile.extent<blocking, A>()))...};
  }

  template <class Corner>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int first_row(const Corner& corner, place mine) const {
    return get<row>(corner) + (mine.group * rows * static_cast<int>(s.template spacing<row>()));
  }

  template <class Corner>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE bool has_output(const Corner& corner, place mine) const {
    return mine.group < tile.groups &&
           get<plane>(corner) + mine.plane < s.planes_end(get<plane>(corner)) &&
           first_row(corner, mine) < s.template end<row>() &&
           get<column>(corner) + mine.column < s.template end<column>();
  }

  template <class Corner>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE stretch
  channels_of([[maybe_unused]] const Corner& corner) const {
    const auto all = static_cast<int>(s.channels());
    if constexpr (blocking::may_split) {
      const int first = get<split_axis>(corner) * split.channels;
      return {first, lesser(first + split.channels, all)};
    } else {
      return {0, all};
    }
  }

  template <class Corner, class F>
  HEDDLE_DETAIL_DEVICE void for_each_pass(const Corner& corner, const F& f) const {
    const stretch channels = channels_of(corner);
    const int step = Stencil::dense ? tile.input_planes : 1;
    const auto all_columns = static_cast<int>(at_or<column>(s.window().taps, 1));
    const stretch depth_taps = s.template needed_taps<'d'>(s.depth_of(corner), 1);
    const stretch row_taps =
        s.template needed_taps<row>(get<row>(corner), tile.extent<blocking, row>());
    const stretch column_taps = needed_columns(get<column>(corner));
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int channel = channels.first; channel < channels.end; channel += step) {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int t = depth_taps.first; t < depth_taps.end; ++t) {
        tile.down.template for_each_run<blocking::one_row_run>(
            row_taps, [&](int first_r, int count_r) {
              tile.along.template for_each_run<blocking::one_column_run>(
                  column_taps, [&](int first_s, int count_s) {
                    f(stencil_pass{channel, lesser(step, channels.end - channel), t, first_r,
                                   blocking::one_row_run ? blocking::row_taps : count_r, first_s,
                                   blocking::one_column_run ? all_columns : count_s});
                  });
            });
      }
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE stretch needed_columns(int first_output) const {
    if constexpr (blocking::phased_columns) {
      return s.template needed_filter_taps<column>(first_output, tile.columns);
    } else {
      return s.template needed_taps<column>(first_output, tile.columns);
    }
  }

  template <class Corner>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE column_run columns_of([[maybe_unused]] const Corner& corner,
                                                           const stencil_pass& now,
                                                           place mine) const {
    if constexpr (blocking::phased_columns) {
      const auto& solver = s.template solver<column>();
      const auto period = static_cast<int>(solver.period());
      const auto gap = static_cast<int>(solver.gap());
      const auto [tap, input] = s.template reach<column>(get<column>(corner) + mine.column);
      const auto below = [&](int end) {
        return static_cast<int>(solver.most_of(greater(end - tap, 0)));
      };
      if (!Stencil::template evenly_phased<column> && tap < 0) return {};
      const int skipped = blocking::one_column_run ? 0 : below(now.first_s);
      constexpr bool even = blocking::one_column_run && Stencil::template evenly_phased<column>;
      return {input - (skipped * gap) - leftmost_input(s, get<column>(corner), now), -gap,
              tap + (skipped * period) - now.first_s, period,
              even ? static_cast<int>(s.template taps<column>())
                   : below(now.first_s + now.count_s) - skipped};
    } else {
      return {mine.column * tile.along.output_step, column_gap<blocking>(tile), 0, 1, now.count_s};
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void add_products(const Corner& corner, const stencil_pass& now, place mine,
                                         const sum* shared, sums& totals,
                                         carried_sums& carried) const {
    [[maybe_unused]] constexpr int unrolled = blocking::unrolled_columns;
    const column_run run = columns_of(corner, now, mine);
    const bool has_last = get<plane>(corner) + mine.plane + (sure_planes * tile.planes) <
                          s.planes_end(get<plane>(corner));
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int c = 0; c < now.channels; ++c) {
      const int input_plane = (mine.group * tile.input_planes) + (Stencil::dense ? c : mine.plane);
      const int slot = (c * tile.filter_planes) + (Stencil::planes_share_filter ? 0 : mine.plane);
      const int x = (input_plane * tile.input_columns) + run.input;
      const sum* inputs = shared + (x * blocking::pitch);
      const sum* weights = shared + tile.weights_start + (slot * tile.slot_pitch) +
                           (run.weight * blocking::held_weights);
      if constexpr (!blocking::has_long_passes)
        carried.make_room(now.count_r * run.count, most_running_terms, each_of(totals));
      HEDDLE_DETAIL_UNROLL_BY(unrolled)
      for (int u = 0; u < run.count; ++u) {
        if constexpr (blocking::has_long_passes)
          carried.make_room(now.count_r, most_running_terms, each_of(totals));
        add_column(inputs, weights, now.count_r, has_last, totals);
        inputs += run.input_step * blocking::pitch;
        weights += run.weight_step * blocking::held_weights;
      }
    }
  }

  HEDDLE_DETAIL_DEVICE static auto each_of(sums& totals) {
    return [&totals](const auto& f) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < blocking::planes * rows; ++i) f(i, totals[i / rows].values[i % rows]);
    };
  }

  /// A run-time number of planes is often three, and then a thread's last one is skipped.
  static constexpr int sure_planes =
      blocking::planes - int{blocking::planes > 1 && blocking::plane_count == dynamic};

  HEDDLE_DETAIL_DEVICE static void add_column(const sum* inputs, const sum* weights, int count_r,
                                              [[maybe_unused]] bool has_last, sums& totals) {
    const auto in = words<sum, blocking::held_inputs>::load(inputs).unpack();
    const auto w = words<sum, blocking::held_weights>::load(weights).unpack();
    add_planes<0, sure_planes>(in, w, count_r, totals);
    if constexpr (sure_planes < blocking::planes) {
      if (has_last) add_planes<sure_planes, blocking::planes>(in, w, count_r, totals);
    }
  }

  template <int First, int End, class Inputs, class Weights>
  HEDDLE_DETAIL_DEVICE static void add_planes(const Inputs& in, const Weights& w,
                                              [[maybe_unused]] int count_r, sums& totals) {
    // Taps that the run lacks are skipped: a weight of 0 would turn an infinity into NaN. All
    // planes share that test, or their sums would spill.
    constexpr int taps = blocking::one_row_run ? blocking::row_taps : 1;
    HEDDLE_DETAIL_UNROLL
    for (int j = 0; j < blocking::row_taps; j += taps) {
      if (!blocking::one_row_run && j >= count_r) break;
      HEDDLE_DETAIL_UNROLL
      for (int k = First; k < End; ++k) {
        filter_loop<rows, taps, 1, blocking::row_gap>::by_inputs(
            elements_from(totals[k].values), elements_from(&w.values[(k * blocking::row_taps) + j]),
            elements_from(&in.values[j * blocking::row_gap]));
      }
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store(const Corner& corner, place mine, const sums& totals) const {
    if constexpr (blocking::may_split) {
      if (at<split_axis>(split.partials.shape) > 1) return store_partials(corner, mine, totals);
    }
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < blocking::planes; ++k) {
      HEDDLE_DETAIL_UNROLL
      for (int first = 0; first < rows; first += blocking::stored_rows) {
        pack<sum, blocking::stored_rows> part;
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < blocking::stored_rows; ++i)
          part.values[i] = totals[k].values[first + i];
        const auto spacing = s.template spacing<row>();
        s.finish(corner, get<plane>(corner) + mine.plane + (k * tile.planes),
                 ramp_from<blocking::stored_rows>(
                     first_row(corner, mine) + (first * static_cast<int>(spacing)), spacing),
                 get<column>(corner) + mine.column, part);
      }
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store_partials(const Corner& corner, place mine,
                                           const sums& totals) const {
    const auto y = ramp_from<rows>(first_row(corner, mine), s.template spacing<row>());
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < blocking::planes; ++k) {
      const int own = get<plane>(corner) + mine.plane + (k * tile.planes);
      const auto p = with(corner, put<plane>(own), put<row>(y),
                          put<column>(get<column>(corner) + mine.column));
      const auto live =
          both(s.template among_outputs<plane>(own), own < s.planes_end(get<plane>(corner)),
               s.template among_outputs<row>(y));
      store_partial(split.partials, s, get<split_axis>(corner), p, live, totals[k],
                    typename Stencil::names{});
    }
  }
};

}  // namespace heddle::detail
