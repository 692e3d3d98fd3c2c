// `conv_transpose`: the adjoint of `conv` in its input.
#pragma once

#include <heddle/ops/conv/geometry.hpp>
#include <heddle/ops/conv/separable.hpp>

namespace heddle {
namespace detail {

struct output_padding_tag;

/// The least image that has `windows` windows, plus the output padding.
template <class Windows, class FilterShape, class... Options>
auto transposed_extents(const Windows& windows, const FilterShape& filter,
                        const Options&... options) {
  constexpr const char* operation = "conv_transpose";
  using names = typename Windows::names;
  const auto rule = window_rule(
      operation, tabulate(names{}, [&]<char A>(axis<A>) { return at<tap_of<A>>(filter); }),
      options...);
  static_assert(
      times_given<output_padding_tag, Options...> == 0 || !is_same_padding<decltype(rule.padding)>,
      "heddle::conv_transpose: with same, give size(...) and not output_padding(...)");
  const auto extra =
      detail::bind<names>(pick<output_padding_tag>(list<output_padding_tag, 0>{{0}}, options...));
  check_range<0>(operation, "output padding", extra);
  return tabulate(names{}, [&]<char A>(axis<A>) {
    const auto stride = at<A>(rule.stride);
    if (index(at<A>(extra)) >= index(stride)) {
      fail(operation, "axis ", A, " has output padding ", at<A>(extra),
           ", which must be less than the stride ", stride);
    }
    const auto whole = checked_product(operation, at<A>(windows), stride);
    if constexpr (is_same_padding<decltype(rule.padding)>) {
      return whole;
    } else {
      if (at<A>(windows) == 0)
        fail(operation, "axis ", A, " has extent 0, which no convolution gives");
      const auto sides =
          padding_on<names, A>(rule.padding, whole, at<A>(rule.span) - one{}, stride);
      check_range<0>(operation, "padding", make_dims<axes<A, A>>(at<'b'>(sides), at<'a'>(sides)),
                     most_reach);
      return checked_sum(
          operation, whole,
          at<A>(rule.span) - stride - at<'b'>(sides) - at<'a'>(sides) + at<A>(extra));
    }
  });
}

}  // namespace detail

/// Pixels that `conv_transpose` adds at the end of each axis; fewer than the stride.
template <detail::integer... Values>
constexpr auto output_padding(Values... values) {
  return detail::make_list<detail::output_padding_tag>(values...);
}

/// result[y * stride + r * dilation - padding, ...] += filter[r, s] * input[y, ...], for the filter
/// and the options of a `conv`. The result is the least image that `conv` maps to the input's
/// extents, or with `same` the largest; `output_padding(...)` or `size(...)` choose another.
template <detail::shaped Y, detail::shaped Filter, class... Options>
auto conv_transpose(Y&& input, Filter&& filter, const Options&... options) {
  using namespace detail;
  static_assert(
      takes_option<decltype(stray_among<stride_tag, dilation_tag, padding_tag, size_choices<>,
                                        tf32_option, groups_tag, size_tag, output_padding_tag>(
          options...))>,
      "heddle::conv_transpose: remove an option; it takes only stride, dilation, a padding, "
      "groups, specialize, tf32, size and output_padding");
  static_assert(
      times_given<size_tag, Options...> + times_given<output_padding_tag, Options...> <= 1,
      "heddle::conv_transpose: give either size(...) or output_padding(...)");
  return compose<convolves<Y, Filter>>(
      [&]<class Root, class Taps>(const Root& y, const Taps& f) {
        constexpr const char* operation = "conv_transpose";
        constexpr bool dense = has<typename Taps::names, 'k'>;
        check_factor_types<dense, typename Root::operand_type, typename Taps::operand_type>();
        using spatial = spaces_for<typename Taps::names>;
        const auto extents = [&] {
          if constexpr (times_given<size_tag, Options...> > 0) {
            return detail::bind<spatial>(pick<size_tag>(0, options...));
          } else {
            return transposed_extents(arrange<spatial>(y.shape), f.shape, options...);
          }
        }();
        check_range<0>(operation, "a result of size", extents);
        const auto grouping = groups_of(operation, f.shape, options...);
        const auto channels = tabulate(axes_if<dense, axis<'c'>>{}, [&](auto) {
          return checked_product(operation, at_or<'c'>(f.shape, one{}), at<'g'>(grouping));
        });
        const auto image = updated(updated(y.shape, extents), channels);
        const auto placed = place_filter(operation, image, f.shape, grouping, options...);
        check_result(operation, image, placed.result, y.shape);
        return separated_conv_transpose(placed.how, image, y, f);
      },
      std::forward<Y>(input), std::forward<Filter>(filter));
}

}  // namespace heddle
