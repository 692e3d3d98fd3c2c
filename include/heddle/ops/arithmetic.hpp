// Arithmetic. Integers wrap on overflow, and division of an integer by zero gives 0.
#pragma once

#include <cmath>
#include <heddle/nodes/strict.hpp>
#include <heddle/ops/pointwise.hpp>
#include <heddle/ops/steady_division.hpp>

namespace heddle {
namespace detail {

struct add {
  static constexpr bool wraps = true;

  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    return wrapping_sum(a, b);
  }
};

struct subtract {
  static constexpr bool wraps = true;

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
  static constexpr bool wraps = true;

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

template <>
inline constexpr meaning meaning_of<add> = meaning::sum;
template <>
inline constexpr meaning meaning_of<negate> = meaning::negation;
template <>
inline constexpr meaning meaning_of<subtract> = meaning::difference;
template <>
inline constexpr meaning meaning_of<multiply> = meaning::product;

template <class Function>
struct strictly {
  template <floating T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    if constexpr (std::is_same_v<Function, multiply>) return rounded_product(a, b);
    return rounded_sum(a, std::is_same_v<Function, add> ? b : -b);
  }
};

template <class T, class Function>
  requires(std::is_same_v<Function, add> || std::is_same_v<Function, subtract> ||
           std::is_same_v<Function, multiply>)
struct strict_form<elementwise<working_in<T, Function>>>
    : std::type_identity<elementwise<
          working_in<T, std::conditional_t<floating<T>, strictly<Function>, Function>>>> {};

template <>
inline constexpr bool never_rounds<negate> = true;

template <>
struct for_steady_operand<working_in<float, divide>>
    : std::type_identity<working_in<float, steady_divide>> {};

/// a = quotient * b + remainder, where the quotient is whole and the remainder has b's sign.
template <class T>
HEDDLE_DETAIL_INLINE void divide_down(T a, T b, T& quotient, T& remainder) {
  if constexpr (floating<T>) {
    remainder = std::fmod(a, b);
    quotient = b == 0 ? a / b : std::rint((a - remainder) / b);
  } else {
    remainder = quotient = 0;
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) {  // a / b may overflow
      quotient = negate{}(a);
    } else if (b != 0) {
      remainder = a % b;
      quotient = a / b;
    }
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
HEDDLE_DETAIL_BINARY_OPERATOR(%, exact_type, floor_division<true>)

template <shaped X>
auto operator-(X&& x) {
  return pointwise<arithmetic_type, negate>("operator-", std::forward<X>(x));
}

template <shaped X>
auto operator+(X&& x) {
  return std::forward<X>(x) * 1;
}

namespace exposed {
using detail::operator+, detail::operator-, detail::operator*, detail::operator/, detail::operator%;
}
}  // namespace detail

/// floor(a / b), exact for integers.
template <class A, class B>
  requires detail::operands<A, B>
auto floor_div(A&& a, B&& b) {
  return detail::pointwise<detail::exact_type, detail::floor_division<false>>(
      "floor_div", std::forward<A>(a), std::forward<B>(b));
}

namespace detail {

/// Which factors make a product 0 by being 0, even if the other is not finite.
enum class zeros : std::uint8_t { neither, first, both };

/// A product whose gradients heed both factors' zeros, whatever its value does.
template <zeros Heeded>
struct sparing_product {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    if (Heeded == zeros::both && b == 0) return b;
    return Heeded != zeros::neither && a == 0 ? a : a * b;
  }
};

template <zeros Heeded>
inline constexpr meaning meaning_of<sparing_product<Heeded>> = meaning::times_slope;
template <>
inline constexpr meaning meaning_of<sparing_product<zeros::neither>> = meaning::product;

struct sparing_quotient {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    const T quotient = a / b;
    return a == 0 ? T{0} : quotient;
  }
};

template <>
inline constexpr meaning meaning_of<sparing_quotient> = meaning::over_slope;

template <>
struct for_steady_operand<working_in<float, sparing_quotient>>
    : std::type_identity<working_in<float, steady_sparing_quotient>> {};

template <>
struct for_shared_operand<working_in<float, sparing_quotient>>
    : std::type_identity<working_in<float, shared_sparing_quotient>> {};

template <zeros Heeded>
  requires(Heeded != zeros::neither)
