// `im2col`: every window of an image, with its taps as axes.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/expression.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle {
namespace detail {

template <class Window>
struct im2col_map {
  using sets = typename Window::names;
  using uses = joined<taps_for<sets>, sets>;
  static constexpr bool repeats = true;

  Window window;
  zero outside;

  static constexpr char moves(char letter) {
    const int tap = find_letter(taps_for<sets>::letters, letter);
    return tap < 0 ? letter : sets::letters[tap];
  }

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A> a, const Point& p, index) const {
    return window.input(a, get<A>(p), get<tap_of<A>>(p));
  }

  bool operator==(const im2col_map& other) const { return window == other.window; }
};

}  // namespace detail

/// result[r, s, y, x] = image[y * stride + r * dilation - padding, likewise for x], and 0 outside
/// the image. The taps go before the first spatial axis: "nchw" becomes "ncrshw".
template <detail::shaped X, class... Options>
auto im2col(X&& image, const Options&... options) {
  using namespace detail;
  static_assert(times_given<window_tag, Options...> == 1, "heddle::im2col: give window(...)");
  return compose(
      [&]<class Root>(const Root& root) {
        using names = typename Root::names;
        using spatial = common<spatial_axes, names>;
        using added = taps_for<spatial>;
        static_assert(spatial::rank > 0, "heddle::im2col: the image has no axis d, h or w");
        static_assert(!has_any<names, added>, "heddle::im2col: the image already has a tap axis");
        allow_options<window_tag, stride_tag, dilation_tag, padding_tag>(options...);
        const auto counts = detail::bind<spatial>(pick<window_tag>(window(1), options...));
        auto placed = place_window("im2col", root.shape, counts, options...);
        const auto tap_extents =
            tabulate(added{}, [&]<char A>(axis<A>) { return at<space_of<A>>(counts); });
        constexpr char first = letter_at<common<names, spatial>, 0>;
        const auto shape = arrange<replaced<names, first, joined<added, axis<first>>>>(
            tap_extents, updated(root.shape, placed.outputs));
        return index_map_node(im2col_map<decltype(placed.window)>{placed.window, {}}, shape, root);
      },
      std::forward<X>(image));
}

}  // namespace heddle
