// Index maps: the first child's value at another point.
#pragma once

#include <heddle/core/node.hpp>
#include <heddle/nodes/leaf.hpp>
#include <heddle/nodes/reach.hpp>

namespace heddle::detail {

template <class Node>
concept is_conversion =
    std::is_same_v<decltype(Node::policy_type::function), conversion<typename Node::value_type>>;

template <class Node>
HEDDLE_DETAIL_INLINE const auto& unconverted(const Node& n) {
  if constexpr (is_conversion<Node>) {
    return nth<0>(n.children);
  } else {
    return n;
  }
}

template <class Node>
using unconverted_type = std::remove_cvref_t<decltype(unconverted(std::declval<Node>()))>;

/// Whether a node gives 0 on the dead lanes of a pack, as memory does.
template <class Node>
consteval bool dead_lanes_are_zero() {
  if constexpr (Node::what == kind::index_map) {
    using policy = typename Node::policy_type;
    return !policy::fills && !requires { policy::stretch('w'); } &&
           dead_lanes_are_zero<child_type<Node, 0>>();
  } else if constexpr (is_conversion<Node>) {
    return dead_lanes_are_zero<child_type<Node, 0>>();
  } else {
    return in_memory<Node>;
  }
}

/// `source` at `p` on the lanes of `inside`, and 0 on the others.
template <class Node, class Point, class Mask>
HEDDLE_DETAIL_INLINE auto evaluate_or_zero(const Node& source, const Point& p, const Mask& inside) {
  const auto value = evaluate(source, with(p, restrict_to(p, inside)));
  if constexpr (dead_lanes_are_zero<Node>() && lanes_of<std::remove_const_t<decltype(value)>> > 0) {
    return value;
  } else {
    return keep(inside, value, typename Node::value_type{});
  }
}

template <class Point>
concept reads_clamped = requires { requires slot_type<style_key, Point>::clamps; };

template <class Map>
concept is_sampling = requires { requires Map::samples; };

/// Whether a map gives only coordinates that are in range at this point, whatever its border.
template <class Map, class Point>
concept reads_interior =
    is_sampling<Map> && requires { requires slot_type<style_key, Point>::interior; };

/// Whether a sampler reads a view there, and in all lanes.
template <class Map, class Image, class Point>
concept reads_view_interior =
    reads_interior<Map, Point> && std::is_same_v<slot_type<live_key, Point>, always> &&
    in_memory<unconverted_type<Image>>;

/// A small constant stride multiplies in 32 bits, so that the tap becomes a part of the load
/// instruction. Else nvcc may add the tap to the coordinate, and multiply for each.
template <class Stride>
HEDDLE_DETAIL_INLINE index tap_offset(int tap, Stride stride) {
  constexpr index small = 1 << 24;
  if constexpr (fixed<Stride> && static_value<Stride> > -small && static_value<Stride> < small) {
    const int offset = tap * static_cast<int>(stride);
    return offset;
  } else {
    return tap * index(stride);
  }
}

/// Such a view at `q`. Its address is the first tap's plus strides, so the taps share the products.
template <class Map, char... A, class Image, class Point>
HEDDLE_DETAIL_INLINE auto load_tap(axes<A...>, const Image& image, const Point& q) {
  const auto& view = unconverted(image).policy;
  const auto first = with(q, put<A>(shifted(get<A>(q), -Map::template tap_at<A>(q)))...);
  constexpr int lanes = lanes_along<Point, typename Image::names>;
  return lanewise(
      [&](int i) {
        const auto* element = view.data + lane_offset(view.strides, first, i);
        ((element += tap_offset(Map::template tap_at<A>(q), at<A>(view.strides))), ...);
        return convert<typename Image::value_type>(*element);
      },
      std::conditional_t<lanes == 0, int, ramp<int, lanes>>{});
}

/// `q` with its coordinates along these axes moved into a shape. Any that is outside may go
/// anywhere.
template <char... A, class Point, class Shape>
HEDDLE_DETAIL_INLINE auto clamped(axes<A...>, const Point& q, [[maybe_unused]] const Shape& shape) {
  using index_type = typename Point::index_type;
  using natural = std::make_unsigned_t<index_type>;
  const auto nearest = [](const auto& x, index extent) {
    return lanewise(
        [&](index_type i) { return static_cast<index_type>(lesser<natural>(i, extent - 1)); }, x);
  };
  return with(q, put<A>(nearest(get<A>(q), at<A>(shape)))...);
}

/// `x` on the lanes of `q` that lie in the shape. It tests lane by lane, with no bits of a mask.
template <char... A, class Point, class Shape, class Values, class Fill>
HEDDLE_DETAIL_INLINE auto filled_outside(axes<A...>, const Point& q, const Shape& shape,
                                         const Values& x, const Fill& fill) {
  const auto along = [](const auto& coordinate, index extent) {
    return lanewise([&](auto i) { return within(i, extent); }, coordinate);
  };
  return lanewise([](auto value, auto outside,
                     auto... in) { return (unsigned{in} & ...) != 0 ? value : outside; },
                  x, fill, along(get<A>(q), at<A>(shape))...);
}

template <class T, class Fill>
HEDDLE_DETAIL_INLINE T fill_as([[maybe_unused]] const Fill& fill) {
  if constexpr (std::is_same_v<Fill, zero>) {
    return T{};
  } else if constexpr (std::is_same_v<T, double> && requires { fill.exact; }) {
    return fill.exact.value;
  } else {
    return fill.value;
  }
}

/// Whether the value outside is a colour, which depends on the point along its `names`.
template <class Map>
concept has_colour = requires { typename decltype(Map::outside)::names; };

template <class Map>
struct colour_axes : std::type_identity<axes<>> {};
template <has_colour Map>
struct colour_axes<Map> : std::type_identity<typename decltype(Map::outside)::names> {};

/// `Map` is an operator's meaning:
///
///   sets                                   the first child's axes whose coordinates it supplies
///   uses                                   the node's axes whose coordinates it reads
///   source(axis, p, extent, operands...)   one such coordinate; `extent` is the child's, and the
///                                          operands are the values of the other children at `p`
///   outside (optional)                     the value or the colour where a coordinate is out of
///                                          range; without it none may be
///   picks (optional)                       true if its one operand alone says what it gives
///   stretch(letter) (optional)             F, if the source is the coordinate / F; else 0
///
/// It may also declare `moves`, `translates` and `repeats`, which core/node.hpp describes, and the
/// `reach` of nodes/reach.hpp.
template <class Map>
struct index_map : Map {
  static constexpr kind what = kind::index_map;
  static constexpr bool fills = requires(Map map) { map.outside; };
  using touched =
      united<united<typename Map::sets, typename Map::uses>, typename colour_axes<Map>::type>;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return with_operands(n, p, std::make_index_sequence<Node::arity - 1>{});
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int first_input(axis<A> a, int output, index extent) const {
    return this->source(a, make_point<int>(put<A>(output)), extent);
  }