struct in_haste<sparing_product<Heeded>> : std::type_identity<multiply> {};
template <>
struct in_haste<sparing_quotient> : std::type_identity<divide> {};

template <zeros Heeded>
inline constexpr bool gives_nan_for_nan<sparing_product<Heeded>> = true;  // in haste
template <>
inline constexpr bool gives_nan_for_nan<add> = true;
template <>
inline constexpr bool gives_nan_for_nan<subtract> = true;
template <>
inline constexpr bool gives_nan_for_nan<negate> = true;
template <>
inline constexpr bool gives_nan_for_nan<multiply> = true;
template <>
inline constexpr bool gives_nan_for_nan<divide> = true;
template <>
inline constexpr bool gives_nan_for_nan<sparing_quotient> = true;

template <>
inline constexpr zero_with zero_rule<sparing_product<zeros::first>> = zero_with::first;
template <>
inline constexpr zero_with zero_rule<sparing_product<zeros::both>> = zero_with::first;
template <>
inline constexpr zero_with zero_rule<sparing_quotient> = zero_with::first;
template <>
inline constexpr zero_with zero_rule<negate> = zero_with::first;
template <>
inline constexpr zero_with zero_rule<add> = zero_with::all;

/// dy * slope and dy / slope, but 0 where `dy` is: nothing comes of a branch that was not taken.
/// `where` would give those values too, but not their gradients.
template <zeros Heeded = zeros::first, class Dy, class Slope>
auto times(const Dy& dy, const Slope& slope) {
  constexpr bool finite = Heeded == zeros::first && std::is_integral_v<typename Slope::value_type>;
  return pointwise<real_type, sparing_product<finite ? zeros::neither : Heeded>>("grad", dy, slope);
}
auto over(const auto& dy, const auto& slope) {
  return pointwise<real_type, sparing_quotient>("grad", dy, slope);
}

template <zeros Heeded, int I>
auto adjoint(sparing_product<Heeded>, ordinal<I>, const auto& dy, const auto&,
             [[maybe_unused]] const auto& a, [[maybe_unused]] const auto& b) {
  if constexpr (I == 0) {
    return times<Heeded == zeros::first ? zeros::first : zeros::both>(dy, b);
  } else {
    return times<zeros::both>(dy, a);
  }
}

auto adjoint(sparing_quotient, ordinal<0>, const auto& dy, const auto&, const auto&,
             const auto& b) {
  return over(dy, b);
}

auto adjoint(sparing_quotient, ordinal<1>, const auto& dy, const auto& y, const auto&,
             const auto& b) {
  return over(times<zeros::both>(-dy, y), b);
}

auto adjoint(add, auto, const auto& dy, const auto&...) { return dy; }
auto adjoint(negate, auto, const auto& dy, const auto&...) { return -dy; }
auto adjoint(subtract, ordinal<0>, const auto& dy, const auto&...) { return dy; }
auto adjoint(subtract, ordinal<1>, const auto& dy, const auto&...) { return -dy; }

auto adjoint(multiply, auto i, const auto& dy, const auto&, const auto& a, const auto& b) {
  return times(dy, nth<1 - decltype(i)::value>(tuple_of(a, b)));
}

auto adjoint(divide, ordinal<0>, const auto& dy, const auto&, const auto&, const auto& b) {
  return over(dy, b);
}

/// A divisor that was broadcast divides the sum of its parts, and not each of them.
template <class B>
auto adjoint(divide, ordinal<1>, const auto& dy, const auto& y, const auto&, const B& b) {
  const auto parts = times(-dy, y);
  using extra = without<axes_of<decltype(parts)>, axes_of<B>>;
  if constexpr (extra::rank > 0) {
    return over(make_expression(sum_node<extra>(parts.root)), b);
  } else {
    return over(parts, b);
  }
}

auto adjoint(floor_division<true>, ordinal<0>, const auto& dy, const auto&...) { return dy; }

auto adjoint(floor_division<true>, ordinal<1>, const auto& dy, const auto&, const auto& a,
             const auto& b) {
  return times(-dy, heddle::floor_div(a, b));
}

template <int I>
inline constexpr bool is_constant_in<floor_division<false>, I> = true;

}  // namespace detail
}  // namespace heddle
