// References for interpolation: the taps of each output, and an image blended by them.
#pragma once

#include <cmath>

#include "operands.cuh"

namespace bench {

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

inline band linear_band(int in, int out) {
  return band_of(in, out, 1, [](double d) { return 1 - d; });
}

inline band antialiased_cubic_band(int in, int out) {
  const double width = static_cast<double>(in) / out;
  return band_of(in, out, 2 * width, [&](double d) {
    const double t = d / width;
    return t < 1 ? 1.5 * t * t * t - 2.5 * t * t + 1 : -0.5 * t * t * t + 2.5 * t * t - 4 * t + 2;
  });
}

inline band transposed(const band& forward, int in) {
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

// A Gaussian's weights, which add up to 1.
inline std::vector<double> bell(int count, double sigma) {
  std::vector<double> weights(count);
  double total = 0;
  for (int i = 0; i < count; ++i)
    total += weights[i] = std::exp(-std::pow((i - ((count - 1) / 2.0)) / sigma, 2) / 2);
  for (double& weight : weights) weight /= total;
  return weights;
}

// A value of the channel c, from 0 to 255, in ImageNet's deviations from its mean.
inline double normalised(double value, index c) {
  return (value - std::array{123.7, 116.3, 103.5}.at(c)) / std::array{58.4, 57.1, 57.4}.at(c);
}

}  // namespace bench
