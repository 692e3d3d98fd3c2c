// The geometry of a sliding window, shared by every operator that has one, and its options.
#pragma once

#include <heddle/core/options.hpp>
#include <heddle/core/point.hpp>

namespace heddle {
namespace detail {

using spatial_axes = axes<'d', 'h', 'w'>;
using tap_axes = axes<'t', 'r', 's'>;

/// The tap axis of a spatial axis, and the reverse.
template <char A>
inline constexpr char tap_of = letter_at<tap_axes, position<spatial_axes, A>>;
template <char A>
inline constexpr char space_of = letter_at<spatial_axes, position<tap_axes, A>>;

template <char... A>
axes<tap_of<A>...> name_taps(axes<A...>);
template <char... A>
axes<space_of<A>...> name_spaces(axes<A...>);

template <class Spatial>
using taps_for = decltype(name_taps(Spatial{}));

/// The spatial axes whose taps are among `Axes`, in the order d, h, w.
template <class Axes>
using spaces_for = decltype(name_spaces(common<tap_axes, Axes>{}));

/// The most that a padding, a stride or a window's span may be, so that with extents of up to 2^30
/// every coordinate fits 32 bits.
inline constexpr index most_reach = index{1} << 28;

struct window_tag;
struct stride_tag;
struct dilation_tag;
struct padding_tag;
struct ceil_mode_tag;

template <class Before, class After>
struct explicit_padding {
  using tag = padding_tag;
  Before before;
  After after;
};
template <class Before, class After>
explicit_padding(Before, After) -> explicit_padding<Before, After>;

template <bool OddPixelFirst>
struct same_padding {
  using tag = padding_tag;
  static constexpr bool odd_pixel_first = OddPixelFirst;
};

template <class Padding>
concept is_same_padding = requires { Padding::odd_pixel_first; };

struct full_padding {
  using tag = padding_tag;
};

/// Along each spatial axis, tap t of output o lies at o * stride + t * dilation - before.
template <class Taps, class Stride, class Dilation, class Before>
struct sliding_window {
  using names = typename Taps::names;

  Taps taps;
  Stride stride;
  Dilation dilation;
  Before before;

  template <char A, class Output, class Tap>
  HEDDLE_DETAIL_INLINE auto input(axis<A>, const Output& output, const Tap& tap) const {
    return shifted(shifted(scaled(output, at<A>(stride)), -at<A>(before)),
                   scaled(tap, at<A>(dilation)));
  }

