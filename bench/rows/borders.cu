// Rows for the gradients of taking a border off and of putting one on. They never read `x`.
#include "operands.cuh"

namespace bench {
namespace {

job narrow_gradient(nudge by) {
  const int h = by(199);
  const int w = by(333);
  const auto x = output<"nchw">(8, 256_c, by(200), by(336));
  const auto dy = input<"nchw">(8, 256_c, h, w);
  const auto dx = output<"nchw">(8, 256_c, by(200), by(336));
  const auto y = hd::narrow<"hw">(hd::let<"x">(x.view), hd::start(0, 0), hd::size(h, w));
  const auto reference = [=](index n, index c, index i, index j) {
    return i < h && j < w ? dy(n, c, i, j) : 0.0;
  };
  return {run_of(hd::assign(dx.view, hd::grad<"x">(y, dy.view))),
          {expect(dx, tolerance::exact, reference, x)},
          bytes_of(dy, dx)};
}

// The positions that repeat pixel i when a line is reflected by `width` at both ends.
std::vector<index> reflections(index i, index extent, index width) {
  std::vector<index> found{width + i};
  if (i > 0 && i <= width) found.push_back(width - i);
  const index last = extent - 1;
  if (i < last && last - i <= width) found.push_back(width + last + (last - i));
  return found;
}

job reflect_gradient(nudge by) {
  const int side = by(256);
  const auto x = output<"nchw">(16, 64_c, side, side);
  const auto dy = input<"nchw">(16, 64_c, side + 6, side + 6);
  const auto dx = output<"nchw">(16, 64_c, side, side);
  const auto y = hd::pad<"hw">(hd::let<"x">(x.view), hd::before(3_c), hd::after(3_c), hd::reflect);
  const auto reference = [=](index n, index c, index i, index j) {
    double sum = 0;
    for (const index row : reflections(i, side, 3)) {
      for (const index column : reflections(j, side, 3)) sum += dy(n, c, row, column);
    }
    return sum;
  };
  return {run_of(hd::assign(dx.view, hd::grad<"x">(y, dy.view))),
          {expect(dx, tolerance::f32, reference, x)},
          bytes_of(dy, dx)};
}

const registration rows{
    {"A2", "narrow's gradient", 1.05, narrow_gradient},
    {"X11", "reflect padding's gradient", unscored, reflect_gradient},
};

}  // namespace
}  // namespace bench
