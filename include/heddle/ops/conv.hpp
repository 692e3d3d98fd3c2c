// `conv`: cross-correlation. The filter's axes say which kind is meant.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

template <class Input, class Filter, class... Options>
auto conv_node(const Input& x, const Filter& filter, const Options&... options) {
  using names = typename Input::names;
  using filter_names = typename Filter::names;
  using spatial = spaces_for<filter_names>;
  constexpr bool dense = has<filter_names, 'k'>;
  using matched = without<filter_names, joined<tap_axes, axis<'k'>>>;
  using input_type = typename Input::operand_type;
  using filter_type = typename Filter::operand_type;
  static_assert(spatial::rank > 0, "heddle::conv: the filter has no tap axis t, r or s");
  static_assert(has_all<names, spatial>,
                "heddle::conv: the input lacks the axis d, h or w of one of the filter's taps");
  static_assert(!dense || has<filter_names, 'c'>, "heddle::conv: a filter with k needs c too");
  static_assert(has_all<without<names, spatial_axes>, matched>,
                "heddle::conv: the filter has an axis that is neither a tap, nor k, nor one of the "
                "input's besides d, h and w");
  static_assert(!dense || std::is_same_v<input_type, filter_type> ||
                    !(floating<input_type> && floating<filter_type>) ||
                    !(half_type<input_type> || half_type<filter_type>),
                "heddle::conv: a dense convolution cannot mix a half type with another floating "
                "type; cast one operand");

  const auto counts =
      tabulate(spatial{}, [&]<char A>(axis<A>) { return at<tap_of<A>>(filter.shape); });
  const auto input = meet<names>("conv", x.shape, arrange<matched>(filter.shape));
  auto placed = place_window("conv", input, counts, options...);
  const auto channels =
      tabulate(axes_if<dense, axis<'c'>>{}, [&](auto) { return at_or<'k'>(filter.shape, one{}); });
  return make_node<real_type<input_type, filter_type>>(
      contraction<decltype(placed.window), dense>{placed.window},
      updated(updated(input, placed.outputs), channels), x, filter);
}

}  // namespace detail

/// result[y, x] = the sum over r, s of filter[r, s] * input[y * stride + r * dilation - padding,
/// ...]. A filter "rs", "r" or "s" serves every plane, "crs" is depthwise, and "kcrs" also sums
/// over `c` and makes `k` the result's `c`. With `t` it is 3-D, and with `n` each sample has its
/// own.
template <detail::shaped X, detail::shaped Filter, class... Options>
auto conv(X&& input, Filter&& filter, const Options&... options) {
  using namespace detail;
  allow_options<stride_tag, dilation_tag, padding_tag>(options...);
  return compose([&](const auto& x, const auto& f) { return conv_node(x, f, options...); },
                 std::forward<X>(input), std::forward<Filter>(filter));
}

}  // namespace heddle
