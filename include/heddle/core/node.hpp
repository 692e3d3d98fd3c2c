// The one node type that all expressions are made of. Its policy says which kind of node it is and
// how to evaluate it; everything else walks `children` and needs to know no operator.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <heddle/core/dims.hpp>
#include <heddle/core/element.hpp>
#include <heddle/core/point.hpp>
#include <heddle/core/tuple.hpp>

namespace heddle::detail {

enum class kind : std::uint8_t {
  leaf,
  reference,
  scope,
  gradient,
  annotation,
  elementwise,
  index_map,
  axis_window,
  contraction,
  reduction,
  scatter,
  banded,
  scan,
  ordering
};

/// The kinds that have no value at a single point: the plan makes each the anchor of a launch.
constexpr bool is_anchor(kind what) {
  return what == kind::contraction || what == kind::reduction || what == kind::scatter ||
         what == kind::banded || what == kind::scan || what == kind::ordering;
}

/// `Value` is the element type, marked `weak` for plain numbers.
template <class Policy, class Value, class Shape, class... Children>
struct node {
  using policy_type = Policy;
  using operand_type = Value;
  using value_type = strong<Value>;
  using shape_type = Shape;
  using names = typename Shape::names;
  static constexpr kind what = Policy::what;
  static constexpr int arity = sizeof...(Children);
  static constexpr int size = (1 + ... + Children::size);
  static constexpr int depth = 1 + std::max({0, Children::depth...});

