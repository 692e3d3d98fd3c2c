// `conv`: cross-correlation. The filter's axes say which kind is meant.
#pragma once

#include <heddle/ops/conv/geometry.hpp>
#include <heddle/ops/conv/separable.hpp>
#include <heddle/ops/window_border.hpp>

namespace heddle {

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
        return separated_conv(placed.how.with_window(windows.window), placed.result, image, f);
      },
      std::forward<X>(input), std::forward<Filter>(filter));
}

}  // namespace heddle
