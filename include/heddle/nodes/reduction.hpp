// Reductions: the terms along some axes, combined into one value.
#pragma once

#include <heddle/nodes/abutting.hpp>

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

template <class Operation, class T, int Lanes>
HEDDLE_DETAIL_INLINE pack<T, Lanes> neutral_lanes() {
  return filled<Lanes>(Operation::template neutral<T>());
}

/// `f(point)` for each coordinate of these axes, whose extents are constants. The point has the
/// `slots` too, and `p` as its parent.
template <class Extents, class Point, class F, class... Slots>
HEDDLE_DETAIL_INLINE void for_each_term(const Point& p, axes<>, const F& f, const Slots&... slots) {
  f(with(p, slots...));
}
template <class Extents, class Point, char A, char... Rest, class F, class... Slots>
HEDDLE_DETAIL_INLINE void for_each_term(const Point& p, axes<A, Rest...>, const F& f,
                                        const Slots&... slots) {
  HEDDLE_DETAIL_UNROLL
  for (typename Point::index_type i = 0; i != static_at<Extents, A>; ++i)
    for_each_term<Extents>(p, axes<Rest...>{}, f, slots..., put<A>(i));
}

/// For windows that abut along `Along`. Each point is in the first, with so many taps that they are
/// those of all lanes. It has its own copy of the `Other` coordinates, or nvcc would store `p`.
template <class Extents, int Taps, char Along, char... Other, class Point, class F>
HEDDLE_DETAIL_INLINE void for_each_line_of_taps(const Point& p, axes<Other...>, const F& f) {
  using index_type = typename Point::index_type;
  using taps = ramp<index_type, Taps * lanes_of<slot_type<Along, Point>>>;
  for_each_term<Extents>(p, without<typename Extents::names, axis<tap_of<Along>>>{}, f,
                         put<Other>(get<Other>(p))..., put<Along>(index_type{0}),
                         put<tap_of<Along>>(taps{scaled(get<Along>(p).base, Taps)}),
                         put<live_key>(any(get<live_key>(p))));
}

/// The terms of a short fold, `Taps` at each point. `p` has the coordinates `Given`.
template <class Extents, int Taps, class Given, class Point, class F>
HEDDLE_DETAIL_INLINE void for_each_term_of(const Point& p, const F& f) {
  if constexpr (Taps == 1) {
    for_each_term<Extents>(p, typename Extents::names{}, f);
  } else {
    constexpr char along = ramp_axis<Point, Given>;
    for_each_line_of_taps<Extents, Taps, along>(p, without<Given, axis<along>>{}, f);
  }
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
    (!has<typename touched_axes<Policy>::type, A> && (has_narrow_channels<A, Children> || ...)) ||
    requires {
      requires sizeof(Value) < 4 && Shape::rank > 1 && has<typename Shape::names, A> &&
                       (static_at<typename Policy::strides_type, A> == 1 ||
                        static_at<typename Policy::strides_type, A> == -1);
    };

/// Whether a short reduction has just those channels for its terms, and may load them as words.
template <class Node, class Point>
inline constexpr bool folds_narrow_channels = [] {
  using extents = decltype(Node::policy_type::extents);
  constexpr char last = last_letter<typename extents::names>;
  constexpr index count = static_at<extents, last>;
  return extents::rank == 1 && count > 1 && count <= most_channels &&
         std::is_same_v<slot_type<style_key, Point>, vector_loads> &&
         has_narrow_channels<last, child_type<Node, 0>>;
}();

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
    if constexpr (folds_narrow_channels<Node, Point>) {
      constexpr char last = last_letter<summed>;
      const auto terms = each_plane<last, static_at<Extents, last>>::at(nth<0>(n.children), p);
      HEDDLE_DETAIL_UNROLL
      for (const auto& one : terms.values)
        total = lanewise(Operation{}, total, convert_lanes<total_type<Node>>(one));
    } else {
      constexpr int taps = count_abutting_taps<Node, typename Node::names, Point>();
      for_each_term_of<Extents, taps, typename Node::names>(
          p, [&](const auto& q) { total = with_terms<Operation, taps>(total, term(n, q)); });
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
