// The shape rule and the options that the whole convolution family shares.
#pragma once

#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

struct groups_tag;

struct tf32_option {
  using tag = tf32_option;
};

/// Whether a filter with these axes can be applied to `X`. If not, the first cause is asserted.
template <class X, class FilterNames, bool Checked = !mistaken<X>>
struct filter_fits : std::false_type {};
template <class X, class FilterNames>
struct filter_fits<X, FilterNames, true> {
  using spatial = spaces_for<FilterNames>;
  static constexpr bool has_taps = spatial::rank > 0;
  static constexpr bool has_spaces = has_all<axes_of<X>, spatial>;
  static constexpr bool has_channels = !has<FilterNames, 'k'> || has<FilterNames, 'c'>;
  static constexpr bool so_far = has_taps && has_spaces && has_channels;
  static constexpr bool value =
      so_far &&
      has_all<without<axes_of<X>, spatial_axes>, without<FilterNames, joined<tap_axes, axis<'k'>>>>;

  static_assert(has_taps, "heddle::conv: the filter has no tap axis t, r or s");
  static_assert(has_spaces,
                "heddle::conv: the input lacks the axis d, h or w of one of the filter's taps");
  static_assert(has_channels, "heddle::conv: a filter with k needs c too");
  static_assert(value || !so_far,
                "heddle::conv: the filter has an axis that is neither a tap, nor k, nor one of the "
                "input's besides d, h and w");
};

template <class X, class Filter>
inline constexpr bool convolves =
    filter_fits<X, axes_of<Filter>, !mistaken<X> && !mistaken<Filter>>::value;

template <bool Dense, class A, class B>
constexpr void check_factor_types() {
  static_assert(!Dense || std::is_same_v<A, B> || !(floating<A> && floating<B>) ||
                    !(half_type<A> || half_type<B>),
                "heddle::conv: a dense convolution cannot mix a half type with another floating "
                "type; cast one operand");
}

/// The number of groups that the options ask for.
template <bool Dense, class... Options>
auto group_count(const char* operation, const Options&... options) {
  static_assert(Dense || times_given<groups_tag, Options...> == 0,
                "heddle::conv: groups(...) needs a filter with k");
  const auto count =
      detail::bind<axis<'c'>>(pick<groups_tag>(list<groups_tag, 1>{{1}}, options...));
  check_range<1>(operation, "a group count of", count);
  return at<'c'>(count);
}

/// The channels in each of `count` groups.
template <class Channels, class Count>
auto per_group(const char* operation, char name, Channels channels, Count count) {
  if (index(channels) % index(count) != 0) {
    fail(operation, "axis ", name, " has extent ", channels, ", which does not divide into ", count,
         " groups");
  }
  return channels / count;
}

/// The number of groups, and the output channels of each.
template <class FilterShape, class... Options>
auto groups_of(const char* operation, const FilterShape& filter, const Options&... options) {
  const auto count = group_count<has<typename FilterShape::names, 'k'>>(operation, options...);
  if constexpr (static_value<decltype(count)> == 1) {
    return make_dims<axes<'g', 'k'>>(one{}, one{});
  } else {
    return make_dims<axes<'g', 'k'>>(count,
                                     per_group(operation, 'k', at_or<'k'>(filter, one{}), count));
  }
}

template <class How, class Shape, class Placed>
struct placed_filter {
  How how;
  Shape result;
  Placed windows;
};

/// Checks a filter against an input, and gives the shape of their convolution.
template <class Shape, class FilterShape, class Groups, class... Options>
auto place_filter(const char* operation, const Shape& x, const FilterShape& filter,
                  const Groups& groups, const Options&... options) {
  using names = typename Shape::names;
  using filter_names = typename FilterShape::names;
  constexpr bool dense = has<filter_names, 'k'>;
  if (dense && at<'g'>(groups) > 1) {
    const index channels = at_or<'c'>(x, 0);
    const index each = per_group(operation, 'c', channels, at<'g'>(groups));
    if (each != at_or<'c'>(filter, 0)) {
      fail(operation, "axis ", 'c', " has extent ", channels, " in ", at<'g'>(groups),
           " groups, so the filter needs ", each, ", but it has ", at_or<'c'>(filter, 0));
    }
  }
  const auto matched =
      tabulate(without<filter_names, joined<tap_axes, axis<'k'>>>{}, [&]<char A>(axis<A>) {
        if constexpr (A == 'c') {
          return checked_product(operation, at<A>(filter), at<'g'>(groups));
        } else {
          return at<A>(filter);
        }
      });
  const auto input = meet<names>(operation, x, matched);
  const auto counts =
      tabulate(spaces_for<filter_names>{}, [&]<char A>(axis<A>) { return at<tap_of<A>>(filter); });
  auto placed = place_window(operation, input, counts, options...);
  const auto channels =
      tabulate(axes_if<dense, axis<'c'>>{}, [&](auto) { return at_or<'k'>(filter, one{}); });
  auto result = updated(updated(input, placed.outputs), channels);
  using sizes = decltype(pick<size_choices<>>(size_choices<>{}, options...));
  using how = filtering<decltype(placed.window), Groups, dense, sizes,
                        (times_given<tf32_option, Options...> > 0)>;
  return placed_filter<how, decltype(result), decltype(placed)>{
      {placed.window, groups}, result, placed};
}

/// Refuses a `y` that is not of the shape that a convolution gives.
template <class Image, class Shape, class Given>
void check_result(const char* operation, const Image& image, const Shape& result, const Given& y) {
  static_assert(has_all<typename Shape::names, typename Given::names> && Shape::rank == Given::rank,
                "heddle::conv_filter_grad: the input and the gradient must have the same axes");
  for_each_axis(typename Shape::names{}, [&]<char A>(axis<A>) {
    if (index(at<A>(result)) != index(at<A>(y))) {
      fail(operation, "axis ", A, " has extent ", at<A>(y), ", but the convolution maps ",
           at<A>(image), " to ", at<A>(result));
    }
  });
}

}  // namespace detail

/// Splits the input's and the output's channels into `count` contiguous groups, which do not mix.
template <detail::integer Count>
constexpr auto groups(Count count) {
  return detail::make_list<detail::groups_tag>(count);
}

/// Lets tensor cores round the `float` factors of a dense convolution to 11 bits.
inline constexpr detail::tf32_option tf32{};

/// For a filter whose size is known only at run time: square sizes that get an unrolled kernel.
template <std::int64_t... Sizes>
  requires((Sizes > 0) && ...)
inline constexpr detail::size_choices<Sizes...> specialize{};

}  // namespace heddle
