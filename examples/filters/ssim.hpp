// The structural similarity of two pictures with values from 0 to 1, as a loss with its gradient.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// The mean over all pixels, with an 11x11 Gaussian window and zeros outside.
template <class X, class Y>
auto ssim(const X& first, const Y& second) {
  return hd::call(
      [](const auto& x, const auto& y) {
        const auto window = hd::gaussian(hd::size(11_c), 1.5);
        const auto blur = [&](const auto& v) { return hd::conv(v, window, hd::same); };
        const auto mx = hd::let<"mx">(blur(x));
        const auto my = hd::let<"my">(blur(y));
        const auto products = hd::let<"products">(mx * my);
        const auto squares = hd::let<"squares">((mx * mx) + (my * my));
        const auto covariance = blur(x * y) - products;
        const auto variances = blur((x * x) + (y * y)) - squares;
        return hd::mean(((2 * products) + 1e-4F) * ((2 * covariance) + 9e-4F) /
                        ((squares + 1e-4F) * (variances + 9e-4F)));
      },
      first, second);
}

// `f(statements...)` for the value, and for its gradient in the first picture.
template <class X, class Y, class Value, class Gradient, class F>
auto with_ssim_gradient(const X& x, const Y& y, Value& value, Gradient& gradient, const F& f) {
  const auto similarity = hd::let<"similarity">(ssim(hd::let<"x">(x), y));
  return f(hd::assign(value, similarity), hd::assign(gradient, hd::grad<"x">(similarity)));
}

}  // namespace examples
