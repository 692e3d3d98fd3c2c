// Axis windows: a sum over taps that are found one axis at a time.
#pragma once

#include <heddle/core/node.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

/// Windows of up to this many taps on an axis are unrolled.
inline constexpr index most_unrolled_taps = 8;

/// `Window` is an operator's meaning:
///
///   summed         the node's axes that have a window
///   touched        those, and the child's axes whose coordinates it supplies
///   taps(axis)     the most taps that an output has on an axis: a constant, if it can be
///   span(axis, p)  whatever the taps at `p` share, worked out once; it has
///                  `visit(tap, q, shape, f)`, which calls f(q with the tap's coordinates, inside)
template <class Window>
struct axis_window : Window {
  static constexpr kind what = kind::axis_window;
  static constexpr bool repeats = true;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return with_spans(n, p, typename Window::summed{});
  }

  template <class Node, class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto with_spans(const Node& n, const Point& p, axes<A...> summed) {
    using value = typename Node::value_type;
    constexpr int lanes = lanes_along<Point, typename Node::names>;
    std::conditional_t<lanes == 0, value, pack<value, greater(lanes, 1)>> sum{};
    // Taps are seldom aligned, and a branch for each would keep their loads from overlapping.
    add_taps(sum, n, with(p, put<vector_key>(std::false_type{})), always{}, summed,
             n.policy.span(axis<A>{}, p)...);
    return sum;
  }

  template <class Sum, class Node, class Point, class Mask>
  HEDDLE_DETAIL_INLINE static void add_taps(Sum& sum, const Node& n, const Point& p,
                                            const Mask& inside, axes<>) {
    using value = typename Node::value_type;
    sum = lanewise([](value a, auto b) { return wrapping_sum(a, convert<value>(b)); }, sum,
                   evaluate_or_zero(nth<0>(n.children), p, inside));
  }

  template <class Sum, class Node, class Point, class Mask, char A, char... Rest, class Span,
            class... Spans>
  HEDDLE_DETAIL_INLINE static void add_taps(Sum& sum, const Node& n, const Point& p,
                                            const Mask& inside, axes<A, Rest...>, const Span& span,
                                            const Spans&... spans) {
    const auto taps = n.policy.taps(axis<A>{});
    constexpr index count = static_value<decltype(taps)>;
    [[maybe_unused]] constexpr int unrolled =
        count != dynamic && count <= most_unrolled_taps ? static_cast<int>(count) : 1;
    HEDDLE_DETAIL_UNROLL_BY(unrolled)
    for (int tap = 0; tap < static_cast<int>(taps); ++tap) {
      span.visit(tap, p, nth<0>(n.children).shape, [&](const auto& q, const auto& found) {
        add_taps(sum, n, q, both(inside, found), axes<Rest...>{}, spans...);
      });
    }
  }

  bool operator==(const axis_window&) const = default;
};

}  // namespace heddle::detail
