// A filter's taps along one axis, if their number, stride and dilation are constants.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/reach.hpp>

namespace heddle::detail {

/// Outputs that are `phases` apart meet the same `count` taps, and their inputs are `step` apart.
/// The inputs of one output are `gap` apart.
template <class Window, char A, bool Transposed>
struct tap_line {
  static constexpr bool slides = has<typename Window::names, A>;
  static constexpr index taps = slides ? static_at<decltype(Window::taps), A> : 1;
  static constexpr index stride = slides ? static_at<decltype(Window::stride), A> : 1;
  static constexpr index gap = slides ? static_at<decltype(Window::dilation), A> : 1;
  static constexpr bool known =
      taps > 0 && stride > 0 && gap > 0 && (!Transposed || stride == 1 || gap == 1);

  static constexpr int phases = known && Transposed ? static_cast<int>(stride) : 1;
  static constexpr int step = known && !Transposed ? static_cast<int>(stride) : 1;
  static constexpr int count = known ? static_cast<int>(ceil_div(taps, phases)) : 1;
  static constexpr int span = known ? static_cast<int>(((count - 1) * gap) + 1) : 1;
  /// Whether every phase has all those taps.
  static constexpr bool even = taps % phases == 0;

  static constexpr axis_reach reach = [] {
    constexpr index before = slides ? static_at<decltype(Window::before), A> : 0;
    if (!known) return unbounded_reach;
    return axis_reach{phases, step, span,
                      Transposed && before != dynamic ? span - 1 - before : before};
  }();

  HEDDLE_DETAIL_INLINE static int before(const Window& window) {
    return static_cast<int>(at_or<A>(window.before, zero{}));
  }

  HEDDLE_DETAIL_INLINE static int first_input(const Window& window, int output) {
    if constexpr (Transposed) {
      const int pixel = wrapping_sum(output, before(window));
      return wrapping_sum(pixel >= 0 ? pixel / phases : ~(~pixel / phases), 1 - span);
    } else {
      return wrapping_sum(wrapping_product(output, step), -before(window));
    }
  }

  /// The tap that meets an output's input number `i`. It may be past the last if not `even`.
  HEDDLE_DETAIL_INLINE static int tap([[maybe_unused]] const Window& window,
                                      [[maybe_unused]] int output, int i) {
    if constexpr (Transposed) {
      const int pixel = output + before(window);
      return (pixel >= 0 ? pixel % phases : phases - 1 - (~pixel % phases)) +
             ((count - 1 - i) * phases);
    } else {
      return i;
    }
  }

  /// The first output that reads no input before `first`, and the end of those that read none from
  /// `end` on.
  static index first_reading(const Window& window, index first) {
    return Transposed ? ((first + span - 1) * phases) - before(window)
                      : ceil_div<index>(first + before(window), step);
  }
  static index end_reading(const Window& window, index end) {
    if (Transposed) return (end * phases) - before(window);
    return ceil_div<index>(greater<index>(end + before(window) - span + 1, 0), step);
  }
};

}  // namespace heddle::detail
