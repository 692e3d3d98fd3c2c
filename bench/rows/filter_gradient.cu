// The row for the gradient of a small dense filter, each of whose weights is a very long sum.
#include "../harness/long_sums.cuh"
#include "operands.cuh"

namespace bench {
namespace {

struct weight_term {
  device_array x;
  device_array dy;

  __device__ double operator()(int weight, int n, int i, int j) const {
    const int k = weight / 75;
    const int c = weight / 25 % 3;
    return double{dy(n, k, i, j)} * x(n, c, i + weight / 5 % 5, j + weight % 5);
  }
};

job filter_gradient(nudge by) {
  const int side = by(512);
  const auto x = input<"nchw">(32, 3_c, side, side);
  const auto dy = input<"nchw">(32, 8_c, side - 4, side - 4);
  const auto dw = output<"kcrs">(8_c, 3_c, 5_c, 5_c);
  const auto gradient = hd::conv_filter_grad<"kcrs">(x.view, dy.view, hd::window(5_c, 5_c));
  const auto sums = long_sums(8 * 3 * 5 * 5, {32, side - 4, side - 4},
                              weight_term{device_array(x.data), device_array(dy.data)});
  return {run_of(hd::assign(dw.view, gradient)),
          {expect_all(dw, tolerance::f32, sums, x, dy)},
          bytes_of(x, dy, dw),
          dy.data.size() * 2 * 3 * 5 * 5};
}

const registration rows{{"B7", "filter gradient, 5x5", 2.2, filter_gradient}};

}  // namespace
}  // namespace bench
