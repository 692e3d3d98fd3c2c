// The stencil kernel.
//
// A thread owns a stretch of one output column, in registers. The input tile lies in shared memory
// column by column, so for each column of taps a thread reads its inputs 16 bytes at a time and
// uses each for many rows. Neighbouring threads own neighbouring columns, or planes if those are
// adjacent in memory, so loads and stores are coalesced at any width and alignment, and a change of
// layout is free. A filter that needs more than one tile of input is summed in several passes.
#pragma once

#include <heddle/gpu/stencil/tile.hpp>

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
  static constexpr int least_blocks = TUNE(ST_BLOCKS, 1);

  // Blocks that run together share cache lines: of the input if the filter is dense, or of planes.
  using order = joined<typename Stencil::outer,
                       std::conditional_t<Stencil::dense || blocking::loads_planes_first ||
                                              blocking::stores_planes_first,
                                          axes<row, column, plane>, axes<plane, row, column>>>;

  static constexpr bool one_pass = !Stencil::dense && blocking::template taps<'d'> == 1 &&
                                   blocking::one_row_run && blocking::one_column_run;

  /// The taps and the input planes that one tile of input serves.
  struct pass {
    int channel, channels;
    int depth_tap;
    int first_r, count_r;
    int first_s, count_s;
  };

  /// A thread's place in the tile. `group` is past the last for a thread that only helps to load.
  struct place {
    int plane, group, column;
  };

  using sums = pack<sum, rows>[blocking::planes];

  Stencil s;
  stencil_tile tile;
  grid<int, order::rank> tiles;
  grid<int, 3> places;        // of the threads
  grid<int, 3> input_items;   // planes, stretches of rows and columns
  grid<int, 3> weight_items;  // input planes, planes of threads and columns of taps
  int threads;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto corner = point_at(order{}, corner_of(static_cast<int>(block.index())));
    const auto thread = static_cast<int>(block.thread());
    sum* shared = reinterpret_cast<sum*>(block.shared());
    const place mine = place_of(thread);
    const bool computes = mine.group < tile.groups && holds_output(corner, mine);
    sums totals = {};
    for_each_pass([&](const pass& now) {
      load_inputs(corner, now, thread, shared);
      load_weights(corner, now, thread, shared + tile.weights_start);
      block.barrier();
      if (computes) add_products(now, mine, shared, totals);
      if constexpr (!one_pass) block.barrier();
    });
    if (computes) store(corner, mine, totals);
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE auto corner_of(int block) const {
    auto digits = tiles.decode(block);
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
    return get<plane>(corner) + mine.plane < end<plane>() &&
           get<row>(corner) + (mine.group * rows) < end<row>() &&
           get<column>(corner) + mine.column < end<column>();
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int end() const {
    return static_cast<int>(s.template first<A>() + s.template count<A>());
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
            f(pass{
                channel, lesser(step, channels - channel), t, first_r,
                blocking::one_row_run ? blocking::row_taps : count_r, first_s,
                blocking::one_column_run ? static_cast<int>(s.template taps<column>()) : count_s});
          });
        });
      }
    }
  }

  /// Evaluates the producer once for each entry of the tile.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_inputs(const Corner& corner, const pass& now, int thread,
                                        sum* inputs) const {
    constexpr int lanes = blocking::load_rows;
    const int first_plane = Stencil::dense ? now.channel : get<plane>(corner);
    const int top = s.template source<row>(get<row>(corner), now.first_r);
    const int left = s.template source<column>(get<column>(corner), now.first_s);
    const int height = lesser(tile.groups * rows, end<row>() - get<row>(corner)) +
                       ((now.count_r - 1) * blocking::row_gap);
    const int width =
        tile.along.entries(lesser(tile.columns, end<column>() - get<column>(corner)), now.count_s);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = thread; item < input_items.count; item += threads) {
      const auto digits = input_items.decode(item);
      const auto [slowest, middle, fastest] = digits.values;
      const int p = blocking::loads_planes_first ? fastest : slowest;
      const int y = (blocking::loads_planes_first ? slowest : middle) * lanes;
      const int x = blocking::loads_planes_first ? middle : fastest;
      if (x >= width || y >= height) continue;
      const ramp<int, lanes> ys{y};
      const auto values =
          s.input(corner, now.depth_tap, first_plane + p,
                  shifted(scaled(ys, s.template stride<row>()), top),
                  shifted(scaled(x, tile.along.input_step), left), within(ys, height));
      sum* target = inputs + (((p * tile.input_columns) + x) * tile.pitch) + y;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes; i += quad) {
        pack<sum, quad> part;
        HEDDLE_DETAIL_UNROLL
        for (int j = 0; j < quad; ++j) part.values[j] = lane(values, i + j);
        if (y + i < height) words<sum, quad>::from(part).store(target + i);
      }
    }
  }

  /// The last threads start, since they had the fewest inputs to load.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_weights(const Corner& corner, const pass& now, int thread,
                                         sum* weights) const {
    constexpr int held = blocking::planes * blocking::row_taps;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = threads - 1 - thread; item < weight_items.count * held; item += threads) {
      const auto digits = weight_items.decode(item / held);
      const auto [c, p, u] = digits.values;
      const int entry = item % held;
      const int j = entry % blocking::row_taps;
      if (c >= now.channels || u >= now.count_s || j >= now.count_r) continue;
      const int k = get<plane>(corner) + p + (entry / blocking::row_taps * tile.planes);
      weights[(((c * tile.filter_planes) + p) * tile.slot_pitch) + (u * blocking::held_weights) +
              entry] =
          s.weight(corner, k, now.channel + c, now.depth_tap, now.first_r + (j * tile.down.period),
                   now.first_s + (u * tile.along.period));
    }
  }

  HEDDLE_DETAIL_DEVICE void add_products(const pass& now, place mine, const sum* shared,
                                         sums& totals) const {
    [[maybe_unused]] constexpr int unrolled = blocking::unrolled_columns;
    const int column_step = tile.along.gap * tile.pitch;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int c = 0; c < now.channels; ++c) {
      const int input_plane = Stencil::dense ? c : mine.plane;
      const int slot = (c * tile.filter_planes) + (Stencil::planes_share_filter ? 0 : mine.plane);
      const int x = (input_plane * tile.input_columns) + (mine.column * tile.along.output_step);
      const sum* inputs = shared + (x * tile.pitch) + (mine.group * rows);
      const sum* weights = shared + tile.weights_start + (slot * tile.slot_pitch);
      HEDDLE_DETAIL_UNROLL_BY(unrolled)
      for (int u = 0; u < now.count_s; ++u) {
        add_column(inputs, weights, now.count_r, totals);
        inputs += column_step;
        weights += blocking::held_weights;
      }
    }
  }

  /// Taps that a run lacks are skipped and not given weight 0, which would turn an infinity into
  /// NaN.
  HEDDLE_DETAIL_DEVICE static void add_column(const sum* inputs, const sum* weights, int count_r,
                                              sums& totals) {
    const auto in = words<sum, blocking::held_inputs>::load(inputs).unpack();
    const auto w = words<sum, blocking::held_weights>::load(weights).unpack();
    HEDDLE_DETAIL_UNROLL
    for (int j = 0; j < blocking::row_taps; ++j) {
      if (j >= count_r) break;
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < blocking::planes; ++k) {
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < rows; ++i) {
          totals[k].values[i] +=
              w.values[(k * blocking::row_taps) + j] * in.values[i + (j * blocking::row_gap)];
        }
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
