// The manual's snippets that no other example or test holds, each with a check of what it gives.
//
// usage: manual [PICTURE.png]    also writes the README's picture, which is docs/edges.png
#include <heddle/heddle.hpp>
#include <heddle/nn.hpp>
#include <heddle/vision.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "demo/pipeline.hpp"

namespace hd = heddle;
using namespace hd::literals;

namespace {

using floats = std::vector<float>;
using bytes = std::vector<std::uint8_t>;

constexpr hd::cpu executor;

void require(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error("it is not true that " + claim);
}

bool is_near(const floats& actual, const floats& expected) {
  return std::ranges::equal(actual, expected,
                            [](float a, float b) { return std::abs(a - b) < 1e-3f; });
}

void find_edges(const std::uint8_t* pixels, int h, int w, std::uint8_t* result) {
  // clang-format off
  // [edges]
  auto image = hd::view<"hwc">(pixels, h, w, 3_c);  // 3_c is a constant; h and w are not
  auto out   = hd::view<"hwc">(result, 240, 320, 3_c);

  auto crop  = hd::narrow<"hw">(image, hd::start(58, 78), hd::size(124, 164));
  auto big   = hd::resize(crop, hd::scale(2_c), hd::linear);
  auto soft  = hd::let<"soft">(hd::conv(big, hd::gaussian(hd::size(7_c), 1.5)));
  auto edges = hd::abs(hd::conv(soft, hd::sobel<"h">())) +
               hd::abs(hd::conv(soft, hd::sobel<"w">()));  // nothing has run yet

  hd::run(hd::cpu{}, hd::assign(out, edges / 2));  // on hd::gpu{stream}: one kernel, no temporary
  // [/edges]
  // clang-format on
}

// The demo's chart at half its size, and beside it its edges.
demo::image edges_of_chart() {
  constexpr int h = demo::chart_height / 2;
  constexpr int w = demo::chart_width / 2;
  constexpr int gap = 8;
  const auto chart = hd::eval(executor, demo::test_chart());
  auto input = hd::empty<std::uint8_t, "hwc">(executor, h, w, 3_c);
  const auto rgb = hd::narrow<"c">(chart, hd::size(3_c));
  hd::run(executor, hd::assign(input, hd::avg_pool(rgb, hd::window(2_c), hd::stride(2_c))));

  auto edges = hd::empty<std::uint8_t, "hwc">(executor, h, w, 3_c);
  find_edges(input.data(), h, w, edges.data());
  require(edges(120, 160, 0) == 0, "the middle of the rings is flat");
  require(edges(120, 130, 0) > 128, "the first ring is an edge");

  demo::image both{h, w + gap + w, 3, bytes(std::size_t{h} * (w + gap + w) * 3)};
  const auto spaced = hd::pad<"w">(input, hd::after(gap), hd::fill(255));
  hd::run(executor, hd::assign(hd::view<"hwc">(both.pixels, both.height, both.width, 3_c),
                               hd::concat<"w">(spaced, edges)));
  return both;
}

void views_and_expressions(std::ostream& out) {
  // [views]
  std::vector<float> values{1, 2, 3, 4, 5, 6};
  auto x = hd::view<"hw">(values, 2, 3);
  auto mirrored = hd::flip<"w">(x);
  mirrored(0, 0) = 9;  // the same element as x(0, 2)
  out << mirrored;     // view of float "hw" 2x3, strides 3 -1
  // [/views]
  require(values[2] == 9, "a flipped view writes to the same elements");

  // [expressions]
  auto centred = x - hd::mean<"w">(x);  // the mean has only h, and is broadcast along w

  std::vector<float> columns(6);
  hd::run(hd::cpu{}, hd::assign(hd::view<"wh">(columns, 3, 2), centred));  // -3 -1, -2 0, 5 1
  // [/expressions]
  require(is_near(columns, {-3, -1, -2, 0, 5, 1}), "the rows are centred, and stored as columns");
}

void filters(std::ostream& out) {
  // [filters]
  auto ramp = 10 * hd::iota<"h">(4) + hd::iota<"w">(6);
  auto slope = hd::taps<"s">(hd::size(3_c), {-0.5f, 0.0f, 0.5f});
  auto padded = hd::pad<"w">(ramp, hd::before(1), hd::after(1), hd::edge);

  auto result = hd::eval(hd::cpu{}, hd::conv(padded, slope));  // each row is 0.5 1 1 1 1 0.5
  out << result;  // tensor of float "hw" 4x6, on the host
  // [/filters]
  for (const float* row = result.data(); row != result.data() + result.size(); row += 6) {
    require(is_near({row, row + 6}, {0.5f, 1, 1, 1, 1, 0.5f}), "a ramp has a constant slope");
  }

  // [plans]
  auto twice = hd::conv(hd::conv(ramp, slope, hd::same), slope, hd::same);
  hd::plan plan = hd::explain(hd::cpu{}, hd::assign(result, twice));  // prints with <<
  // [/plans]
  require(plan.launches == 2 && plan.workspace_bytes > 0, "cpu cuts between two filters");
}

void descent() {
  const floats samples{1, 0, -1, 2, 0, 1, -2, 1};
  const auto signal = hd::view<"w">(samples, 8);
  // [descent]
  auto target = hd::conv(signal, hd::taps<"s">(hd::size(3_c), {1.0f, -2.0f, 3.0f}));

  std::vector<float> weights(3);
  auto filter = hd::view<"s">(weights, 3_c);
  auto error = hd::let<"error">(hd::conv(signal, hd::let<"filter">(filter)) - target);
  auto loss = hd::mean(error * error);

  auto gradient = hd::empty<float, "s">(executor, 3_c);
  for (int step = 0; step < 100; ++step) {
    hd::run(executor, hd::assign(gradient, hd::grad<"filter">(loss)));
    hd::run(executor, hd::accumulate(filter, gradient, -0.2));  // filter += -0.2 * gradient
  }
  // [/descent]
  require(is_near(weights, {1, -2, 3}), "the descent finds the filter");
}

void norm() {
  const floats pixels{1, 3, 3, 1};
  floats result(4);
  const auto input = hd::view<"hw">(pixels, 2, 2);
  // [norm]
  auto d = hd::let<"d">(input - hd::mean<"hw">(input));
  auto normed = d * hd::rsqrt(hd::mean<"hw">(d * d) + 1e-5);  // InstanceNorm
  // [/norm]
  hd::run(executor, hd::assign(hd::view<"hw">(result, 2, 2), normed));
  require(is_near(result, {-1, 1, 1, -1}), "a norm leaves a mean of 0 and a variance of 1");
}

void range() {
  const floats pixels{1, 2, 3, 4, 5, 6, 7, 8};
  const std::vector photos{hd::view<"hw">(pixels.data(), 1, 1), hd::view<"hw">(pixels.data(), 2, 2),
                           hd::view<"hw">(pixels.data(), 2, 4)};
  floats result(12);
  const auto batch = hd::view<"nhw">(result, 3, 2, 2);
  // [range]
  auto one = [&](int i) {
    return hd::assign(hd::select<"n">(batch, i), hd::resize(photos[i], hd::size(2, 2), hd::area));
  };
  std::vector each{one(0), one(1), one(2)};
  hd::run(executor, each);
  // [/range]
  require(is_near(result, {1, 1, 1, 1, 1, 2, 3, 4, 1.5f, 3.5f, 5.5f, 7.5f}), "each has its size");
}

void blocks_and_gradients() {
  const floats pixels{1, -2, 3};
  const floats taps{0, 1, 1};
  const floats ones{1, 1, 1};
  const auto input = hd::view<"w">(pixels, 3);
  const auto weights = hd::view<"s">(taps, 3_c);
  const auto upstream = hd::view<"w">(ones, 3);
  floats first(3);
  floats second(3);
  const auto dx = hd::view<"w">(first, 3);
  const auto dw = hd::view<"s">(second, 3_c);

  // [blocks]
  auto block = [](auto x, auto w) { return hd::let<"h">(hd::relu(hd::conv(x, w, hd::same))) + x; };
  auto deep = hd::call(block, hd::call(block, input, weights), weights);
  // [/blocks]
  hd::run(executor, hd::assign(dx, deep));
  require(is_near(first, {1, 4, 12}), "a block can be used twice");

  // [gradients]
  auto x = hd::let<"x">(input);
  auto w = hd::let<"w">(weights);
  auto y = hd::let<"y">(hd::relu(hd::conv(x, w, hd::same)) + x);
  auto dy = hd::let<"dy">(upstream);  // with y and dy named, both gradients share their work
  hd::run(executor, hd::assign(dx, hd::grad<"x">(y, dy)), hd::assign(dw, hd::grad<"w">(y, dy)));
  // [/gradients]
  require(is_near(first, {1, 2, 3}) && is_near(second, {-1, 1, 3}), "the gradients are right");
}

// [library]
// In a header: no template, so callers compile no kernel.
void halve(hd::view_of<float, "hw"> out, hd::view_of<const float, "hw"> in);

// In a file of its own.
void halve(hd::view_of<float, "hw"> out, hd::view_of<const float, "hw"> in) {
  hd::run(executor, hd::assign(out, hd::resize(in, hd::scale(hd::ratio(1_c, 2_c)), hd::area)));
}
// [/library]

// [members]
struct perceptron {
  std::vector<hd::tensor_of<float, "kc", hd::cpu>> layers;
  hd::tensor_of<float, "nc", hd::cpu> result;  // empty at first

