// A sum whose terms are any function of two factors, as in the distances between all pairs of
// points. It has the shape of a matrix product, and so takes that kernel's tiles.
#pragma once

#include <heddle/gpu/staged/node_search.hpp>
#include <heddle/gpu/staged/product/roles.hpp>
#include <limits>

namespace heddle::detail {

/// Finds the functions of two operands of which each has axes that the other lacks.
struct pair_finder {
  template <class Node>
  static constexpr bool finds = requires(Node n) {
    n.policy.function;
    requires Node::arity == 2 && !has_known<Node>;
    requires !has_all<typename given_type<child_type<Node, 0>>::names,
                      typename given_type<child_type<Node, 1>>::names>;
    requires !has_all<typename given_type<child_type<Node, 1>>::names,
                      typename given_type<child_type<Node, 0>>::names>;
  };

  template <class Node, int>
  static constexpr bool leads = Node::what == kind::elementwise;

  template <int>
  using stand_in = known<staged_key>;
};
using pair_search = node_search<pair_finder>;

/// Whether a tree is worked out from known values and plain numbers alone.
template <class Node>
inline constexpr bool needs_no_place = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool needs_no_place<node<Policy, Value, Shape, Children...>> =
    (Policy::what == kind::elementwise || is_known<Policy> ||
     is_number<node<Policy, Value, Shape>>) &&
    (needs_no_place<Children> && ...);

/// `Rest` finds the value of `Pair`, which takes an `A` and a `B`, in its point.
template <class Pair, class Rest, class A, class B>
struct pair_term {
  static constexpr bool joins_factors = true;

  Pair pair;
  Rest rest;

  template <class T>
  HEDDLE_DETAIL_INLINE auto operator()(T a, T b) const {
    const auto value = pair(static_cast<A>(a), static_cast<B>(b));
    return evaluate(rest, make_point<int>(put<staged_key>(value)));
  }
};

/// Whether a pair converts its operands as the kernel does.
template <class Pair, class Total>
concept works_in = floating<Total> && std::is_same_v<typename Pair::value_type, Total>;

template <class Factor, class Total, class T = typename Factor::value_type>
concept is_held_exactly =
    std::is_integral_v<T> &&
    std::numeric_limits<T>::digits <= std::numeric_limits<held_type<Total>>::digits;

/// The task with its terms as one function of the factors.
template <class Task>
auto with_pair_term(const Task& work) {
  using anchor = anchor_type<Task>;
  using value = typename anchor::value_type;
  const anchor& n = anchor_of(work);
  const auto& terms = nth<0>(n.children);
  const auto& first = pair_search::found<0>(terms);
  using pair = std::remove_cvref_t<decltype(first)>;
  auto rest = pair_search::with_stand_ins(terms);
  const auto operand = []<class Factor>(const Factor&) {
    return std::conditional_t<works_in<pair, value>, value, typename Factor::value_type>{};
  };
  using function = pair_term<decltype(first.policy.function), decltype(rest),
                             decltype(operand(nth<0>(first.children))),
                             decltype(operand(nth<1>(first.children)))>;
  const auto term = make_node<typename child_type<anchor, 0>::value_type>(
      elementwise<function>{{first.policy.function, rest}}, terms.shape, nth<0>(first.children),
      nth<1>(first.children));
  return with_anchor(work, make_node<typename anchor::operand_type>(n.policy, n.shape, term));
}

template <class Terms, int Number>
using pair_type = std::remove_cvref_t<decltype(pair_search::found<Number>(std::declval<Terms>()))>;

/// A pair may be written twice, as in `(a - b) * (a - b)`. A user's functor would meet the zeros
/// that fill a tile.
template <class Task, class Anchor = anchor_type<Task>>
constexpr bool sums_pairs() {
  if constexpr (requires {
                  requires Anchor::what == kind::reduction&& Anchor::arity == 1;
                  requires std::is_same_v<typename Anchor::policy_type::operation, summing>;
                  requires(Anchor::names::rank > 1);
                  requires !is_product_task<Task> && !has_users_functor<Anchor>;
                  requires bounded(pair_search::count<child_type<Anchor, 0>>(), 1, 2) ==
                               pair_search::count<child_type<Anchor, 0>>();
                }) {
    using terms = child_type<Anchor, 0>;
    using first = pair_type<terms, 0>;
    using total = typename Anchor::value_type;
    constexpr bool is_held =
        (works_in<first, total> && std::is_same_v<typename terms::value_type, total>) ||
        (is_held_exactly<child_type<first, 0>, total> &&
         is_held_exactly<child_type<first, 1>, total>);
    if constexpr (std::is_same_v<first, pair_type<terms, pair_search::count<terms>() - 1>> &&
                  is_held && can_compare<first> &&
                  needs_no_place<decltype(pair_search::with_stand_ins(std::declval<terms>()))>)
      return is_product_task<decltype(with_pair_term(std::declval<Task>()))>;
  }
  return false;
}

/// Whether a pair that is written twice has the same operands both times, which types cannot show.
template <class Task>
bool has_one_pair(const Task& work) {
  const auto& terms = nth<0>(anchor_of(work).children);
  constexpr int last = pair_search::count<child_type<anchor_type<Task>, 0>>() - 1;
  return same_value(pair_search::found<0>(terms), pair_search::found<last>(terms));
}

}  // namespace heddle::detail
