// The row for a convolution with a connection table.
#include "operands.cuh"

namespace bench {
namespace {

job connection_table(nudge by) {
  const int side = by(1024);
  const auto planes = random_indices(64 * 4, 16);
  const auto x = input<"nchw">(1, 16_c, side, side);
  const auto weights = input<"kfrs">(64_c, 4_c, 5_c, 5_c);
  const auto out = output<"nchw">(1, 64_c, side - 4, side - 4);
  const auto y =
      hd::conv_table(x.view, weights.view, hd::view<"kf">(planes.device.get(), 64_c, 4_c));
  const auto reference = [=](index n, index k, index i, index j) {
    double sum = 0;
    for (index f = 0; f < 4; ++f) {
      for (index r = 0; r < 5; ++r) {
        for (index s = 0; s < 5; ++s) {
          sum += x(n, planes.host[k * 4 + f], i + r, j + s) * weights(k, f, r, s);
        }
      }
    }
    return sum;
  };
  return {run_of(hd::assign(out.view, y)),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, weights, out),
          out.data.size() * 2 * 4 * 5 * 5};
}

const registration rows{{"B6", "connection table, 5x5", 1.7, connection_table}};

}  // namespace
}  // namespace bench
