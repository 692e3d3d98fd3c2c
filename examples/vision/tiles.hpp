// Inference on a large image in overlapping tiles, which are blended so that no seam shows.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// "chw" becomes "crshw": the pixel r, s of the tile h, w. Tiles overlap by half, and the image's
// extents are multiples of that half.
template <class Image, class Side>
auto tiles_of(const Image& image, Side side) {
  return hd::im2col(image, hd::window(side, side), hd::stride(side / 2_c), hd::padding(side / 2_c));
}

// The weights fall in a straight line towards a tile's edges. Those of one pixel add up to 1.
template <class Tiles>
auto blended(const Tiles& tiles, int height, int width) {
  const auto side = hd::extent<"r">(tiles);
  const auto tent = [&](const auto& i) { return 1 - (hd::abs((2 * i) + 1 - side) * (1.F / side)); };
  const auto weights = tent(hd::iota<"r">(side)) * tent(hd::iota<"s">(side));
  return hd::col2im(tiles * weights, hd::size(height, width), hd::stride(side / 2_c),
                    hd::padding(side / 2_c));
}

}  // namespace examples
