// The backward pass of a small filter on each plane. A thread sweeps down a strip of a few columns,
// with the last rows of the image in registers. For each row it works out the upstream gradient,
// which adds to the image's gradient in the rows around it, and to a sum for each tap and the bias.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/tile/filter_loop.hpp>
#include <heddle/gpu/tile/margins.hpp>
#include <heddle/gpu/tuning/backward.hpp>
#include <heddle/nodes/reduction.hpp>
#include <heddle/nodes/tap_line.hpp>

namespace heddle::detail {

/// What a backward pass lacks.
using absent = std::nullptr_t;
template <class Part>
inline constexpr bool is_present = !std::is_same_v<Part, absent>;

/// The filter has the axes `Kept` besides its taps. `Inner` is the fastest axis in memory.
template <class Window, class Names, class Kept, char Inner>
struct backward_axes {
  using names = Names;
  using sliding = typename Window::names;
  static constexpr char inner = Inner;
  static constexpr char column = last_letter<sliding>;
  static constexpr char row = sliding::rank == 2 ? letter_at<sliding, 0> : no_axis;
  static constexpr char row_tap = sliding::rank == 2 ? letter_at<taps_for<sliding>, 0> : no_plane;
  static constexpr char column_tap = tap_of<column>;
  static constexpr int rows = tap_line<Window, row, false>::count;
  static constexpr int columns = tap_line<Window, column, false>::count;
  static constexpr int above = static_cast<int>(tap_line<Window, row, false>::reach.before);
  static constexpr int before = static_cast<int>(tap_line<Window, column, false>::reach.before);
  static constexpr int width = backward_width(rows, inner == column);

  using kept = moved_last<Kept, inner>;
  using walked = moved_last<without<Names, Kept>, inner>;
  using teams = joined<axis<split_axis>, kept>;
};

/// The gradients that a launch stores.
struct backward_duties {
  bool image = false;
  bool filter = false;
  bool bias = false;
};

/// If it `Refilters`, `Upstream` finds the forward filter's result in its point. `End` takes the
/// image's gradient, and the others go to a partial sum for each team.
template <class Axes, bool Refilters, class Image, class Filter, class Upstream, class End,
          class FilterSums, class BiasSums>
struct backward_kernel {
  static constexpr int most_threads = backward_threads;
  static constexpr int least_blocks =
      backward_blocks(Axes::rows, Axes::columns, Axes::inner == Axes::column);
  static constexpr int taps = Axes::rows * Axes::columns;
  using sums = pack<float, taps + int{is_present<BiasSums>}>;

