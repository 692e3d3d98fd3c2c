// Elementwise functions. NaN passes through all of them.
#pragma once

#include <cmath>
#include <heddle/ops/arithmetic.hpp>
#include <heddle/ops/cast.hpp>
#include <heddle/ops/logic.hpp>

namespace heddle {
namespace detail {

template <bool Largest>
struct extremum {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, float>) {
      if constexpr (Largest) asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      if constexpr (!Largest) asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    } else
#endif
        if constexpr (floating<T>) {
      return (Largest ? a < b : b < a) || std::isnan(b) ? b : a;
    } else {
      return Largest ? greater(a, b) : lesser(a, b);
    }
  }
};

/// 1 / x for a normal number whose inverse is normal too. For `float` on a GPU that is one
/// instruction, and is off by at most one unit in the last place; past 2^126 it gives 0.
template <class T>
HEDDLE_DETAIL_INLINE T inverse_of_normal(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  } else
#endif
  {
    return 1 / x;
  }
}

struct clamp_function {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T x, T low, T high) const {
    return extremum<false>{}(extremum<true>{}(x, low), high);
  }
};

/// A clamp to these constants.
template <index Low, index High>
struct constant_clamp : clamp_function {};

/// An integer saturates by itself, so it needs no clamp that lets all of its range through.
template <std::integral To, class Working, index Low, index High, class... Types>
  requires(!std::is_same_v<To, bool> && !is_less(lowest<To>, Low) && !is_less(High, highest<To>))
auto cast_node(
    const node<elementwise<working_in<Working, constant_clamp<Low, High>>>, Types...>& n) {
  return cast_node<To>(nth<0>(n.children));
}

struct leaky_relu_function {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T x, T slope) const {
    return is_less(x, T{0}) ? wrapping_product(x, slope) : x;
  }
};

struct pow_function {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T base, T exponent) const {
    return std::pow(base, exponent);
  }
};

template <class T>
HEDDLE_DETAIL_INLINE T magnitude(T x) {
  if constexpr (floating<T>) {
    return std::fabs(x);
  } else {
    return is_less(x, 0) ? negate{}(x) : x;
  }
}

enum class whole_number : std::uint8_t { below, above, nearest, towards_zero };

template <whole_number Which, class T>
HEDDLE_DETAIL_INLINE T whole(T x) {
  if constexpr (floating<T>) {
    if (Which == whole_number::below) return std::floor(x);
    if (Which == whole_number::above) return std::ceil(x);
    return Which == whole_number::nearest ? std::rint(x) : std::trunc(x);
  } else {
    return x;
  }
}

}  // namespace detail

HEDDLE_DETAIL_UNARY_FUNCTION(abs, arithmetic_type, magnitude(x))
HEDDLE_DETAIL_UNARY_FUNCTION(floor, arithmetic_type, whole<whole_number::below>(x))
HEDDLE_DETAIL_UNARY_FUNCTION(ceil, arithmetic_type, whole<whole_number::above>(x))
HEDDLE_DETAIL_UNARY_FUNCTION(trunc, arithmetic_type, whole<whole_number::towards_zero>(x))
HEDDLE_DETAIL_UNARY_FUNCTION(round, arithmetic_type, whole<whole_number::nearest>(x))
HEDDLE_DETAIL_UNARY_FUNCTION(relu, arithmetic_type, extremum<true>{}(x, T{0}))
HEDDLE_DETAIL_UNARY_FUNCTION(sqrt, real_type, std::sqrt(x))
HEDDLE_DETAIL_UNARY_FUNCTION(exp, real_type, std::exp(x))
HEDDLE_DETAIL_UNARY_FUNCTION(log, real_type, std::log(x))
HEDDLE_DETAIL_UNARY_FUNCTION(tanh, real_type, std::tanh(x))
HEDDLE_DETAIL_UNARY_FUNCTION(sigmoid, real_type, inverse_of_normal(T{1} + std::exp(-x)))

template <class A, class B>
  requires detail::operands<A, B>
