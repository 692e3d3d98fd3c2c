// Harris's corner response: large where a picture changes in two directions.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// `rgb` has the axes c, h and w. The result lacks c, and two pixels on each side.
template <class Rgb>
auto harris(const Rgb& rgb) {
  const auto luma = hd::taps<"c">(hd::size(3_c), {0.299F, 0.587F, 0.114F});
  const auto grey = hd::let<"grey">(hd::sum<"c">(rgb * luma));
  const auto dx = hd::let<"dx">(hd::conv(grey, hd::sobel<"w">()) * 0.125F);
  const auto dy = hd::let<"dy">(hd::conv(grey, hd::sobel<"h">()) * 0.125F);
  const auto around = [](const auto& v) { return hd::conv(v, hd::box(hd::size(3_c))); };
  const auto xx = hd::let<"xx">(around(dx * dx));
  const auto yy = hd::let<"yy">(around(dy * dy));
  const auto xy = hd::let<"xy">(around(dx * dy));
  return (xx * yy) - (xy * xy) - (0.04F * (xx + yy) * (xx + yy));
}

}  // namespace examples
