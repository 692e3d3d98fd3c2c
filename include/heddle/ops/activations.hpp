// `silu`, `gelu` and `softplus`. Each is worked out from its tail at -|x|, where nothing overflows
// or cancels, so that tiny results keep their digits too.
#pragma once

#include <cmath>
#include <heddle/ops/functions.hpp>
#include <numbers>

namespace heddle {
namespace detail {

/// |x|, but no more than `end`, where a tail has become 0. An infinity then gives the function's
/// limit, and not infinity times 0. NaN passes.
template <class T>
HEDDLE_DETAIL_INLINE T distance_up_to(T x, T end) {
  return extremum<false>{}(std::fabs(x), end);
}

/// The parts of sigmoid(x), which is `share` for a positive x and `root * root * share` for a
/// negative one. exp(-|x|) is held as its root, since it becomes subnormal, and loses digits, while
/// its product with x is still normal.
template <class T>
struct logistic_tail {
  T distance;
  T root;
  T share;

  HEDDLE_DETAIL_INLINE explicit logistic_tail(T x)
      : distance(distance_up_to(x, T{1000})),
        root(std::exp(distance * T{-0.5})),
        share(inverse_of_normal(1 + (root * root))) {}
};

template <class T>
HEDDLE_DETAIL_INLINE T silu_of(T x) {
  const logistic_tail<T> tail(x);
  return (x < 0 ? -tail.distance * tail.root * tail.root : x) * tail.share;
}

/// The slopes at x and at -x add up to 1.
struct silu_slope {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T x) const {
    const logistic_tail<T> tail(x);
    const T on_left = (1 - (tail.distance * tail.share)) * tail.share * tail.root * tail.root;
    return x < 0 ? on_left : 1 - on_left;
  }
};

inline constexpr double normal_peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

/// exp(-a * a / 2). What the rounding of the square loses is put back, since the exponential
/// would magnify it up to a hundred times in `float`.
template <class T>
HEDDLE_DETAIL_INLINE T bell(T a) {
  const T half = a * T{-0.5};
  const T exponent = rounded_product(half, a);
  const T power = std::exp(exponent);
  return std::fma(power, std::fma(half, a, -exponent), power);
}

/// From here on, the tails of `gelu` and of its slope round to 0.
template <class T>
inline constexpr T bell_end = sizeof(T) == 4 ? 15 : 39;

/// The share of a normal distribution that lies above `a`, over bell(a). It is a polynomial in
/// 1 / (1 + 9a / 32), fitted for the least relative error from 0 to 15, which is 6e-8. CUDA's
/// `erfcf` takes more instructions, and would magnify the rounding of its argument.
HEDDLE_DETAIL_INLINE float tail_over_bell(float a) {
  const float t = inverse_of_normal(1 + (0.28125F * a));
  float sum = 0.0223728828F;
  sum = (sum * t) - 0.0801141039F;
  sum = (sum * t) + 0.0627506748F;
  sum = (sum * t) + 0.0251140986F;
  sum = (sum * t) + 0.0514720194F;
  sum = (sum * t) + 0.0923572183F;
  sum = (sum * t) + 0.101388961F;
  sum = (sum * t) + 0.112470426F;
  sum = (sum * t) + 0.112187855F;
  return sum * t;
}

/// The share of a normal distribution that lies above `a`. What the rounding of erfc's argument
/// loses is put back, by the slope of erfc's logarithm, which is nearly -2z.
HEDDLE_DETAIL_INLINE double normal_tail(double a) {
  constexpr double root_of_half = std::numbers::sqrt2 / 2;
  constexpr double rest_of_root = -4.833646656726457e-17;
  const double z = rounded_product(a, root_of_half);
  const double lost = std::fma(a, root_of_half, -z) + (a * rest_of_root);
  return std::erfc(z) * (0.5 - (z * lost));
}

template <class T>
HEDDLE_DETAIL_INLINE T gelu_of(T x) {
  const T a = distance_up_to(x, bell_end<T>);
  const T ramp = extremum<true>{}(x, T{0});
  if constexpr (std::is_same_v<T, float>) {
    return ramp - (a * tail_over_bell(a) * bell(a));
  } else {
    return ramp - (a * normal_tail(a));
  }
}

/// The slopes at x and at -x add up to 1.
struct gelu_slope {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T x) const {
    const T a = distance_up_to(x, bell_end<T>);
    const T fall = a * static_cast<T>(normal_peak);
    T on_left;
    if constexpr (std::is_same_v<T, float>) {
      on_left = (tail_over_bell(a) - fall) * bell(a);
    } else {
      on_left = normal_tail(a) - (fall * bell(a));
    }
    return x < 0 ? on_left : 1 - on_left;
  }
};

template <class T>
HEDDLE_DETAIL_INLINE T softplus_of(T x) {
  return extremum<true>{}(x, T{0}) + std::log1p(std::exp(-std::fabs(x)));
}

/// sigmoid(x), down to the least subnormal number.
struct softplus_slope {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T x) const {
    const logistic_tail<T> tail(x);
    return x < 0 ? tail.share * tail.root * tail.root : tail.share;
  }
};

}  // namespace detail

/// x * sigmoid(x).
HEDDLE_DETAIL_UNARY_FUNCTION(silu, real_type, silu_of(x))
/// x * (1 + erf(x / sqrt(2))) / 2.
HEDDLE_DETAIL_UNARY_FUNCTION(gelu, real_type, gelu_of(x))
/// log(1 + exp(x)).
HEDDLE_DETAIL_UNARY_FUNCTION(softplus, real_type, softplus_of(x))

// The first slopes are functions of their own, for speed. Later ones are written in the language.
namespace detail {

template <>
inline constexpr bool gives_nan_for_nan<silu_function> = true;
template <>
inline constexpr bool gives_nan_for_nan<gelu_function> = true;

auto adjoint(silu_function, auto, const auto& dy, const auto&, const auto& x) {
  return times(dy, pointwise<real_type, silu_slope>("grad", x));
}

auto adjoint(silu_slope, auto, const auto& dy, const auto&, const auto& x) {
  const auto rising = heddle::sigmoid(x);
  const auto falling = heddle::sigmoid(-x);
  return times(dy, times(rising * falling, 2 + (x * (falling - rising))));
}

auto adjoint(gelu_function, auto, const auto& dy, const auto&, const auto& x) {
  return times(dy, pointwise<real_type, gelu_slope>("grad", x));
}

auto adjoint(gelu_slope, auto, const auto& dy, const auto&, const auto& x) {
  return times(dy, times(heddle::exp(-0.5 * x * x) * normal_peak, 2 - (x * x)));
}

auto adjoint(softplus_function, auto, const auto& dy, const auto&, const auto& x) {
  return times(dy, pointwise<real_type, softplus_slope>("grad", x));
}

auto adjoint(softplus_slope, auto, const auto& dy, const auto& y, const auto& x) {
  return times(dy, y * heddle::sigmoid(-x));
}

}  // namespace detail
}  // namespace heddle
