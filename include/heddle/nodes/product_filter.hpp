// A filter that is written as the product of a column and a row.
#pragma once

#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/elementwise.hpp>

namespace heddle::detail {

/// Up to 3x3, one pass with all the products costs less than two.
inline constexpr index most_unseparated_taps = 9;

/// Whether the factor in this place has the tap axis `Own`, and no other.
template <class Filter, int Place, char Own>
concept is_line =
    std::is_same_v<common<typename child_type<Filter, Place>::names, joined<tap_axes, axis<'k'>>>,
                   axis<Own>>;

template <class Filter>
concept is_product_of_lines =
    means<Filter, meaning::product> && ((is_line<Filter, 0, 'r'> && is_line<Filter, 1, 's'>) ||
                                        (is_line<Filter, 0, 's'> && is_line<Filter, 1, 'r'>));

/// The factor that slides along `A`, and how it does.
template <char A, class Filter>
const auto& factor_along(const Filter& filter) {
  return nth<is_line<Filter, 0, tap_of<A>> ? 0 : 1>(filter.children);
}
template <char A, class Window>
auto window_along(const Window& all) {
  return sliding_window{arrange<axis<A>>(all.taps), arrange<axis<A>>(all.stride),
                        arrange<axis<A>>(all.dilation), arrange<axis<A>>(all.before)};
}

}  // namespace heddle::detail
