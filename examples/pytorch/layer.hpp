// A layer for PyTorch: a depthwise 3x3 filter with a mirrored border, tanh, and a residual.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

template <class Image, class Filter>
auto mixing_layer(const Image& image, const Filter& filter) {
  const auto x = hd::let<"x">(image);
  const auto padded = hd::pad<"hw">(x, hd::before(1_c), hd::after(1_c), hd::reflect);
  return hd::let<"y">(hd::tanh(hd::conv(padded, hd::let<"filter">(filter))) + x);
}

}  // namespace examples
