// Which windows are small enough for a tile, their folds in registers, and the leaves through which
// a tree reads them from a kernel.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/reach.hpp>

namespace heddle::detail {

using plane_taps = taps_for<plane_axes>;

/// The most that a window may span, or move, along an axis.
inline constexpr index most_tiled_span = 17;
inline constexpr index most_tiled_stride = 2;

/// For a run-time size, `taps` are the most that a tile has room for.
template <class Window, char A>
struct tiled_line {
  static constexpr index stride = static_at<decltype(Window::stride), A>;
  static constexpr index gap = static_at<decltype(Window::dilation), A>;
  static constexpr bool is_fixed = static_at<decltype(Window::taps), A> != dynamic;
  static constexpr index taps = is_fixed ? static_at<decltype(Window::taps), A>
                                         : ceil_div(most_tiled_span, std::max(gap, index{1}));
  static constexpr bool is_small =
      stride != dynamic && gap != dynamic && stride <= most_tiled_stride &&
      std::max(gap, index{1}) * (std::max(taps, index{1}) - 1) < most_tiled_span;

  static constexpr int inputs(int outputs, index count = taps) {
    return static_cast<int>(((outputs - 1) * stride) + (gap * (count - 1)) + 1);
  }
};

template <class Node>
concept may_be_tiled_window =
    is_window<Node> && std::is_same_v<typename Node::policy_type::sets, plane_axes> &&
    tiled_line<decltype(Node::policy_type::window), 'h'>::is_small &&
    tiled_line<decltype(Node::policy_type::window), 'w'>::is_small;

template <class Node>
concept is_tiled_window =
    may_be_tiled_window<Node> && all_fixed<decltype(Node::policy_type::window.taps)>;

template <class Node>
concept folds_taps_in_place = terms_in_place<typename Node::policy_type> != 0 &&
                              has_all<plane_taps, typename Node::policy_type::summed>;

template <class Node>
concept is_folded_rectangle =
    fold_operation<typename Node::policy_type::operation> && !has_filter<Node> &&
    std::is_same_v<typename Node::policy_type::summed, plane_taps> &&
    is_window<child_type<Node, 0>> &&
    std::is_same_v<typename child_type<Node, 0>::policy_type::sets, plane_axes>;

/// The folds of so many windows of a `tap_line`, whose inputs are the lanes of `x`. Neighbours that
/// are one input apart each fold a suffix and a prefix from an input that they all have.
template <class Operation, int Lanes, class Line, class Inputs>
HEDDLE_DETAIL_INLINE auto fold_windows(const Inputs& x) {
  constexpr int count = Line::count;
  pack<lane_type<Inputs>, Lanes> totals;
  constexpr int group = Line::step == 1 && Line::gap == 1 ? count : 1;
  HEDDLE_DETAIL_UNROLL
  for (int first = 0; first < Lanes; first += group) {
    const auto input = [&](int tap) {
      return lane(x, (first * Line::step) + (tap * int{Line::gap}));
    };
    auto suffix = input(count - 1);
    HEDDLE_DETAIL_UNROLL
    for (int j = count - 1; j >= 0; --j) {
      if (j < count - 1) suffix = Operation{}(suffix, input(j));
      if (j < group && first + j < Lanes) totals.values[first + j] = suffix;
    }
    lane_type<Inputs> prefix{};
    HEDDLE_DETAIL_UNROLL
    for (int j = 1; j < group; ++j) {
      if (first + j >= Lanes) break;
      prefix = j == 1 ? input(count) : Operation{}(prefix, input(count + j - 1));
      totals.values[first + j] = Operation{}(totals.values[first + j], prefix);
    }
  }
  return totals;
}

/// The window with this number, which the kernel has on chip.
template <int Number>
struct tiled_window {
  static constexpr kind what = kind::leaf;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node&, const Point& p) {
    return get<tiles_key>(p).template read<Number>(p);
  }
};

/// What the finder of a `node_search` for windows has besides `finds`.
struct window_finder {
  /// Whether child `I` is evaluated at the node's own point, but for the taps.
  template <class Node, int I>
  static constexpr bool leads =
      Node::what == kind::elementwise || (I == 0 && folds_taps_in_place<Node>);

  template <int Number>
  using stand_in = tiled_window<Number>;
};

}  // namespace heddle::detail
