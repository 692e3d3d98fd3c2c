// Rows that fuse several operators into one launch.
#include "operands.cuh"

namespace bench {
namespace {

// Gather, narrow, nearest x2, depthwise 5x5, bias and relu, stored as NCHW or NHWC.
template <bool ChannelsLast>
job crop_and_filter(nudge by) {
  const int batch = 32;
  const int kept = by(240);
  const int side = 2 * kept;
  const auto order = permutation(batch);
  const auto x = input<"nchw">(batch, 16_c, by(256), by(256));
  const auto taps = input<"crs">(16_c, 5_c, 5_c);
  const auto bias = input<"c">(16_c);

  const auto shuffled = hd::gather<"n">(x.view, hd::view<"n">(order.device.get(), batch));
  const auto crop = hd::narrow<"hw">(shuffled, hd::start(8, 8), hd::size(kept, kept));
  const auto big = hd::resize(crop, hd::scale(2_c, 2_c), hd::nearest);
  const auto y = hd::relu(hd::conv(big, taps.view, hd::same) + bias.view);

  const auto reference = [=](index n, index c, index i, index j) {
    double sum = bias(c);
    for (index r = 0; r < 5; ++r) {
      for (index s = 0; s < 5; ++s) {
        const index row = i + r - 2;
        const index column = j + s - 2;
        if (!inside(row, side) || !inside(column, side)) continue;
        sum += x(order.host[n], c, 8 + row / 2, 8 + column / 2) * taps(c, r, s);
      }
    }
    return std::max(sum, 0.0);
  };
  const auto stored_in = [&](const auto& out, const auto& in_its_order) {
    return job{run_of(hd::assign(out.view, y)),
               {expect(out, tolerance::f32, in_its_order)},
               bytes_of(out) + bytes_of(out) / 4,  // the crop is a quarter of the output
               out.data.size() * 2 * 5 * 5};
  };
  if constexpr (ChannelsLast) {
    return stored_in(output<"nhwc">(batch, side, side, 16_c),
                     [=](index n, index i, index j, index c) { return reference(n, c, i, j); });
  } else {
    return stored_in(output<"nchw">(batch, 16_c, side, side), reference);
  }
}

// A feature pyramid's top-down step: a level plus the next coarser one, doubled and trimmed.
job upsample_and_add(nudge by) {
  const int h = by(199);
  const int w = by(333);
  const auto fine = input<"nchw">(8, 256_c, h, w);
  const auto coarse = input<"nchw">(8, 256_c, (h + 1) / 2, (w + 1) / 2);
  const auto out = output<"nchw">(8, 256_c, h, w);
  const auto doubled = hd::resize(coarse.view, hd::scale(2_c, 2_c), hd::nearest);
  const auto reference = [=](index n, index c, index i, index j) {
    return fine(n, c, i, j) + coarse(n, c, i / 2, j / 2);
  };
  return {run_of(hd::assign(out.view, fine.view + hd::narrow_as<"hw">(doubled, fine.view))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(fine, coarse, out),
          out.data.size()};
}

const registration rows{
    {"D1", "crop, resize, filter", 1.45, crop_and_filter<false>},
    {"D3", "upsample and add", 1.05, upsample_and_add},
    {"X1", "D1 with NHWC out", unscored, crop_and_filter<true>},
};

}  // namespace
}  // namespace bench
