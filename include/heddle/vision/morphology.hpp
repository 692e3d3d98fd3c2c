// Erosion, dilation, opening and closing. The element is `window(...)` for a rectangle, or an
// operand "rs" that is not 0 on its pixels. Its anchor is at half its extents, rounded down.
#pragma once

#include <heddle/vision/pixels.hpp>

namespace heddle {
namespace detail {

/// The value of `T` that never wins. For narrow pixels it is a constant, which costs no
/// instruction.
template <bool Largest, class T>
auto never_extreme() {
  if constexpr (std::is_integral_v<T> && sizeof(T) < 4) {
    return constant<Largest ? lowest<T> : highest<T>>{};
  } else if constexpr (std::is_integral_v<T>) {
    return Largest ? lowest<T> : highest<T>;
  } else {
    return (Largest ? -1 : 1) * infinity<float>;
  }
}

template <bool Largest, class X, class Element>
auto extreme_under(X&& image, Element&& element) {
  require_flat(image);
  using value = typename std::remove_cvref_t<X>::value_type;
  if constexpr (shaped<Element>) {
    const auto never = never_extreme<Largest, value>();
    const auto sides = window(extent<"r">(element), extent<"s">(element));
    const auto terms = where(std::forward<Element>(element),
                             im2col(std::forward<X>(image), sides, same_lower, fill(never)),
                             cast<value>(compiled_in(never)));
    if constexpr (Largest) {
      return amax<"rs">(terms);
    } else {
      return amin<"rs">(terms);
    }
  } else if constexpr (Largest) {
    return max_pool(std::forward<X>(image), element, same_lower);
  } else {
    return min_pool(std::forward<X>(image), element, same_lower);
  }
}

/// `Shape::covers(row, column, rows, columns)` for each pixel, as constant taps.
template <class Shape, index Rows, index Columns>
auto structuring_element() {
  static_assert(Rows > 0 && Columns > 0, "heddle::vision: an element's sides are at least 1");
  return []<index... I>(std::integer_sequence<index, I...>) {
    return taps<"rs">(size(constant<Rows>{}, constant<Columns>{}),
                      constant<Shape::covers((I / Columns) - (Rows / 2),
                                             (I % Columns) - (Columns / 2), Rows / 2, Columns / 2)
                                   ? 1
                                   : 0>{}...);
  }(std::make_integer_sequence<index, Rows * Columns>{});
}

struct cross_shape {
  static constexpr bool covers(index y, index x, index, index) { return y == 0 || x == 0; }
};

/// Each row reaches as far as the ellipse with the radii `b` and `a` does, rounded to a pixel.
struct ellipse_shape {
  static constexpr bool covers(index y, index x, index b, index a) {
    const index twice = (2 * (x < 0 ? -x : x)) - 1;
    return x == 0 || (b > 0 && twice * twice * b * b <= 4 * a * a * ((b * b) - (y * y)));
  }
};

}  // namespace detail

namespace vision {

/// OpenCV's elements of constant sides. A kernel has no code for their zeros.
template <std::int64_t Rows, std::int64_t Columns = Rows>
auto cross(constant<Rows>, constant<Columns> = {}) {
  return detail::structuring_element<detail::cross_shape, Rows, Columns>();
}

template <std::int64_t Rows, std::int64_t Columns = Rows>
auto ellipse(constant<Rows>, constant<Columns> = {}) {
  return detail::structuring_element<detail::ellipse_shape, Rows, Columns>();
}

/// The largest pixel under the element. Pixels outside the image never win.
template <detail::shaped X, class Element>
auto dilate(X&& image, Element&& element) {
  return detail::extreme_under<true>(std::forward<X>(image), std::forward<Element>(element));
}

template <detail::shaped X, class Element>
auto erode(X&& image, Element&& element) {
  return detail::extreme_under<false>(std::forward<X>(image), std::forward<Element>(element));
}

template <detail::shaped X, class Element>
auto opening(X&& image, Element&& element) {
  const auto eroded = erode(std::forward<X>(image), element);
  return dilate(eroded, std::forward<Element>(element));
}

template <detail::shaped X, class Element>
auto closing(X&& image, Element&& element) {
  const auto dilated = dilate(std::forward<X>(image), element);
  return erode(dilated, std::forward<Element>(element));
}

}  // namespace vision
}  // namespace heddle
