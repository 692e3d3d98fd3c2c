// The examples of examples/filters/, whose filters are fused into chains.
#include <numbers>

#include "../../examples/filters/demosaic.hpp"
#include "../../examples/filters/filtered_relu.hpp"
#include "../../examples/filters/harris.hpp"
#include "../../examples/filters/unsharp.hpp"
#include "bands.cuh"

namespace bench {
namespace {

job corners(nudge by) {
  const int h = by(1536);
  const int w = by(2560);
  const auto x = input<"nchw">(16, 3_c, h, w);
  const auto out = output<"nhw">(16, h - 4, w - 4);
  const auto reference = [=](index n, index i, index j) {
    const auto grey = [&](index r, index s) {
      return (0.299 * x(n, 0, r, s)) + (0.587 * x(n, 1, r, s)) + (0.114 * x(n, 2, r, s));
    };
    double xx = 0;
    double yy = 0;
    double xy = 0;
    for (index tap = 0; tap < 9; ++tap) {
      const index r = i + 1 + (tap / 3);
      const index s = j + 1 + (tap % 3);
      double dx = 0;
      double dy = 0;
      for (index k = -1; k <= 1; ++k) {
        dx += (grey(r + k, s + 1) - grey(r + k, s - 1)) / (k == 0 ? 4 : 8);
        dy += (grey(r + 1, s + k) - grey(r - 1, s + k)) / (k == 0 ? 4 : 8);
      }
      xx += dx * dx;
      yy += dy * dy;
      xy += dx * dy;
    }
    return (xx * yy) - (xy * xy) - (0.04 * (xx + yy) * (xx + yy));
  };
  return {run_of(hd::assign(out.view, examples::harris(x.view))),
          {expect(out, tolerance::chained, reference)},
          bytes_of(x, out)};
}

index reflected(index i, index extent) { return i < 0 ? -i : std::min(i, (2 * extent) - 2 - i); }

job sharpen(nudge by) {
  const int h = by(1080);
  const int w = by(1920);
  const auto x = input<"nchw">(8, 3_c, h, w);
  const auto out = output<"nchw">(8, 3_c, h, w);
  const auto reference = [=, taps = bell(9, 2)](index n, index c, index i, index j) {
    double blurred = 0;
    for (index r = 0; r < 9; ++r) {
      for (index s = 0; s < 9; ++s)
        blurred += taps[r] * taps[s] * x(n, c, reflected(i + r - 4, h), reflected(j + s - 4, w));
    }
    return (2.5 * x(n, c, i, j)) - (1.5 * blurred);
  };
  return {run_of(hd::assign(out.view, examples::unsharp(x.view, 2, 1.5F))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, out),
          out.data.size() * 2 * 18};
}

job develop(nudge by) {
  const int h = by(2160);
  const int w = by(3840);
  const auto raw = input<"nhw">(4, h, w);
  const auto out = output<"nchw">(4, 3_c, h, w);
  const auto reference = [=](index n, index c, index i, index j) {
    const auto pair = [&](index r, index s) {
      return raw(n, reflected(i + r, h), reflected(j + s, w)) +
             raw(n, reflected(i - r, h), reflected(j - s, w));
    };
    const double own = raw(n, i, j);
    const double corners = pair(1, 1) + pair(1, -1);
    const bool in_row = i % 2 == c / 2;
    const bool in_column = j % 2 == c / 2;
    if (c == 1 ? i % 2 != j % 2 : in_row && in_column) return own;
    if (c == 1) return ((4 * own) + (2 * (pair(0, 1) + pair(1, 0))) - pair(0, 2) - pair(2, 0)) / 8;
    if (in_row) return ((5 * own) + (4 * pair(0, 1)) - corners - pair(0, 2) + (pair(2, 0) / 2)) / 8;
    if (in_column)
      return ((5 * own) + (4 * pair(1, 0)) - corners - pair(2, 0) + (pair(0, 2) / 2)) / 8;
    return ((6 * own) + (2 * corners) - (1.5 * (pair(0, 2) + pair(2, 0)))) / 8;
  };
  return {run_of(hd::assign(out.view, examples::demosaic(raw.view))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(raw, out)};
}

// A square image with zeros between its pixels, filtered by 12 taps along each axis.
template <class Image, class Taps>
double upsampled(const Image& image, int side, const Taps& taps, index y, index z) {
  double sum = 0;
  for (index r = (y + 5) % 2; r < 12; r += 2) {
    for (index s = (z + 5) % 2; s < 12; s += 2) {
      const index row = (y + 5 - r) / 2;
      const index column = (z + 5 - s) / 2;
      if (inside(row, side) && inside(column, side)) sum += taps(r) * taps(s) * image(row, column);
    }
  }
  return sum;
}

// A layer of StyleGAN3 at 256 by 256, forward or backward.
template <bool Backward>
job activate(nudge by) {
  const int side = by(256);
  const auto x = input<"nchw">(4, 128, side, side);
  const auto dy = input<"nchw">(4, 128, side, side);
  const auto bias = input<"c">(128);
  const auto taps = input<"r">(12_c);
  const auto out = output<"nchw">(4, 128, side, side);
  const auto reference = [=](index n, index c, index i, index j) {
    const auto doubled = [&](const auto& image, double offset, index y, index z) {
      return upsampled([&](index r, index s) { return image(n, c, r, s) + offset; }, side, taps, y,
                       z);
    };
    double sum = 0;
    for (index tap = 0; tap < 144; ++tap) {
      const index y = (2 * i) + (tap / 12) - 5;
      const index z = (2 * j) + (tap % 12) - 5;
      if (!inside(y, index{2} * side) || !inside(z, index{2} * side)) continue;
      const double fine = doubled(x, bias(c), y, z);
      const double slope = 4 * std::numbers::sqrt2 * (fine > 0 ? 1 : 0.2);
      const double backward =
          Backward && std::abs(slope * fine) <= 256 ? slope * doubled(dy, 0, y, z) : 0;
      sum += taps(tap / 12) * taps(tap % 12) *
             (Backward ? backward : std::clamp(slope * fine, -256.0, 256.0));
    }
    return sum;
  };
  const auto y = examples::filtered_relu(hd::let<"x">(x.view), bias.view, taps.view);
  const index products = out.data.size() * ((6 * 6) + (3 * 12));
  if constexpr (Backward) {
    return {run_of(hd::assign(out.view, hd::grad<"x">(y, dy.view))),
            {expect(out, tolerance::lone_sum, reference)},
            bytes_of(x, dy, out),
            3 * products};
  } else {
    return {run_of(hd::assign(out.view, y)),
            {expect(out, tolerance::f32, reference)},
            bytes_of(x, out),
            2 * products};
  }
}

const registration rows{
    {"D5", "Harris corners", 1.3, corners},
    {"F1", "unsharp mask", 0.5, sharpen, "compile"},
    {"F2", "filtered ReLU", 0.5, activate<false>, "compile"},
    {"F3", "its gradient", unscored, activate<true>},
    {"F4", "demosaic", unscored, develop},
};

}  // namespace
}  // namespace bench
