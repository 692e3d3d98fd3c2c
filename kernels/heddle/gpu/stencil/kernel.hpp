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
  static constexpr int least_blocks = blocking::least_blocks;

  // Blocks that run together share cache lines: of the input if the filter is dense, or of planes.
  using order = joined<typename Stencil::outer,
                       std::conditional_t<Stencil::dense || blocking::loads_planes_first ||
                                              blocking::stores_planes_first,
                                          axes<row, column, plane>, axes<plane, row, column>>>;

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

  /// A weight on its way to shared memory.
  struct weight {
    int offset = -1;
    sum value = 0;

    HEDDLE_DETAIL_DEVICE void store(sum* shared) const {
      if (offset >= 0) shared[offset] = value;
    }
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
    const auto computes = [&] { return holds_output(corner, place_of(thread)); };
    sums totals = {};
    for_each_pass([&](const pass& now) {
      // The last threads take the weights, since they have the fewest inputs to load.
      const int first = threads - 1 - thread;
      const weight early = fetch_weight(corner, now, first);
      load_inputs(corner, now, thread, shared);
      early.store(shared);
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int item = first + threads; item < weight_count(); item += threads) {
        fetch_weight(corner, now, item).store(shared);
      }
      block.barrier();
      if (computes()) add_products(now, place_of(thread), shared, totals);
      if constexpr (!blocking::one_pass) block.barrier();
    });
    if (computes()) store(corner, place_of(thread), totals);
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
    return mine.group < tile.groups && get<plane>(corner) + mine.plane < end<plane>() &&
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
      const auto fetch = [&](auto ys) {
        return s.input(corner, now.depth_tap, first_plane + p,
                       shifted(scaled(ys, s.template stride<row>()), top),
                       shifted(scaled(x, tile.along.input_step), left), within(ys, height));
      };
      sum* target = inputs + (((p * tile.input_columns) + x) * tile.pitch) + y;
      const auto stretch = fetch(ramp<int, lanes>{y});
      if constexpr (blocking::tail_rows > 0) {
        if (y + lanes == tile.groups * rows) {
          const auto tail = fetch(ramp<int, blocking::tail_rows>{y + lanes});
          share<blocking::tail_rows>(tail, target + lanes, blocking::tail_rows);
        }
      }
      share<lanes>(stretch, target, blocking::loads_at_once ? lanes : height - y);
    }
  }

  /// Stores the quads that hold the first `count` lanes.
  template <int Lanes, class Values>
  HEDDLE_DETAIL_DEVICE static void share(const Values& values, sum* target, int count) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; i += quad) {
      pack<sum, quad> part;
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < quad; ++j) part.values[j] = i + j < Lanes ? lane(values, i + j) : sum{0};
      if (i < count) words<sum, quad>::from(part).template store<memory_space::shared>(target + i);
    }
  }

  static constexpr int column_weights = blocking::planes * blocking::row_taps;

  [[nodiscard]] HEDDLE_DETAIL_DEVICE int weight_count() const {
    return weight_items.count * column_weights;
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE weight fetch_weight(const Corner& corner, const pass& now, int item) const {
    if (item >= weight_count()) return {};
    const auto digits = weight_items.decode(item / column_weights);
    const auto [c, p, u] = digits.values;
    const int entry = item % column_weights;
    const int j = entry % blocking::row_taps;
    if (c >= now.channels || u >= now.count_s || j >= now.count_r) return {};
    const int k = get<plane>(corner) + p + (entry / blocking::row_taps * tile.planes);
    const int slot = (c * tile.filter_planes) + p;
    return {tile.weights_start + (slot * tile.slot_pitch) + (u * blocking::held_weights) + entry,
            s.weight(corner, k, now.channel + c, now.depth_tap,
                     now.first_r + (j * tile.down.period), now.first_s + (u * tile.along.period))};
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
    if constexpr (blocking::one_row_run && TUNE(ST_INMAJOR, 1)) {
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
