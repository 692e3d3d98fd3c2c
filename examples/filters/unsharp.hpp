// An unsharp mask: sharpens a picture by pushing it away from its own blur.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

template <class Picture>
auto unsharp(const Picture& picture, double sigma, float amount) {
  const auto padded = hd::pad<"hw">(picture, hd::before(4_c), hd::after(4_c), hd::reflect);
  const auto blurred = hd::conv(padded, hd::gaussian(hd::size(9_c), sigma));
  return picture + (amount * (picture - blurred));
}

}  // namespace examples
