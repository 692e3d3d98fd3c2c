// Rows that filter several channels: dense filters with few of them, and depthwise ones.
#include "operands.cuh"

namespace bench {
namespace {

// The sum of pixel(row, column) * weight(r, s) over the taps that lie on an image of h by w.
template <class Pixel, class Weight>
double window_sum(index top, index left, index taps, index h, index w, const Pixel& pixel,
                  const Weight& weight) {
  double sum = 0;
  for (index r = 0; r < taps; ++r) {
    for (index s = 0; s < taps; ++s) {
      if (inside(top + r, h) && inside(left + s, w)) sum += pixel(top + r, left + s) * weight(r, s);
    }
  }
  return sum;
}

template <class Channels, class Taps, class Padding>
job dense(int batch, Channels channels, int h, int w, Taps taps, Padding padding) {
  const int growth = static_cast<int>(2 * padding - (taps - 1));
  const auto x = input<"nchw">(batch, channels, h, w);
  const auto weights = input<"kcrs">(channels, channels, taps, taps);
  const auto out = output<"nchw">(batch, channels, h + growth, w + growth);
  const auto reference = [=](index n, index k, index i, index j) {
    double sum = 0;
    for (index c = 0; c < channels; ++c) {
      sum += window_sum(
          i - padding, j - padding, taps, h, w, [&](index y, index z) { return x(n, c, y, z); },
          [&](index r, index s) { return weights(k, c, r, s); });
    }
    return sum;
  };
  return {run_of(hd::assign(out.view, hd::conv(x.view, weights.view, hd::padding(padding)))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, weights, out),
          out.data.size() * 2 * channels * taps * taps};
}

job channels_last_depthwise(nudge by) {
  const int side = by(56);
  const auto x = input<"nhwc", __half>(128, side, side, 96_c);
  const auto weights = input<"crs", __half>(96_c, 7_c, 7_c);
  const auto out = output<"nhwc", __half>(128, side, side, 96_c);
  const auto reference = [=](index n, index i, index j, index c) {
    return window_sum(
        i - 3, j - 3, 7, side, side, [&](index y, index z) { return x(n, y, z, c); },
        [&](index r, index s) { return weights(c, r, s); });
  };
  return {run_of(hd::assign(out.view, hd::conv(x.view, weights.view, hd::same))),
          {expect(out, tolerance::f16, reference)},
          bytes_of(x, weights, out),
          out.data.size() * 2 * 7 * 7};
}

job large_depthwise(nudge by) {
  const int side = by(56);
  const auto x = input<"nchw">(32, 128_c, side, side);
  const auto weights = input<"crs">(128_c, 31_c, 31_c);
  const auto out = output<"nchw">(32, 128_c, side, side);
  const auto reference = [=](index n, index c, index i, index j) {
    return window_sum(
        i - 15, j - 15, 31, side, side, [&](index y, index z) { return x(n, c, y, z); },
        [&](index r, index s) { return weights(c, r, s); });
  };
  return {run_of(hd::assign(out.view, hd::conv(x.view, weights.view, hd::same))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, weights, out),
          out.data.size() * 2 * 31 * 31};
}

const registration rows{
    {"B2", "3 to 3 channels, 5x5", 1.7,
     [](nudge by) { return dense(16, 3_c, by(1080), by(1920), 5_c, 2_c); }},
    {"B3", "4 to 4 channels, 7x7", 1.6,
     [](nudge by) { return dense(32, 4_c, by(512), by(512), 7_c, 6_c); }},
    {"B4", "depthwise 7x7, f16 NHWC", 2.0, channels_last_depthwise},
    {"B5", "depthwise 31x31", 1.7, large_depthwise},
};

}  // namespace
}  // namespace bench
