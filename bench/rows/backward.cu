// The row for the whole backward pass of a chain: D1's gradients for its input, filter and bias.
#include "../harness/long_sums.cuh"
#include "operands.cuh"

namespace bench {
namespace {

constexpr int batch = 32;
constexpr int channels = 16;
constexpr int tap_count = 25;

// A relu input this near 0 can fall on either side in float, and a single one that does would spoil
// the long sums. So `dy` is made 0 there, and both sides are right.
constexpr double doubtful = 1e-4;

// What the filter sees: the gathered crop, doubled, with zeros around it.
struct doubled_crop {
  device_array x;
  const int* order;
  int side;

  __device__ double operator()(int n, int c, int i, int j) const {
    const bool within = i >= 0 && i < side && j >= 0 && j < side;
    return within ? x(order[n], c, 8 + i / 2, 8 + j / 2) : 0;
  }
};

// The terms of the bias's gradient. They are left in `passed` too, for the filter's.
struct bias_term {
  doubled_crop big;
  const float* taps;
  const float* bias;
  device_array dy;
  device_array passed;

  __device__ double operator()(int c, int n, int i, int j) const {
    double sum = bias[c];
    for (int tap = 0; tap < tap_count; ++tap) {
      sum += big(n, c, i + tap / 5 - 2, j + tap % 5 - 2) * taps[c * tap_count + tap];
    }
    if (fabs(sum) <= doubtful) dy(n, c, i, j) = 0;
    return passed(n, c, i, j) = sum > 0 ? dy(n, c, i, j) : 0;
  }
};

struct tap_term {
  doubled_crop big;
  device_array passed;

  __device__ double operator()(int weight, int n, int i, int j) const {
    const int c = weight / tap_count;
    return passed(n, c, i, j) * big(n, c, i + weight / 5 % 5 - 2, j + weight % 5 - 2);
  }
};

// The gradient for the input at a position. A pixel of the crop becomes 2x2 of the doubled image,
// which reach 6x6 outputs.
template <class Images, class Taps, class Bias>
struct input_gradient {
  Images x;
  Images dy;
  Taps taps;
  Bias bias;
  mirrored<int> order;
  int side;

  bool passes(index source, index c, index i, index j) const {
    double sum = bias(c);
    for (index tap = 0; tap < tap_count; ++tap) {
      const index row = i + tap / 5 - 2;
      const index column = j + tap % 5 - 2;
      if (!inside(row, side) || !inside(column, side)) continue;
      sum += x(source, c, 8 + row / 2, 8 + column / 2) * taps(c, tap / 5, tap % 5);
    }
    return sum > doubtful;
  }

  // The sum of the taps by which an output reads the 2x2 pixels whose first it reads by (r, s).
  double weight(index c, index r, index s) const {
    const auto tap = [&](index y, index z) {
      return inside(y, 5) && inside(z, 5) ? taps(c, y, z) : 0.0;
    };
    return tap(r, s) + tap(r, s + 1) + tap(r + 1, s) + tap(r + 1, s + 1);
  }

  double operator()(index source, index c, index y, index z) const {
    const index n = std::ranges::find(order.host, source) - order.host.begin();
    const index top = 2 * (y - 8);
    const index left = 2 * (z - 8);
    if (!inside(top, side) || !inside(left, side)) return 0;
    double sum = 0;
    for (index i = top - 2; i < top + 4; ++i) {
      for (index j = left - 2; j < left + 4; ++j) {
        if (!inside(i, side) || !inside(j, side) || !passes(source, c, i, j)) continue;
        sum += dy(n, c, i, j) * weight(c, top - i + 2, left - j + 2);
      }
    }
    return sum;
  }
};

job crop_and_filter_gradients(nudge by) {
  const int kept = by(240);
  const int side = 2 * kept;
  const auto order = permutation(batch);
  const auto x = input<"nchw">(batch, 16_c, by(256), by(256));
  const auto taps = input<"crs">(16_c, 5_c, 5_c);
  const auto bias = input<"c">(16_c);
  const auto dy = input<"nchw">(batch, 16_c, side, side);
  const auto dx = output<"nchw">(batch, 16_c, by(256), by(256));
  const auto dtaps = output<"crs">(16_c, 5_c, 5_c);
  const auto dbias = output<"c">(16_c);

  const auto shuffled =
      hd::gather<"n">(hd::let<"x">(x.view), hd::view<"n">(order.device.get(), batch));
  const auto crop = hd::narrow<"hw">(shuffled, hd::start(8, 8), hd::size(kept, kept));
  const auto big = hd::resize(crop, hd::scale(2_c, 2_c), hd::nearest);
  const auto filtered = hd::conv(big, hd::let<"taps">(taps.view), hd::same);
  const auto y = hd::let<"y">(hd::relu(filtered + hd::let<"bias">(bias.view)));
  const auto upstream = hd::let<"dy">(dy.view);

  const array passed(element::f32, dy.data.extents());
  const doubled_crop seen{device_array(x.data), order.device.get(), side};
  const auto bias_sums = long_sums(channels, {batch, side, side},
                                   bias_term{seen, taps.view.data(), bias.view.data(),
                                             device_array(dy.data), device_array(passed)});
  const auto tap_sums =
      long_sums(channels * tap_count, {batch, side, side}, tap_term{seen, device_array(passed)});
  const input_gradient reference{x, dy, taps, bias, order, side};

  return {run_of(hd::assign(dx.view, hd::grad<"x">(y, upstream)),
                 hd::assign(dtaps.view, hd::grad<"taps">(y, upstream)),
                 hd::assign(dbias.view, hd::grad<"bias">(y, upstream))),
          {expect(dx, tolerance::f32, reference), expect_all(dtaps, tolerance::f32, tap_sums),
           expect_all(dbias, tolerance::f32, bias_sums)},
          bytes_of(dy, dx) + bytes_of(dy) / 4,  // the crop is a quarter of dy
          dy.data.size() * 3 * 2 * tap_count};  // the convolution, and its two adjoints
}

const registration rows{{"E1", "D1's three gradients", 5.0, crop_and_filter_gradients}};

}  // namespace
}  // namespace bench
