// A classifier's input from a decoder's NV12 frames and a detector's boxes.
#pragma once

#include <heddle/heddle.hpp>

#include "letterbox.hpp"

namespace examples {

// `luma` is "nhw", and `chroma` is "nhwu" at half the size. Box n is in the frame `frames[n]`. Both
// planes are sampled first, so only the result's pixels are converted, by BT.601.
template <class Luma, class Chroma, class Frames, class Boxes>
auto nv12_crops(const Luma& luma, const Chroma& chroma, const Frames& frames, const Boxes& boxes,
                int side) {
  const auto crops = [&](const auto& plane, const auto& where) {
    return hd::crop_resize(hd::gather<"n">(plane, frames), where, hd::size(side, side), hd::linear,
                           hd::edge);
  };
  const auto to_rgb =
      hd::taps<"cu">(hd::size(3_c, 2_c), {0.F, 1.596F, -.392F, -.813F, 2.017F, 0.F});
  const auto colour = hd::sum<"u">((crops(chroma, boxes * 0.5F) - 128) * to_rgb);
  return normalised(hd::clamp((1.164F * (crops(luma, boxes) - 16)) + colour, 0, 255));
}

}  // namespace examples
