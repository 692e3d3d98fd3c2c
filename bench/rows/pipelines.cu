// The examples of examples/vision/ at their usual sizes, each held to `torch.compile`.
#include "../../examples/vision/nv12.hpp"
#include "../../examples/vision/raft.hpp"
#include "../../examples/vision/swin.hpp"
#include "bands.cuh"

namespace bench {
namespace {

// `image(i, j)`, of h by w, between its pixels. Outside, its edge goes on.
template <class Image>
double between(const Image& image, int h, int w, double y, double x) {
  double sum = 0;
  for (const double i : {std::floor(y), std::floor(y) + 1}) {
    for (const double j : {std::floor(x), std::floor(x) + 1}) {
      sum += (1 - std::abs(y - i)) * (1 - std::abs(x - j)) *
             image(std::clamp<index>(std::lround(i), 0, h - 1),
                   std::clamp<index>(std::lround(j), 0, w - 1));
    }
  }
  return sum;
}

// 32 boxes in each of 8 frames, with sides from 96 to 352, as y0, x0, y1, x1.
job crop_nv12(nudge by) {
  constexpr int count = 256;
  const int side = by(224);
  const auto luma = input<"nhw", std::uint8_t>(8, 1080, 1920);
  const auto chroma = input<"nhwu", std::uint8_t>(8, 540, 960, 2_c);
  const auto out = output<"nchw", __half>(count, 3_c, side, side);
  std::vector<int> numbers;
  std::vector<float> corners;
  index pixels_read = 0;
  for (int n = 0; n < count; ++n) {
    const int h = 96 + (n * 101 % 257);
    const int w = 96 + (n * 59 % 257);
    const int top = n * 131 % (1080 - h);
    const int left = n * 313 % (1920 - w);
    numbers.push_back(n / 32);
    for (const int corner : {top, left, top + h, left + w})
      corners.push_back(static_cast<float>(corner));
    pixels_read += index{h} * w;
  }
  const mirrored<int> frames(numbers);
  const mirrored<float> boxes(corners);
  const auto y =
      examples::nv12_crops(luma.view, chroma.view, hd::view<"n">(frames.device.get(), count),
                           hd::view<"nb">(boxes.device.get(), count, 4_c), side);
  const auto reference = [=](index n, index c, index i, index j) {
    const auto place = [&](index output, int axis) {
      const double first = boxes.host[(4 * n) + axis];
      return first + ((boxes.host[(4 * n) + axis + 2] - first) *
                      (static_cast<double>(output) + 0.5) / side);
    };
    const auto grey = [&](index r, index s) { return luma(frames.host[n], r, s); };
    const auto colour = [&](index u) {
      const auto plane = [&](index r, index s) { return chroma(frames.host[n], r, s, u); };
      return between(plane, 540, 960, (place(i, 0) / 2) - 0.5, (place(j, 1) / 2) - 0.5) - 128;
    };
    const double value =
        (1.164 * (between(grey, 1080, 1920, place(i, 0) - 0.5, place(j, 1) - 0.5) - 16)) +
        (std::array{0.0, -0.392, 2.017}.at(c) * colour(0)) +
        (std::array{1.596, -0.813, 0.0}.at(c) * colour(1));
    return normalised(std::clamp(value, 0.0, 255.0), c);
  };
  return {run_of(hd::assign(out.view, y)),
          {expect(out, tolerance::f16, reference)},
          bytes_of(out) + (std::min(pixels_read, luma.data.size()) * 3 / 2)};
}

// The first stage of Swin-T. A nudge adds or drops a row and a column of windows.
job shift_windows(nudge by) {
  const int count = 8 + (by.pixels / 2);
  const int side = 7 * count;
  const auto x = input<"nhwc", __half>(256, side, side, 96_c);
  const auto out = output<"nyxhwc", __half>(256, count, count, 7_c, 7_c, 96_c);
  const auto reference = [=](index n, index row, index column, index i, index j, index c) {
    return x(n, ((7 * row) + i + 3) % side, ((7 * column) + j + 3) % side, c);
  };
  return {run_of(hd::assign(out.view, examples::shifted_windows(x.view, 7_c))),
          {expect(out, tolerance::exact, reference)},
          bytes_of(x, out)};
}

// Sintel's frames of 440 by 1024.
job upsample_flow(nudge by) {
  const int h = by(55);
  const int w = by(128);
  const auto flow = input<"nchw">(16, 2_c, h, w);
  const auto mask = input<"nrsijhw">(16, 3_c, 3_c, 8_c, 8_c, h, w);
  const auto out = output<"nchw">(16, 2_c, 8 * h, 8 * w);
  const auto reference = [=](index n, index c, index i, index j) {
    double sum = 0;
    double total = 0;
    for (index tap = 0; tap < 9; ++tap) {
      const double weight = std::exp(mask(n, tap / 3, tap % 3, i % 8, j % 8, i / 8, j / 8));
      const index y = (i / 8) + (tap / 3) - 1;
      const index x = (j / 8) + (tap % 3) - 1;
      if (inside(y, h) && inside(x, w)) sum += weight * 8 * flow(n, c, y, x);
      total += weight;
    }
    return sum / total;
  };
  return {run_of(hd::assign(examples::cells_of(out.view),
                            examples::convex_upsampling(flow.view, mask.view))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(flow, mask, out)};
}

const registration rows{
    {"V1", "NV12 to crops", 1.0, crop_nv12, "compile"},
    {"V2", "Swin's windows", 1.0, shift_windows, "compile"},
    {"V3", "RAFT's upsampling", 1.0, upsample_flow, "compile"},
};

}  // namespace
}  // namespace bench
