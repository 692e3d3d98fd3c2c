// Lines for `nearest` that round as other libraries' floating-point coordinates do. Where an exact
// coordinate is a tie, that rounding decides the pixel.
#pragma once

#include <heddle/ops/resize/lines.hpp>

namespace heddle::detail {

/// The first of 0 to `count` - 1 that `reached` holds for, or `count`. It holds for all later ones.
template <class Predicate>
HEDDLE_DETAIL_INLINE int first_reaching(int count, const Predicate& reached) {
  int low = 0;
  while (low < count) {
    const int middle = low + ((count - low) / 2);
    if (reached(middle)) {
      count = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/// The distance between outputs for a scale of p / q, as the inverse of the rounded scale.
inline double inverse_scale(index p, index q) {
  return p == 0 ? 1
                : rounded_quotient(
                      1.0, rounded_quotient(static_cast<double>(p), static_cast<double>(q)));
}

/// The same as one division of the extents.
inline double extent_ratio(index in, index out) {
  return out == 0 ? 1 : rounded_quotient(static_cast<double>(in), static_cast<double>(out));
}

/// j * step, or for centres (j + 1/2) * step.
template <class Real, bool Centres>
struct product_coordinate {
  Real step;

  product_coordinate(index, index, index p, index q)
      : step(static_cast<Real>(inverse_scale(p, q))) {}

  HEDDLE_DETAIL_INLINE Real operator()(int j) const {
    const auto place = static_cast<Real>(j);
    return rounded_product(Centres ? place + Real{0.5} : place, step);
  }

  bool operator==(const product_coordinate&) const = default;
};

/// step / 2 + step + step + ..., rounded after each term. Between two powers of 2 all those sums
/// but the first round alike, so they lie on a few straight pieces, and no output needs the one
/// before.
struct running_coordinate {
  static constexpr int most_pieces = 64;  // two for each power of 2 from step / 2 to 2^30 * step

  double step;
  double values[most_pieces] = {};
  int firsts[most_pieces] = {};
  int last = 0;

  running_coordinate(index in, index out, index, index) : step(extent_ratio(in, out)) {
    double sum = values[0] = step / 2;
    for (int j = 1; j < out; ++j) {
      sum = rounded_sum(sum, step);
      if (sum == (*this)(j)) continue;
      values[++last] = sum;
      firsts[last] = j;
    }
  }

  HEDDLE_DETAIL_INLINE double operator()(int j) const {
    int piece = last;
    while (j < firsts[piece]) --piece;
    const double start = values[piece];
    // Both steps are exact, as all the sums on a piece are.
    const double stride = rounded_sum(rounded_sum(start, step), -start);
    return rounded_sum(rounded_product(static_cast<double>(j - firsts[piece]), stride), start);
  }

  bool operator==(const running_coordinate&) const = default;
};

/// The floor of a coordinate that rises with the output, as a line of `nearest_map`.
template <class Coordinate>
struct rounded_line {
  static constexpr index factor = 0;

  Coordinate coordinate;
  int in;
  int out;

  template <class Index>
  HEDDLE_DETAIL_INLINE Index operator()(Index output, index) const {
    const auto j = static_cast<int>(greater<Index>(lesser<Index>(output, out - 1), 0));
    return lesser(static_cast<int>(coordinate(j)), in - 1);
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE index taps() const { return ceil_div(out, greater(in, 1)); }

  [[nodiscard]] HEDDLE_DETAIL_INLINE reader_range readers(int i) const {
    const int first = first_reaching(out, [&](int j) { return (*this)(j, in) >= i; });
    return {first, first_reaching(out, [&](int j) { return (*this)(j, in) > i; }) - first};
  }

  bool operator==(const rounded_line&) const = default;
};

}  // namespace heddle::detail
