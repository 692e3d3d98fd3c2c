// A classifier's input from a decoder's NV12 frames and a detector's boxes.
#pragma once

#include <heddle/vision/yuv.hpp>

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
  return normalised(
      hd::vision::yuv_to_rgb(crops(luma, boxes), crops(chroma, boxes * 0.5F), hd::vision::bt601));
}

}  // namespace examples
