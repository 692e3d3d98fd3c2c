// Dense layers of halves with the channels last: single ones, ResNet-50's, and a decoder's.
#include "dense.cuh"

namespace bench {
namespace {

constexpr layer middle{128, 128, 56, 128, 3, 1, 1};
constexpr layer deep{256, 256, 28, 256, 3, 1, 1};
constexpr layer stem{128, 3, 224, 64, 7, 2, 3};

job decode(nudge by) {
  const int side = by(128);
  const auto coarse = input<"nhwc", __half>(16, side, side, 64_c);
  const auto skip = input<"nhwc", __half>(16, 2 * side, 2 * side, 64_c);
  const auto f = input<"krsc", __half>(64_c, 3_c, 3_c, 128_c);
  const auto bias = input<"c", __half>(64_c);
  const auto out = output<"nhwc", __half>(16, 2 * side, 2 * side, 64_c);
  const auto both =
      hd::concat<"c">(hd::resize(coarse.view, hd::scale(2_c), hd::nearest), skip.view);
  const auto reference = [=](index n, index i, index j, index k) {
    double sum = bias(k);
    for (int tap = 0; tap < 9; ++tap) {
      const index y = i + (tap / 3) - 1;
      const index z = j + (tap % 3) - 1;
      for (int c = 0; c < 128 && inside(y, index{2} * side) && inside(z, index{2} * side); ++c)
        sum += (c < 64 ? coarse(n, y / 2, z / 2, c) : skip(n, y, z, c - 64)) *
               f(k, tap / 3, tap % 3, c);
    }
    return std::max(sum, 0.0);
  };
  return {run_of(hd::assign(out.view, hd::relu(hd::conv(both, f.view, hd::same) + bias.view))),
          {expect(out, tolerance::f16, reference)},
          bytes_of(coarse, skip, f, out),
          out.data.size() * 2 * 9 * 128,
          f16_rate};
}

const registration rows{
    dense_row<__half>("C5", 1.2, middle),
    dense_row<__half, pass::data>("C5-dx", 1.3, middle),
    dense_row<__half, pass::filter>("C5-dw", 1.4, middle),
    dense_row<__half>("C6", 1.2, deep),
    dense_row<__half, pass::data>("C6-dx", unscored, deep),
    dense_row<__half, pass::filter>("C6-dw", unscored, deep),
    dense_row<__half>("C7", 0.7, stem),
    dense_row<__half, pass::data>("C7-dx", 0.3, stem),
    {"D7", "upsample, concat, 3x3", 0.75, decode, "compile"},
};

// The distinct layers of ResNet-50, as inputs, side, outputs, taps and stride.
constexpr int resnet[][5] = {
    {3, 224, 64, 7, 2},     {64, 56, 64, 1, 1},    {64, 56, 64, 3, 1},    {64, 56, 256, 1, 1},
    {256, 56, 64, 1, 1},    {256, 56, 128, 1, 1},  {128, 56, 128, 3, 2},  {128, 28, 512, 1, 1},
    {256, 56, 512, 1, 2},   {512, 28, 128, 1, 1},  {128, 28, 128, 3, 1},  {512, 28, 256, 1, 1},
    {256, 28, 256, 3, 2},   {256, 14, 1024, 1, 1}, {512, 28, 1024, 1, 2}, {1024, 14, 256, 1, 1},
    {256, 14, 256, 3, 1},   {1024, 14, 512, 1, 1}, {512, 14, 512, 3, 2},  {512, 7, 2048, 1, 1},
    {1024, 14, 2048, 1, 2}, {2048, 7, 512, 1, 1},  {512, 7, 512, 3, 1}};

const bool registered = [] {
  int number = 0;
  for (const auto& [inputs, side, outputs, taps, stride] : resnet) {
    all_rows().push_back(dense_row<__half>("L" + std::to_string(++number), 2.0,
                                           {64, inputs, side, outputs, taps, stride, taps / 2}));
  }
  return true;
}();

}  // namespace
}  // namespace bench
