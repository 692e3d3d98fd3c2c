// Operators that move pixels: `letterbox`, `rotate` and `undistort`.
#pragma once

#include <algorithm>
#include <cmath>
#include <heddle/vision/pixels.hpp>
#include <numbers>

namespace heddle::vision {

/// Where a picture lies on a canvas.
struct placement {
  std::int64_t top, left, height, width;
};

/// The largest place of the picture's shape in the middle of the canvas. It maps a detector's boxes
/// back.
template <detail::shaped X>
placement letterbox_placement(const X& image, std::int64_t height, std::int64_t width) {
  detail::require_least("vision::letterbox", "the canvas's shorter side", std::min(height, width),
                        1);
  const std::int64_t h = extent<"h">(image);
  const std::int64_t w = extent<"w">(image);
  detail::require_least("vision::letterbox", "the image's shorter side", std::min(h, w), 1);
  const auto real = [](std::int64_t side) { return static_cast<double>(side); };
  const double factor = std::min(real(height) / real(h), real(width) / real(w));
  const auto fitted = [&](std::int64_t side) {
    return std::max<std::int64_t>(std::llrint(real(side) * factor), 1);
  };
  return {(height - fitted(h)) / 2, (width - fitted(w)) / 2, fitted(h), fitted(w)};
}

/// The picture at its `letterbox_placement`. The options are those of `resize`, by default
/// `linear`.
template <detail::shaped X, class Border = decltype(fill(114)), class... Options>
auto letterbox(X&& image, std::int64_t height, std::int64_t width, const Border& border = fill(114),
               const Options&... options) {
  if constexpr (!detail::gives_method<Options...>) {
    return letterbox(std::forward<X>(image), height, width, border, linear, options...);
  } else {
    const placement at = letterbox_placement(image, height, width);
    return pad<"hw">(resize(std::forward<X>(image), size(at.height, at.width), options...),
                     before(at.top, at.left),
                     after(height - at.height - at.top, width - at.width - at.left), border);
  }
}

/// Turns anticlockwise about the centre, and keeps the size. The options are those of `sample`, by
/// default `linear`.
template <detail::shaped X, class... Options>
auto rotate(X&& image, double degrees, const Options&... options) {
  if constexpr (!detail::gives_method<Options...>) {
    return rotate(std::forward<X>(image), degrees, linear, options...);
  } else {
    if (!std::isfinite(degrees)) detail::fail("vision::rotate", "the angle is ", degrees);
    // Whole quarter turns are exact, so they only move pixels.
    const auto sine = [&](double ahead) {
      const double angle = std::remainder(degrees + ahead, 360);
      return std::abs(angle) == 180 ? 0 : std::sin(angle * (std::numbers::pi / 180));
    };
    const double s = sine(0);
    const double c = sine(90);
    const auto [h, w] = std::pair(extent<"h">(image), extent<"w">(image));
    const double y = static_cast<double>(h - 1) / 2;
    const double x = static_cast<double>(w - 1) / 2;
    const auto back =
        taps<"ij">(size(2_c, 3_c), {c, -s, x - (c * x) + (s * y), s, c, y - (s * x) - (c * y)});
    return warp_affine(std::forward<X>(image), back, size(h, w), options...);
  }
}

/// A pinhole camera in pixels, with radial and tangential distortion, in OpenCV's order.
struct camera {
  double fx, fy, cx, cy;
  double k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0;
};

/// What the camera would see without its distortion. The options are as for `rotate`.
template <detail::shaped X, class... Options>
auto undistort(X&& image, const camera& lens, const Options&... options) {
  if constexpr (!detail::gives_method<Options...>) {
    return undistort(std::forward<X>(image), lens, linear, options...);
  } else {
    detail::require_positive("vision::undistort", "fx", lens.fx);
    detail::require_positive("vision::undistort", "fy", lens.fy);
    return call(
        [&](const auto& seen) {
          const auto y = let<"y">((iota<"h">(extent<"h">(seen)) - lens.cy) * (1 / lens.fy));
          const auto x = let<"x">((iota<"w">(extent<"w">(seen)) - lens.cx) * (1 / lens.fx));
          const auto square = let<"square">((y * y) + (x * x));
          const auto radial = 1 + (square * (lens.k1 + (square * (lens.k2 + (square * lens.k3)))));
          const auto gain = let<"gain">(radial + (2 * lens.p1 * y) + (2 * lens.p2 * x));
          return sample(seen, (((y * gain) + (lens.p1 * square)) * lens.fy) + lens.cy,
                        (((x * gain) + (lens.p2 * square)) * lens.fx) + lens.cx, options...);
        },
        std::forward<X>(image));
  }
}

}  // namespace heddle::vision
