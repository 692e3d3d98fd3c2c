// `max_pool`, `min_pool` and `avg_pool`: reductions over the taps of `im2col`.
#pragma once

#include <bit>
#include <heddle/ops/col2im.hpp>
#include <heddle/ops/conv/separable.hpp>
#include <heddle/ops/filters.hpp>
#include <heddle/ops/reduce.hpp>

namespace heddle {
namespace detail {

struct ceil_mode_option {
  using tag = ceil_mode_tag;
};

struct count_padding_option {
  using tag = count_padding_option;
};

/// A window that `ceil_mode` adds must start before the padding at the end.
template <class Shape, class... Options>
auto place_pool(const char* operation, const Shape& image, const Options&... options) {
  const auto placed = place_windows(operation, image, options...);
  if constexpr (times_given<ceil_mode_tag, Options...> == 0) {
    return placed;
  } else {
    const auto& window = placed.window;
    const auto outputs = tabulate(typename decltype(placed.outputs)::names{}, [&]<char A>(axis<A>) {
      const index count = at<A>(placed.outputs);
      const index start = window.input(axis<A>{}, count - 1, index{0});
      const index last = window.input(axis<A>{}, count - 1, index(at<A>(window.taps)) - 1);
      return count - int{start >= at<A>(image) && last >= at<A>(image) + at<A>(placed.after)};
    });
    return placed_window{window, outputs, placed.after};
  }
}

/// How many of an output's taps along an axis lie before `end`. It wraps, because a dead lane may
/// hold anything.
template <char A, class Window, class Index>
HEDDLE_DETAIL_INLINE int taps_below(const Window& window, Index output, index end) {
  const Index back = scaled(window.input(axis<A>{}, output, Index{0}), -1);
  const auto reach = static_cast<int>(bounded<Index>(shifted(back, end), 0, most_reach));
  return lesser(ceil_div(reach, static_cast<int>(at<A>(window.dilation))),
                static_cast<int>(at<A>(window.taps)));
}

/// The taps of a window that lie from `low` to before `high` along one axis.
template <char A, class Window>
struct taps_between {
  static constexpr kind what = kind::leaf;
  using touched = axis<A>;

  Window window;
  index low;
  index high;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return lanewise(
        [&](auto output) {
          return taps_below<A>(n.policy.window, output, n.policy.high) -
                 taps_below<A>(n.policy.window, output, n.policy.low);
        },
        get<A>(p));
  }

  bool operator==(const taps_between&) const = default;
};

template <class Real, class Placed, class Shape, char... A>
auto tap_counts(const Placed& placed, const Shape& image, bool padded, axes<A...>) {
  const auto along = [&]<char X>(axis<X>) {
    const taps_between<X, decltype(placed.window)> count{
        placed.window, padded ? -at<X>(placed.window.before) : 0,
        at<X>(image) + (padded ? at<X>(placed.after) : 0)};
    return make_expression(
        promoted_node<Real>(make_node<int>(count, arrange<axis<X>>(placed.outputs))));
  };
  return (... * along(axis<A>{}));
}

/// A large window that moves by one pixel is a filter of ones, which is taken one axis at a time on
/// either executor, and so is its gradient.
template <class Window, class Outputs, class Node>
auto window_sums(const Window& window, const Outputs& outputs, const Node& image) {
  using taps = decltype(Window::taps);
  if constexpr (std::is_same_v<typename Window::names, plane_axes> && !is_short<taps> &&
                floating<typename Node::operand_type> &&
                static_stride<decltype(Window::stride)>(-1) == 1 &&
                static_stride<decltype(Window::dilation)>(-1) == 1) {
    auto groups = make_dims<axes<'g', 'k'>>(one{}, one{});
    const filtering<Window, decltype(groups), false, size_choices<>, false> how{window, groups};
    const auto ones = heddle::box(heddle::size(at<'h'>(window.taps), at<'w'>(window.taps)));
    return separated_conv(how, updated(image.shape, outputs), image, ones.root);
  } else {
    return sum_node<taps_for<typename Window::names>>(im2col_node(window, outputs, image));
  }
}

/// A sum over a count that depends on the pixel. On the GPU it has no branch, and the channels
/// share the reciprocal. Its last bit can differ from a division's if it is under 1e-30.
struct over_count {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T total, T count) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, float>) {
      return corrected_quotient(total, count, reciprocal_of(count));
    } else
#endif
    {
      return total / count;
    }
  }
};

template <>
inline constexpr bool gives_nan_for_nan<over_count> = true;

auto adjoint(over_count, auto i, const auto&... values) { return adjoint(divide{}, i, values...); }

/// The mean of all taps of a window, from their sum.
template <class Real, class Node, class Taps>
auto mean_of_all(const Node& total, const Taps& taps) {
  if constexpr (constexpr index count = static_stride<Taps>(-1);
                count != dynamic && std::has_single_bit(static_cast<std::uint64_t>(count))) {
    return pointwise_node<real_type, multiply>("avg_pool", total,
                                               promoted_node<Real>(number_node(1.0F / count)));
  } else {
    return pointwise_node<real_type, divide>(
        "avg_pool", total, promoted_node<Real>(number_node(element_count("avg_pool", taps))));
  }
}

template <class Widths>
inline constexpr bool is_zero = false;
template <class Axes, index... Static>
inline constexpr bool is_zero<dims<Axes, Static...>> = ((Static == 0) && ...);

