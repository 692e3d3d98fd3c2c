// Arithmetic. Integers wrap on overflow, and division of an integer by zero gives 0.
#pragma once

#include <cmath>
#include <heddle/ops/pointwise.hpp>

namespace heddle {
namespace detail {

struct add {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    return wrapping_sum(a, b);
  }
};

struct subtract {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    return static_cast<T>(static_cast<modular<T>>(a) - static_cast<modular<T>>(b));
  }
};

struct negate {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a) const {
    if constexpr (floating<T>) {
      return -a;
    } else {
      return subtract{}(T{0}, a);
    }
  }
};

struct multiply {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    return wrapping_product(a, b);
  }
};

struct divide {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    return a / b;
  }
};

/// a = quotient * b + remainder, where the quotient is whole and the remainder has b's sign.
template <class T>
HEDDLE_DETAIL_INLINE void divide_down(T a, T b, T& quotient, T& remainder) {
  if constexpr (floating<T>) {
    remainder = std::fmod(a, b);
    quotient = b == 0 ? a / b : std::rint((a - remainder) / b);
  } else {
    const bool by_minus_one = std::is_signed_v<T> && b == static_cast<T>(-1);  // may overflow
    remainder = b == 0 || by_minus_one ? 0 : a % b;
    quotient = b == 0 ? 0 : (by_minus_one ? negate{}(a) : a / b);
  }
  if constexpr (std::is_signed_v<T>) {
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
      remainder += b;
      quotient -= 1;
    }
  }
}

template <bool Remainder>
struct floor_division {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    T quotient;
    T remainder;
    divide_down(a, b, quotient, remainder);
    return Remainder ? remainder : quotient;
  }
};

HEDDLE_DETAIL_BINARY_OPERATOR(+, arithmetic_type, add)
HEDDLE_DETAIL_BINARY_OPERATOR(-, arithmetic_type, subtract)
HEDDLE_DETAIL_BINARY_OPERATOR(*, arithmetic_type, multiply)
HEDDLE_DETAIL_BINARY_OPERATOR(/, real_type, divide)
HEDDLE_DETAIL_BINARY_OPERATOR(%, arithmetic_type, floor_division<true>)

template <shaped X>
auto operator-(X&& x) {
  return pointwise<arithmetic_type, negate>("operator-", std::forward<X>(x));
}

template <shaped X>
auto operator+(X&& x) {
  return std::forward<X>(x) * 1;
}

}  // namespace detail

/// floor(a / b), exact for integers.
template <class A, class B>
  requires detail::operands<A, B>
auto floor_div(A&& a, B&& b) {
  return detail::pointwise<detail::arithmetic_type, detail::floor_division<false>>(
      "floor_div", std::forward<A>(a), std::forward<B>(b));
}

}  // namespace heddle
