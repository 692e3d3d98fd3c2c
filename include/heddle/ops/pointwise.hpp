// How an elementwise operator is made from a function of scalars and a rule for its working type.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/expression.hpp>
#include <heddle/nodes/sparse.hpp>
#include <heddle/nodes/strict.hpp>

namespace heddle::detail {

/// An operand in the working type. For a function that wraps, so does an integer on its way in.
template <class Working, class Function, class T>
HEDDLE_DETAIL_INLINE Working as_operand(const T& x) {
  if constexpr (std::is_integral_v<T> && !floating<Working> &&
                requires { requires Function::wraps; }) {
    return static_cast<Working>(x);
  } else {
    return convert<Working>(x);
  }
}

/// `Function` of operands that are first converted to `Working`; `void` leaves them as they are.
template <class Working, class Function>
struct working_in {
  template <class... T>
  HEDDLE_DETAIL_INLINE auto operator()(const T&... x) const {
    if constexpr (std::is_void_v<Working>) {
      return Function{}(x...);
    } else {
      return Function{}(as_operand<Working, Function>(x)...);
    }
  }

  template <class... T>
  HEDDLE_DETAIL_INLINE static auto usual(bool& unusual, const T&... x) {
    return Function::usual(unusual, convert<Working>(x)...);
  }

  bool operator==(const working_in&) const = default;
};

template <class Function>
inline constexpr bool has_usual_case<working_in<float, Function>> = has_usual_case<Function>;

template <class Working, class Function, int I>
inline constexpr bool is_constant_in<working_in<Working, Function>, I> =
    is_constant_in<Function, I>;

template <class Working, class Function>
inline constexpr meaning meaning_of<working_in<Working, Function>> = meaning_of<Function>;

template <floating Working, class Function>
inline constexpr bool gives_nan_for_nan<working_in<Working, Function>> =
    gives_nan_for_nan<Function>;

template <floating Working, class Function>
inline constexpr zero_with zero_rule<working_in<Working, Function>> = zero_rule<Function>;

template <floating Working, class Function>
struct in_haste<working_in<Working, Function>>
    : std::type_identity<working_in<Working, typename in_haste<Function>::type>> {};

/// A function that has nothing for a compiler to fuse or regroup is its own strict form.
template <class Function>
inline constexpr bool never_rounds = false;
template <class Working, class Function>
  requires never_rounds<Function>
struct strict_form<elementwise<working_in<Working, Function>>>
    : std::type_identity<elementwise<working_in<Working, Function>>> {};

template <class Working, class Function>
auto adjoint(working_in<Working, Function>, auto i, const auto&... values) {
  return adjoint(Function{}, i, values...);
}

template <class Function>
elementwise<working_in<double, Function>> widened(const elementwise<working_in<float, Function>>&) {
  return {};
}

/// Converts a plain number or `taps` now, so that no kernel has to.
template <class Working, class Function = void, class Node>
auto settled(const Node& x) {
  if constexpr (std::is_same_v<Working, float> && requires { rounded_node(x); }) {
    return rounded_node(x);
  } else if constexpr (!is_number<Node> || std::is_void_v<Working>) {
    return x;
  } else if constexpr (std::is_same_v<Working, float> && sizeof(typename Node::value_type) >= 4 &&
                       !std::is_same_v<typename Node::value_type, float>) {
    return rounded_node(convert<float>(x.policy.held.value), convert<double>(x.policy.held.value));
  } else {
    return number_node(as_operand<Working, Function>(x.policy.held.value));
  }
}

template <template <class...> class Rule, class Function, class... Nodes>
auto pointwise_node(const char* operation, const Nodes&... x) {
  // A function of plain numbers alone, such as scaled taps, keeps their precision and stays plain.
  constexpr bool plain =
      (!std::is_same_v<typename Nodes::operand_type, typename Nodes::value_type> && ...);
  using usual =
      Rule<std::conditional_t<plain, typename Nodes::value_type, typename Nodes::operand_type>...>;
  constexpr bool of_integers = plain && (std::is_integral_v<typename Nodes::value_type> && ...);
  using working = std::conditional_t<of_integers && std::is_same_v<usual, float>, double, usual>;
  using function = working_in<working, Function>;
  using value = decltype(function{}(std::declval<typename Nodes::value_type>()...));
  return elementwise_node<std::conditional_t<plain, weak<value>, value>>(
      operation, function{}, settled<working, Function>(x)...);
}

/// `Function` applied to each element, in the type that `Rule` gives for the operands' types.
template <template <class...> class Rule, class Function, class... X>
auto pointwise(const char* operation, X&&... x) {
  // `meet` would find it too, but many levels further down.
  constexpr bool agree = !(clashes<shape_type_of<X>, shape_type_of<X>...> || ...);
  static_assert(agree, "heddle: two operands have different constant extents on one axis");
  return compose<agree>(
      [&](const auto&... roots) { return pointwise_node<Rule, Function>(operation, roots...); },
      std::forward<X>(x)...);
}

}  // namespace heddle::detail

/// Defines a binary operator, which a using-declaration in `exposed` then offers to users.
#define HEDDLE_DETAIL_BINARY_OPERATOR(symbol, rule, function)                                     \
  template <class A, class B>                                                                     \
    requires operands<A, B>                                                                       \
  auto operator symbol(A&& a, B&& b) {                                                            \
    return pointwise<rule, function>("operator" #symbol, std::forward<A>(a), std::forward<B>(b)); \
  }

/// Defines `heddle::name(x)` as `formula`, in which `x` has the type `T` that `rule` gives.
#define HEDDLE_DETAIL_UNARY_FUNCTION(name, rule, formula)                                       \
  namespace detail {                                                                            \
  struct name##_function {                                                                      \
    template <class T>                                                                          \
    HEDDLE_DETAIL_INLINE T operator()(T x) const {                                              \
      return formula;                                                                           \
    }                                                                                           \
  };                                                                                            \
  }                                                                                             \
  template <detail::shaped X>                                                                   \
  auto name(X&& x) {                                                                            \
    return detail::pointwise<detail::rule, detail::name##_function>(#name, std::forward<X>(x)); \
  }
