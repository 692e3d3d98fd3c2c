// Follows index maps, and the choices that `concat` makes, down to the address of a unit of
// channels, which lie along `C`. Such a tree needs no pass of its own: its units are copied
// straight into a stage.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tile/grid.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

template <class Node, class T>
concept chooses = std::is_same_v<typename Node::policy_type, elementwise<choose<T>>>;

/// Whether a node gives its child's value: it may widen a `T`, or narrow one that was widened.
template <class Node, class T>
concept passes_on = std::is_same_v<typename Node::policy_type, reshaping> ||
                    std::is_same_v<typename Node::policy_type, elementwise<conversion<T>>> ||
                    std::is_same_v<typename Node::policy_type, elementwise<conversion<float>>>;

/// Whether a node is `coordinate < number` along `C`.
template <class Node, char C>
inline constexpr bool is_seam = false;
template <class Function, class Value, class Shape, class Place, is_number Number, char C>
inline constexpr bool is_seam<node<elementwise<Function>, Value, Shape, Place, Number>, C> =
    meaning_of<Function> == meaning::less &&
    std::is_same_v<typename Place::policy_type, coordinate<C>> &&
    std::is_integral_v<typename Number::value_type>;

/// Whether every run of channels is one of `T` in memory, or a number, as far as the types tell.
template <class Node, class T, char C>
consteval bool find_addressable() {
  using policy = typename Node::policy_type;
  if constexpr (in_memory<Node>) {
    return std::is_same_v<typename Node::value_type, T> && prefers<Node, C>.along;
  } else if constexpr (passes_on<Node, T>) {
    return find_addressable<child_type<Node, 0>, T, C>();
  } else if constexpr (chooses<Node, T>) {
    using test = child_type<Node, 0>;
    return (is_seam<test, C> || !has<typename test::names, C>) &&
           find_addressable<child_type<Node, 1>, T, C>() &&
           find_addressable<child_type<Node, 2>, T, C>();
  } else if constexpr (Node::what == kind::index_map) {
    constexpr char below = moved_axis<Node, 0>(C);
    constexpr bool shifts = Node::arity == 1 && below != '\0' &&
                            (translates<policy> || (policy::fills && requires { policy::pads; }));
    return (shifts || !has<typename policy::touched, C>) && !has_colour<policy> &&
           (Node::arity == 1 || !has<typename child_type<Node, Node::arity - 1>::names, C>) &&
           Node::arity <= 2 && std::is_same_v<typename Node::value_type, T> &&
           find_addressable<child_type<Node, 0>, T, below>();
  } else {
    return false;
  }
}

template <class Node, class T, char C>
inline constexpr bool is_addressable = find_addressable<Node, T, C>();

/// Strides are counted in units, in 32 bits.
inline constexpr index most_stride_bytes = index{INT32_MAX} * vector_bytes;

struct unit_survey {
  bool whole = true;  // no seam, border or stride cuts a unit; it follows from extents and strides
  bool aligned = true;  // every view starts on a unit's boundary
};

template <class T, char C, class Node>
void survey_units(const Node& n, unit_survey& found) {
  using policy = typename Node::policy_type;
  const auto need = [&](index elements) {
    found.whole = found.whole && elements % index{vector_bytes / sizeof(T)} == 0;
  };
  if constexpr (in_memory<Node>) {
    found.aligned =
        found.aligned && reinterpret_cast<std::uintptr_t>(n.policy.data) % vector_bytes == 0;
    found.whole = found.whole && at<C>(n.policy.strides) == 1;
    for (int i = 0; i < Node::names::rank; ++i) {
      if (Node::names::letters[i] == C || n.shape.values[i] <= 1) continue;
      const index stride = n.policy.strides.values[i];
      need(stride);
      found.whole = found.whole && greater(stride, -stride) <= most_stride_bytes / index{sizeof(T)};
    }
  } else if constexpr (chooses<Node, T>) {
    if constexpr (is_seam<child_type<Node, 0>, C>)
      need(static_cast<index>(nth<1>(nth<0>(n.children).children).policy.held.value));
    survey_units<T, C>(nth<1>(n.children), found);
    survey_units<T, C>(nth<2>(n.children), found);
  } else {
    if constexpr (translates<policy>) {
      need(n.policy.offset(axis<C>{}));
    } else if constexpr (requires { policy::pads; } &&
                         has<typename touched_axes<policy>::type, C>) {
      need(at<C>(n.policy.before));
      need(at<C>(nth<0>(n.children).shape));
    }
    survey_units<T, moved_axis<Node, 0>(C)>(nth<0>(n.children), found);
  }
}

