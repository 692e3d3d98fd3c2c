// The nodes that stand for whole lists of bindings, until the plan expands them.
#pragma once

#include <heddle/nodes/expression.hpp>

namespace heddle::detail {

template <class Name>
struct label {
  using name = Name;
};

/// The children are the arguments, then the private bindings, and last the value. `Labels` names
/// all but the last. The arguments lie outside the scope, and cannot see those names.
template <int Arguments, class Labels>
struct scope {
  static constexpr kind what = kind::scope;

  bool operator==(const scope&) const = default;
};

/// The children are a value, a reference to what it is differentiated in, and the value's own
/// gradient, which if left out is 1.
struct gradient {
  static constexpr kind what = kind::gradient;

  bool operator==(const gradient&) const = default;
};

/// A shape whose extents are not stored, since a node's operands have them too.
template <class Shape>
struct implied {
  using type = Shape;
  using names = typename Shape::names;
  static constexpr int rank = Shape::rank;

  bool operator==(const implied&) const = default;
};

template <class Shape>
inline constexpr bool is_implied = false;
template <class Shape>
inline constexpr bool is_implied<implied<Shape>> = true;

/// The type of a node's shape, stored or not.
template <class Node>
using full_shape =
    typename std::conditional_t<is_implied<typename Node::shape_type>, typename Node::shape_type,
                                std::type_identity<typename Node::shape_type>>::type;

/// A tree without the shapes of its references and functions, which are half of its bytes.
template <class Node, int... I>
auto abridged(const Node& n, std::integer_sequence<int, I...>) {
  using value = typename Node::operand_type;
  if constexpr (Node::what == kind::reference || requires { n.policy.function; }) {
    return make_node<value>(n.policy, implied<full_shape<Node>>{},
                            abridged(nth<I>(n.children), places_of<child_type<Node, I>>{})...);
  } else {
    return make_node<value>(n.policy, n.shape,
                            abridged(nth<I>(n.children), places_of<child_type<Node, I>>{})...);
  }
}

}  // namespace heddle::detail
