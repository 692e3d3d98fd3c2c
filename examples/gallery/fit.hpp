// Fits one picture to another, by climbing the gradient of their structural similarity.
#pragma once

#include <array>
#include <iomanip>
#include <iostream>
#include <random>
#include <stdexcept>

#include "../filters/ssim.hpp"
#include "picture.hpp"

namespace gallery {

// Uniform from 0.4 to 0.6, and the same every time.
inline picture noise(int h, int w) {
  std::mt19937 random;  // NOLINT(*-random-generator-seed)
  auto result = hd::empty<float, "chw">(device, 3_c, h, w);
  std::vector<float> values(result.size());
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(0.4f, 0.6f)(random); });
  hd::copy(device, result, values);
  return result;
}

// The first guess, the last, and the target, which is `x` at a small size. Throws unless the
// similarity rises.
inline demo::image ssim(const picture& x) {
  constexpr int steps = 60;
  constexpr float momentum = 0.9f;
  const auto [h, w] = fitted(x, 192);
  const auto target = resized(x, h, w);
  // The SSIM is a mean, so its slope in one pixel falls with their number.
  const float rate = 0.002f * static_cast<float>(target.size());

  auto guess = noise(h, w);
  auto velocity = scaled(target, 0);
  auto gradient = scaled(target, 0);
  auto value = hd::empty<float, "">(device);
  const auto run = [](const auto&... statements) { hd::run(device, statements...); };

  std::array<float, 1> before{};
  std::array<float, 1> now{};
  for (int step = 0;; ++step) {
    examples::with_ssim_gradient(guess, target, value, gradient, run);
    if (step % 10 == 0) {
      hd::copy(device, now, value);
      std::cout << "step " << std::setw(2) << step << ": SSIM " << std::fixed << now[0] << '\n';
    }
    if (step == 0) before = now;
    if (step == steps) break;
    run(hd::accumulate(velocity, gradient, rate, momentum));
    run(hd::assign(guess, hd::clamp(guess + velocity, 0, 1)));
  }
  if (now[0] > before[0]) return side_by_side(noise(h, w), guess, target);
  throw std::runtime_error("the SSIM did not rise");
}

}  // namespace gallery
