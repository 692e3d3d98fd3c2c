// Rows that unfold an image into windows, or fold windows back: im2col and col2im.
#include "operands.cuh"

namespace bench {
namespace {

// col2im of square windows, with padding 1, to `batch` images of 64 x h x w.
template <class T, int Taps, int Stride>
job col2im(int batch, int h, int w, double tolerance) {
  const int rows = (h + 2 - Taps) / Stride + 1;
  const int columns = (w + 2 - Taps) / Stride + 1;
  const hd::constant<Taps> taps{};
  const auto x = input<"ncrshw", T>(batch, 64_c, taps, taps, rows, columns);
  const auto out = output<"nchw", T>(batch, 64_c, h, w);
  const auto folded =
      hd::col2im(x.view, hd::size(h, w), hd::stride(hd::constant<Stride>{}), hd::padding(1_c));
  const auto reference = [=](index n, index c, index i, index j) {
    double sum = 0;
    for (index r = 0; r < Taps; ++r) {
      for (index s = 0; s < Taps; ++s) {
        const index top = i + 1 - r;
        const index left = j + 1 - s;
        if (top % Stride != 0 || left % Stride != 0) continue;
        if (!inside(top / Stride, rows) || !inside(left / Stride, columns)) continue;
        sum += x(n, c, r, s, top / Stride, left / Stride);
      }
    }
    return sum;
  };
  return {run_of(hd::assign(out.view, folded)),
          {expect(out, tolerance, reference)},
          bytes_of(x, out),
          x.data.size()};
}

job dense_col2im(nudge by) { return col2im<float, 3, 1>(16, by(112), by(112), tolerance::f32); }
job strided_col2im(nudge by) { return col2im<__half, 4, 2>(32, by(128), by(128), tolerance::f16); }

job dilated_im2col(nudge by) {
  const int side = by(112);
  const auto x = input<"nchw">(16, 64_c, side, side);
  const auto out = output<"ncrshw">(16, 64_c, 3_c, 3_c, side, side);
  const auto unfolded =
      hd::im2col(x.view, hd::window(3_c, 3_c), hd::dilation(2_c), hd::padding(2_c));
  const auto reference = [=](index n, index c, index r, index s, index i, index j) {
    const index row = i + 2 * r - 2;
    const index column = j + 2 * s - 2;
    return inside(row, side) && inside(column, side) ? x(n, c, row, column) : 0.0;
  };
  return {run_of(hd::assign(out.view, unfolded)),
          {expect(out, tolerance::exact, reference)},
          bytes_of(x, out)};
}

const registration rows{
    {"A5", "col2im 3x3", 1.08, dense_col2im},
    {"A6", "col2im 4x4 stride 2, f16", 1.15, strided_col2im},
    {"A7", "im2col 3x3 dilation 2", 1.08, dilated_im2col},
};

}  // namespace
}  // namespace bench
