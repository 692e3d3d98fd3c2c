// The structural similarity of two pictures with values from 0 to 1, as a loss with its gradient.
#pragma once

#include <heddle/vision/ssim.hpp>

namespace examples {

namespace hd = heddle;

// The mean over all pixels, with zeros outside, as is usual in training.
template <class X, class Y>
auto ssim(const X& first, const Y& second) {
  return hd::mean(hd::vision::ssim(first, second, hd::vision::unit, hd::same));
}

// `f(statements...)` for the value, and for its gradient in the first picture.
template <class X, class Y, class Value, class Gradient, class F>
auto with_ssim_gradient(const X& x, const Y& y, Value& value, Gradient& gradient, const F& f) {
  const auto similarity = hd::let<"similarity">(ssim(hd::let<"x">(x), y));
  return f(hd::assign(value, similarity), hd::assign(gradient, hd::grad<"x">(similarity)));
}

}  // namespace examples
