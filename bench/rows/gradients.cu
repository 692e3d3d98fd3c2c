// Rows for the gradients of operators that may read an element many times. They never read `x`.
#include "operands.cuh"

namespace bench {
namespace {

job gather_gradient(nudge by) {
  const int batch = 8192;
  const auto order = permutation(batch);
  const auto x = output<"nchw">(batch, 256_c, by(7), by(7));
  const auto dy = input<"nchw">(batch, 256_c, by(7), by(7));
  const auto dx = output<"nchw">(batch, 256_c, by(7), by(7));
  const auto y = hd::gather<"n">(hd::let<"x">(x.view), hd::view<"n">(order.device.get(), batch));
  const auto reference = [=](index n, index c, index i, index j) {
    return dy(std::ranges::find(order.host, n) - order.host.begin(), c, i, j);
  };
  return {run_of(hd::assign(dx.view, hd::grad<"x">(y, dy.view))),
          {expect(dx, tolerance::exact, reference, x)},
          bytes_of(dy, dx)};
}

// For each of `from` pixels, those of the `to` outputs that read it.
std::vector<std::vector<index>> readers(int from, int to) {
  std::vector<std::vector<index>> found(from);
  for (index i = 0; i < to; ++i) found[aligned_source(i, from, to)].push_back(i);
  return found;
}

job nearest_gradient(nudge by) {
  const int h = by(400);
  const int w = by(711);
  const auto x = output<"nchw">(8, 64_c, by(180), by(320));
  const auto dy = input<"nchw">(8, 64_c, h, w);
  const auto dx = output<"nchw">(8, 64_c, by(180), by(320));
  const auto y = hd::resize(hd::let<"x">(x.view), hd::size(h, w), hd::nearest, hd::align_corners);
  const auto down = readers(by(180), h);
  const auto along = readers(by(320), w);
  const auto reference = [=](index n, index c, index i, index j) {
    double sum = 0;
    for (const index row : down[i]) {
      for (const index column : along[j]) sum += dy(n, c, row, column);
    }
    return sum;
  };
  return {run_of(hd::assign(dx.view, hd::grad<"x">(y, dy.view))),
          {expect(dx, tolerance::f32, reference, x)},
          bytes_of(dy, dx),
          dy.data.size()};
}

const registration rows{
    {"A4", "gather's gradient", 1.15, gather_gradient},
    {"A9", "nearest resize's gradient", 1.1, nearest_gradient},
};

}  // namespace
}  // namespace bench
