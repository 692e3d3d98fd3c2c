// `im2col`: every window of an image, with its taps as axes.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/expression.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/tap_line.hpp>
#include <heddle/ops/window_border.hpp>

namespace heddle {
namespace detail {

/// True, unless the types show that no pixel is in two windows.
template <class Window, char... A>
constexpr bool windows_overlap(axes<A...>) {
  return ((!tap_line<Window, A, false>::known ||
           tap_line<Window, A, false>::step < tap_line<Window, A, false>::span) ||
          ...);
}

template <class Window, class Outside = zero>
struct im2col_map {
  using sets = typename Window::names;
  using uses = joined<taps_for<sets>, sets>;
  static constexpr bool repeats = windows_overlap<Window>(sets{});

  Window window;
  Outside outside;

  static constexpr char moves(char letter) {
    const int tap = find_letter(taps_for<sets>::letters, letter);
    return tap < 0 ? letter : sets::letters[tap];
  }

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A> a, const Point& p, index) const {
    return window.input(a, get<A>(p), get<tap_of<A>>(p));
  }

  bool operator==(const im2col_map& other) const {
    return window == other.window && outside == other.outside;
  }
};

/// The windows of an operator's options, laid over all the spatial axes of an image.
template <class Shape, class... Options>
auto place_windows(const char* operation, const Shape& image, const Options&... options) {
  using spatial = common<spatial_axes, typename Shape::names>;
  static_assert(times_given<window_tag, Options...> == 1, "heddle: give window(...)");
  static_assert(spatial::rank > 0, "heddle: the image has no axis d, h or w");
  static_assert(!has_any<typename Shape::names, taps_for<spatial>>,
                "heddle: the image already has a tap axis");
  return place_window(operation, image,
                      detail::bind<spatial>(pick<window_tag>(window(1), options...)), options...);
}

template <class Window, class Outputs, class Node, class Outside = zero>
auto im2col_node(const Window& window, const Outputs& outputs, const Node& image,
                 Outside outside = {}) {
  using names = typename Node::names;
  using added = taps_for<typename Window::names>;
  const auto tap_extents =
      tabulate(added{}, [&]<char A>(axis<A>) { return at<space_of<A>>(window.taps); });
  constexpr char first = letter_at<common<names, typename Window::names>, 0>;
  const auto shape = arrange<replaced<names, first, joined<added, axis<first>>>>(
      tap_extents, updated(image.shape, outputs));
  return index_map_node(im2col_map<Window, Outside>{window, outside}, shape, image);
}

}  // namespace detail

/// result[r, s, y, x] = image[y * stride + r * dilation - padding, likewise for x], and outside
/// the image 0, or a border. The taps go before the first spatial axis: "nchw" becomes "ncrshw".
template <detail::shaped X, class... Options>
auto im2col(X&& image, const Options&... options) {
  using namespace detail;
  static_assert(takes_option<decltype(stray_among<window_tag, stride_tag, dilation_tag, padding_tag,
                                                  border_tag>(options...))>,
                "heddle::im2col: remove an option; it takes only window, stride, dilation, a "
                "padding and a border");
  return compose(
      [&](const auto& root) {
        const auto [x, placed] = with_border(
            "im2col", root, place_windows("im2col", root.shape, options...), options...);
        return im2col_node(placed.window, placed.outputs, x);
      },
      std::forward<X>(image));
}

}  // namespace heddle
