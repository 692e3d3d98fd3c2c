// Rows that only move data: narrow, gather and nearest resize.
#include "operands.cuh"

namespace bench {
namespace {

template <class T>
job narrow(nudge by) {
  const int h = by(199);
  const int w = by(333);
  const auto x = input<"nchw", T>(8, 256_c, by(200), by(336));
  const auto out = output<"nchw", T>(8, 256_c, h, w);
  return {run_of(hd::assign(out.view, hd::narrow<"hw">(x.view, hd::start(0, 0), hd::size(h, w)))),
          {expect(out, tolerance::exact, x)},
          2 * bytes_of(out)};
}

job gather(nudge by) {
  const int batch = 8192;
  const auto order = permutation(batch);
  const auto x = input<"nchw">(batch, 256_c, by(7), by(7));
  const auto out = output<"nchw">(batch, 256_c, by(7), by(7));
  const auto gathered = hd::gather<"n">(x.view, hd::view<"n">(order.device.get(), batch));
  const auto reference = [=](index n, index c, index i, index j) {
    return x(order.host[n], c, i, j);
  };
  return {run_of(hd::assign(out.view, gathered)),
          {expect(out, tolerance::exact, reference)},
          bytes_of(x, out)};
}

job nearest(nudge by) {
  const int h = by(400);
  const int w = by(711);
  const auto x = input<"nchw">(8, 64_c, by(180), by(320));
  const auto out = output<"nchw">(8, 64_c, h, w);
  const auto resized = hd::resize(x.view, hd::size(h, w), hd::nearest, hd::align_corners);
  const auto reference = [=](index n, index c, index i, index j) {
    return x(n, c, aligned_source(i, by(180), h), aligned_source(j, by(320), w));
  };
  return {run_of(hd::assign(out.view, resized)),
          {expect(out, tolerance::exact, reference)},
          bytes_of(x, out)};
}

const registration rows{
    {"A1", "narrow", 1.05, narrow<float>},
    {"A3", "gather", 1.06, gather},
    {"A8", "nearest resize", 1.1, nearest},
    {"X4", "narrow, f16", unscored, narrow<__half>},
};

}  // namespace
}  // namespace bench
