// A filter that is written as the product of a column and a row, and perhaps of a line through a
// volume.
#pragma once

#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/elementwise.hpp>

namespace heddle::detail {

/// Up to 3x3, one pass with all the products costs less than two.
inline constexpr index most_unseparated_taps = 9;

/// How many lines a filter is the product of, in any order and grouping. Any other factor counts
/// for more than there are axes.
template <class Filter>
constexpr int line_count() {
  using taps = common<typename Filter::names, tap_axes>;
  if constexpr (taps::rank > 1 && means<Filter, meaning::product>) {
    return line_count<child_type<Filter, 0>>() + line_count<child_type<Filter, 1>>();
  } else {
    return taps::rank == 1 && !has<typename Filter::names, 'k'> ? 1 : tap_axes::rank + 1;
  }
}

template <class Filter>
concept is_product_of_lines =
    has_all<typename Filter::names, taps_for<plane_axes>> && line_count<Filter>() == 2;

template <class Filter>
concept is_product_of_three_lines =
    has_all<typename Filter::names, tap_axes> && line_count<Filter>() == tap_axes::rank;

/// The factor that slides along `A`, and how those along some axes do.
template <char A, class Filter>
const auto& factor_along(const Filter& filter) {
  if constexpr (common<typename Filter::names, tap_axes>::rank == 1) {
    return filter;
  } else {
    constexpr int place = has<typename child_type<Filter, 0>::names, tap_of<A>> ? 0 : 1;
    return factor_along<A>(nth<place>(filter.children));
  }
}
template <char... A, class Window>
auto window_along(const Window& all) {
  return sliding_window{arrange<axes<A...>>(all.taps), arrange<axes<A...>>(all.stride),
                        arrange<axes<A...>>(all.dilation), arrange<axes<A...>>(all.before)};
}

}  // namespace heddle::detail
