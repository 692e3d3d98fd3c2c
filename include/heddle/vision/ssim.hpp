// The structural similarity of two pictures.
#pragma once

#include <heddle/vision/pixels.hpp>

namespace heddle::vision {

/// SSIM at each pixel, with an 11x11 Gaussian window; `mean` of it is the usual score. The options
/// are the padding and the border of `conv`, by default `same, reflect`.
template <detail::shaped X, detail::shaped Y, class... Options>
auto ssim(X&& first, Y&& second, levels range, const Options&... options) {
  if constexpr (sizeof...(Options) == 0) {
    return ssim(std::forward<X>(first), std::forward<Y>(second), range, same, reflect);
  } else {
    const double c1 = 1e-4 * detail::white_in(range) * detail::white_in(range);
    const auto blur = [&](const auto& v) {
      return conv(v, gaussian<"rs", detail::weight_for<X>>(size(11_c), 1.5), options...);
    };
    return call(
        [&](const auto& a, const auto& b) {
          const auto [x, y] = std::pair(detail::as_floating(a), detail::as_floating(b));
          const auto mx = let<"mx">(blur(x));
          const auto my = let<"my">(blur(y));
          const auto products = let<"products">(mx * my);
          const auto squares = let<"squares">((mx * mx) + (my * my));
          const auto covariance = blur(x * y) - products;
          const auto variances = blur((x * x) + (y * y)) - squares;
          return ((2 * products) + c1) * ((2 * covariance) + (9 * c1)) /
                 ((squares + c1) * (variances + (9 * c1)));
        },
        std::forward<X>(first), std::forward<Y>(second));
  }
}

}  // namespace heddle::vision
