// Three libraries' meanings of "the mean of the pixels under an output", as bands. None is quite
// `area`.
#pragma once

#include <heddle/ops/resize/bands.hpp>
#include <heddle/ops/resize/rounded_lines.hpp>

namespace heddle::detail {

/// One weight for the first pixel, one for the last, and one for all between them.
template <class Real>
struct box_weights {
  stretch pixels;
  Real head, body, tail;

  HEDDLE_DETAIL_INLINE Real operator()(int input) const {
    if (input < pixels.first || input >= pixels.end) return 0;
    if (input == pixels.first) return head;
    return input == pixels.end - 1 ? tail : body;
  }
};

template <class Real>
HEDDLE_DETAIL_INLINE box_weights<Real> even_weights(int first, int end) {
  const Real each = Real{1} / static_cast<Real>(greater(end - first, 1));
  return {{first, end}, each, each, each};
}

/// PyTorch's: every pixel that the output touches counts alike.
struct touched_pixels {
  template <class Real>
  [[nodiscard]] HEDDLE_DETAIL_INLINE static box_weights<Real> at(int j, int in, int out) {
    return even_weights<Real>(static_cast<int>(index{j} * in / out),
                              static_cast<int>(ceil_div<index>((index{j} + 1) * in, out)));
  }

  bool operator==(const touched_pixels&) const = default;
};

/// Pillow's: the pixels whose centres lie under the output, which is at least a pixel wide. A
/// centre on its edge goes by the rounding of these very steps.
struct centred_pixels {
  double step;

  template <class Real>
  [[nodiscard]] HEDDLE_DETAIL_INLINE box_weights<Real> at(int j, int in, int) const {
    const double width = greater(step, 1.0);
    const double centre = rounded_product(j + 0.5, step);
    const double inverse = rounded_quotient(1.0, width);
    const auto raised = [](double a, double b) { return rounded_sum(rounded_sum(a, b), 0.5); };
    const auto distance = [&](int i) { return rounded_product(raised(i, -centre), inverse); };
    const int first = greater(static_cast<int>(std::floor(raised(centre, -width / 2))), 0);
    const int end = lesser(static_cast<int>(std::floor(raised(centre, width / 2))), in);
    return even_weights<Real>(first + int{distance(first) <= -0.5},
                              end - int{distance(end - 1) > 0.5});
  }

  bool operator==(const centred_pixels&) const = default;
};

/// OpenCV's: weights by overlap, without slivers. If the other axis grows, or this one, the first
/// pixel counts by its overlap and the second takes all the rest.
struct overlapped_pixels {
  static constexpr double sliver = 1e-3;

  double scale;
  bool two_pixels;

  template <class Real>
  [[nodiscard]] HEDDLE_DETAIL_INLINE box_weights<Real> at(int j, int in, int) const {
    const double step = rounded_quotient(1.0, scale);
    const auto from = rounded_product<double>(j, step);
    if (two_pixels) {
      const int first = lesser(static_cast<int>(from), in - 1);
      // Where this rounds up to 1, OpenCV reads the pixel before the right one.
      const auto over = static_cast<float>(
          rounded_sum<double>(j + 1, -rounded_product<double>(first + 1, scale)));
      const Real rest = over <= 0 || first == in - 1 ? 0 : over - std::floor(over);
      return {{first, lesser(first + 2, in)}, 1 - rest, 0, rest};
    }
    const double to = lesser(rounded_sum(from, step), static_cast<double>(in));
    const auto first = static_cast<int>(from + sliver);
    const auto end = static_cast<int>(std::ceil(to - sliver));
    const auto share = [&](double part) {
      return static_cast<Real>(lesser(part, 1.0) / (to - from));
    };
    return {{first, end}, share(first + 1 - from), share(1), share(to - (end - 1))};
  }

  bool operator==(const overlapped_pixels&) const = default;
};

template <class Band>
struct searched_reverse : reversed_band<Band> {
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int input) const {
    const Band& band = this->forward;
    return {first_reaching(band.out, [&](int j) { return band.cover(j).end > input; }),
            first_reaching(band.out, [&](int j) { return band.cover(j).first > input; })};
  }

  bool operator==(const searched_reverse&) const = default;
};

template <class Real, class Pixels>
struct box_band {
  using real = Real;
  static constexpr int fixed_taps = 0;

  Pixels pixels;
  int in;
  int out;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int inputs() const { return in; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int outputs() const { return out; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch cover(int output) const {
    return weights(output).pixels;
  }
  [[nodiscard]] int most_taps() const { return (in / greater(out, 1)) + 3; }
  [[nodiscard]] searched_reverse<box_band> reversed() const { return {{*this}}; }
  [[nodiscard]] box_band<double, Pixels> in_double() const { return {pixels, in, out}; }

  [[nodiscard]] HEDDLE_DETAIL_INLINE box_weights<Real> weights(int output) const {
    return pixels.template at<Real>(output, in, greater(out, 1));
  }

  bool operator==(const box_band&) const = default;
};

template <class Real, class Pixels>
box_band<Real, Pixels> box_band_for(const Pixels& pixels, index in, index out) {
  return {pixels, static_cast<int>(in), static_cast<int>(out)};
}

}  // namespace heddle::detail
