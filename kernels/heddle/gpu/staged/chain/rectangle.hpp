// A fold of a rectangle at a few neighbours, one axis at a time.
#pragma once

#include <heddle/gpu/tile/windows.hpp>

namespace heddle::detail {

/// The lanes lie along `Along`. Lines of inputs are first folded across that axis.
template <char Along, int Lanes, class Node, class Point>
HEDDLE_DETAIL_INLINE auto unrolled_rectangle(const Node& n, const Point& p) {
  constexpr char across = Along == 'h' ? 'w' : 'h';
  using operation = typename Node::policy_type::operation;
  const auto& taps = nth<0>(n.children);
  using window = decltype(taps.policy.window);
  using along_line = tap_line<window, Along, false>;
  using across_line = tap_line<window, across, false>;
  constexpr int inputs = ((Lanes - 1) * along_line::step) + along_line::span;

  const ramp<int, inputs> places{along_line::first_input(taps.policy.window, get<Along>(p).base)};
  const int first = across_line::first_input(taps.policy.window, get<across>(p));
  const auto line_at = [&](int tap) {
    return convert_lanes<total_type<Node>>(filled<inputs>(taps.policy.read(
        taps.policy, nth<0>(taps.children), with(p, put<live_key>(always{})), put<Along>(places),
        put<across>(wrapping_sum(first, tap * int{across_line::gap})))));
  };
  auto lines = line_at(0);
  HEDDLE_DETAIL_UNROLL
  for (int tap = 1; tap < across_line::count; ++tap)
    lines = lanewise(operation{}, lines, line_at(tap));
  return convert_lanes<typename Node::value_type>(
      fold_windows<operation, Lanes, along_line>(lines));
}

}  // namespace heddle::detail
