// Ready-made filters: `gaussian`, `box` and `sobel`. They are held by value, like `taps`.
#pragma once

#include <cmath>
#include <heddle/core/window.hpp>
#include <heddle/ops/arithmetic.hpp>
#include <heddle/ops/taps.hpp>

namespace heddle {
namespace detail {

/// The product of `line(axis, taps)` over the axes, which `conv` applies one after the other.
template <char... A, class Size, class Line>
auto separable(axes<A...>, const Size& extents, const Line& line) {
  auto shape = detail::bind<axes<A...>>(extents);
  static_assert(sizeof...(A) > 0 && has_all<tap_axes, axes<A...>>,
                "heddle: a filter's axes are among t, r and s");
  static_assert(all_fixed<decltype(shape)>,
                "heddle: a ready-made filter's size is a constant, such as 5_c");
  check_range<1>("taps", "extent", shape);
  if constexpr (all_fixed<decltype(shape)>) {
    return (... * line(axis<A>{}, at<A>(shape)));
  } else {
    return mistaken_expression();
  }
}

template <class T, char A, index Count>
auto gaussian_line(axis<A>, constant<Count> count, double sigma) {
  double weights[Count];
  double total = 0;
  for (index i = 0; i < Count; ++i) {
    // Over the weight nearest the centre, so that a tiny sigma leaves that one.
    const auto twice = static_cast<double>((2 * i) + 1 - Count);
    total += weights[i] =
        std::exp(-((twice * twice) - (Count % 2 == 0 ? 1 : 0)) / 8 / sigma / sigma);
  }
  T values[Count];
  for (index i = 0; i < Count; ++i) values[i] = static_cast<T>(weights[i] / total);
  return held_taps<axis<A>, Count>(heddle::size(count), values);
}

template <class Axes, class Size, std::size_t... I>
auto ones(const Size& extents, std::index_sequence<I...>) {
  return constant_taps<Axes, (static_cast<index>(I * 0) + 1)...>(extents);
}

}  // namespace detail

/// exp(-d^2 / (2 sigma^2)) at the distance d from the centre, scaled to add up to 1.
template <detail::literal Axes = "rs", std::floating_point T = float,
          detail::tagged<detail::size_tag> Size>
auto gaussian(const Size& extents, double sigma) {
  if (!(sigma > 0)) detail::fail("gaussian", "sigma is ", sigma, ", but it must be more than 0");
  return detail::separable(detail::axes_from<Axes>{}, extents, [&](auto a, auto count) {
    return detail::gaussian_line<T>(a, count, sigma);
  });
}

/// All ones: the sum of each window, and not its mean.
template <detail::literal Axes = "rs", detail::tagged<detail::size_tag> Size>
auto box(const Size& extents) {
  return detail::separable(
      detail::axes_from<Axes>{}, extents, []<class Axis, class Count>(Axis, Count count) {
        return detail::ones<Axis>(heddle::size(count), std::make_index_sequence<Count::value>{});
      });
}

/// Sobel's 3x3 filter "rs" for the slope along "h" or "w". It gives 8 where the slope is 1.
template <detail::literal Axis>
auto sobel() {
  using namespace detail;
  using name = axes_from<Axis>;
  static_assert(name::rank == 1 && has_all<axes<'h', 'w'>, name>,
                "heddle::sobel: name the axis h or w");
  using layout = std::conditional_t<has<name, 'w'>, axes<'r', 's'>, axes<'s', 'r'>>;
  return constant_taps<layout, -1, 0, 1, -2, 0, 2, -1, 0, 1>(heddle::size(constant<3>{}));
}

}  // namespace heddle
