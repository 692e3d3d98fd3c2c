// Camera frames as they come.
#pragma once

#include "check.hpp"

namespace test {

// Two images of interleaved pixels, whose rows have some padding, and start so far past a vector's
// boundary.
template <class T, class Channels>
auto frames(const oracle::list& side, Channels channels, int padding, int offset) {
  const int count = static_cast<int>(channels);
  const int pitch = (side[1] * count) + padding;
  return make_operand<"nhwc", T>(
      {2, side[0], side[1], count}, {side[0] * pitch, pitch, count, 1}, offset, [&](T* origin) {
        return hd::view<"nhwc">(origin, hd::size(2, side[0], side[1], channels),
                                hd::strides(side[0] * pitch, pitch, channels, 1_c));
      });
}

}  // namespace test
