// A detector's input from camera frames: fitted into a canvas, as RGB, and normalised.
#pragma once

#include <heddle/vision/geometry.hpp>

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

// The frames fill the height or the width of a grey canvas.
template <class Frames>
auto letterbox(const Frames& bgr, int height, int width) {
  return normalised(hd::vision::letterbox(hd::flip<"c">(bgr), height, width));
}

}  // namespace examples
