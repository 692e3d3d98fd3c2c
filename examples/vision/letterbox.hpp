// A detector's input from camera frames: fitted into a canvas, as RGB, and normalised.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// ImageNet's statistics, for RGB values from 0 to 255.
template <class Rgb>
auto normalised(const Rgb& rgb) {
  const auto mean = hd::taps<"c">(hd::size(3_c), {123.7F, 116.3F, 103.5F});
  const auto gain = hd::taps<"c">(hd::size(3_c), {1 / 58.4F, 1 / 57.1F, 1 / 57.4F});
  return (rgb - mean) * gain;
}

// The frames become h by w, in the middle of a grey canvas of `height` by `width`.
template <class Frames>
auto letterbox(const Frames& bgr, int h, int w, int height, int width) {
  const int top = (height - h) / 2;
  const int left = (width - w) / 2;
  const auto fitted = hd::resize(hd::flip<"c">(bgr), hd::size(h, w), hd::linear);
  return normalised(hd::pad<"hw">(fitted, hd::before(top, left),
                                  hd::after(height - h - top, width - w - left), hd::fill(114)));
}

}  // namespace examples
