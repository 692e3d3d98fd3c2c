// Ready-made filters: `gaussian`, `box` and `sobel`. They need no device memory.
#pragma once

#include <cmath>
#include <heddle/core/window.hpp>
#include <heddle/ops/arguments.hpp>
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
  check_range<1>("taps", "extent", shape, most_reach);
  return (... * line(axis<A>{}, at<A>(shape)));
}

/// A tap's weight over that nearest the centre, so that a tiny sigma leaves that one.
template <class T>
HEDDLE_DETAIL_INLINE T bell(index tap, index count, T falloff) {
  const index twice = (2 * tap) + 1 - count;
  const index square = (twice * twice) - (count % 2 == 0 ? 1 : 0);
  return square == 0 ? 1 : std::exp(static_cast<T>(square) * falloff);
}

inline double falloff_for(double sigma) { return -1 / (8 * sigma) / sigma; }

inline double bell_total(index count, double sigma) {
  double total = 0;
  for (index i = 0; i < count; ++i) total += bell(i, count, falloff_for(sigma));
  return total;
}

/// The weights of a size that is known only at run time, which a kernel works out.
template <class T, char A>
struct gaussian_weights {
  static constexpr kind what = kind::leaf;
  using touched = axis<A>;

  by_bits<T> falloff;
  by_bits<T> scale;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    const auto weight = [&](index tap) {
      return bell(bounded<index>(tap, 0, most_reach), at<A>(n.shape), n.policy.falloff.value) *
             n.policy.scale.value;
    };
    return lanewise(weight, get<A>(p));
  }

  bool operator==(const gaussian_weights&) const = default;
};

template <class T, char A>
auto gaussian_line(axis<A>, index count, double sigma) {
  const gaussian_weights<T, A> weights{
      {{static_cast<T>(greater<double>(falloff_for(sigma), lowest<T>))}},
      {{static_cast<T>(1 / bell_total(count, sigma))}}};
  return make_expression(make_node<weak<T>>(weights, make_dims<axis<A>>(count)));
}

template <class T, char A, index Count>
auto gaussian_line(axis<A>, constant<Count> count, double sigma) {
  const double total = bell_total(Count, sigma);
  T values[Count];
  for (index i = 0; i < Count; ++i)
    values[i] = static_cast<T>(bell(i, Count, falloff_for(sigma)) / total);
  return held_taps<axis<A>, Count>(heddle::size(count), values);
}

template <char A, class Count>
auto ones_line(axis<A>, Count count) {
  return make_expression(make_node<weak<int>>(all_ones{}, make_dims<axis<A>>(count)));
}

}  // namespace detail

/// exp(-d^2 / (2 sigma^2)) at the distance d from the centre, scaled to add up to 1.
template <detail::literal Axes = "rs", std::floating_point T = float,
          detail::tagged<detail::size_tag> Size>
auto gaussian(const Size& extents, double sigma) {
  detail::require_positive("gaussian", "sigma", sigma);
  return detail::separable(detail::axes_from<Axes>{}, extents, [&](auto a, auto count) {
    return detail::gaussian_line<T>(a, count, sigma);
  });
}

/// All ones: the sum of each window, and not its mean.
template <detail::literal Axes = "rs", detail::tagged<detail::size_tag> Size>
auto box(const Size& extents) {
  return detail::separable(detail::axes_from<Axes>{}, extents,
                           [](auto a, auto count) { return detail::ones_line(a, count); });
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
