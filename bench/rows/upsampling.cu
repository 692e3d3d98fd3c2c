// Rows that double an image with a transposed convolution.
#include "operands.cuh"

namespace bench {
namespace {

// The sum of term(row, column, r, s) over the pixels of a square input and the taps that meet at
// the output (i, j), for stride 2 and padding 1.
template <class Term>
double transposed_sum(index i, index j, index taps, index side, const Term& term) {
  double sum = 0;
  for (index r = (i + 1) % 2; r < taps; r += 2) {
    for (index s = (j + 1) % 2; s < taps; s += 2) {
      const index row = (i + 1 - r) / 2;
      const index column = (j + 1 - s) / 2;
      if (inside(row, side) && inside(column, side)) sum += term(row, column, r, s);
    }
  }
  return sum;
}

job upsample_by_filter(nudge by) {
  const int side = by(128);
  const auto x = input<"nchw">(8, 128_c, side, side);
  const auto taps = input<"rs">(4_c, 4_c);
  const auto bias = input<"c">(128_c);
  const auto out = output<"nchw">(8, 128_c, 2 * side, 2 * side);
  const auto doubled = hd::conv_transpose(x.view, taps.view, hd::stride(2_c), hd::padding(1_c));
  const auto reference = [=](index n, index c, index i, index j) {
    const auto term = [&](index y, index z, index r, index s) {
      return x(n, c, y, z) * taps(r, s);
    };
    const double sum = transposed_sum(i, j, 4, side, term) + bias(c);
    return sum < 0 ? 0.2 * sum : sum;
  };
  return {run_of(hd::assign(out.view, hd::leaky_relu(doubled + bias.view, 0.2))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, out),
          x.data.size() * 2 * 4 * 4};
}

job dense_upsample(nudge by) {
  const int side = by(512);
  const auto x = input<"nchw">(16, 8_c, side, side);
  const auto weights = input<"kcrs">(8_c, 4_c, 3_c, 3_c);
  const auto out = output<"nchw">(16, 4_c, 2 * side, 2 * side);
  const auto doubled = hd::conv_transpose(x.view, weights.view, hd::stride(2_c), hd::padding(1_c),
                                          hd::size(2 * side, 2 * side));
  const auto reference = [=](index n, index c, index i, index j) {
    return transposed_sum(i, j, 3, side, [&](index y, index z, index r, index s) {
      double sum = 0;
      for (index k = 0; k < 8; ++k) sum += x(n, k, y, z) * weights(k, c, r, s);
      return sum;
    });
  };
  return {run_of(hd::assign(out.view, doubled)),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, out),
          x.data.size() * 2 * 4 * 3 * 3};
}

const registration rows{
    {"D8", "upsample by a 4x4 filter", 1.3, upsample_by_filter},
    {"X12", "transposed 3x3, 8 to 4 channels", unscored, dense_upsample},
};

}  // namespace
}  // namespace bench
