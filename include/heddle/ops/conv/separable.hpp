// A filter that is written as the product of a column and a row is applied as those two.
#pragma once

#include <heddle/nodes/product_filter.hpp>
#include <heddle/ops/arithmetic.hpp>
#include <heddle/ops/cast.hpp>
#include <heddle/ops/conv/products.hpp>

namespace heddle::detail {

/// The two passes over a channels-last image would meet in workspace, which costs more than all the
/// products of a filter up to this size.
inline constexpr index most_unseparated_side = 7;

/// A filter for which sizes were named keeps its kernels for those.
template <class How, class Image, class Filter>
consteval bool separates() {
  if constexpr (is_product_of_lines<Filter>) {
    constexpr index rows = static_at<typename Filter::shape_type, 'r'>;
    constexpr index columns = static_at<typename Filter::shape_type, 's'>;
    if (rows == dynamic || columns == dynamic)
      return rows != 1 && columns != 1 && std::is_same_v<typename How::sizes, size_choices<>>;
    if (!is_planar<typename Image::shape_type> && greater(rows, columns) <= most_unseparated_side)
      return false;
    return rows > 1 && columns > 1 && columns > most_unseparated_taps / rows;
  }
  return false;
}

/// A volume's planes are combined in a launch of their own, which a filter of up to so many taps
/// does not repay.
inline constexpr index most_unseparated_volume_taps = 64;

template <class How, class Filter>
consteval bool separates_planes() {
  if constexpr (is_product_of_three_lines<Filter>) {
    constexpr index taps = static_stride<decltype(How::window_type::taps)>(-1);
    return taps == dynamic ? std::is_same_v<typename How::sizes, size_choices<>>
                           : taps > most_unseparated_volume_taps;
  }
  return false;
}

template <char... A, class Window, class Groups, class Sizes, bool Rough>
auto filtering_along(const filtering<Window, Groups, false, Sizes, Rough>& how) {
  const auto line = window_along<A...>(how.window);
  return filtering<std::remove_const_t<decltype(line)>, Groups, false, size_choices<>, Rough>{
      line, how.groups};
}

/// `conv_node`, down the columns first: that pass can read device memory directly.
template <class How, class Shape, class X, class Filter>
auto separated_conv(const How& how, const Shape& shape, const X& x, const Filter& filter) {
  if constexpr (separates_planes<How, Filter>()) {
    const auto through =
        conv_node(filtering_along<'d'>(how), updated(shape, arrange<plane_axes>(x.shape)), x,
                  factor_along<'d'>(filter));
    const auto plane =
        make_expression(factor_along<'h'>(filter)) * make_expression(factor_along<'w'>(filter));
    return cast_node<product_type<X, Filter>>(
        separated_conv(filtering_along<'h', 'w'>(how), shape, through, plane.root));
  } else if constexpr (separates<How, X, Filter>()) {
    const auto down =
        conv_node(filtering_along<'h'>(how), updated(shape, arrange<axis<'w'>>(x.shape)), x,
                  factor_along<'h'>(filter));
    return cast_node<product_type<X, Filter>>(
        conv_node(filtering_along<'w'>(how), shape, down, factor_along<'w'>(filter)));
  } else {
    return conv_node(how, shape, x, filter);
  }
}

/// `conv_transpose_node` likewise.
template <class How, class Shape, class Y, class Filter>
auto separated_conv_transpose(const How& how, const Shape& shape, const Y& y,
                              const Filter& filter) {
  if constexpr (separates<How, Y, Filter>()) {
    const auto down =
        conv_transpose_node(filtering_along<'h'>(how), updated(shape, arrange<axis<'w'>>(y.shape)),
                            y, factor_along<'h'>(filter));
    return cast_node<product_type<Y, Filter>>(
        conv_transpose_node(filtering_along<'w'>(how), shape, down, factor_along<'w'>(filter)));
  } else {
    return conv_transpose_node(how, shape, y, filter);
  }
}

}  // namespace heddle::detail
