// Shows the examples of examples/vision/. What a decoder or a network would supply is made from the
// picture.
#pragma once

#include "../vision/augment.hpp"
#include "../vision/letterbox.hpp"
#include "../vision/nv12.hpp"
#include "../vision/pyramid.hpp"
#include "../vision/raft.hpp"
#include "../vision/swin.hpp"
#include "../vision/tiles.hpp"
#include "picture.hpp"

namespace gallery {

// Undoes examples::normalised.
auto denormalised(const auto& x) {
  const auto black = examples::normalised(0);
  return (x - black) / (examples::normalised(255) - black);
}

inline demo::image letterbox(const picture& x) {
  constexpr int side = 416;
  const auto bgr = 255 * hd::flip<"c">(x);
  return side_by_side(drawn(denormalised(examples::letterbox(bgr, side, side))));
}

// Three sizes of the picture stand for unequal photographs.
inline demo::image augment(const picture& x) {
  constexpr int count = 6;
  std::vector<picture> sizes;
  std::vector<decltype(sizes[0].view())> photos;
  std::vector<examples::augmentation> choices;
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed,cert-*): the picture is to repeat
  for (const int part : {1, 2, 3})
    sizes.push_back(scaled(resized(x, height(x) / part, width(x) / part), 255));
  for (int i = 0; i < count; ++i) {
    photos.push_back(sizes[i % 3].view());
    choices.push_back(examples::drawn_for(height(photos[i]), width(photos[i]), random));
  }

  sheet result(1, count, 224);
  auto batch = hd::empty<float, "nchw">(device, count, 3_c, result.side, result.side);
  hd::run(device, examples::augmented_batch(batch.view(), photos, choices));
  hd::run(device, hd::assign(hd::rename<"x", "n">(result.cells()), denormalised(batch)));
  return side_by_side(result.all);
}

// Six boxes that close in on the middle of one frame, which is encoded by BT.601 first.
inline demo::image nv12(const picture& x) {
  const auto rgb = drawn(trimmed(x, 2));
  const auto planes = hd::vision::rgb_to_nv12(255 * rgb, hd::vision::bt601);
  auto luma = hd::empty<std::uint8_t, "nhw">(device, 1, height(rgb), width(rgb));
  auto chroma = hd::empty<std::uint8_t, "nhwu">(device, 1, height(rgb) / 2, width(rgb) / 2, 2_c);
  hd::run(device, hd::assign(luma, planes.luma),
          hd::assign(chroma, hd::rename<"c", "u">(planes.chroma)));

  const auto middle =
      hd::taps<"b">(hd::size(4_c), {height(rgb), width(rgb), height(rgb), width(rgb)}) / 2;
  const auto outwards = hd::taps<"b">(hd::size(4_c), {-1, -1, 1, 1});
  const auto reach = std::min(height(rgb), width(rgb)) / (2 + hd::iota<"n">(6));
  const auto boxes = hd::eval(device, middle + outwards * reach);
  const auto frames = hd::broadcast<"n">(0, hd::size(6));

  sheet result(1, 6, 224);
  const auto crops = examples::nv12_crops(luma, chroma, frames, boxes, result.side);
  hd::run(device, hd::assign(hd::rename<"x", "n">(result.cells()), denormalised(crops)));
  return side_by_side(result.all);
}

// A coarse level, the detail that it lacks, and the picture that the top-down step makes of both.
inline demo::image pyramid(const picture& x) {
  const auto coarse = resized(x, (height(x) + 1) / 2, (width(x) + 1) / 2);
  const auto negative = scaled(coarse, -1);
  const auto detail = drawn(examples::top_down(x, negative));
  return side_by_side(coarse, scaled(detail, 4, 0.5f), drawn(examples::top_down(detail, coarse)));
}

// The shifted windows, and the picture that is put together from them.
inline demo::image swin(const picture& x) {
  const int side = std::min(height(x), width(x)) / 4;
  sheet windows(height(x) / side, width(x) / side, side);
  hd::run(device, hd::assign(windows.cells(), examples::shifted_windows(trimmed(x, side), side)));
  return side_by_side(windows.all, drawn(examples::from_windows(windows.cells(), side)));
}

// Tiles that disagree, since every other one is darkened, and their blend.
inline demo::image tiles(const picture& x) {
  const int half = std::min(height(x), width(x)) / 4;
  const auto whole = trimmed(x, half);
  const auto cut = examples::tiles_of(whole, 2 * half);
  const auto odd = (hd::iota<"h">(height(cut)) + hd::iota<"w">(width(cut))) & 1;
  sheet results(height(cut), width(cut), 2 * half);
  const auto cells = hd::rename<"yxhw", "hwrs">(results.cells());
  hd::run(device, hd::assign(cells, cut * (1 - 0.3f * odd)));
  return side_by_side(results.all, drawn(examples::blended(cells, height(whole), width(whole))));
}

// The picture at an eighth of its size stands for the flow, and is shown before and after. The mask
// prefers the neighbours whose colour is nearest to the fine pixel's.
inline demo::image raft(const picture& x) {
  auto fine = drawn(trimmed(x, 8));
  const auto cells = examples::cells_of(fine.view());
  const auto coarse = resized(fine, height(cells), width(cells));
  const auto neighbours = hd::im2col(coarse, hd::window(3_c, 3_c), hd::padding(1_c));
  const auto mask = hd::eval(device, -30 * hd::sum<"c">(hd::abs(neighbours - cells)));
  hd::run(device, hd::assign(cells, examples::convex_upsampling(coarse / 8, mask)));
  return side_by_side(resized(coarse, height(fine), width(fine)), fine);
}

}  // namespace gallery
