// The first phase of a stencil kernel: evaluates the producer once for each entry of the tile, and
// the filter once for each weight, into shared memory.
#pragma once

#include <heddle/gpu/staged/stencil/places.hpp>
#include <heddle/gpu/tile/filter_loop.hpp>

namespace heddle::detail {

/// The taps and the input planes that one tile of input serves.
struct stencil_pass {
  int channel, channels;
  int depth_tap;
  int first_r, count_r;
  int first_s, count_s;
};

/// A thread takes the items `first`, `first + step`, and so on.
struct share_of_work {
  int first;
  int step;
};

/// The input in the tile's first column.
template <class Stencil>
HEDDLE_DETAIL_DEVICE int leftmost_input(const Stencil& s, int first_output,
                                        const stencil_pass& now) {
  constexpr char column = Stencil::column;
  if constexpr (Stencil::template phased<column>) {
    const auto& stride = s.template solver<column>().stride;
    const int last_tap = now.first_s + now.count_s - 1;
    const auto pixel = static_cast<int>(first_output + at<column>(s.window().before) -
                                        (last_tap * at<column>(s.window().dilation)));
    return pixel > 0 ? stride.divide(pixel - 1).quotient + 1 : -stride.divide(-pixel).quotient;
  } else {
    return s.template source<column>(first_output, now.first_s);
  }
}

/// The filter for one output plane and one input channel, column by column, if it `fits_registers`.
template <class Blocking, class Stencil, class Base>
HEDDLE_DETAIL_DEVICE auto held_filter(const Stencil& s, const Base& base, int channel) {
  constexpr char row = Stencil::row;
  constexpr char column = Stencil::column;
  constexpr int row_taps = Blocking::template taps<row>;
  constexpr int column_taps = Blocking::template taps<column>;
  pack<pack<typename Stencil::sum_type, row_taps>, column_taps> weights;
  HEDDLE_DETAIL_UNROLL
  for (int u = 0; u < column_taps; ++u) {
    HEDDLE_DETAIL_UNROLL
    for (int j = 0; j < row_taps; ++j) {
      weights.values[u].values[j] = s.filter_at(
          base, get<Stencil::plane>(base), channel, 0, s.template tap<row>(get<row>(base), j),
          s.template tap<column>(get<column>(base), u), always{});
    }
  }
  return weights;
}

template <class Stencil, class Blocking = stencil_blocking<Stencil>>
class stencil_loader {
  using blocking = Blocking;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;

 public:
  stencil_loader(const Stencil& s, const stencil_tile& tile)
      : weights_(
            box_of(Stencil::dense ? tile.input_planes : 1, tile.filter_planes, tile.along.run)) {
    const int stretches = tile.groups * blocking::stretches;
    const int width = input_width(s, tile.along, tile.columns, tile.along.run);
    inputs_ = blocking::loads_planes_first ? box_of(stretches, width, tile.input_planes)
                                           : box_of(stretches, tile.input_planes, width);
  }

