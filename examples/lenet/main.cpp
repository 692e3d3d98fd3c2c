// A small LeNet, with a connection table, learns to tell four shapes apart in noisy pictures. Only
// the forward pass is written down: `grad` derives the rest. Built by a C++ compiler it runs on the
// cpu, and built by nvcc on the gpu.
//
//   g++ -std=c++20 -O3 -fopenmp -Iinclude examples/lenet/main.cpp -o lenet
//   nvcc -std=c++20 -arch=sm_90 -Iinclude -Ikernels -x cu examples/lenet/main.cpp -o lenet
#include <algorithm>
#include <heddle/heddle.hpp>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

#include "pictures.hpp"

#ifdef __CUDACC__
#include <heddle/gpu.cuh>
using executor = heddle::gpu;
#else
using executor = heddle::cpu;
#endif

namespace hd = heddle;
using namespace hd::literals;

namespace {

constexpr int batch = 32;
constexpr int rounds = 10;
constexpr int steps_in_round = 50;
constexpr double learning_rate = 0.2;

// Each plane of the second layer sees three of the first layer's six.
auto connections() {
  // clang-format off
  return hd::taps<"kf">(hd::size(8_c, 3_c), {0, 1, 2,  1, 2, 3,  2, 3, 4,  3, 4, 5,
                                             4, 5, 0,  5, 0, 1,  0, 2, 4,  1, 3, 5});
  // clang-format on
}

// The weights, or their gradients, as views of one array, so that one statement updates them all.
struct layers {
  static constexpr int count = 150 + 6 + 600 + 8 + 128 + 4;

  float* all;

  auto filter1() const { return hd::view<"kcrs">(all, 6_c, 1_c, 5_c, 5_c); }
  auto bias1() const { return hd::view<"c">(all + 150, 6_c); }
  auto filter2() const { return hd::view<"kfrs">(all + 156, 8_c, 3_c, 5_c, 5_c); }
  auto bias2() const { return hd::view<"c">(all + 756, 8_c); }
  auto matrix() const { return hd::view<"kchw">(all + 764, 4_c, 8_c, 2_c, 2_c); }
  auto bias3() const { return hd::view<"k">(all + 892, 4_c); }
};

// The mean of each 2x2 block.
auto subsample(const auto& x) {
  const auto halves = hd::size(hd::rest, 2_c);
  return hd::mean<"rs">(hd::split<"w", "ws">(hd::split<"h", "hr">(x, halves), halves));
}

// 20x20 pixels become 6 planes of 8x8, then 8 planes of 2x2, then a score for each class `k`.
auto scores_of(const auto& images, const layers& w) {
  const auto c1 = hd::conv(images, hd::let<"filter1">(w.filter1()));
  const auto s2 = subsample(hd::relu(c1 + hd::let<"bias1">(w.bias1())));
  const auto c3 = hd::conv_table(s2, hd::let<"filter2">(w.filter2()), connections());
  const auto s4 = subsample(hd::tanh(c3 + hd::let<"bias2">(w.bias2())));
  return hd::sum<"chw">(s4 * hd::let<"matrix">(w.matrix())) + hd::let<"bias3">(w.bias3());
}

auto cross_entropy(const auto& scores, const auto& labels) {
  return hd::mean(hd::log(hd::sum<"k">(hd::exp(scores))) - hd::gather<"k">(scores, labels));
}

// How many pictures have their highest score at their label.
int count_right(const std::vector<float>& scores, const std::vector<int>& labels) {
  int right = 0;
  auto own = scores.begin();
  for (const int label : labels) {
    if (std::max_element(own, own + lenet::classes) - own == label) ++right;
    own += lenet::classes;
  }
  return right;
}

// Returns the mean loss of each round. Every step has new pictures, and is marked before it learns.
std::vector<double> train(const executor& device, std::mt19937& random) {
  auto weights = hd::empty<float, "i">(device, layers::count);
  auto gradients = hd::empty<float, "i">(device, layers::count);
  auto images = hd::empty<float, "nchw">(device, batch, 1_c, lenet::side, lenet::side);
  auto labels = hd::empty<int, "n">(device, batch);
  auto last_scores = hd::empty<float, "nk">(device, batch, lenet::classes);
  auto last_loss = hd::empty<float, "">(device);
  hd::copy(device, weights, lenet::noise(layers::count, 0.15f, random));

  // With the scores and the loss named, all the statements share one pass in each direction.
  const auto scores = hd::let<"scores">(scores_of(images, layers{weights.data()}));
  const auto loss = hd::let<"loss">(cross_entropy(scores, labels));
  const layers d{gradients.data()};
  const auto descend = [&] {
    hd::run(device, hd::assign(last_scores, scores), hd::assign(last_loss, loss),
            hd::assign(d.filter1(), hd::grad<"filter1">(loss)),
            hd::assign(d.bias1(), hd::grad<"bias1">(loss)),
            hd::assign(d.filter2(), hd::grad<"filter2">(loss)),
            hd::assign(d.bias2(), hd::grad<"bias2">(loss)),
            hd::assign(d.matrix(), hd::grad<"matrix">(loss)),
            hd::assign(d.bias3(), hd::grad<"bias3">(loss)));
    hd::run(device, hd::accumulate(weights, gradients, -learning_rate));
  };

  std::vector<double> losses(rounds);
  std::vector<float> seen_scores(last_scores.size());
  std::vector<float> seen_loss(1);
  for (int round = 0; round < rounds; ++round) {
    int right = 0;
    for (int step = 0; step < steps_in_round; ++step) {
      const lenet::pictures data = lenet::draw(batch, random);
      hd::copy(device, images, data.pixels);
      hd::copy(device, labels, data.labels);
      descend();
      hd::copy(device, seen_scores, last_scores);
      hd::copy(device, seen_loss, last_loss);
      losses[round] += seen_loss.front() / steps_in_round;
      right += count_right(seen_scores, data.labels);
    }
    std::cout << "step " << std::setw(3) << (round + 1) * steps_in_round << ": loss " << std::fixed
              << losses[round] << ", accuracy " << 100 * right / (batch * steps_in_round) << "%\n";
  }
  return losses;
}

}  // namespace

int main() try {
  std::mt19937 random;  // NOLINT(*-random-generator-seed): every run prints the same
  const std::vector<double> losses = train(executor{}, random);
  if (losses.back() < losses.front() / 2) return 0;
  std::cerr << "lenet: the loss did not fall to half\n";
  return 1;
} catch (const std::exception& problem) {
  std::cerr << "lenet: " << problem.what() << '\n';
  return 1;
}
