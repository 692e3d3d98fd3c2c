// RGB from a Bayer sensor whose rows are RGRG... and GBGB..., by Malvar, He and Cutler's filters.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// A 5x5 filter that is the same when flipped, from the values up to its centre.
auto mirrored(auto a, auto b, auto c, auto d, auto e, auto f) {
  return hd::taps<"rs">(hd::size(5_c), 0_c, 0_c, a, 0_c, 0_c,  //
                        0_c, b, c, b, 0_c,                     //
                        d, e, f, e, d,                         //
                        0_c, b, c, b, 0_c,                     //
                        0_c, 0_c, a, 0_c, 0_c);
}

template <class Raw>
auto demosaic(const Raw& raw) {
  const auto padded =
      hd::let<"padded">(hd::pad<"hw">(raw, hd::before(2_c), hd::after(2_c), hd::reflect));
  const auto by = [&](auto... taps) { return hd::conv(padded, mirrored(taps...)) * (1.F / 16); };
  const auto green = by(-2_c, 0_c, 4_c, -2_c, 4_c, 8_c);
  const auto beside = hd::let<"beside">(by(1_c, -2_c, 0_c, -2_c, 8_c, 10_c));
  const auto above = hd::let<"above">(by(-2_c, -2_c, 8_c, 1_c, 0_c, 10_c));
  const auto diagonal = hd::let<"diagonal">(by(-3_c, 4_c, 0_c, -3_c, 0_c, 12_c));
  const auto row = hd::iota<"h">(hd::extent<"h">(raw)) & 1;
  const auto column = hd::iota<"w">(hd::extent<"w">(raw)) & 1;
  const auto colour = [&](int own) {  // red lies at even coordinates, and blue at odd ones
    return hd::where(row == own, hd::where(column == own, raw, beside),
                     hd::where(column == own, above, diagonal));
  };
  return hd::stack<"c">(colour(0), hd::where(row == column, green, raw), colour(1));
}

}  // namespace examples
