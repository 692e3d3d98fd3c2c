// The `linear`, `cubic` and `area` methods of `resize`: the weight of a pixel at some distance.
#pragma once

#include <cmath>
#include <heddle/ops/resize/coordinates.hpp>

namespace heddle {
namespace detail {

// A method's `shaped<Real>(width)` is its kernel, `width` input pixels to an output pixel. That has
// weights up to the distance `support(width)`. Without `antialias` the width is 1.

template <class Real>
struct tent {
  Real narrowing;

  HEDDLE_DETAIL_INLINE Real operator()(Real distance) const {
    return std::fmax(Real{1} - (std::fabs(distance) * narrowing), Real{0});
  }

  bool operator==(const tent&) const = default;
};

struct linear_method {
  using tag = method_tag;
  static constexpr int plain_taps = 2;

  static double support(double width) { return width; }

  template <class Real>
  [[nodiscard]] static tent<Real> shaped(double width) {
    return {static_cast<Real>(1 / width)};
  }
};

/// Keys's cubic, whose slope at distance 1 is `a`.
template <class Real>
struct keys_cubic {
  Real narrowing;
  Real a;

  HEDDLE_DETAIL_INLINE Real operator()(Real distance) const {
    const Real x = std::fmin(std::fabs(distance) * narrowing, Real{2});
    return (x - 1) * (x < 1 ? (((a + 2) * x - 1) * x) - 1 : a * (x - 2) * (x - 2));
  }

  bool operator==(const keys_cubic&) const = default;
};

struct cubic_method {
  using tag = method_tag;
  static constexpr int plain_taps = 4;

  double a = -0.75;

  /// The same method with another `a`.
  cubic_method operator()(double slope) const {
    if (!std::isfinite(slope)) fail("cubic", "the coefficient is ", slope);
    return {slope};
  }

  static double support(double width) { return 2 * width; }

  template <class Real>
  [[nodiscard]] keys_cubic<Real> shaped(double width) const {
    return {static_cast<Real>(1 / width), static_cast<Real>(a)};
  }
};

/// How much of a pixel lies under a box.
template <class Real>
struct box_overlap {
  Real half_width;

  HEDDLE_DETAIL_INLINE Real operator()(Real distance) const {
    return bounded(half_width + Real{0.5} - std::fabs(distance), Real{0},
                   lesser(2 * half_width, Real{1}));
  }

  bool operator==(const box_overlap&) const = default;
};

struct area_method {
  using tag = method_tag;
  static constexpr int plain_taps = 0;  // its width always follows the scale

  static double support(double width) { return (width + 1) / 2; }

  template <class Real>
  [[nodiscard]] static box_overlap<Real> shaped(double width) {
    return {static_cast<Real>(width / 2)};
  }
};

struct antialias_option {
  using tag = antialias_option;
};

struct exclude_outside_option {
  using tag = exclude_outside_option;
};

}  // namespace detail

/// Weights that fall in a straight line, over the two nearest pixels.
inline constexpr detail::linear_method linear{};
/// Keys's cubic over the four nearest pixels, with a = -0.75; `cubic(a)` chooses another.
inline constexpr detail::cubic_method cubic{};
/// Each pixel counts as much as it overlaps the output pixel.
inline constexpr detail::area_method area{};

/// Widens `linear` and `cubic` by 1 / scale when shrinking.
inline constexpr detail::antialias_option antialias{};
/// Drops the taps outside the image, which would otherwise read its edge, and rescales the rest.
inline constexpr detail::exclude_outside_option exclude_outside{};

}  // namespace heddle
