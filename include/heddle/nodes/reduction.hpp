// Reductions: the terms along some axes, combined into one value.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

/// A reduction over up to this many terms, by constant extents, is evaluated in place like a
/// window. A longer one is the anchor of a launch.
inline constexpr index most_terms_in_place = 16;

template <class Extents>
inline constexpr bool is_short = false;
template <class Axes, index... Static>
inline constexpr bool is_short<dims<Axes, Static...>> =
    ((Static != dynamic && Static <= most_terms_in_place) && ...) &&
    (1.0 * ... * static_cast<double>(Static)) <= most_terms_in_place;

/// What a reduction combines its terms in.
template <class Node>
using total_type = arithmetic_type<typename Node::value_type>;

/// `f(point)` for each coordinate of these axes, whose extents are constants.
template <class Extents, class Point, class F>
HEDDLE_DETAIL_INLINE void for_each_term(const Point& p, axes<>, const F& f) {
  f(p);
}
template <class Extents, class Point, char A, char... Rest, class F>
HEDDLE_DETAIL_INLINE void for_each_term(const Point& p, axes<A, Rest...>, const F& f) {
  HEDDLE_DETAIL_UNROLL
  for (typename Point::index_type i = 0; i != static_at<Extents, A>; ++i)
    for_each_term<Extents>(with(p, put<A>(i)), axes<Rest...>{}, f);
}

/// Combines two values, in any order and grouping.
template <class Operation>
concept fold_operation = requires(int x) {
  { Operation::template neutral<int>() } -> std::same_as<int>;
  { Operation{}(x, x) } -> std::same_as<int>;
};

template <char A, int Count>
struct each_plane;

/// Whether a tree reads narrow pixels whose channels lie side by side along `A`.
template <char A, class Node>
inline constexpr bool has_narrow_channels = false;
template <char A, class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_narrow_channels<A, node<Policy, Value, Shape, Children...>> =
    (Policy::what == kind::elementwise && (has_narrow_channels<A, Children> || ...)) || requires {
      requires sizeof(Value) < 4 && Shape::rank > 1 && has<typename Shape::names, A> &&
                       (static_at<typename Policy::strides_type, A> == 1 ||
                        static_at<typename Policy::strides_type, A> == -1);
    };

/// The schedules need of a reduction only its `operation`, its `extents`, and the `term` at a point
/// that has their coordinates too.
template <fold_operation Operation, class Extents>
struct reduction {
  static constexpr kind what = is_short<Extents> ? kind::axis_window : kind::reduction;
  static constexpr bool blends = true;
  static constexpr bool passes_nan = true;
  using operation = Operation;
  using summed = typename Extents::names;
  using touched = summed;

  Extents extents;

  template <char A>
  HEDDLE_DETAIL_INLINE auto taps(axis<A>) const {
    return at<A>(extents);
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto term(const Node& n, const Point& p) {
    return convert_lanes<total_type<Node>>(evaluate(nth<0>(n.children), p));
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    constexpr int lanes = lanes_along<Point, typename Node::names>;
    auto total = lanewise([](auto) { return Operation::template neutral<total_type<Node>>(); },
                          lanes_type<bool, lanes>{});
    constexpr char last = last_letter<summed>;
    constexpr index count = static_at<Extents, last>;
    if constexpr (summed::rank == 1 && count > 1 && count <= 4 &&
                  std::is_same_v<slot_type<style_key, Point>, vector_loads> &&
                  has_narrow_channels<last, child_type<Node, 0>>) {
      const auto terms = each_plane<last, count>::at(nth<0>(n.children), p);
      HEDDLE_DETAIL_UNROLL
      for (const auto& one : terms.values)
        total = lanewise(Operation{}, total, convert_lanes<total_type<Node>>(one));
    } else {
      for_each_term<Extents>(
          p, summed{}, [&](const auto& q) { total = lanewise(Operation{}, total, term(n, q)); });
    }
    return convert_lanes<typename Node::value_type>(total);
  }

  bool operator==(const reduction&) const = default;
};

/// A short reduction that the plan has made an anchor after all.
template <class Short>
struct lengthened : Short {
  using original = Short;
  static constexpr kind what = kind::reduction;
};

template <class Policy>
inline constexpr int terms_in_place = 0;
template <class Operation, class Axes, index... Static>
  requires is_short<dims<Axes, Static...>>
inline constexpr int terms_in_place<reduction<Operation, dims<Axes, Static...>>> =
    (1 * ... * Static);

struct summing {
  template <class T>
  HEDDLE_DETAIL_INLINE static T neutral() {
    return 0;
  }

  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T a, T b) const {
    return wrapping_sum(a, b);
  }
};

template <class Value, class Operation, class Axes, class Node>
auto reduction_node(const Node& x) {
  auto extents = arrange<common<typename Node::names, Axes>>(x.shape);
  return make_node<Value>(reduction<Operation, decltype(extents)>{extents},
                          arrange<without<typename Node::names, Axes>>(x.shape), x);
}

template <class Axes, class Node>
auto sum_node(const Node& x) {
  return reduction_node<summed_type<typename Node::operand_type>, summing, Axes>(x);
}

template <class Extents>
auto adjoint(const reduction<summing, Extents>&, auto, const auto& dy, const auto&...) {
  return dy;
}

}  // namespace heddle::detail