/// A unit in memory, or if not `found` one whose lanes all have the bits `fill`.
struct unit_address {
  std::uintptr_t address;
  bool found;
  std::uint32_t fill;
};

template <class T, class Node, class Point>
HEDDLE_DETAIL_INLINE unit_address address_of(const Node& n, const Point& p, bool live);

template <class T, class Node, class Point, char... A, class... Operands>
HEDDLE_DETAIL_INLINE unit_address address_through(const Node& n, const Point& p, bool live,
                                                  axes<A...>, const Operands&... operands) {
  const auto& child = nth<0>(n.children);
  const auto q = with(p, put<A>(n.policy.source(axis<A>{}, p, at<A>(child.shape), operands...))...);
  if constexpr (Node::policy_type::fills) {
    const bool inside = (int{within(get<A>(q), at<A>(child.shape))} & ...) != 0;
    unit_address result = address_of<T>(child, q, live && inside);
    if constexpr (!std::is_same_v<decltype(n.policy.outside), zero>) {
      if (live && !inside) result.fill = same_bits<bits_of<T>>(n.policy.outside.value);
    }
    return result;
  } else {
    return address_of<T>(child, q, live);
  }
}

template <class T, class Node, class Point>
HEDDLE_DETAIL_INLINE unit_address address_of(const Node& n, const Point& p, bool live) {
  if constexpr (in_memory<Node>) {
    const auto offset = static_cast<std::uintptr_t>(shared_offset(n.policy.strides, p));
    return {reinterpret_cast<std::uintptr_t>(n.policy.data) + (offset * sizeof(T)), live, 0};
  } else if constexpr (chooses<Node, T>) {
    const bool first = convert<bool>(evaluate(nth<0>(n.children), with(p, put<live_key>(live))));
    return first ? address_of<T>(nth<1>(n.children), p, live)
                 : address_of<T>(nth<2>(n.children), p, live);
  } else if constexpr (Node::what != kind::index_map) {
    return address_of<T>(nth<0>(n.children), p, live);
  } else if constexpr (constexpr typename Node::policy_type::sets sets{}; Node::arity == 1) {
    return address_through<T>(n, p, live, sets);
  } else {
    return address_through<T>(n, p, live, sets,
                              evaluate(nth<1>(n.children), with(p, put<live_key>(live))));
  }
}

/// `f(part)` for the part of a concatenation that has this channel, so that the choice is made once
/// for many pixels.
template <class T, char C, class Node, class F>
HEDDLE_DETAIL_INLINE void with_part_at(const Node& n, [[maybe_unused]] int channel, const F& f) {
  if constexpr (passes_on<Node, T>) {
    with_part_at<T, C>(nth<0>(n.children), channel, f);
  } else if constexpr (requires { requires chooses<Node, T> && is_seam<child_type<Node, 0>, C>; }) {
    if (evaluate(nth<0>(n.children), make_point<int>(put<C>(channel)))) {
      with_part_at<T, C>(nth<1>(n.children), channel, f);
    } else {
      with_part_at<T, C>(nth<2>(n.children), channel, f);
    }
  } else {
    f(n);
  }
}

}  // namespace heddle::detail