  /// The threads that could all have something to load.
  [[nodiscard]] int items() const { return inputs_.count + weights_.count; }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load(const Stencil& s, const stencil_tile& tile, const Corner& corner,
                                 const stencil_pass& now, share_of_work mine, sum* shared) const {
    // The last threads take the weights, since they have the fewest inputs.
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = mine.step - 1 - mine.first; item < weights_.count; item += mine.step) {
      load_weights(s, tile, corner, now, item, shared);
    }
    load_inputs(s, tile, corner, now, mine, shared);
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_inputs(const Stencil& s, const stencil_tile& tile,
                                        const Corner& corner, const stencil_pass& now,
                                        share_of_work mine, sum* shared) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = mine.first; item < inputs_.count; item += mine.step) {
      load_stretch(s, tile, corner, now, item, shared);
    }
  }

  /// Asks for one row of input that will be needed later, a cache line to a lane. The halo is left
  /// to the tiles above and to the right.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE static void prefetch_row(const Stencil& s, const stencil_tile& tile,
                                                const Corner& corner, int input_plane, int y) {
    constexpr int line = cache_line_bytes / sizeof(sum);
    const auto xs = scaled(ramp<int, blocking::working_threads / line>{0}, line);
    s.input(with(corner, put<style_key>(prefetches{})), 0, input_plane,
            s.template source<row>(get<row>(corner) + y, blocking::row_taps - 1),
            shifted(xs, s.template source<column>(get<column>(corner), 0)),
            within(xs, tile.columns));
  }

 private:
  /// Stores the quads that hold the first `count` lanes.
  template <int Lanes, class Values>
  HEDDLE_DETAIL_DEVICE static void share(const Values& values, sum* target, int count = Lanes) {
    constexpr int quad = blocking::quad;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; i += quad) {
      pack<sum, quad> part;
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < quad; ++j) part.values[j] = i + j < Lanes ? lane(values, i + j) : sum{0};
      if (i < count) words<sum, quad>::from(part).template store<memory_space::shared>(target + i);
    }
  }

  /// Loads all the weights that one thread needs for one column of taps.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_weights(const Stencil& s, const stencil_tile& tile,
                                         const Corner& corner, const stencil_pass& now, int item,
                                         sum* shared) const {
    constexpr int taps = blocking::row_taps;
    const auto digits = weights_.decode(item);
    const auto [c, p, u] = digits.values;
    if (c >= now.channels || u >= now.count_s) return;
    const ramp<int, taps> run{0};
    const auto r = [&] {
      if constexpr (blocking::template stride<row> == 1) {
        return shifted(run, now.first_r);
      } else {
        return shifted(scaled(run, tile.down.period), now.first_r);
      }
    }();
    const int column_tap = now.first_s + (u * tile.along.period);
    pack<sum, blocking::planes * taps> held;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < blocking::planes; ++k) {
      const auto values = s.weights(
          corner, get<plane>(corner) + p + (k * tile.planes), now.channel + c, now.depth_tap,
          s.template tap<row>(get<row>(corner), r),
          blocking::phased_columns ? column_tap
                                   : s.template tap<column>(get<column>(corner), column_tap),
          within(run, now.count_r));
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < taps; ++j) held.values[(k * taps) + j] = lane(values, j);
    }
    const int slot = (c * tile.filter_planes) + p;
    share<blocking::planes * taps>(held, shared + tile.weights_start + (slot * tile.slot_pitch) +
                                             (u * blocking::held_weights));
  }

  /// Loads some rows of one column, and stores them a quad at a time.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_stretch(const Stencil& s, const stencil_tile& tile,
                                         const Corner& corner, const stencil_pass& now, int item,
                                         sum* shared) const {
    constexpr int lanes = blocking::load_rows;
    const auto digits = inputs_.decode(item);
    const auto [stretch, middle, fastest] = digits.values;
    const int p = blocking::loads_planes_first ? fastest : middle;
    const int x = blocking::loads_planes_first ? middle : fastest;
    const int group = stretch / blocking::stretches;
    const int y = stretch % blocking::stretches * lanes;
    const int height = blocking::rows + ((now.count_r - 1) * blocking::row_gap);
    const int columns = lesser(tile.columns, s.template end<column>() - get<column>(corner));
    if (x >= input_width(s, tile.along, columns, now.count_s) || y >= height) return;

    const ramp<int, lanes> ys{y};
    const int top = wrapping_sum(s.template source<row>(get<row>(corner), now.first_r),
                                 scaled(group * blocking::rows, s.template stride<row>()));
    const int left = leftmost_input(s, get<column>(corner), now);
    const auto values =
        s.input(corner, now.depth_tap, s.input_plane(get<plane>(corner), now.channel) + p,
                shifted(scaled(ys, s.template stride<row>()), top),
                shifted(scaled(x, tile.along.input_step), left), within(ys, height));

    const int slot = (((group * tile.input_planes) + p) * tile.input_columns) + x;
    share<lanes>(values, shared + (slot * blocking::pitch) + y, height - y);
  }

  numbered_box<3> inputs_;   // stretches of rows, planes and columns
  numbered_box<3> weights_;  // input planes, planes of threads and columns of taps
};

}  // namespace heddle::detail
