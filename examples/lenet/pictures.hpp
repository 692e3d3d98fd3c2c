// The data that the network learns from: a plus, a cross, a ring or a square somewhere in noise.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace lenet {

constexpr int side = 20;
constexpr int classes = 4;

struct pictures {
  std::vector<float> pixels;
  std::vector<int> labels;
};

inline std::vector<float> noise(int count, float deviation, std::mt19937& random) {
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return normal(random); });
  return values;
}

// Whether a shape with this radius passes through the pixel (y, x) from its centre.
inline bool on_shape(int label, int radius, int y, int x) {
  const int reach = std::max(std::abs(y), std::abs(x));
  if (reach > radius) return false;
  switch (label) {
    case 0:
      return y == 0 || x == 0;
    case 1:
      return y == x || y == -x;
    case 2:
      return std::lround(std::hypot(y, x)) == radius;
    default:
      return reach == radius;
  }
}

inline pictures draw(int count, std::mt19937& random) {
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  pictures result{noise(count * side * side, 0.3f, random), std::vector<int>(count)};
  auto pixel = result.pixels.begin();
  for (int& label : result.labels) {
    label = between(0, classes - 1);
    const int radius = between(4, 6);
    const int top = between(-12, -7);
    const int left = between(-12, -7);
    for (int y = top; y < top + side; ++y) {
      for (int x = left; x < left + side; ++x) *pixel++ += on_shape(label, radius, y, x) ? 1.0f : 0;
    }
  }
  return result;
}

}  // namespace lenet
