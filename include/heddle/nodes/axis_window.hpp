// Axis windows: a sum over taps that are found one axis at a time.
#pragma once

#include <heddle/core/long_sum.hpp>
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
///                  `visit(tap, q, shape, f)`, which calls f(q with the tap's coordinates, inside),
///                  and `reaching(taps, shape)`: a `stretch` with all that can be inside
///   period<A>      P > 1 if outputs that are P apart on A read neighbours under the same taps;
///                  then `phase_span<Lanes>(axis, first)` is the span of `Lanes` such outputs
template <class Window>
struct axis_window : Window {
  static constexpr kind what = kind::axis_window;
  static constexpr bool repeats = true;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    constexpr char along = ramp_axis<Point, typename Node::names>;
    constexpr int lanes = lanes_along<Point, typename Node::names>;
    constexpr int period = Window::template period<along>;
    // Taps are seldom aligned, and a branch for each would keep their loads from overlapping.
    const auto q = with(p, put<style_key>(scalar_loads{}));
    if constexpr (period > 1 && lanes % period == 0) {
      return by_phase<along, lanes, period>(n, q);
    } else {
      return sum_taps<lanes>(n, q, typename Window::summed{},
                             [&](auto a) { return n.policy.span(a, p); });
    }
  }

  /// Takes the lanes of a ramp one phase at a time, so that their taps are ramps too.
  template <char A, int Lanes, int Period, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto by_phase(const Node& n, const Point& p) {
    const auto q = with(p, put<live_key>(any(get<live_key>(p))));
    pack<typename Node::value_type, Lanes> result;
    HEDDLE_DETAIL_UNROLL
    for (int phase = 0; phase < Period; ++phase) {
      const auto sum = sum_taps<Lanes / Period>(n, q, typename Window::summed{}, [&](auto a) {
        if constexpr (std::is_same_v<decltype(a), axis<A>>) {
          return n.policy.template phase_span<Lanes / Period>(a, get<A>(p).base + phase);
        } else {
          return n.policy.span(a, p);
        }
      });
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Lanes / Period; ++i) result.values[(i * Period) + phase] = sum.values[i];
    }
    return result;
  }

  template <int Lanes, class Node, class Point, char... A, class Span>
  HEDDLE_DETAIL_INLINE static auto sum_taps(const Node& n, const Point& p, axes<A...> summed,
                                            const Span& span) {
    counted<lanes_type<typename Node::value_type, Lanes>> sum;
    add_taps(sum, n, p, always{}, summed, span(axis<A>{})...);
    return (is_unrolled<A> && ...) ? sum.run : sum.value();
  }

  template <class Sum>
  struct counted : long_sum<Sum> {
    int terms = 0;  // in the run
  };

  template <char A, index Count = static_value<decltype(std::declval<Window>().taps(axis<A>{}))>>
  static constexpr bool is_unrolled = Count != dynamic && Count <= most_unrolled_taps;

  template <class Sum, class Node, class Point, class Mask>
  HEDDLE_DETAIL_INLINE static void add_taps(Sum& sum, const Node& n, const Point& p,
                                            const Mask& inside, axes<>) {
    sum.add(evaluate_or_zero(nth<0>(n.children), p, inside));
    ++sum.terms;
  }

  template <class Sum, class Node, class Point, class Mask, char A, char... Rest, class Span,
            class... Spans>
  HEDDLE_DETAIL_INLINE static void add_taps(Sum& sum, const Node& n, const Point& p,
                                            const Mask& inside, axes<A, Rest...>, const Span& span,
                                            const Spans&... spans) {
    const auto& shape = nth<0>(n.children).shape;
    stretch taps{0, static_cast<int>(n.policy.taps(axis<A>{}))};
    // A window may be as large as the image, and then few of its taps reach a pixel.
    if (!is_unrolled<A> && taps.end > most_unrolled_taps) taps = span.reaching(taps.end, shape);
    [[maybe_unused]] constexpr int unrolled = is_unrolled<A> ? most_unrolled_taps : 1;
    const auto add = [&](int tap) {
      span.visit(tap, p, shape, [&](const auto& q, const auto& found) {
        add_taps(sum, n, q, both(inside, found), axes<Rest...>{}, spans...);
      });
    };
    // The last loop takes two taps at a time, so that their loads overlap. One past the end is not
    // found.
    constexpr bool in_pairs = !is_unrolled<A> && sizeof...(Rest) == 0;
    if constexpr (in_pairs) {
      if (taps.end - taps.first == 1) return add(taps.first);
    }
    HEDDLE_DETAIL_UNROLL_BY(unrolled)
    for (int tap = taps.first; tap < taps.end; tap += in_pairs ? 2 : 1) {
      add(tap);
      if constexpr (in_pairs) add(tap + 1);
      if (!is_unrolled<A> && sum.terms >= most_run_terms / 2) {
        sum.end_run();
        sum.terms = 0;
      }
    }
  }

  bool operator==(const axis_window&) const = default;
};

}  // namespace heddle::detail
