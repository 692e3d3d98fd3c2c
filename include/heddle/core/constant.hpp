// Integers known to the compiler. They share one arithmetic with run-time integers: two constants
// give a constant, and anything else gives a 64-bit integer.
#pragma once

#include <concepts>
#include <cstdint>
#include <heddle/core/config.hpp>
#include <heddle/core/error.hpp>
#include <type_traits>

namespace heddle {

template <std::int64_t Value>
struct constant {
  static constexpr std::int64_t value = Value;
  HEDDLE_DETAIL_INLINE constexpr operator std::int64_t() const { return Value; }
};

template <std::int64_t A>
HEDDLE_DETAIL_INLINE constexpr constant<-A> operator-(constant<A>) {
  return {};
}

template <std::int64_t A, std::int64_t B>
HEDDLE_DETAIL_INLINE constexpr constant<A + B> operator+(constant<A>, constant<B>) {
  return {};
}

template <std::int64_t A, std::int64_t B>
HEDDLE_DETAIL_INLINE constexpr constant<A - B> operator-(constant<A>, constant<B>) {
  return {};
}

template <std::int64_t A, std::int64_t B>
HEDDLE_DETAIL_INLINE constexpr constant<A * B> operator*(constant<A>, constant<B>) {
  return {};
}

template <std::int64_t A, std::int64_t B>
HEDDLE_DETAIL_INLINE constexpr auto operator/(constant<A>, constant<B>) {
  static_assert(B != 0, "heddle: division by the constant 0");
  return constant<A / (B == 0 ? 1 : B)>{};
}

template <std::int64_t A, std::int64_t B>
HEDDLE_DETAIL_INLINE constexpr auto operator%(constant<A>, constant<B>) {
  static_assert(B != 0, "heddle: division by the constant 0");
  return constant<A % (B == 0 ? 1 : B)>{};
}

namespace detail {

using index = std::int64_t;
using zero = constant<0>;
using one = constant<1>;

/// Stands in a type for a value that is only known at run time. It is not the lowest number, which
/// nvcc writes into host code in a way that g++ warns of.
inline constexpr index dynamic = -INT64_MAX;

/// The value of a constant, or `dynamic`.
template <class T>
inline constexpr index static_value = dynamic;
template <index Value>
inline constexpr index static_value<constant<Value>> = Value;
template <class T>
inline constexpr index static_value<const T> = static_value<T>;

template <class... T>
concept fixed = ((static_value<T> != dynamic) && ...);

template <class T>
concept integer = fixed<T> || (std::integral<T> && !std::same_as<T, bool>) ||
                  (std::is_enum_v<T> && std::convertible_to<T, index>);

/// Whether the types alone show that a < b, or that a != b.
template <class A, class B>
inline constexpr bool surely_less = fixed<A, B> && static_value<A> < static_value<B>;
template <class A, class B>
inline constexpr bool surely_unequal = surely_less<A, B> || surely_less<B, A>;

/// Size arithmetic that refuses to overflow.
template <integer A, integer B>
auto checked_sum(const char* operation, A a, B b) {
  if constexpr (fixed<A, B>) {
    return a + b;
  } else {
    index result = 0;
    if (__builtin_add_overflow(index(a), index(b), &result)) {
      fail(operation, index(a), " + ", index(b), " overflows 64 bits");
    }
    return result;
  }
}

template <integer A, integer B>
auto checked_product(const char* operation, A a, B b) {
  if constexpr (fixed<A, B>) {
    return a * b;
  } else {
    index result = 0;
    if (__builtin_mul_overflow(index(a), index(b), &result)) {
      fail(operation, index(a), " * ", index(b), " overflows 64 bits");
    }
    return result;
  }
}

template <class T>
HEDDLE_DETAIL_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HEDDLE_DETAIL_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
HEDDLE_DETAIL_INLINE constexpr T bounded(T x, T low, T high) {
  return lesser(greater(x, low), high);
}

/// ceil(a / b) for a >= 0 and b > 0.
template <class T>
HEDDLE_DETAIL_INLINE constexpr T ceil_div(T a, std::type_identity_t<T> b) {
  return a == 0 ? 0 : ((a - 1) / b) + 1;
}

template <class T>
HEDDLE_DETAIL_INLINE constexpr T next_multiple(T a, std::type_identity_t<T> b) {
  return ceil_div(a, b) * b;
}

/// The value of a decimal literal, or -1 for any other.
template <char... Digits>
consteval index decimal() {
  const char digits[] = {Digits...};
  index value = 0;
  for (const char digit : digits) {
    if (digit == '\'') continue;
    if (digit < '0' || digit > '9') return -1;
    value = (value * 10) + (digit - '0');
  }
  return digits[0] == '0' && value != 0 ? -1 : value;
}

}  // namespace detail

inline namespace literals {

/// `3_c` is `constant<3>{}`.
template <char... Digits>
HEDDLE_DETAIL_INLINE constexpr auto operator""_c() {
  constexpr std::int64_t value = detail::decimal<Digits...>();
  static_assert(value >= 0, "heddle: a _c literal is a whole decimal number");
  return constant<value>{};
}

}  // namespace literals
}  // namespace heddle
