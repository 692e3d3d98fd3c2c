// Rows that interpolate.
#include <cmath>
#include <random>

#include "operands.cuh"

namespace bench {
namespace {

struct tap {
  index pixel;
  double weight;
};

// The taps of each output along one axis.
using band = std::vector<std::vector<tap>>;

// Pixel centres at halves. `kernel` reaches `support` pixels, and taps outside read the edge.
template <class Kernel>
band band_of(int in, int out, double support, const Kernel& kernel) {
  band result(out);
  for (int j = 0; j < out; ++j) {
    const double centre = (j + 0.5) * in / out - 0.5;
    double total = 0;
    for (auto i = static_cast<index>(std::ceil(centre - support));
         static_cast<double>(i) <= centre + support; ++i) {
      result[j].push_back(
          {std::clamp<index>(i, 0, in - 1), kernel(std::abs(static_cast<double>(i) - centre))});
      total += result[j].back().weight;
    }
    for (tap& t : result[j]) t.weight /= total;
  }
  return result;
}

band linear_band(int in, int out) {
  return band_of(in, out, 1, [](double d) { return 1 - d; });
}

band antialiased_cubic_band(int in, int out) {
  const double width = static_cast<double>(in) / out;
  return band_of(in, out, 2 * width, [&](double d) {
    const double t = d / width;
    return t < 1 ? 1.5 * t * t * t - 2.5 * t * t + 1 : -0.5 * t * t * t + 2.5 * t * t - 4 * t + 2;
  });
}

band transposed(const band& forward, int in) {
  band result(in);
  for (index j = 0; j < std::ssize(forward); ++j) {
    for (const tap& t : forward[j]) result[t.pixel].push_back({j, t.weight});
  }
  return result;
}

// The reference for an image whose rows and columns are blended so.
template <class Image>
auto blended(const Image& x, const band& down, const band& along) {
  return [=](index n, index c, index i, index j) {
    double sum = 0;
    for (const tap& r : down[i]) {
      for (const tap& s : along[j]) sum += r.weight * s.weight * x(n, c, r.pixel, s.pixel);
    }
    return sum;
  };
}

job enlarge(nudge by) {
  const int side = by(128);
  const auto x = input<"nchw", __half>(16, 150_c, side, side);
  const auto out = output<"nchw", __half>(16, 150_c, 2 * side, 2 * side);
  const band taps = linear_band(side, 2 * side);
  return {
      run_of(hd::assign(out.view, hd::resize(x.view, hd::size(2 * side, 2 * side), hd::linear))),
      {expect(out, tolerance::f16, blended(x, taps, taps))},
      bytes_of(x, out)};
}

job enlarge_gradient(nudge by) {
  const int side = by(128);
  const auto x = output<"nchw">(8, 150_c, side, side);
  const auto dy = input<"nchw">(8, 150_c, 2 * side, 2 * side);
  const auto dx = output<"nchw">(8, 150_c, side, side);
  const auto y = hd::resize(hd::let<"x">(x.view), hd::size(2 * side, 2 * side), hd::linear);
  const band taps = transposed(linear_band(side, 2 * side), side);
  return {run_of(hd::assign(dx.view, hd::grad<"x">(y, dy.view))),
          {expect(dx, tolerance::f32, blended(dy, taps, taps), x)},
          bytes_of(dy, dx)};
}

job shrink(nudge by) {
  const auto x = input<"nchw">(32, 3_c, by(1080), by(1920));
  const auto out = output<"nchw">(32, 3_c, by(224), by(398));
  const auto y = hd::resize(x.view, hd::size(by(224), by(398)), hd::cubic(-0.5), hd::antialias);
  const auto reference = blended(x, antialiased_cubic_band(by(1080), by(224)),
                                 antialiased_cubic_band(by(1920), by(398)));
  return {
      run_of(hd::assign(out.view, y)), {expect(out, tolerance::f32, reference)}, bytes_of(x, out)};
}

// BGR frames of h by w are resized to `rows` by `columns`, padded above and below to `height`, and
// stored as normalised RGB.
job letterbox(int batch, int h, int w, int rows, int columns, int height) {
  std::vector<std::uint8_t> pixels(std::size_t{3} * batch * h * w);
  std::minstd_rand random(static_cast<unsigned>(pixels.size()));
  std::ranges::generate(pixels, [&] { return static_cast<std::uint8_t>(random() >> 8U); });
  const auto frames = std::make_shared<mirrored<std::uint8_t>>(std::move(pixels));
  const auto out = output<"nchw", __half>(batch, 3_c, height, columns);
  const int top = (height - rows) / 2;
  const std::array<float, 3> means{123.7F, 116.3F, 103.5F};
  const std::array<float, 3> gains{1 / 58.4F, 1 / 57.1F, 1 / 57.4F};

  const auto x = hd::view<"nhwc">(frames->device.get(), batch, h, w, 3_c);
  const auto small = hd::resize(hd::flip<"c">(x), hd::size(rows, columns), hd::linear);
  const auto boxed =
      hd::pad<"h">(small, hd::before(top), hd::after(height - rows - top), hd::fill(114));
  const auto y =
      (boxed - hd::taps<"c">(hd::size(3_c), means)) * hd::taps<"c">(hd::size(3_c), gains);

  const auto pixel = [=](index n, index c, index i, index j) {
    return frames->host[((n * h + i) * w + j) * 3 + 2 - c];
  };
  const auto resized = blended(pixel, linear_band(h, rows), linear_band(w, columns));
  const auto reference = [=](index n, index c, index i, index j) {
    return ((inside(i - top, rows) ? resized(n, c, i - top, j) : 114) - means.at(c)) * gains.at(c);
  };
  return {run_of(hd::assign(out.view, y)),
          {expect(out, tolerance::f16, reference)},
          std::ssize(frames->host) + bytes_of(out)};
}

const registration rows{
    {"A10", "linear x2, f16", 1.3, enlarge},
    {"A11", "its gradient", 1.3, enlarge_gradient},
    {"A13", "cubic with antialias", 1.6, shrink},
    {"D2", "letterbox", 1.35,
     [](nudge by) { return letterbox(64, by(720), by(1280), by(360), by(640), by(640)); }},
    {"D2b", "letterbox, by 2/3", 2.0,
     [](nudge by) { return letterbox(32, by(1080), by(1920), by(720), by(1280), by(736)); }},
};

}  // namespace
}  // namespace bench