auto minimum(A&& a, B&& b) {
  return detail::pointwise<detail::exact_type, detail::extremum<false>>(
      "minimum", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
auto maximum(A&& a, B&& b) {
  return detail::pointwise<detail::exact_type, detail::extremum<true>>(
      "maximum", std::forward<A>(a), std::forward<B>(b));
}

/// minimum(maximum(x, low), high).
template <class X, class Low, class High>
  requires detail::operands<X, Low, High>
auto clamp(X&& x, Low&& low, High&& high) {
  using namespace detail;
  constexpr index least = static_value<std::remove_cvref_t<Low>>;
  constexpr index most = static_value<std::remove_cvref_t<High>>;
  using function = std::conditional_t<least != dynamic && most != dynamic,
                                      constant_clamp<least, most>, clamp_function>;
  return pointwise<exact_type, function>("clamp", std::forward<X>(x), std::forward<Low>(low),
                                         std::forward<High>(high));
}

/// x < 0 ? x * slope : x.
template <detail::shaped X, detail::operand Slope = double>
auto leaky_relu(X&& x, Slope&& slope = 0.01) {
  return detail::pointwise<detail::exact_type, detail::leaky_relu_function>(
      "leaky_relu", std::forward<X>(x), std::forward<Slope>(slope));
}

template <class Base, class Exponent>
  requires detail::operands<Base, Exponent>
auto pow(Base&& base, Exponent&& exponent) {
  return detail::pointwise<detail::real_type, detail::pow_function>(
      "pow", std::forward<Base>(base), std::forward<Exponent>(exponent));
}

// Where it can, a slope is written in terms of the result, which a later layer needs anyway.
namespace detail {

template <>
inline constexpr meaning meaning_of<exp_function> = meaning::exponential;

template <>
inline constexpr bool gives_nan_for_nan<abs_function> = true;
template <>
inline constexpr bool gives_nan_for_nan<relu_function> = true;
template <>
inline constexpr bool gives_nan_for_nan<exp_function> = true;
template <>
inline constexpr bool gives_nan_for_nan<tanh_function> = true;
template <>
inline constexpr bool gives_nan_for_nan<sigmoid_function> = true;

template <>
inline constexpr bool never_rounds<abs_function> = true;
template <>
inline constexpr bool never_rounds<relu_function> = true;
template <bool Largest>
inline constexpr bool never_rounds<extremum<Largest>> = true;

template <>
inline constexpr bool is_constant_in<floor_function, 0> = true;
template <>
inline constexpr bool is_constant_in<ceil_function, 0> = true;
template <>
inline constexpr bool is_constant_in<trunc_function, 0> = true;
template <>
inline constexpr bool is_constant_in<round_function, 0> = true;

auto adjoint(abs_function, auto, const auto& dy, const auto&, const auto& x) {
  return heddle::where(x > 0, dy, heddle::where(x < 0, -dy, 0));
}

auto adjoint(relu_function, auto, const auto& dy, const auto& y, const auto&) {
  return heddle::where(y <= 0, nothing_for(dy), dy);
}

auto adjoint(sqrt_function, auto, const auto& dy, const auto& y, const auto&) {
  return over(dy, 2 * y);
}
auto adjoint(exp_function, auto, const auto& dy, const auto& y, const auto&) {
  return times(dy, y);
}
auto adjoint(log_function, auto, const auto& dy, const auto&, const auto& x) { return over(dy, x); }

auto adjoint(tanh_function, auto, const auto& dy, const auto& y, const auto&) {
  return times(dy, 1 - (y * y));
}

auto adjoint(sigmoid_function, auto, const auto& dy, const auto& y, const auto&) {
  return times(dy, y * (1 - y));
}

template <bool Largest, int I>
auto adjoint(extremum<Largest>, ordinal<I>, const auto& dy, const auto&, const auto& a,
             const auto& b) {
  const auto share = heddle::where(a == b, dy * 0.5F, dy);
  if constexpr (Largest == (I == 0)) {
    return heddle::where(a < b, 0, share);
  } else {
    return heddle::where(a > b, 0, share);
  }
}

template <int I>
auto adjoint(clamp_function, ordinal<I>, const auto& dy, const auto&, const auto& x,
             const auto& low, const auto& high) {
  if constexpr (I == 0) {
    return heddle::where(x >= low && x <= high, dy, nothing_for(dy));
  } else if constexpr (I == 1) {
    return heddle::where(x < low && low <= high, dy, 0);
  } else {
    return heddle::where(x > high || low > high, dy, 0);
  }
}

template <int I>
auto adjoint(leaky_relu_function, ordinal<I>, const auto& dy, const auto&, const auto& x,
             [[maybe_unused]] const auto& slope) {
  if constexpr (I == 0) {
    return heddle::where(x > 0, dy, times(dy, slope));
  } else {
    return heddle::where(x > 0, 0, times(dy, x));
  }
}

template <int I, class Y>
auto adjoint(pow_function, ordinal<I>, const auto& dy, [[maybe_unused]] const Y& y,
             const auto& base, const auto& exponent) {
  using real = real_type<typename Y::root_type::operand_type>;
  if constexpr (I == 0) {
    return heddle::where(exponent == 0, 0,
                         times(dy, exponent * heddle::pow(base, promoted<real>(exponent) - 1)));
  } else {
    return heddle::where(base == 0 && exponent >= 0, 0,
                         times(dy, y * heddle::log(promoted<real>(base))));
  }
}

}  // namespace detail

}  // namespace heddle
