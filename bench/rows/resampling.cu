// Rows that interpolate.
#include "../../examples/vision/letterbox.hpp"
#include "bands.cuh"

namespace bench {
namespace {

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

job enlarge_channels_last(nudge by) {
  const int side = by(128);
  const auto x = input<"nhwc", __half>(16, side, side, 128_c);
  const auto out = output<"nhwc", __half>(16, 2 * side, 2 * side, 128_c);
  const band taps = linear_band(side, 2 * side);
  const auto resized =
      blended([=](index n, index c, index i, index j) { return x(n, i, j, c); }, taps, taps);
  return {
      run_of(hd::assign(out.view, hd::resize(x.view, hd::size(2 * side, 2 * side), hd::linear))),
      {expect(out, tolerance::f16,
              [=](index n, index i, index j, index c) { return resized(n, c, i, j); })},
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
  const auto x = input<"nhwc", std::uint8_t>(batch, h, w, 3_c);
  const auto out = output<"nchw", __half>(batch, 3_c, height, columns);
  const int top = (height - rows) / 2;
  const auto y = examples::letterbox(x.view, rows, columns, height, columns);
  const auto pixel = [=](index n, index c, index i, index j) { return x(n, i, j, 2 - c); };
  const auto resized = blended(pixel, linear_band(h, rows), linear_band(w, columns));
  const auto reference = [=](index n, index c, index i, index j) {
    return normalised(inside(i - top, rows) ? resized(n, c, i - top, j) : 114, c);
  };
  return {
      run_of(hd::assign(out.view, y)), {expect(out, tolerance::f16, reference)}, bytes_of(x, out)};
}

// Interleaved frames of 1080 by 1920 become interleaved frames of the same type.
template <class T = std::uint8_t, class... Options>
job resize_pixels(nudge by, int rows, int columns, band (*taps)(int, int), Options... options) {
  const auto x = input<"nhwc", T>(32, by(1080), by(1920), 3_c);
  const auto out = output<"nhwc", T>(32, by(rows), by(columns), 3_c);
  const auto resized = blended([=](index n, index c, index i, index j) { return x(n, i, j, c); },
                               taps(by(1080), by(rows)), taps(by(1920), by(columns)));
  const auto reference = [=](index n, index i, index j, index c) {
    return std::clamp(std::nearbyint(resized(n, c, i, j)), 0.0,
                      1.0 * std::numeric_limits<T>::max());
  };
  return {
      run_of(hd::assign(out.view, hd::resize(x.view, hd::size(by(rows), by(columns)), options...))),
      {expect(out, tolerance::f16, reference)},
      bytes_of(x, out)};
}

const registration rows{
    {"A10", "linear x2, f16", 1.3, enlarge},
    {"A11", "its gradient", 1.3, enlarge_gradient},
    {"A13", "cubic with antialias", 1.6, shrink},
    {"D2", "letterbox", 1.35,
     [](nudge by) { return letterbox(64, by(720), by(1280), by(360), by(640), by(640)); }},
    {"D2b", "letterbox, by 2/3", 2.0,
     [](nudge by) { return letterbox(32, by(1080), by(1920), by(720), by(1280), by(736)); }},
    {"X13", "linear, u8 HWC", unscored,
     [](nudge by) { return resize_pixels(by, 720, 1280, linear_band, hd::linear); }},
    {"X14", "A13 in u8 HWC", unscored,
     [](nudge by) {
       return resize_pixels(by, 224, 398, antialiased_cubic_band, hd::cubic(-0.5), hd::antialias);
     }},
    {"X15", "X13 in u16", unscored,
     [](nudge by) { return resize_pixels<std::uint16_t>(by, 720, 1280, linear_band, hd::linear); }},
    {"X16", "A10 in NHWC", unscored, enlarge_channels_last},
};

}  // namespace
}  // namespace bench
