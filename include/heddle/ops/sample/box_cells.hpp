// One axis of `crop_resize` with `antialias`: the weights between the pixels of a box and its
// cells. The box is data, so each thread works them out.
#pragma once

#include <heddle/ops/resize/kernel_sums.hpp>
#include <heddle/ops/resize/kernels.hpp>
#include <heddle/ops/sample/places.hpp>

namespace heddle::detail {

/// A box may reach outside the image by the image's extent and this much more. The limit keeps a
/// wild box from taking hours.
inline constexpr int most_box_overhang = 1024;

template <class Real>
HEDDLE_DETAIL_INLINE tent<Real> narrowed(linear_method, Real narrowing) {
  return {narrowing};
}

template <class Real>
HEDDLE_DETAIL_INLINE keys_cubic<Real> narrowed(cubic_method method, Real narrowing) {
  return {narrowing, static_cast<Real>(method.a)};
}

/// What all boxes have in common along an axis. `Excludes` drops the taps outside a box, which
/// otherwise read its edge.
template <class Method, bool Excludes>
struct box_cells {
  using method_type = Method;
  static constexpr bool excludes = Excludes;

  double half_cell;  // as a share of the box
  int pixels;        // of the image
  int count;
  Method method;

  box_cells(Method how, index extent, index cells)
      : half_cell(0.5 / static_cast<double>(greater<index>(cells, 1))),
        pixels(static_cast<int>(extent)),
        count(static_cast<int>(cells)),
        method(how) {}

  bool operator==(const box_cells&) const = default;
};

/// A cell's centre among the pixels of its box, and the steps from `whole` that have weights.
template <class Real>
struct cell_taps {
  int whole;
  Real fraction;
  stretch steps;
};

/// One box along one axis. Its pixels are those that it touches, numbered from 0.
template <class Real, class Cells>
struct box_side {
  using method_type = typename Cells::method_type;

  int cells;
  double half_cell;
  int origin = 0;     // the image's coordinate of pixel 0
  int pixels = 0;     // none, if the box is not finite or lies too far outside
  double start = 0;   // where the first cell starts, with pixel centres at whole numbers
  double length = 0;  // negative, if the box runs backwards
  Real support = 0;   // the distance at which the weights end
  decltype(narrowed(method_type{}, Real{})) kernel{};

  HEDDLE_DETAIL_INLINE box_side(const Cells& all, double from, double to)
      : cells(all.count), half_cell(all.half_cell) {
    const double overhang = all.pixels + most_box_overhang;
    const double low = lesser(from, to);
    const double high = greater(from, to);
    if (is_nan(from) || is_nan(to) || low < -overhang || high > all.pixels + overhang) return;
    origin = static_cast<int>(std::floor(low));
    pixels = greater(static_cast<int>(std::ceil(high)) - origin, 1);
    start = from - origin - 0.5;
    length = to - from;
    const auto width = static_cast<Real>(greater((high - low) * 2 * half_cell, 1.0));
    support = width * method_type::plain_taps / 2;
    kernel = narrowed(all.method, 1 / width);
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE cell_taps<Real> taps_of(int cell) const {
    const double centre =
        start + cell_centre::share_of(length, (2.0 * cell) + 1, 2.0 * cells, half_cell);
    const int whole = static_cast<int>(std::floor(centre));
    const auto fraction = static_cast<Real>(centre - whole);
    stretch steps{static_cast<int>(std::floor(fraction - support)) + 1,
                  static_cast<int>(std::ceil(fraction + support))};
    if (Cells::excludes) steps = {greater(steps.first, -whole), lesser(steps.end, pixels - whole)};
    return {whole, fraction, steps};
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE Real weight(const cell_taps<Real>& taps, int step) const {
    const Real exact = kernel(step, taps.fraction);
    return is_noise(exact, kernel.peak()) ? 0 : exact;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE Real total(const cell_taps<Real>& taps, stretch steps) const {
    // Up to this many terms take fewer instructions than the closed form.
    constexpr int most_added_steps = 32;
    if (steps.end - steps.first > most_added_steps) {
      return sum_of_weights(kernel, taps.fraction, steps.first, steps.end);
    }
    Real sum = 0;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int step = steps.first; step < steps.end; ++step) sum += kernel(step, taps.fraction);
    return sum;
  }

  /// The image's coordinate that a step reads, before the border applies.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int place(const cell_taps<Real>& taps, int step) const {
    return origin +
           (Cells::excludes ? taps.whole + step : bounded(taps.whole + step, 0, pixels - 1));
  }

  /// The cells in which a pixel can have a weight.
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch readers(int pixel) const {
    constexpr double least_length = 0x1p-20;
    if (std::fabs(length) < least_length) return {0, cells};
    const double rate = cells / length;
    const double middle = ((pixel - start) * rate) - 0.5;
    const double radius = support * std::fabs(rate);
    return {static_cast<int>(bounded<double>(std::ceil(middle - radius), 0, cells)),
            static_cast<int>(bounded<double>(std::floor(middle + radius) + 1, 0, cells))};
  }

  /// The sum of the weights of a cell's steps that read this pixel.
  [[nodiscard]] HEDDLE_DETAIL_INLINE Real weight_in(int cell, int pixel) const {
    const cell_taps<Real> taps = taps_of(cell);
    const int step = pixel - taps.whole;
    if (Cells::excludes || (pixel > 0 && pixel < pixels - 1)) return weight(taps, step);
    const Real sum = total(taps, {pixel == 0 ? taps.steps.first : step,
                                  pixel == pixels - 1 ? taps.steps.end : step + 1});
    return is_noise(sum, kernel.peak()) ? 0 : sum;
  }
};

/// 1 over the sum of a cell's weights, or NaN for a box that has no pixels.
template <class Real, class Cells>
struct cell_rescaling {
  Cells cells;

  template <class T>
  HEDDLE_DETAIL_INLINE Real operator()(T from, T to, int cell) const {
    const box_side<Real, Cells> side(cells, convert<double>(from), convert<double>(to));
    if (side.pixels == 0 || cells.count == 0) return not_a_number<Real>;
    const cell_taps<Real> taps = side.taps_of(bounded(cell, 0, cells.count));
    return 1 / side.total(taps, taps.steps);
  }

  bool operator==(const cell_rescaling&) const = default;
};

template <class Real, class Cells, int I>
inline constexpr bool is_constant_in<cell_rescaling<Real, Cells>, I> = true;

template <class Cells>
elementwise<cell_rescaling<double, Cells>> widened(
    const elementwise<cell_rescaling<float, Cells>>& policy) {
  return {{policy.function.cells}};
}

}  // namespace heddle::detail
