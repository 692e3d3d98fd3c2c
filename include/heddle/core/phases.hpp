// A sliding window read backwards: which taps of which windows reach a pixel.
#pragma once

#include <heddle/core/divisor.hpp>
#include <heddle/core/tuple.hpp>
#include <heddle/core/window.hpp>
#include <numeric>

namespace heddle::detail {

/// The most that a stride or a dilation may be, so that the product of two fits 32 bits.
inline constexpr index most_phases = index{1} << 15;

/// The first tap that reaches a pixel, and its window.
template <class Index>
struct first_reach {
  Index tap;
  Index column;
};

/// Solves column * stride + tap * dilation = pixel along one axis. With g the greatest common
/// divisor of stride and dilation, the pixel must be a multiple of g. The taps are then `period` =
/// stride / g apart, and each next one belongs to the window `gap` = dilation / g earlier.
template <index Stride, index Dilation>
struct phases {
  static constexpr bool known = Stride != dynamic && Dilation != dynamic;
  static constexpr index static_common = [] {
    if (Stride == 1 || Dilation == 1) return index{1};
    return known ? std::gcd(Stride, Dilation) : dynamic;
  }();
  static constexpr index static_period =
      Stride != dynamic && static_common != dynamic ? Stride / static_common : dynamic;
  static constexpr index static_gap =
      Dilation != dynamic && static_common != dynamic ? Dilation / static_common : dynamic;

  /// The first tap of a pixel that none reaches: so far below 0 that all are out of range.
  static constexpr std::int32_t no_tap = INT32_MIN / 2;

  divisor<Stride> stride;
  divisor<static_common> common;
  divisor<static_period> periods;
  std::int32_t column_step = 1;
  std::int32_t inverse = 0;  // of column_step, modulo the period

  phases(index by, index dilation)
      : stride(by),
        common(std::gcd(by, dilation)),
        periods(by / common.value),
        column_step(static_cast<std::int32_t>(dilation / common.value)) {
    while ((index{inverse} * column_step) % periods.value != 1 % periods.value) ++inverse;
  }

  template <index Static>
  HEDDLE_DETAIL_INLINE static auto typed([[maybe_unused]] index value) {
    if constexpr (Static == dynamic) {
      return value;
    } else {
      return constant<Static>{};
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE auto period() const {
    return typed<static_period>(periods.value);
  }
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto gap() const { return typed<static_gap>(column_step); }

  /// The most of `taps` taps that reach one pixel.
  template <class Taps>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto most_of(Taps taps) const {
    if constexpr (fixed<Taps> && static_period != dynamic) {
      return (taps + period() - one{}) / period();
    } else {
      return index{periods.divide(static_cast<std::int32_t>(taps + period() - 1)).quotient};
    }
  }

  /// `pixel` is not negative.
  template <class Index>
  [[nodiscard]] HEDDLE_DETAIL_INLINE first_reach<Index> solve(Index pixel) const {
    const auto [column, phase] = stride.divide(pixel);
    if constexpr (Dilation == 1) {
      return {phase, column};
    } else {
      const auto [multiple, off] = common.divide(phase);
      const Index tap = periods.divide(multiple * inverse).remainder;
      return {off == 0 ? tap : no_tap, column - periods.divide(tap * column_step).quotient};
    }
  }

  bool operator==(const phases&) const = default;
};

template <class Window, char... A>
auto phases_along(const Window& window, axes<A...>) {
  return tuple_of(
      phases<static_at<decltype(window.stride), A>, static_at<decltype(window.dilation), A>>(
          at<A>(window.stride), at<A>(window.dilation))...);
}

/// The phases of each axis of a window.
template <class Window>
auto phases_of(const char* operation, const Window& window) {
  check_range<1>(operation, "stride", window.stride, most_phases);
  check_range<1>(operation, "dilation", window.dilation, most_phases);
  return phases_along(window, typename Window::names{});
}

}  // namespace heddle::detail
