// StyleGAN3's filtered leaky ReLU, which acts at twice the resolution so that it adds no aliasing.
#pragma once

#include <heddle/heddle.hpp>
#include <numbers>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// `taps` is a low-pass filter "r" of 12 that add up to 1. The result has the extents of `x`.
template <class X, class Bias, class Taps>
auto filtered_relu(const X& x, const Bias& bias, const Taps& taps) {
  const auto filter = taps * hd::rename<"r", "s">(taps);
  const auto fine = hd::conv_transpose(x + bias, filter, hd::stride(2_c), hd::padding(5_c));
  const auto active =
      hd::clamp(hd::leaky_relu(fine * (4 * std::numbers::sqrt2_v<float>), 0.2F), -256, 256);
  return hd::conv(active, filter, hd::stride(2_c), hd::padding(5_c));
}

// Its gradient in `x`.
template <class X, class Bias, class Taps, class Upstream>
auto filtered_relu_gradient(const X& x, const Bias& bias, const Taps& taps, const Upstream& dy) {
  return hd::grad<"x">(filtered_relu(hd::let<"x">(x), bias, taps), dy);
}

}  // namespace examples