  template <class Node, class Point, std::size_t... I>
  HEDDLE_DETAIL_INLINE static auto with_operands(const Node& n, const Point& p,
                                                 std::index_sequence<I...>) {
    return with_coordinates(n, p, typename Map::sets{}, evaluate(nth<I + 1>(n.children), p)...);
  }

  template <class Node, class Point, char... A, class... Operands>
  HEDDLE_DETAIL_INLINE static auto with_coordinates(const Node& n, const Point& p, axes<A...>,
                                                    const Operands&... operands) {
    const auto& child = nth<0>(n.children);
    constexpr char along = ramp_axis<Point, typename Node::names>;
    if constexpr (stretch_along<along> > 1) {
      const auto first = with(p, put<along>(get<along>(p).base));
      return read_stretched<along>(
          child, p, put<A>(n.policy.source(axis<A>{}, first, at<A>(child.shape), operands...))...);
    } else {
      return read(n.policy, child, p,
                  put<A>(n.policy.source(axis<A>{}, p, at<A>(child.shape), operands...))...);
    }
  }

  template <char A>
  static constexpr int stretch_along = [] {
    if constexpr (requires { Map::stretch(A); }) return Map::stretch(A);
    return 0;
  }();

  /// Reads each source of a ramp once, as a shorter ramp, and hands it to the lanes that share it.
  template <char A, class Child, class Point, class... Slots>
  HEDDLE_DETAIL_INLINE static auto read_stretched(const Child& child, const Point& p,
                                                  const Slots&... slots) {
    using index_type = typename Point::index_type;
    constexpr int factor = stretch_along<A>;
    constexpr int lanes = lanes_of<slot_type<A, Point>>;
    constexpr int sources = ((lanes + factor - 2) / factor) + 1;
    // A ramp with a live lane starts less than `lanes` before 0.
    const auto raised = static_cast<std::uint32_t>(get<A>(p).base) + (lanes * factor);
    const auto phase = static_cast<int>(raised % factor);
    const ramp<index_type, sources> x{static_cast<index_type>(raised / factor) - lanes};
    const auto live = both(any(get<live_key>(p)), within(x, at<A>(child.shape)));
    const auto values = evaluate(child, with(with(p, slots...), put<A>(x), put<live_key>(live)));
    pack<typename Child::value_type, lanes> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes; ++i) {
      const bool next = i % factor != 0 && phase + (i % factor) >= factor;
      result.values[i] =
          next ? lane(values, lesser((i / factor) + 1, sources - 1)) : lane(values, i / factor);
    }
    return result;
  }