template <class Node, class... Options>
auto avg_pool_node(const Node& given, const Options&... options) {
  const auto [image, placed] =
      with_border("avg_pool", given, place_pool("avg_pool", given.shape, options...), options...);
  using spatial = typename decltype(placed.outputs)::names;
  const auto total = window_sums(placed.window, placed.outputs, image);
  constexpr bool padded = times_given<count_padding_option, Options...> != 0;
  using real = real_type<typename Node::operand_type>;
  if constexpr (times_given<ceil_mode_tag, Options...> == 0 &&
                (padded ||
                 (is_zero<decltype(placed.window.before)> && is_zero<decltype(placed.after)>))) {
    return mean_of_all<real>(total, placed.window.taps);
  } else {
    return pointwise_node<real_type, over_count>(
        "avg_pool", total, tap_counts<real>(placed, image.shape, padded, spatial{}).root);
  }
}

/// An extreme whose gradient goes to one term. The reduction has a second child, which only the
/// gradient reads: its `first_pixel`.
template <bool Largest>
struct seeking_first : seeking<Largest> {};

/// The number of a window's first tap that is no padding.
template <class Window>
struct first_pixel {
  static constexpr kind what = kind::leaf;
  using touched = typename Window::names;

  Window window;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return number(n.policy.window, p, touched{});
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto number(const Window& window, const Point& p, axes<A...>) {
    const auto of_output = [&](auto... output) {
      int found = 0;
      ((found = wrapping_sum(wrapping_product(found, static_cast<int>(index(at<A>(window.taps)))),
                             taps_below<A>(window, output, 0))),
       ...);
      return found;
    };
    return lanewise(of_output, get<A>(p)...);
  }

  bool operator==(const first_pixel&) const = default;
};

/// Padding wins only if all of a window's pixels are as bad, and then the first of those takes its
/// place. The winners' numbers go through workspace, so they are small.
template <bool Largest, class Extents>
auto adjoint(const reduction<seeking_first<Largest>, Extents>& policy, auto, const auto& dy,
             const auto& y, const auto& terms, const auto& least) {
  constexpr index count = static_stride<Extents>(-1);
  using small =
      std::conditional_t<count != dynamic && count <= UINT8_MAX, std::uint8_t, std::int32_t>;
  const auto steps = packed_strides("max_pool", policy.extents);
  const auto number = heddle::cast<std::int32_t>(make_expression(make_node<std::uint64_t>(
      element_number<std::remove_const_t<decltype(steps)>>{steps}, policy.extents)));
  const auto x = make_expression(annotated<note::exact>(terms));
  const auto wins = x == make_expression(y) || !(x <= infinity<double>);
  const auto first = reduction_node<small, seeking<false>, typename Extents::names>(
      heddle::where(wins, heddle::maximum(number, make_expression(least)),
                    std::int32_t{highest<small>})
          .root);
  return for_winners(number == make_expression(first), make_expression(dy)).root;
}

template <bool Largest, class Node, class... Options>
auto extreme_pool_node(const char* operation, const Node& given, const Options&... options) {
  using value = typename Node::value_type;
  const auto [image, placed] =
      with_border(operation, given, place_pool(operation, given.shape, options...), options...);
  using spatial = typename decltype(placed.outputs)::names;
  if (const index count = element_count(operation, placed.window.taps); count >= INT32_MAX)
    fail(operation, "a window has ", count, " taps, but the most is ", INT32_MAX - 1);
  const auto worst = convert<value>(seeking<Largest>::template neutral<arithmetic_type<value>>());
  const auto terms =
      im2col_node(placed.window, placed.outputs, image,
                  by_bits<value>{{Largest && std::is_same_v<value, bool> ? value{} : worst}});
  const auto best =
      reduction_node<typename Node::operand_type, seeking_first<Largest>, taps_for<spatial>>(terms);
  return make_node<typename Node::operand_type>(
      best.policy, best.shape, terms,
      make_node<int>(first_pixel<decltype(placed.window)>{placed.window}, placed.outputs));
}

template <bool Largest, class X, class... Options>
auto extreme_pool(const char* operation, X&& image, const Options&... options) {
  static_assert(takes_option<decltype(stray_among<window_tag, stride_tag, dilation_tag, padding_tag,
                                                  ceil_mode_tag, border_tag>(options...))>,
                "heddle::max_pool or min_pool: remove an option; it takes only window, stride, "
                "dilation, a padding, ceil_mode and a border");
  return compose(
      [&](const auto& root) { return extreme_pool_node<Largest>(operation, root, options...); },
      std::forward<X>(image));
}

}  // namespace detail

/// Rounds the number of a pool's windows up, so that the last may hang over the end.
inline constexpr detail::ceil_mode_option ceil_mode{};
/// Counts the padding among the terms of `avg_pool`, but never what hangs over it.
inline constexpr detail::count_padding_option count_padding{};

/// The largest pixel of each window, or NaN if there is one. Padding never wins, and the gradient
/// goes to the first of equal pixels.
template <detail::shaped X, class... Options>
auto max_pool(X&& image, const Options&... options) {
  return detail::extreme_pool<true>("max_pool", std::forward<X>(image), options...);
}

/// The same for the smallest pixel.
template <detail::shaped X, class... Options>
auto min_pool(X&& image, const Options&... options) {
  return detail::extreme_pool<false>("min_pool", std::forward<X>(image), options...);
}

/// The mean of each window's pixels.
template <detail::shaped X, class... Options>
auto avg_pool(X&& image, const Options&... options) {
  using namespace detail;
  static_assert(takes_option<decltype(stray_among<window_tag, stride_tag, dilation_tag, padding_tag,
                                                  ceil_mode_tag, count_padding_option, border_tag>(
                    options...))>,
                "heddle::avg_pool: remove an option; it takes only window, stride, dilation, a "
                "padding, ceil_mode, count_padding and a border");
  return compose([&](const auto& root) { return avg_pool_node(root, options...); },
                 std::forward<X>(image));
}

}  // namespace heddle