  Image image;
  Filter filter;
  Upstream upstream;
  End end;
  FilterSums filter_sums;
  BiasSums bias_sums;
  backward_duties duties;
  int height;
  int all_rows;  // of the image or the upstream gradient, whichever has more
  int first_split;
  backward_teams shares;
  grid<int, Axes::walked::rank> strips;
  grid<int, Axes::teams::rank> teams;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const team_layout layout = shares.layout;
    const unsigned team =
        (block.index() << (backward_thread_bits - layout.team_bits)) + layout.team_of(thread);
    const bool exists = team < static_cast<unsigned>(teams.count);
    const auto own =
        point_at(typename Axes::teams{}, teams.locate(exists ? static_cast<int>(team) : 0));
    const pack<float, taps> weights = weights_at(own);
    const int first = get<split_axis>(own) * shares.share;
    const int last = exists ? lesser(first + shares.share, strips.count) : 0;
    sums totals{};
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int strip = first + layout.member_of(thread); strip < last; strip += layout.members())
      sweep(corner_of(own, strip), thread % width, weights, totals);
    totals = all_reduce(block, layout, totals, summing{}, block.shared());
    if (exists && layout.member_of(thread) == 0)
      store_sums(flat_with(own, put<split_axis>(first_split + get<split_axis>(own))), totals);
  }

 private:
  static constexpr char row = Axes::row;
  static constexpr char column = Axes::column;
  static constexpr int rows = Axes::rows;
  static constexpr int columns = Axes::columns;
  static constexpr int width = Axes::width;
  /// Whether a thread's own columns may be one load.
  template <class Tree>
  static constexpr bool adjacent = Axes::inner == column && is_pointwise<Tree>;
  static constexpr int after = columns - 1 - Axes::before;
  /// The upstream gradient has `after` columns before the thread's own, and `before` after them.
  static constexpr int gradients = width + columns - 1;
  static constexpr int inputs_before = Refilters ? columns - 1 : Axes::before;
  static constexpr int inputs_after = Refilters ? columns - 1 : after;
  using input_row = pack<float, inputs_before + width + inputs_after>;

  template <class Point>
  HEDDLE_DETAIL_DEVICE static auto at_tap(const Point& p, int tap) {
    return flat_with(p, put<Axes::row_tap>(tap / columns), put<Axes::column_tap>(tap % columns));
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE pack<float, taps> weights_at([[maybe_unused]] const Point& own) const {
    pack<float, taps> weights{};
    if constexpr (is_present<Filter>) {
      if (!Refilters && !duties.image) return weights;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < taps; ++i)
        weights.values[i] = convert<float>(evaluate(filter, at_tap(own, i)));
    }
    return weights;
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE auto corner_of(const Point& own, int strip) const {
    using walked = typename Axes::walked;
    auto digits = strips.locate(strip);
    digits.values[position<walked, column>] *= width;
    if constexpr (row == no_axis) {
      return flat_with(with_digits(own, walked{}, digits), put<row>(0));
    } else {
      digits.values[position<walked, row>] *= height;
      return with_digits(own, walked{}, digits);
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE static auto own_columns(const Corner& corner, int y) {
    return flat_with(corner, put<row>(y), put<column>(ramp<int, width>{get<column>(corner)}));
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE input_row inputs_at([[maybe_unused]] const Corner& corner,
                                           [[maybe_unused]] int y) const {
    if constexpr (is_present<Image>) {
      const bool live = (Refilters || duties.filter) && within(y, at_or<row>(image.shape, 1));
      return row_with_margins<float, inputs_before, inputs_after, column, adjacent<Image>>(
          image, flat_with(own_columns(corner, y), put<live_key>(live)));
    } else {
      return {};
    }
  }

  /// `results` are the forward filter's, in the same columns.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE auto gradients_at(const Corner& corner, int y,
                                         const pack<float, gradients>& results) const {
    const bool live = within(y, at_or<row>(upstream.shape, 1));
    return with_margins<float, after, width, Axes::before, column, adjacent<Upstream>>(
        [&]<int Count>(ordinal<Count>, int offset, auto style) {
          const ramp<int, Count> x{get<column>(corner) + offset};
          const auto staged =
              lanewise([&](int i) { return results.values[lesser(i, gradients - 1)]; },
                       ramp<int, Count>{offset + after});
          return filled<Count>(
              evaluate_or_zero(upstream,
                               flat_with(corner, put<row>(y), put<column>(x),
                                         put<staged_key>(staged), put<style_key>(style)),
                               both(live, within(x, at<column>(upstream.shape)))));
        });
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void prefetch(const Corner& corner, int y, int asked) const {
    prefetch_row<row, column>(upstream, flat_with(corner, put<staged_key>(0.0F)), y, asked);
    if constexpr (is_present<Image>) {
      if (Refilters || duties.filter)
        prefetch_row<row, column>(image, corner, y - Axes::above + rows - 1, asked);
    }
  }

  /// Row r of `x` and of `dx` is the one that tap r joins with the upstream gradient's row `y`.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void sweep(const Corner& corner, int asked, const pack<float, taps>& weights,
                                  sums& totals) const {
    constexpr int above = Axes::above;
    const int top = get<row>(corner);
    const int bottom = rows == 1 && row == no_axis ? 1 : lesser(top + height, all_rows);
    const int start = greater(top + above - (rows - 1), 0);
    const auto own = within(ramp<int, width>{get<column>(corner)}, at<column>(upstream.shape));
    input_row x[rows];
    pack<float, width> dx[rows] = {};
    HEDDLE_DETAIL_UNROLL
    for (int r = 0; r + 1 < rows; ++r) x[r] = inputs_at(corner, start - above + r);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int y = start; y < bottom + above; ++y) {
      if constexpr (row != no_axis) {
        if (y + prefetched_rows < bottom + above) prefetch(corner, y + prefetched_rows, asked);
      }
      x[rows - 1] = inputs_at(corner, y - above + rows - 1);
      const auto dy = gradients_at(corner, y, filtered(x, weights));
      if (y >= top && y < lesser(bottom, static_cast<int>(at_or<row>(upstream.shape, 1))))
        add_to_sums(x, dy, own, totals);
      if constexpr (is_present<End>) {
        spread(dy, weights, dx);
        if (y - above >= top && duties.image)
          store_row(own_columns(corner, y - above), dx[0], typename Axes::names{});
      }
      HEDDLE_DETAIL_UNROLL
      for (int r = 0; r + 1 < rows; ++r) {
        x[r] = x[r + 1];
        dx[r] = dx[r + 1];
      }
      dx[rows - 1] = {};
    }
  }

  HEDDLE_DETAIL_DEVICE static pack<float, gradients> filtered(
      [[maybe_unused]] const input_row (&x)[rows],
      [[maybe_unused]] const pack<float, taps>& weights) {
    pack<float, gradients> results{};
    if constexpr (Refilters) {
      HEDDLE_DETAIL_UNROLL
      for (int r = 0; r < rows; ++r) {
        filter_loop<gradients, columns>::by_taps(elements_from(results.values),
                                                 elements_from(&weights.values[index{r} * columns]),
                                                 elements_from(x[r].values));
      }
    }
    return results;
  }

  /// Outputs that do not exist are skipped: a gradient of 0 would turn an infinity into NaN.
  HEDDLE_DETAIL_DEVICE static void add_to_sums(const input_row (&x)[rows],
                                               const pack<float, gradients>& dy, mask<width> own,
                                               sums& totals) {
    HEDDLE_DETAIL_UNROLL
    for (int r = 0; r < rows; ++r) {
      filter_loop<columns, width>::by_taps(
          elements_from(&totals.values[index{r} * columns]), elements_from(&dy.values[after]),
          elements_from(&x[r].values[inputs_before - Axes::before]),
          [&](int i) { return lane(own, i) ? tap_use::added : tap_use::left_out; });
    }
    if constexpr (is_present<BiasSums>) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < width; ++i) totals.values[taps] += dy.values[after + i];
    }
  }

  HEDDLE_DETAIL_DEVICE static void spread(const pack<float, gradients>& dy,
                                          const pack<float, taps>& weights,
                                          pack<float, width> (&dx)[rows]) {
    HEDDLE_DETAIL_UNROLL
    for (int r = 0; r < rows; ++r) {
      filter_loop<width, columns>::by_taps(
          elements_from(dx[r].values),
          [&](int j) { return weights.values[(r * columns) + columns - 1 - j]; },
          elements_from(dy.values));
    }
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_DEVICE void store_row(const Point& p, const pack<float, width>& values,
                                      axes<A...>) const {
    end.store(flat_with(p, put<style_key>(vector_loads{})),
              both(within(shifted(get<A>(p), -static_cast<int>(end.template first<A>())),
                          end.template count<A>())...),
              values);
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE void store_sums([[maybe_unused]] const Point& p,
                                       [[maybe_unused]] const sums& totals) const {
    if constexpr (is_present<FilterSums>) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < taps; ++i) {
        if (duties.filter)
          filter_sums.pointer[shared_offset(filter_sums.strides, at_tap(p, i))] = totals.values[i];
      }
    }
    if constexpr (is_present<BiasSums>) {
      if (duties.bias) bias_sums.pointer[shared_offset(bias_sums.strides, p)] = totals.values[taps];
    }
  }
};

}  // namespace heddle::detail
