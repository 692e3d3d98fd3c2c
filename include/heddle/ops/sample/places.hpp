// From a coordinate to its pixel. Whatever decides a pixel is rounded in one fixed way.
#pragma once

#include <heddle/ops/functions.hpp>
#include <heddle/ops/resize/nearest.hpp>
#include <heddle/ops/sample/pixels.hpp>

namespace heddle::detail {

inline constexpr int farthest_place = 1 << 30;

/// A coordinate that is NaN or out of reach is unusual. All who ask share one comparison.
HEDDLE_DETAIL_INLINE float usual_place(bool& unusual, float x) {
  unusual |= !(std::fabs(x) <= static_cast<float>(farthest_place));
  return x;
}

struct reach_clamp : clamp_function {
  HEDDLE_DETAIL_INLINE static float usual(bool& unusual, float x, float, float) {
    return usual_place(unusual, x);
  }
};

template <>
inline constexpr bool has_usual_case<reach_clamp> = true;
template <>
inline constexpr bool never_rounds<reach_clamp> = true;

/// A coordinate that fits an integer, with room for the taps around it. NaN stays.
template <class X>
auto within_reach(const X& x) {
  return pointwise<exact_type, reach_clamp>("sample", x, -farthest_place, farthest_place);
}

/// The floor of a coordinate that is within reach. That of another is any number.
HEDDLE_DETAIL_INLINE int floor_or_any(float x) {
#ifdef __CUDA_ARCH__
  return __float2int_rd(x);
#else
  return convert<int>(std::floor(x));
#endif
}

/// The floor of a coordinate that is within reach, or for NaN `lost_pixel`. On the host, a loop is
/// vectorised only if it has no `std::floor` and no choice before the conversion.
template <class Real>
int floor_or_lost(Real place) {
  const int lost = -int{is_nan(place)};
  const auto x =
      same_bits<Real>(same_bits<bits_of<Real>>(place) & static_cast<bits_of<Real>>(~lost));
  const auto whole = static_cast<int>(x);
  return whole - int{x < static_cast<Real>(whole)} + (lost_pixel & lost);
}

/// The pixel of a coordinate, or for NaN `lost_pixel`. If it `Blends`, the coordinate is within
/// reach, and as precise as the result. If not, the choice does not depend on what the pixel is
/// for.
template <rounding Round, bool Blends>
struct pixel_at {
  template <class T>
  HEDDLE_DETAIL_INLINE int operator()(T given) const {
    if constexpr (floating<T>) {
      using real = real_type<T>;
      const auto place = convert<real>(given);
#ifndef __CUDA_ARCH__
      if (Blends && Round == rounding::down) return floor_or_lost(place);
#endif
      const real near = Blends ? place : bounded<real>(place, -farthest_place, farthest_place);
      const real x = is_nan(place) ? lost_pixel : near;
      const auto low = std::floor(x);
      // Adding a half first could round a number that is just below a tie.
      const auto past = rounded_sum(x, -low);
      const bool next = (Round == rounding::up && x > low) ||
                        (Round == rounding::ties_up && past >= 0.5F) ||
                        (Round == rounding::ties_down && past > 0.5F);
      return static_cast<int>(low) + int{next};
    } else {
      return bounded(convert<int>(given), -farthest_place, farthest_place);
    }
  }

  template <class T>
  HEDDLE_DETAIL_INLINE static int usual([[maybe_unused]] bool& unusual, T given) {
    if constexpr (std::is_same_v<T, float>) {
      return floor_or_any(usual_place(unusual, given));
    } else {
      return pixel_at{}(given);
    }
  }

  bool operator==(const pixel_at&) const = default;
};

template <>
inline constexpr bool has_usual_case<pixel_at<rounding::down, true>> = true;

template <rounding Round, bool Blends>
struct strict_form<elementwise<pixel_at<Round, Blends>>>
    : std::type_identity<elementwise<pixel_at<Round, Blends>>> {};

template <rounding Round>
inline constexpr wish wish_of<elementwise<pixel_at<Round, false>>> = wish::narrow;

/// How far a coordinate lies past a pixel, with the digits of the coordinate and at least `Real`'s.
template <class Real>
struct fraction_past {
  template <class T>
  HEDDLE_DETAIL_INLINE Real operator()(T x, int pixel) const {
    if constexpr (floating<T>) {
      using real = real_type<T, Real>;
      return static_cast<Real>(real{x} - static_cast<real>(pixel));
    } else {
      return 0;
    }
  }