  template <class Child, class Point, class... Slots>
  HEDDLE_DETAIL_INLINE static auto read([[maybe_unused]] const Map& map, const Child& child,
                                        const Point& p, const Slots&... slots) {
    const auto q = with(p, slots...);
    if constexpr (reads_view_interior<Map, Child, Point>) {
      return load_tap<Map>(axes<Slots::key...>{}, child, q);
    } else if constexpr (!fills || reads_interior<Map, Point>) {
      return evaluate(child, q);
    } else if constexpr (reads_clamped<Point>) {
      const auto fill = filling<typename Child::value_type>(map, p);
      constexpr axes<Slots::key...> sets{};
      return filled_outside(sets, q, child.shape, evaluate(child, clamped(sets, q, child.shape)),
                            fill);
    } else {
      const auto inside = both(within(slots.value, at<Slots::key>(child.shape))...);
      if constexpr (std::is_same_v<decltype(map.outside), zero>) {
        return evaluate_or_zero(child, q, inside);
      } else if constexpr (has_colour<Map>) {
        using value = typename Child::value_type;
        return lanewise([](bool on, value x, value colour) { return on ? x : colour; }, inside,
                        evaluate(child, with(q, restrict_to(q, inside))), filling<value>(map, p));
      } else {
        return keep(inside, evaluate(child, with(q, restrict_to(q, inside))),
                    filling<typename Child::value_type>(map, p));
      }
    }
  }

  template <class Value, class Point>
  HEDDLE_DETAIL_INLINE static auto filling(const Map& map, [[maybe_unused]] const Point& p) {
    if constexpr (has_colour<Map>) {
      return map.outside.template at_point<Value>(p);
    } else {
      return fill_as<Value>(map.outside);
    }
  }

  bool operator==(const index_map&) const = default;
};

/// Whether a node lays out the taps of a `sliding_window` as axes.
template <class Node>
concept is_window = Node::what == kind::index_map && requires(Node n) { n.policy.window; };

template <class Map, class Shape, class Source, class... Operands>
auto index_map_node(const Map& map, const Shape& shape, const Source& source,
                    const Operands&... operands) {
  return make_node<typename Source::operand_type>(index_map<Map>{map}, shape, source, operands...);
}

}  // namespace heddle::detail
