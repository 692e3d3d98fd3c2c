// Sums of products whose factors each have axes that the other lacks: matrix products, however they
// are spelled.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail {

/// Whether a node multiplies its two operands, but perhaps for guards that matter only where that
/// gives NaN.
template <class Node>
concept multiplies =
    floating<typename Node::value_type> &&
    meaning_of<typename in_haste<decltype(Node::policy_type::function)>::type> == meaning::product;

/// What a node broadcasts, reorders or widens.
template <class Node>
HEDDLE_DETAIL_INLINE const auto& as_given(const Node& n) {
  if constexpr (std::is_same_v<typename Node::policy_type, reshaping> || requires {
                  requires is_conversion<Node> &&
                               std::is_same_v<typename Node::value_type, float> &&
                               half_type<typename child_type<Node, 0>::value_type>;
                }) {
    return as_given(nth<0>(n.children));
  } else {
    return n;
  }
}

template <class Node>
using given_type = std::remove_cvref_t<decltype(as_given(std::declval<const Node&>()))>;

template <class Node>
concept sums_products = Node::what == kind::reduction && Node::arity == 1 &&
                        std::is_same_v<typename Node::policy_type::operation, summing> &&
                        multiplies<given_type<child_type<Node, 0>>>;

/// The same for any function that says that it `joins_factors`.
template <class Node>
concept sums_over_factors = sums_products<Node> || requires {
  requires Node::what == kind::reduction;
  requires decltype(child_type<Node, 0>::policy_type::function)::joins_factors;
};

template <int I, sums_over_factors Node>
HEDDLE_DETAIL_INLINE const auto& factor_of(const Node& n) {
  return as_given(nth<I>(as_given(nth<0>(n.children)).children));
}

template <int I, class Node>
using factor_type = std::remove_cvref_t<decltype(factor_of<I>(std::declval<const Node&>()))>;

}  // namespace heddle::detail
