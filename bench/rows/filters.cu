// Rows that apply one small filter to large images.
#include "operands.cuh"

namespace bench {
namespace {

// A valid convolution by a square filter whose side, `taps`, is a constant or a run-time integer.
template <class Taps>
job filter(nudge by, Taps taps) {
  const int side = by(2048);
  const int k = static_cast<int>(taps);
  const auto x = input<"nchw">(16, 1_c, side, side);
  const auto weights = input<"rs">(taps, taps);
  const auto out = output<"nchw">(16, 1_c, side - k + 1, side - k + 1);
  const auto reference = [=](index n, index c, index i, index j) {
    double sum = 0;
    for (index r = 0; r < k; ++r) {
      for (index s = 0; s < k; ++s) sum += x(n, c, i + r, j + s) * weights(r, s);
    }
    return sum;
  };
  return {run_of(hd::assign(out.view, hd::conv(x.view, weights.view, hd::valid))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, weights, out),
          out.data.size() * 2 * k * k};
}

const registration rows{
    {"B1-3", "filter 3x3", 1.08, [](nudge by) { return filter(by, 3_c); }},
    {"B1-5", "filter 5x5", 1.08, [](nudge by) { return filter(by, 5_c); }},
    {"B1-7", "filter 7x7", 1.15, [](nudge by) { return filter(by, 7_c); }},
    {"B1-9", "filter 9x9", 1.5, [](nudge by) { return filter(by, 9_c); }},
    {"B1-11", "filter 11x11", 1.45, [](nudge by) { return filter(by, 11_c); }},
    {"B1-13", "filter 13x13", 1.4, [](nudge by) { return filter(by, 13_c); }},
    {"X2", "filter 7x7, run-time size", unscored, [](nudge by) { return filter(by, 7); }},
};

}  // namespace
}  // namespace bench
