// How two numbers compare. Integers do by value, with each other and with floating numbers.
#pragma once

#include <cmath>
#include <heddle/ops/pointwise.hpp>

namespace heddle::detail {

/// Only two floating operands are converted.
template <class... T>
using comparison_type = std::conditional_t<(floating<strong<T>> && ...), real_type<T...>, void>;

/// Whether the language's own comparisons of two types are right.
template <class A, class B>
concept meet_exactly = (floating<A> && floating<B>) ||
                       (std::integral<A> && std::integral<B> &&
                        (std::is_same_v<A, B> || std::is_signed_v<decltype(A{} + B{})>));

/// True for the outcomes that are marked. With a NaN, a is not less, equal or greater.
template <bool Less, bool Equal, bool Greater>
struct compare {
  using mirrored = compare<Greater, Equal, Less>;

  template <class A, class B>
  HEDDLE_DETAIL_INLINE bool operator()(A a, B b) const {
    if constexpr (meet_exactly<A, B>) {
      return Less && Greater ? a != b : (Less && a < b) || (Equal && a == b) || (Greater && a > b);
    } else if constexpr (floating<A>) {
      return mirrored::with_floating(b, convert<real_type<A>>(a));
    } else if constexpr (floating<B>) {
      return with_floating(a, convert<real_type<B>>(b));
    } else {
      if (is_less(a, b)) return Less;
      return is_less(b, a) ? Greater : Equal;
    }
  }

  /// Rounding keeps an order, so only an integer that rounds to `b` needs a closer look.
  template <class Whole, class Real>
  HEDDLE_DETAIL_INLINE static bool with_floating(Whole a, Real b) {
    const auto rounded = static_cast<Real>(a);
    if constexpr (sizeof(Whole) >= sizeof(Real)) {
      if (rounded == b) {
        return b == static_cast<Real>(highest<Whole>) ? Less : compare{}(a, static_cast<Whole>(b));
      }
    }
    return compare{}(rounded, b);
  }

  /// The `T` that gives every a the outcome that `b` does. No a is at an integer T's limits.
  template <class T, class B>
  static T threshold(B b) {
    using equals = compare<false, true, false>;
    const T nearest = convert<T>(b);
    if (equals{}(nearest, b)) return nearest;
    if constexpr (floating<T>) {
      if (Less == Greater) return not_a_number<T>;
      const T towards = Less != Equal ? highest<T> : lowest<T>;
      const bool passed = compare<Less == Equal, false, Less != Equal>{}(nearest, b);
      return passed ? nearest : std::nextafter(nearest, towards);
    } else {
      if (is_nan(b) || Less == Greater) return Less ? lowest<T> : highest<T>;
      return convert<T>(Less != Equal ? std::ceil(b) : std::floor(b));
    }
  }
};

using less_than = compare<true, false, false>;
using at_most = compare<true, true, false>;
using equal_to = compare<false, true, false>;
using unequal_to = compare<true, false, true>;
using at_least = compare<false, true, true>;
using more_than = compare<false, false, true>;

template <class Working, bool... Outcomes>
inline constexpr wish wish_of<elementwise<working_in<Working, compare<Outcomes...>>>> =
    wish::as_its_data;

/// Whether a plain number of the other kind than `X` can give way to a threshold of X's kind.
template <class X, class Number>
concept meets_threshold =
    is_number<Number> &&
    floating<typename X::value_type> != floating<typename Number::value_type> &&
    (floating<typename X::value_type> || sizeof(typename X::value_type) < 8);

template <class Test, class X, class Number>
auto threshold_node(const Number& n) {
  using value = typename X::value_type;
  const auto b = n.policy.held.value;
  if constexpr (!floating<value>) {
    return number_node(
        Test::template threshold<std::conditional_t<sizeof(value) < 4, std::int32_t, index>>(b));
  } else if constexpr (std::is_same_v<value, double>) {
    return number_node(Test::template threshold<double>(b));
  } else {
    return rounded_node(Test::template threshold<float>(b), Test::template threshold<double>(b));
  }
}

/// Replaces the plain number by its threshold, so that an exact comparison costs a kernel nothing.
template <template <class...> class Rule, class Test, class A, class B>
  requires requires { typename Test::mirrored; } && (meets_threshold<A, B> || meets_threshold<B, A>)
auto pointwise_node(const char* operation, const A& a, const B& b) {
  if constexpr (meets_threshold<A, B>) {
    return pointwise_node<Rule, Test>(operation, a, threshold_node<Test, A>(b));
  } else {
    return pointwise_node<Rule, Test>(operation, threshold_node<typename Test::mirrored, B>(a), b);
  }
}

}  // namespace heddle::detail
