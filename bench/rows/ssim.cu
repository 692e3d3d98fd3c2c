// The rows for the SSIM example: its value, and its value with its gradient.
#include "../../examples/filters/ssim.hpp"

#include "../harness/long_sums.cuh"
#include "bands.cuh"

namespace bench {
namespace {

// From random values to two similar pictures in [0, 1).
__host__ __device__ float first_picture(float a) { return (a + 1) / 2; }
__host__ __device__ float second_picture(float a, float b) {
  return (0.7F * first_picture(a)) + (0.3F * first_picture(b));
}

struct make_pictures {
  device_array x;
  device_array y;

  __device__ double operator()(int c, int n, int i, int j) const {
    y(n, c, i, j) = second_picture(x(n, c, i, j), y(n, c, i, j));
    return x(n, c, i, j) = first_picture(x(n, c, i, j));
  }
};

// One pixel's similarity, and its slopes in the means of x, x * x and x * y.
struct similarity {
  double value, by_x, by_xx, by_xy;
};

struct window {
  double taps[11];
  int height;
  int width;

  template <class X, class Y>
  __host__ __device__ similarity around(int i, int j, const X& x, const Y& y) const {
    double mx = 0;
    double my = 0;
    double squares = 0;
    double xy = 0;
    for (int tap = 0; tap < 121; ++tap) {
      const int r = i + (tap / 11) - 5;
      const int s = j + (tap % 11) - 5;
      if (r < 0 || r >= height || s < 0 || s >= width) continue;
      const double weight = taps[tap / 11] * taps[tap % 11];
      const double a = x(r, s);
      const double b = y(r, s);
      mx += weight * a;
      my += weight * b;
      squares += weight * ((a * a) + (b * b));
      xy += weight * a * b;
    }
    const double light = (2 * mx * my) + 1e-4;
    const double shape = (2 * (xy - (mx * my))) + 9e-4;
    const double lights = (mx * mx) + (my * my) + 1e-4;
    const double shapes = squares - (mx * mx) - (my * my) + 9e-4;
    const double value = light * shape / (lights * shapes);
    return {value,
            (2 * my * (shape - light) / (lights * shapes)) -
                (2 * mx * value * ((1 / lights) - (1 / shapes))),
            -value / shapes, 2 * light / (lights * shapes)};
  }
};

struct plane_of {
  device_array all;
  int n;
  int c;
  __device__ double operator()(int i, int j) const { return all(n, c, i, j); }
};

struct similarity_term {
  window blur;
  device_array x;
  device_array y;

  __device__ double operator()(int c, int n, int i, int j) const {
    return blur.around(i, j, plane_of{x, n, c}, plane_of{y, n, c}).value;
  }
};

// The pixels up to 10 away from one.
struct patch {
  int top;
  int left;
  double values[21][21] = {};
  __host__ __device__ double operator()(int i, int j) const { return values[i - top][j - left]; }
};

template <class Operand>
double gradient_at(const window& blur, const Operand& a, const Operand& b, index n, index c, int i,
                   int j) {
  patch x{i - 10, j - 10};
  patch y = x;
  for (int r = std::max(x.top, 0); r <= std::min(i + 10, blur.height - 1); ++r) {
    for (int s = std::max(x.left, 0); s <= std::min(j + 10, blur.width - 1); ++s) {
      const auto own = static_cast<float>(a(n, c, r, s));
      x.values[r - x.top][s - x.left] = first_picture(own);
      y.values[r - x.top][s - x.left] = second_picture(own, static_cast<float>(b(n, c, r, s)));
    }
  }
  double sum = 0;
  for (int tap = 0; tap < 121; ++tap) {
    const int r = i + (tap / 11) - 5;
    const int s = j + (tap % 11) - 5;
    if (!inside(r, blur.height) || !inside(s, blur.width)) continue;
    const similarity slopes = blur.around(r, s, x, y);
    sum += blur.taps[tap / 11] * blur.taps[tap % 11] *
           (slopes.by_x + (2 * x(i, j) * slopes.by_xx) + (y(i, j) * slopes.by_xy));
  }
  return sum;
}

template <bool WithGradient>
job compare(nudge by) {
  window blur{{}, by(1080), by(1920)};
  std::ranges::copy(bell(11, 1.5), blur.taps);
  const pixels all{8, blur.height, blur.width};
  const auto x = input<"nchw">(8, 3_c, all.height, all.width);
  const auto y = input<"nchw">(8, 3_c, all.height, all.width);
  const auto value = output<"">();
  long_sums(3, all, make_pictures{device_array(x.data), device_array(y.data)});
  const auto sums =
      long_sums(3, all, similarity_term{blur, device_array(x.data), device_array(y.data)});
  const index count = x.data.size();
  const expectation mean =
      expect_all(value, tolerance::chained,
                 {(sums[0] + sums[1] + sums[2]) / static_cast<double>(count)}, x, y);

  // The direct method has five separable filters and 20 more operations; the gradient adds three.
  if constexpr (WithGradient) {
    const auto dx = output<"nchw">(8, 3_c, all.height, all.width);
    const auto reference = [=](index n, index c, index i, index j) {
      return gradient_at(blur, x, y, n, c, static_cast<int>(i), static_cast<int>(j)) /
             static_cast<double>(count);
    };
    return {examples::with_ssim_gradient(x.view, y.view, value.view, dx.view,
                                         [](const auto&... both) { return run_of(both...); }),
            {expect(dx, tolerance::chained, reference), mean},
            bytes_of(x, y, dx),
            count * 400};
  } else {
    return {run_of(hd::assign(value.view, examples::ssim(x.view, y.view))),
            {mean},
            bytes_of(x, y),
            count * 240};
  }
}

// The targets are 0.55 and 0.6 times what the hand-written fused-ssim kernels take on an H100,
// where they run at 910 / 189 and 2464 / 315 times the floor.
const registration rows{
    {"D4", "mean SSIM", 0.55 * 910 / 189, compare<false>},
    {"E2", "with its gradient", 0.6 * 2464 / 315, compare<true>},
};

}  // namespace
}  // namespace bench
