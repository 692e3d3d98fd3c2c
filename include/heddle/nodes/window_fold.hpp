// A fold of a window's taps that is not short, but which the plan has evaluated in place; see
// plan/window_folds.hpp.
#pragma once

#include <heddle/nodes/reduction.hpp>

namespace heddle::detail {

/// A plain running sum of more terms would drift.
inline constexpr index most_window_terms = index{17} * 17;

/// Code for more nodes than this outgrows the instruction cache.
inline constexpr int most_unrolled_nodes = 1600;

/// The terms of a reduction that takes the taps r and s of constant extents, and else 0.
template <class Policy>
consteval int window_terms() {
  if constexpr (requires { typename Policy::operation; }) {
    using extents = decltype(Policy::extents);
    if constexpr (extents::rank == 2 && has_all<typename extents::names, axes<'r', 's'>>) {
      const auto count = [](index taps) { return bounded<index>(taps, 0, most_window_terms + 1); };
      const index terms = count(static_at<extents, 'r'>) * count(static_at<extents, 's'>);
      if (terms <= most_window_terms) return static_cast<int>(terms);
    }
  }
  return 0;
}

/// `f(point)` for each tap, which takes so many nodes. A column of taps is always unrolled.
template <class Extents, int Nodes, class Point, class F>
HEDDLE_DETAIL_INLINE void for_each_tap(const Point& p, const F& f) {
  constexpr int rows = static_at<Extents, 'r'>;
  constexpr int columns = static_at<Extents, 's'>;
  [[maybe_unused]] constexpr int unrolled =
      rows * columns * Nodes <= most_unrolled_nodes ? columns : 1;
  HEDDLE_DETAIL_UNROLL_BY(unrolled)
  for (typename Point::index_type s = 0; s < columns; ++s) {
    HEDDLE_DETAIL_UNROLL
    for (typename Point::index_type r = 0; r < rows; ++r) f(with(p, put<'r'>(r), put<'s'>(s)));
  }
}

template <class Fold>
struct window_fold : Fold {
  using original = Fold;
  static constexpr kind what = kind::axis_window;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    using operation = typename Fold::operation;
    constexpr int lanes = lanes_along<Point, typename Node::names>;
    auto total = filled<lanes>(operation::template neutral<total_type<Node>>());
    for_each_tap<decltype(Fold::extents), child_type<Node, 0>::size * greater(lanes, 1)>(
        p, [&](const auto& q) { total = lanewise(operation{}, total, Fold::term(n, q)); });
    return convert_lanes<typename Node::value_type>(total);
  }
};

template <class Fold>
inline constexpr int terms_in_place<window_fold<Fold>> = window_terms<Fold>();

/// Whether a tree may have a loop over taps.
template <class Node>
inline constexpr bool has_window_fold = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_window_fold<node<Policy, Value, Shape, Children...>> =
    (has_window_fold<Children> || ...);
template <class Fold, class Value, class Shape, class... Children>
inline constexpr bool has_window_fold<node<window_fold<Fold>, Value, Shape, Children...>> = true;

}  // namespace heddle::detail