  Policy policy;
  Shape shape;
  // Through the alias `tuple`, g++ would not see the exemption that core/tuple.hpp describes.
  members<std::index_sequence_for<Children...>, Children...> children;
};

// nvcc remembers how each template argument was spelled, and walks those spellings, through all the
// earlier operands, in exponential time. `type_identity` makes it forget them.
// NOLINTBEGIN(modernize-type-traits): an alias would be remembered too
template <class Value, class Policy, class Shape, class... Children>
node<typename std::type_identity<Policy>::type, typename std::type_identity<Value>::type,
     typename std::type_identity<Shape>::type, typename std::type_identity<Children>::type...>
make_node(const Policy& policy, const Shape& shape, const Children&... children) {
  return {policy, shape, {{children}...}};
}
// NOLINTEND(modernize-type-traits)

template <class Node, int I>
using child_type = nth_type<I, decltype(Node::children)>;

template <class Node>
using places_of = std::make_integer_sequence<int, Node::arity>;

template <class Node, class F, int... I>
auto with_each(const Node& original, [[maybe_unused]] F& f, std::integer_sequence<int, I...>) {
  return make_node<typename Node::operand_type>(original.policy, original.shape,
                                                f(ordinal<I>{}, nth<I>(original.children))...);
}

/// `original` with `f(ordinal<I>{}, child)` in the place of each child.
template <class Node, class F>
auto with_children(const Node& original, F f) {
  return with_each(original, f, places_of<Node>{});
}

// These walks are compiled for each type of node, so they take as few functions as they can.

/// `f(node)` for every node of some trees, parents first.
template <std::size_t... I, class... Nodes, class F>
void for_each_node([[maybe_unused]] const members<std::index_sequence<I...>, Nodes...>& roots,
                   [[maybe_unused]] const F& f) {
  ((f(nth<I>(roots)), for_each_node(nth<I>(roots).children, f)), ...);
}

template <class Policy, class Value, class Shape, class... Children, class F>
void for_each_node(const node<Policy, Value, Shape, Children...>& root, const F& f) {
  f(root);
  for_each_node(root.children, f);
}

template <std::size_t... I, class... Nodes>
bool has_empty_node([[maybe_unused]] const members<std::index_sequence<I...>, Nodes...>& roots) {
  return ((is_empty(nth<I>(roots).shape) || has_empty_node(nth<I>(roots).children)) || ...);
}

template <class Policy, class Value, class Shape, class... Children>
bool has_empty_node(const node<Policy, Value, Shape, Children...>& root) {
  return is_empty(root.shape) || has_empty_node(root.children);
}

/// A lowered tree may have policies that cannot be compared.
template <class Node>
inline constexpr bool can_compare = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool can_compare<node<Policy, Value, Shape, Children...>> =
    std::equality_comparable<Policy> && (can_compare<Children> && ...);

/// Whether two lists of trees hold the same bits, field by field.
template <std::size_t... I, class... Nodes>
bool same_values([[maybe_unused]] const members<std::index_sequence<I...>, Nodes...>& a,
                 [[maybe_unused]] const members<std::index_sequence<I...>, Nodes...>& b) {
  return ((nth<I>(a).policy == nth<I>(b).policy && nth<I>(a).shape == nth<I>(b).shape &&
           same_values(nth<I>(a).children, nth<I>(b).children)) &&
          ...);
}

template <class Node>
bool same_value(const Node& a, const Node& b) {
  return a.policy == b.policy && a.shape == b.shape && same_values(a.children, b.children);
}

/// The same for trees of any two types.
template <class A, class B>
bool are_same_trees([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (std::is_same_v<A, B> && can_compare<A>) return same_value(a, b);
  return false;
}

/// Whether a node's value is NaN wherever that of a child which it reads is.
template <class Policy>
inline constexpr bool passes_nan = requires { requires Policy::passes_nan; };

/// The value of a node at a point: a pack if it depends on the lanes, and else a scalar.
template <class Node, class Point>
HEDDLE_DETAIL_INLINE auto evaluate(const Node& n, const Point& p) {
  if constexpr (Point::hasty && Node::arity != 0 && !passes_nan<typename Node::policy_type>) {
    return Node::policy_type::value_at(n, with(p, put<calm_key>(true)));
  } else {
    return Node::policy_type::value_at(n, p);
  }
}

/// An axis whose constant extent is from 2 to this may be the channels of interleaved pixels. So
/// may an axis c of bytes.
inline constexpr index most_channels = 4;

// What a policy may declare about itself, and the defaults.

/// The axes whose coordinates it reads or sets. Along any other it only passes coordinates on.
template <class Policy>
struct touched_axes : std::type_identity<axes<>> {};
template <class Policy>
  requires requires { typename Policy::touched; }
struct touched_axes<Policy> : std::type_identity<typename Policy::touched> {};

/// Whether no node of a tree reads or sets a coordinate along an axis.
template <char A, class Node>
inline constexpr bool keeps_axis = false;
template <char A, class Policy, class Value, class Shape, class... Children>
inline constexpr bool keeps_axis<A, node<Policy, Value, Shape, Children...>> =
    !has<typename touched_axes<Policy>::type, A> &&
    (Policy::what != kind::index_map || sizeof...(Children) == 1) &&
    (keeps_axis<A, Children> && ...);

/// Whether it reads its first child at a fixed offset, `offset(axis)`, and so keeps tiles whole.
template <class Policy>
inline constexpr bool translates = requires { requires Policy::translates; };

/// Whether it reads each element of its children many times over.
template <class Policy>
inline constexpr bool repeats = requires { requires Policy::repeats; };

/// How often it evaluates each element of its first child, if the two are of about one size and it
/// keeps no tile of them.
template <class Policy>
inline constexpr int rereads = 1;
template <class Policy>
  requires requires { Policy::rereads; }
inline constexpr int rereads<Policy> = Policy::rereads;

/// Whether it reads all of its first child, and may do so several times, or a lane at a time.
template <class Policy>
inline constexpr bool reloads = requires { requires Policy::reloads; };

inline constexpr int any_lanes = 64;

/// The most lanes that suit it along an axis. Few do, if neighbouring outputs each read several
/// inputs that lie apart: the threads of a warp should then be the neighbours.
template <class Policy>
constexpr int lane_limit([[maybe_unused]] char letter) {
  if constexpr (requires { Policy::most_lanes(letter); }) return Policy::most_lanes(letter);
  return any_lanes;
}

/// Whether no gradient flows to child `I`. If one does, `adjoint(policy, ordinal<I>, dy, y,
/// children...)` gives it as a node, which may have more axes than the child, or fewer. `y` stands
/// for the node's own value.
template <class Policy, int I>
inline constexpr bool is_constant_in = false;

/// The axis of child `I` that moves when the node's axis `letter` does, or 0.
template <class Node, int I>
constexpr char moved_axis(char letter) {
  using policy = typename Node::policy_type;
  if constexpr (I == 0 && requires { policy::moves(letter); }) letter = policy::moves(letter);
  return find_letter(child_type<Node, I>::names::letters, letter) >= 0 ? letter : '\0';
}

/// The node's axis that moves the axis `letter` of child `I`, or 0. Its namesake comes first.
template <class Node, int I>
constexpr char moving_axis(char letter) {
  char found = '\0';
  for (int i = 0; i < Node::names::rank; ++i) {
    const char candidate = Node::names::letters[i];
    if (letter != '\0' && found != letter && moved_axis<Node, I>(candidate) == letter) {
      found = candidate;
    }
  }
  return found;
}

}  // namespace heddle::detail
