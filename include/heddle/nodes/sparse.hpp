// Finds terms that are 0 but for a rare condition, as in the gradient of an extreme, which goes
// only to the terms that equal it.
#pragma once

#include <heddle/nodes/elementwise.hpp>

namespace heddle::detail {

/// Its second operand where its first holds, which is seldom, and else 0.
struct if_winning {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(bool wins, T value) const {
    return wins ? value : T{};
  }

  bool operator==(const if_winning&) const = default;
};

template <>
inline constexpr bool is_constant_in<if_winning, 0> = true;

auto for_winners(const auto& wins, const auto& value) {
  return make_expression(elementwise_node<typename decltype(value.root)::value_type>(
      "grad", if_winning{}, wins.root, value.root));
}

auto adjoint(if_winning, ordinal<1>, const auto& dy, const auto&, const auto& wins, const auto&) {
  return for_winners(wins, dy);
}

/// Which operands make a function 0 by being 0.
enum class zero_with : std::uint8_t { none, first, all };

template <class Function>
inline constexpr zero_with zero_rule = zero_with::none;

/// Whether a tree is 0 wherever the value under this key is.
template <int Key, class Node>
constexpr bool vanishes_with() {
  using policy = typename Node::policy_type;
  if constexpr (std::is_same_v<policy, reshaping>) {
    return vanishes_with<Key, child_type<Node, 0>>();
  } else if constexpr (requires(policy own) { own.function; }) {
    constexpr zero_with rule = zero_rule<decltype(policy::function)>;
    return rule != zero_with::none && with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
             return ((vanishes_with<Key, child_type<Node, I>>() ||
                      (rule == zero_with::first && I > 0)) &&
                     ...);
           });
  } else {
    return std::is_same_v<policy, known<Key>>;
  }
}

template <class Node>
constexpr bool is_rarely_other_than_zero();

/// Whether the condition is in the value that a node shares, and not in what uses that.
template <class Node>
constexpr bool shares_rare_value() {
  return vanishes_with<Node::policy_type::key, child_type<Node, 1>>() &&
         is_rarely_other_than_zero<child_type<Node, 0>>();
}

/// Whether there is such a condition, which can be evaluated by itself.
template <class Node>
constexpr bool is_rarely_other_than_zero() {
  using policy = typename Node::policy_type;
  if constexpr (std::is_same_v<policy, elementwise<if_winning>>) {
    return is_closed<child_type<Node, 0>>();
  } else if constexpr (is_sharing<Node>) {
    return shares_rare_value<Node>() || is_rarely_other_than_zero<child_type<Node, 1>>();
  } else if constexpr (std::is_same_v<policy, reshaping> || requires {
                         requires zero_rule<decltype(policy::function)> == zero_with::first;
                       }) {
    return is_rarely_other_than_zero<child_type<Node, 0>>();
  } else {
    return false;
  }
}

template <class Node>
inline constexpr int rare_operand = shares_rare_value<Node>() ? 0 : 1;

template <class Node>
HEDDLE_DETAIL_INLINE const auto& rare_condition(const Node& n) {
  if constexpr (std::is_same_v<typename Node::policy_type, elementwise<if_winning>>) {
    return nth<0>(n.children);
  } else if constexpr (is_sharing<Node>) {
    return rare_condition(nth<rare_operand<Node>>(n.children));
  } else {
    return rare_condition(nth<0>(n.children));
  }
}

}  // namespace heddle::detail
