// The job of one small square filter over large images, which several rows do in different ways.
#pragma once

#include "operands.cuh"

namespace bench {

// `program_for(out, x)` gives the valid convolution of the view `x` by `weights`.
template <class Weights, class ProgramFor>
job filter_job(nudge by, const Weights& weights, const ProgramFor& program_for) {
  const int side = by(2048);
  const auto k = static_cast<int>(weights.data.extents().back());
  const auto x = input<"nchw">(16, 1_c, side, side);
  const auto out = output<"nchw">(16, 1_c, side - k + 1, side - k + 1);
  const auto reference = [=](index n, index c, index i, index j) {
    double sum = 0;
    for (index r = 0; r < k; ++r) {
      for (index s = 0; s < k; ++s) sum += x(n, c, i + r, j + s) * weights(r, s);
    }
    return sum;
  };
  return {program_for(out.view, x.view),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, weights, out),
          out.data.size() * 2 * k * k};
}

}  // namespace bench
