// `conv`: cross-correlation. The filter's axes say which kind is meant.
#pragma once

#include <heddle/ops/conv/geometry.hpp>
#include <heddle/ops/conv/separable.hpp>
#include <heddle/ops/window_border.hpp>

namespace heddle {
namespace detail {

/// A filter whose types show that each channel is a group of its own is a depthwise one.
template <class Window, class Groups, bool Dense, class Sizes, bool Rough, class Shape, class X,
          class Filter>
auto simplest_conv(const filtering<Window, Groups, Dense, Sizes, Rough>& how, const Shape& shape,
                   const X& x, const Filter& filter) {
  if constexpr (static_at<Groups, 'g'> != 1 && static_at<Groups, 'k'> == 1 &&
                static_at<typename Filter::shape_type, 'c'> == 1) {
    auto none = make_dims<axes<'g', 'k'>>(one{}, one{});
    return conv_node(filtering<Window, decltype(none), false, Sizes, false>{how.window, none},
                     shape, x, merge_node<'c'>(axes<'k', 'c'>{}, filter));
  } else {
    return separated_conv(how, shape, x, filter);
  }
}

}  // namespace detail

/// result[y, x] = the sum over r, s of filter[r, s] * input[y * stride + r * dilation - padding,
/// ...]. A filter "rs", "r" or "s" serves every plane, "crs" is depthwise, and "kcrs" also sums
/// over `c` and makes `k` the result's `c`. With `t` it is 3-D, and with `n` each sample has its
/// own. A border among the options fills the padding.
template <detail::shaped X, detail::shaped Filter, class... Options>
auto conv(X&& input, Filter&& filter, const Options&... options) {
  using namespace detail;
  static_assert(
      takes_option<decltype(stray_among<stride_tag, dilation_tag, padding_tag, size_choices<>,
                                        tf32_option, groups_tag, border_tag>(options...))>,
      "heddle::conv: remove an option; it takes only stride, dilation, a padding, a border, "
      "groups, specialize and tf32");
  return compose<convolves<X, Filter>>(
      [&]<class Root, class Taps>(const Root& x, const Taps& f) {
        check_factor_types<has<typename Taps::names, 'k'>, typename Root::operand_type,
                           typename Taps::operand_type>();
        const auto placed = place_filter("conv", x.shape, f.shape,
                                         groups_of("conv", f.shape, options...), options...);
        const auto [image, windows] = with_border("conv", x, placed.windows, options...);
        return simplest_conv(placed.how.with_window(windows.window), placed.result, image, f);
      },
      std::forward<X>(input), std::forward<Filter>(filter));
}

}  // namespace heddle
