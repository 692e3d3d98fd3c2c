// Shows the filters of examples/filters/.
#pragma once

#include "../filters/demosaic.hpp"
#include "../filters/filtered_relu.hpp"
#include "../filters/harris.hpp"
#include "../filters/unsharp.hpp"
#include "picture.hpp"

namespace gallery {

// Green wherever the response is more than a fiftieth of the largest.
inline demo::image harris(const picture& x) {
  const auto response = hd::eval(device, examples::harris(x));
  const auto green = hd::taps<"c">(hd::size(3_c), {0.0f, 1.0f, 0.0f});
  const auto inner = hd::narrow<"hw">(x, hd::start(2), hd::size(height(response), width(response)));
  return side_by_side(drawn(hd::where(50 * response > hd::amax(response), green, inner)));
}

// Before and after.
inline demo::image unsharp(const picture& x) {
  return side_by_side(x, drawn(examples::unsharp(x, 2, 1.5f)));
}

// What a Bayer sensor would record, and the picture that is developed from it.
inline demo::image demosaic(const picture& x) {
  const auto channel = (hd::iota<"h">(height(x)) & 1) + (hd::iota<"w">(width(x)) & 1);
  const auto raw = hd::eval(device, hd::gather<"c">(x, channel));
  return side_by_side(drawn(raw), drawn(examples::demosaic(raw)));
}

// Before and after. The bend is at mid-grey, so the darker half loses its contrast.
inline demo::image filtered_relu(const picture& x) {
  // Half of the band, under a Kaiser window with beta = 4.
  const auto taps =
      hd::taps<"r">(hd::size(12_c), {0.0036f, 0.0125f, -0.0298f, -0.0620f, 0.1317f, 0.4439f,
                                     0.4439f, 0.1317f, -0.0620f, -0.0298f, 0.0125f, 0.0036f});
  return side_by_side(x, drawn(0.25f + examples::filtered_relu(x, -0.5f, taps)));
}

}  // namespace gallery