  void apply(hd::view_of<const float, "nc"> x) {
    for (const auto& weights : layers) {
      result = hd::eval(executor, hd::relu(hd::nn::linear(x, weights)));
      x = result;
    }
  }
};
// [/members]

void named_types() {
  const floats pixels{1, 3, 5, 7, 1, 3, 5, 7};
  floats half(2);
  halve(hd::view<"hw">(half, 1, 2), hd::view<"hw">(pixels, 2_c, 4));
  require(is_near(half, {2, 6}), "a function that is no template takes any view");

  perceptron net;
  net.layers.emplace_back(hd::eval(executor, hd::view<"kc">(pixels, 4, 2)));
  net.layers.emplace_back(hd::eval(executor, hd::view<"kc">(pixels.data(), 1, 4)));
  net.apply(hd::view<"nc">(half, 1, 2));
  require(net.result(0, 0) == 640, "each layer takes the last one's result");
}

void ready_made() {
  const std::vector<std::uint8_t> pixels{0, 0, 255, 0, 0, 255};
  std::vector<std::uint8_t> result(2);
  const auto bgr = hd::view<"hwc">(pixels, 1, 2, 3_c);
  const auto mask = hd::view<"hw">(result, 1, 2);
  // [ready]
  namespace vision = hd::vision;
  auto hsv = hd::let<"hsv">(vision::rgb_to_hsv(hd::flip<"c">(bgr), vision::eight_bit));
  auto red = hd::select<"c">(hsv, 0) < 10 && hd::select<"c">(hsv, 1) > 100;
  hd::run(executor, hd::assign(mask, vision::opening(red * 255, vision::ellipse(3_c))));
  // [/ready]
  require(result[0] == 255 && result[1] == 255, "red pixels are found");
}

}  // namespace

int main(int argc, char** argv) try {
  std::ostringstream printed;
  views_and_expressions(printed);
  filters(printed);
  require(printed.str() == R"(view of float "hw" 2x3, strides 3 -1)"
                           R"(tensor of float "hw" 4x6, on the host)",
          "the comments show what is printed");
  descent();
  norm();
  range();
  blocks_and_gradients();
  named_types();
  ready_made();
  const demo::image picture = edges_of_chart();
  if (argc > 1) demo::write_picture(argv[1], picture);
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "manual: " << problem.what() << '\n';
  return 1;
}
