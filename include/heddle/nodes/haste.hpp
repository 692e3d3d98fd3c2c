// Keeps the guards against rare values out of a loop. A gradient's product is 0 where `dy` is, a
// tap of weight 0 adds nothing, and a division must cope with any divisor; all that matters only
// where the plain arithmetic gives NaN. So a tree is first evaluated in *haste*, without those
// guards in the nodes whose NaN reaches the root, and a lane that comes out NaN is evaluated again
// with them.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

template <class Node, class Style>
constexpr bool gains_from_haste() {
  using policy = typename Node::policy_type;
  if constexpr (!passes_nan<policy>) {
    return false;
  } else if constexpr (requires { requires policy::template guards<Node>; }) {
    return true;
  } else {
    bool gains = with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
      return (gains_from_haste<child_type<Node, I>, Style>() || ...);
    });
    if constexpr (requires(policy own) { own.function; }) {
      using steady = typename steadied<Node, Style>::type;
      gains = gains || !std::is_same_v<typename in_haste<steady>::type, steady>;
    }
    return gains;
  }
}

template <class Node, class Style>
inline constexpr bool is_hastened =
    floating<typename Node::value_type> && !half_type<typename Node::value_type> &&
    gains_from_haste<Node, Style>();

/// One comparison tests two lanes.
template <class Values>
HEDDLE_DETAIL_INLINE bool has_nan(const Values& x) {
  if constexpr (lanes_of<Values> == 0) {
    return is_nan(x);
  } else {
    constexpr bool nests = lanes_of<lane_type<Values>> != 0;
    unsigned found = 0;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes_of<Values>; i += nests ? 1 : 2) {
      if constexpr (nests) {
        found |= unsigned{has_nan(x.values[i])};
      } else {
        const auto other = x.values[lesser(i + 1, lanes_of<Values> - 1)];
        found |= unsigned{!(x.values[i] <= other || x.values[i] > other)};
      }
    }
    return found != 0;
  }
}

/// Lane by lane, so that no value depends on what a dead lane holds.
template <class Values>
HEDDLE_DETAIL_INLINE Values unless_nan(const Values& x, const Values& otherwise) {
  if constexpr (lanes_of<Values> == 0) {
    return is_nan(x) ? otherwise : x;
  } else {
    return lanewise([](const auto& a, const auto& b) { return unless_nan(a, b); }, x, otherwise);
  }
}

/// `f(point)`, which evaluates a `Node`. The rare path has no `asm` for its loads, which would keep
/// all others in the loop.
template <class Node, class Point, class F>
HEDDLE_DETAIL_INLINE auto hastily(const Point& p, const F& f) {
  if constexpr (is_hastened<Node, slot_type<style_key, Point>>) {
    auto values = f(with(p, put<haste_key>(true)));
    if (has_nan(values)) [[unlikely]]
      values = unless_nan(values, f(with(p, put<style_key>(mergeable_loads{zero_element()}))));
    return values;
  } else {
    return f(p);
  }
}

template <class Node, class Point>
HEDDLE_DETAIL_INLINE auto evaluate_hastily(const Node& n, const Point& p) {
  if constexpr (is_conversion<Node>) {
    return convert_lanes<typename Node::value_type>(evaluate_hastily(nth<0>(n.children), p));
  } else {
    return hastily<Node>(p, [&](const auto& q) { return evaluate(n, q); });
  }
}

}  // namespace heddle::detail