  bool operator==(const fraction_past&) const = default;
};

inline elementwise<fraction_past<double>> widened(const elementwise<fraction_past<float>>&) {
  return {};
}

template <class Real>
auto adjoint(fraction_past<Real>, auto, const auto& dy, const auto&...) {
  return dy;
}

/// The value, unless a coordinate is NaN: then NaN, or for an integer 0.
struct unless_lost {
  template <class T, class... Pixels>
  HEDDLE_DETAIL_INLINE T operator()(const T& value, Pixels... pixels) const {
    constexpr float instead = floating<T> ? not_a_number<float> : 0;
    const bool lost = ((pixels == lost_pixel) || ...);
    return lost ? convert<T>(instead) : value;
  }

  bool operator==(const unless_lost&) const = default;
};

template <int I>
inline constexpr bool is_constant_in<unless_lost, I> = I > 0;

auto adjoint(unless_lost, auto, const auto& dy, const auto&...) { return dy; }

/// `function` of its operands as they are.
template <class Value, class Function, class... X>
auto applied(const char* operation, Function function, const X&... x) {
  return compose(
      [&](const auto&... roots) { return elementwise_node<Value>(operation, function, roots...); },
      x...);
}

/// a * y + b * x + c, for a pixel that `nearest` chooses.
struct affine_place {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T y, T b, T x, T c) const {
    return rounded_sum(rounded_sum(rounded_product(a, y), rounded_product(b, x)), c);
  }
};

template <int I>
inline constexpr bool is_constant_in<affine_place, I> = true;

/// A homogeneous coordinate over its denominator. If that is 0 the point is at infinity, and so
/// beyond reach, from where no gradient comes back. `Nearest` rounds alike on all executors.
template <bool Nearest>
struct projection {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T numerator, T denominator) const {
    constexpr T beyond_reach = T{2} * farthest_place;
    const T place = quotient(numerator, denominator);
    return denominator == 0 ? beyond_reach : place;
  }

  HEDDLE_DETAIL_INLINE static float usual(bool& unusual, float a, float b) {
#ifdef __CUDA_ARCH__
    const float reciprocal = __fdividef(1, b);
    const float rough = a * reciprocal;
    return usual_place(unusual, std::fma(std::fma(-rough, b, a), reciprocal, rough));
#else
    return usual_place(unusual, projection{}(a, b));
#endif
  }

  template <class T>
  HEDDLE_DETAIL_INLINE static T quotient(T a, T b) {
#ifdef __CUDA_ARCH__
    // The row and the column then share one reciprocal. It is 0 for a `b` over 2^126, and infinite
    // for one under 2^-128, where the numerators of an image's places are no normal numbers either.
    if constexpr (!Nearest && std::is_same_v<T, float>)
      return corrected_quotient(a, b, __fdividef(1, b));
#endif
    return Nearest ? rounded_quotient(a, b) : a / b;
  }
};

template <>
inline constexpr bool has_usual_case<projection<false>> = true;

template <bool Nearest>
auto adjoint(projection<Nearest>, auto i, const auto&... values) {
  return adjoint(divide{}, i, values...);
}

/// The centre of cell `i` of a box that is `halves` half cells long, as a coordinate. It is exact
/// wherever that can be, so that a tie is one, and a pixel's centre gives its neighbours no weight.
/// It is one node, since each takes the compiler a tenth of a second.
struct cell_centre {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T low, T high, T i, T halves, T inverse) const {
    return (low - T{0.5}) + share_of(high - low, (2 * i) + 1, halves, inverse);
  }

  /// length * odd / halves
  template <class T>
  HEDDLE_DETAIL_INLINE static T share_of(T length, T odd, T halves, [[maybe_unused]] T inverse) {
#ifdef __CUDA_ARCH__
    const T product = rounded_product(length, odd);
    const T guess = rounded_product(product, inverse);
    const T rest = std::fma(-guess, halves, product) + std::fma(length, odd, -product);
    return std::fma(rest, inverse, guess);
#else
    return static_cast<T>(rounded_quotient<double>(rounded_product<double>(length, odd), halves));
#endif
  }
};

template <int I>
inline constexpr bool is_constant_in<cell_centre, I> = I > 1;

template <int I>
auto adjoint(cell_centre, ordinal<I>, const auto& dy, const auto&, const auto&, const auto&,
             const auto& i, const auto&, const auto& inverse) {
  const auto share = ((2 * i) + 1) * inverse;
  return dy * nth<I>(tuple_of(1 - share, share));
}

}  // namespace heddle::detail