  bool operator==(const sliding_window&) const = default;
};
template <class... Dims>
sliding_window(Dims...) -> sliding_window<Dims...>;

template <class Window, class Outputs, class After>
struct placed_window {
  Window window;
  Outputs outputs;
  After after;
};
template <class... Parts>
placed_window(Parts...) -> placed_window<Parts...>;

/// The padding before and after one axis. `reach` is dilation * (taps - 1).
template <class Names, char A, class Padding, class Extent, class Reach, class Stride>
auto padding_on([[maybe_unused]] const Padding& padding, [[maybe_unused]] Extent extent,
                [[maybe_unused]] Reach reach, [[maybe_unused]] Stride stride) {
  using sides = axes<'b', 'a'>;
  if constexpr (std::is_same_v<Padding, full_padding>) {
    return make_dims<sides>(reach, reach);
  } else if constexpr (is_same_padding<Padding>) {
    const auto total = [&] {
      if constexpr (static_value<Stride> == 1) {
        return reach;
      } else if constexpr (fixed<Extent, Reach, Stride>) {
        return constant<greater<index>(0, Reach::value - ((Extent::value - 1) % Stride::value))>{};
      } else {
        return greater<index>(0, reach - ((extent - 1) % stride));
      }
    }();
    const auto half = total / constant<2>{};
    if constexpr (Padding::odd_pixel_first) {
      return make_dims<sides>(total - half, half);
    } else {
      return make_dims<sides>(half, total - half);
    }
  } else {
    return make_dims<sides>(at<A>(detail::bind<Names>(padding.before)),
                            at<A>(detail::bind<Names>(padding.after)));
  }
}

/// The options of a window, checked and with their defaults.
template <class Padding, class Stride, class Dilation, class Span>
struct window_options {
  Padding padding;
  Stride stride;
  Dilation dilation;
  Span span;
};

/// `taps` is keyed by spatial axis.
template <class Taps, class... Options>
auto window_rule(const char* operation, const Taps& taps, const Options&... options) {
  using names = typename Taps::names;
  constexpr auto none = make_list<padding_tag>(zero{});
  auto padding = pick<padding_tag>(explicit_padding{none, none}, options...);
  auto stride = detail::bind<names>(pick<stride_tag>(list<stride_tag, 1>{{1}}, options...));
  auto dilation = detail::bind<names>(pick<dilation_tag>(list<dilation_tag, 1>{{1}}, options...));
  check_range<1>(operation, "a window of", taps, most_reach);
  check_range<1>(operation, "stride", stride, most_reach);
  check_range<1>(operation, "dilation", dilation, most_reach);
  auto span = tabulate(
      names{}, [&]<char A>(axis<A>) { return (at<A>(dilation) * (at<A>(taps) - one{})) + one{}; });
  check_range<1>(operation, "a window that spans", span, most_reach);
  return window_options<decltype(padding), decltype(stride), decltype(dilation), decltype(span)>{
      padding, stride, dilation, span};
}

/// Lays a window over an image, and counts its positions. With `ceil_mode` the last may hang over
/// the end by less than a stride.
template <class Image, class Taps, class... Options>
auto place_window(const char* operation, const Image& image, const Taps& taps,
                  const Options&... options) {
  using names = typename Taps::names;
  const auto rule = window_rule(operation, taps, options...);
  const auto padding = rule.padding;
  const auto stride = rule.stride;
  const auto span = rule.span;

  const auto side = [&]<char Side>(axis<Side>) {
    const auto widths = tabulate(names{}, [&]<char A>(axis<A>) {
      return at<Side>(
          padding_on<names, A>(padding, at<A>(image), at<A>(span) - one{}, at<A>(stride)));
    });
    check_range<0>(operation, "padding", widths, most_reach);
    return widths;
  };
  const auto before = side(axis<'b'>{});
  const auto after = side(axis<'a'>{});

  const auto outputs = tabulate(names{}, [&]<char A>(axis<A>) {
    const auto step = at<A>(stride);
    if constexpr (is_same_padding<decltype(rule.padding)>) {
      return checked_sum(operation, at<A>(image), step - one{}) / step;
    } else {
      const auto padded = checked_sum(operation, at<A>(image), at<A>(before) + at<A>(after));
      const auto room = [&] {
        if constexpr (times_given<ceil_mode_tag, Options...> > 0) {
          return checked_sum(operation, padded, step - one{});
        } else {
          return padded;
        }
      }();
      static_assert(!surely_less<decltype(room), decltype(at<A>(span))>,
                    "heddle: the window is larger than the padded image");
      if (index(room) < index(at<A>(span))) {
        fail(operation, "axis ", A, " has extent ", at<A>(image), ", or ", padded,
             " with padding, but the window spans ", at<A>(span));
      }
      return ((room - at<A>(span)) / step) + one{};
    }
  });
  return placed_window{sliding_window{taps, stride, rule.dilation, before}, outputs, after};
}

}  // namespace detail

/// The number of taps on each spatial axis.
template <detail::integer... Values>
constexpr auto window(Values... values) {
  return detail::make_list<detail::window_tag>(values...);
}

/// The distance between neighbouring windows.
template <detail::integer... Values>
constexpr auto stride(Values... values) {
  return detail::make_list<detail::stride_tag>(values...);
}

/// The distance between neighbouring taps.
template <detail::integer... Values>
constexpr auto dilation(Values... values) {
  return detail::make_list<detail::dilation_tag>(values...);
}

/// Zeros on both sides of each axis.
template <detail::integer... Values>
constexpr auto padding(Values... values) {
  const auto widths = detail::make_list<detail::padding_tag>(values...);
  return detail::explicit_padding{widths, widths};
}

template <detail::tagged<detail::before_tag> Before, detail::tagged<detail::after_tag> After>
constexpr auto padding(const Before& first, const After& last) {
  return detail::explicit_padding{first, last};
}

/// No padding: the default.
inline constexpr auto valid = padding(constant<0>{});
/// The output is ceil(in / stride). An odd pixel of padding goes after, or with `same_lower`
/// before.
inline constexpr detail::same_padding<false> same{};
inline constexpr detail::same_padding<true> same_lower{};
/// dilation * (taps - 1) on each side.
inline constexpr detail::full_padding full{};

}  // namespace heddle
