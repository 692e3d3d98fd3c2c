// The first phase of a stencil kernel: evaluates the producer once for each entry of the tile, and
// the filter once for each weight, into shared memory.
#pragma once

#include <heddle/gpu/stencil/tile.hpp>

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

template <class Stencil>
class stencil_loader {
  using blocking = stencil_blocking<Stencil>;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  static constexpr int column_weights = blocking::planes * blocking::row_taps;

 public:
  explicit stencil_loader(const stencil_tile& tile)
      : weights_(
            box_of(Stencil::dense ? tile.input_planes : 1, tile.filter_planes, tile.along.run)) {
    const int stretches = tile.groups * blocking::stretches;
    const int width = tile.along.entries(tile.columns, tile.along.run);
    inputs_ = blocking::loads_planes_first ? box_of(stretches, width, tile.input_planes)
                                           : box_of(stretches, tile.input_planes, width);
  }

  /// The threads that could all have something to load.
  [[nodiscard]] int items() const { return greater(inputs_.count, weight_count()); }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load(const Stencil& s, const stencil_tile& tile, const Corner& corner,
                                 const stencil_pass& now, share_of_work mine, sum* shared) const {
    // The last threads take the weights, since they have the fewest inputs. The first weight is in
    // flight together with the inputs.
    const int first = mine.step - 1 - mine.first;
    const weight early = fetch_weight(s, tile, corner, now, first);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = mine.first; item < inputs_.count; item += mine.step) {
      load_stretch(s, tile, corner, now, item, shared);
    }
    early.store(shared);
    if constexpr (!one_weight_each) {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int item = first + mine.step; item < weight_count(); item += mine.step) {
        fetch_weight(s, tile, corner, now, item).store(shared);
      }
    }
  }

  /// Asks for one row of a later tile's input, a cache line to a lane. The halo is left to the
  /// tiles above and to the right.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE static void prefetch_row(const Stencil& s, const stencil_tile& tile,
                                                const Corner& corner, int y) {
    constexpr int line = 128 / sizeof(sum);
    const auto xs = scaled(ramp<int, blocking::working_threads / line>{0}, line);
    s.input(with(corner, put<style_key>(prefetches{})), 0, get<plane>(corner),
            s.template source<row>(get<row>(corner) + y, blocking::row_taps - 1),
            shifted(xs, s.template source<column>(get<column>(corner), 0)),
            within(xs, tile.columns));
  }

 private:
  static constexpr bool one_weight_each =
      blocking::one_pass && Stencil::planes_share_filter &&
      blocking::column_walk.run * column_weights <= blocking::most_threads;

  /// A weight on its way to shared memory.
  struct weight {
    int offset = -1;
    sum value = 0;

    HEDDLE_DETAIL_DEVICE void store(sum* shared) const {
      if (offset >= 0) shared[offset] = value;
    }
  };

  [[nodiscard]] HEDDLE_DETAIL_INLINE int weight_count() const {
    return weights_.count * column_weights;
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE weight fetch_weight(const Stencil& s, const stencil_tile& tile,
                                           const Corner& corner, const stencil_pass& now,
                                           int item) const {
    if (item >= weight_count()) return {};
    const auto digits = weights_.decode(item / column_weights);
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

  /// Loads some rows of one column, and stores them a quad at a time.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void load_stretch(const Stencil& s, const stencil_tile& tile,
                                         const Corner& corner, const stencil_pass& now, int item,
                                         sum* shared) const {
    constexpr int lanes = blocking::load_rows;
    constexpr int quad = blocking::quad;
    const auto digits = inputs_.decode(item);
    const auto [stretch, middle, fastest] = digits.values;
    const int p = blocking::loads_planes_first ? fastest : middle;
    const int x = blocking::loads_planes_first ? middle : fastest;
    const int group = stretch / blocking::stretches;
    const int y = stretch % blocking::stretches * lanes;
    const int height = blocking::rows + ((now.count_r - 1) * blocking::row_gap);
    const int columns = lesser(tile.columns, s.template end<column>() - get<column>(corner));
    if (x >= tile.along.entries(columns, now.count_s) || y >= height) return;

    const ramp<int, lanes> ys{y};
    const int top =
        s.template source<row>(get<row>(corner) + (group * blocking::rows), now.first_r);
    const int left = s.template source<column>(get<column>(corner), now.first_s);
    const auto values =
        s.input(corner, now.depth_tap, (Stencil::dense ? now.channel : get<plane>(corner)) + p,
                shifted(scaled(ys, s.template stride<row>()), top),
                shifted(scaled(x, tile.along.input_step), left), within(ys, height));

    const int slot = (((group * tile.input_planes) + p) * tile.input_columns) + x;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes; i += quad) {
      pack<sum, quad> part;
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < quad; ++j) part.values[j] = i + j < lanes ? lane(values, i + j) : sum{0};
      if (y + i < height) {
        words<sum, quad>::from(part).template store<memory_space::shared>(
            shared + (slot * blocking::pitch) + y + i);
      }
    }
  }

  numbered_box<3> inputs_;   // stretches of rows, planes and columns
  numbered_box<3> weights_;  // input planes, planes of threads and columns of taps
};

}  // namespace heddle::detail
