// Canny's edges up to their thresholds, and thresholds against a local mean.
#pragma once

#include <heddle/vision/smoothing.hpp>

namespace heddle {
namespace detail {

/// tan(22.5 degrees) in 15 bits, as OpenCV has it. Its products with slopes of bytes are exact.
inline constexpr double tan_of_sixteenth = 13573.0 / 32768;

/// The local mean is rounded to the image's type first, as in OpenCV.
template <class X, class Local>
auto above_local(X&& image, double offset, const Local& local) {
  return call(
      [&]<class Image>(const Image& x) {
        return cast<std::uint8_t>(
            where(x > cast<typename Image::value_type>(local(x)) - offset, 255, 0));
      },
      std::forward<X>(image));
}

}  // namespace detail

namespace vision {

/// Bytes that are 2 on strong edges, 1 on weak ones and else 0. An edge is a peak of |dx| + |dy|
/// across its direction, by Sobel's 3x3 filter. Following weak edges from strong ones is left out.
template <detail::shaped X>
auto canny(X&& image, double low, double high) {
  detail::require_pixels("vision::canny", image);
  if (!(low <= high))
    detail::fail("vision::canny", "low is ", low, ", which is above high, ", high);
  return call(
      [&](const auto& x) {
        const auto dx = let<"dx">(conv(x, sobel<"w">(), same, edge));
        const auto dy = let<"dy">(conv(x, sobel<"h">(), same, edge));
        const auto m = let<"m">(abs(dx) + abs(dy));
        const auto padded = pad<"hw">(m, before(1_c), after(1_c));
        const auto at = [&](auto r, auto s) {
          return narrow<"hw">(padded, start(r, s), size(extent<"h">(x), extent<"w">(x)));
        };
        const auto bound = let<"bound">(abs(dx) * detail::tan_of_sixteenth);
        const auto diagonal = where((dx < 0) == (dy < 0), maximum(at(0_c, 0_c), at(2_c, 2_c)),
                                    maximum(at(0_c, 2_c), at(2_c, 0_c)));
        const auto peak = where(abs(dy) < bound, m > at(1_c, 0_c) && m >= at(1_c, 2_c),
                                where(abs(dy) - (2 * abs(dx)) > bound,
                                      m > at(0_c, 1_c) && m >= at(2_c, 1_c), m > diagonal));
        return cast<std::uint8_t>(where(peak, (m > low) + (m > high), 0));
      },
      std::forward<X>(image));
}

/// Bytes that are 255 where a pixel is above the mean of the square around it less `offset`, and
/// else 0.
template <detail::shaped X, detail::integer Side>
auto adaptive_threshold(X&& image, Side side, double offset) {
  detail::require_pixels("vision::adaptive_threshold", image);
  detail::require_odd("vision::adaptive_threshold", "the side", side);
  return detail::above_local(std::forward<X>(image), offset, [&](const auto& x) {
    return avg_pool(detail::as_floating(x), window(side), same, edge);
  });
}

/// The same with the weights of `gaussian_blur`.
template <detail::shaped X, detail::integer Side>
auto adaptive_threshold_gaussian(X&& image, Side side, double offset) {
  detail::require_pixels("vision::adaptive_threshold_gaussian", image);
  detail::require_odd("vision::adaptive_threshold_gaussian", "the side", side);
  return detail::above_local(std::forward<X>(image), offset, [&](const auto& x) {
    return conv(x, detail::squared_filter(detail::default_bell<detail::weight_for<X>>(side)), same,
                edge);
  });
}

}  // namespace vision
}  // namespace heddle
