// Nodes each of whose values depends on a whole line of its child: running sums, and orderings.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

/// The fastest axis, or if that has only a pixel's few channels, the last of the others.
template <class Shape, char Fastest = last_letter<typename Shape::names>>
inline constexpr char pixel_row_axis =
    Shape::rank > 1 &&
            static_at<Shape, Fastest> != dynamic&& static_at<Shape, Fastest> <= most_channels
        ? last_letter<without<typename Shape::names, axis<Fastest>>>
        : Fastest;

/// The sum of all elements up to this one along one axis or two, or if `Reversed` from this one on.
template <class Axes, bool Reversed>
struct running_sum {
  static constexpr kind what = kind::scan;
  static constexpr bool reversed = Reversed;
  using touched = Axes;

  bool operator==(const running_sum&) const = default;
};

/// The positions along `A` in ascending, stable order.
template <char A>
struct ordering {
  static constexpr kind what = kind::ordering;
  using touched = axis<A>;

  bool operator==(const ordering&) const = default;
};

}  // namespace heddle::detail
