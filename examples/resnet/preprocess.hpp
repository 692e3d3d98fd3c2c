// A photograph as timm prepares it for resnet18.a1_in1k.
#pragma once

#include <heddle/heddle.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace resnet {

namespace hd = heddle;
using namespace hd::literals;

constexpr int side = 224;

// The middle of 8-bit RGBA whose shorter side has been brought to side / 0.95. Alpha is dropped.
auto middle_of(const auto& rgba) {
  constexpr std::int64_t resized_side = side * 100 / 95;
  const std::int64_t shorter = std::min(hd::extent<"h">(rgba), hd::extent<"w">(rgba));
  const std::int64_t h = resized_side * hd::extent<"h">(rgba) / shorter;
  const std::int64_t w = resized_side * hd::extent<"w">(rgba) / shorter;
  // Ties go to even, as in Python.
  const auto margin = [](std::int64_t extent) {
    return std::lrint(0.5 * static_cast<double>(extent - side));
  };
  // [preset]
  const auto rgb = hd::narrow<"c">(rgba, hd::size(3_c));
  return hd::narrow<"hw">(hd::resize(rgb, hd::size(h, w), hd::pillow::bicubic),
                          hd::start(margin(h), margin(w)), hd::size(side, side));
  // [/preset]
}

// RGB from 0 to 255, by ImageNet's statistics.
auto normalised(const auto& rgb) {
  const auto mean = hd::taps<"c">(hd::size(3_c), {0.485f, 0.456f, 0.406f});
  const auto deviation = hd::taps<"c">(hd::size(3_c), {0.229f, 0.224f, 0.225f});
  return (rgb / 255 - mean) / deviation;
}

}  // namespace resnet
