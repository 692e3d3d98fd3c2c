// The examples of examples/filters/ but SSIM: their values, and that each is one launch.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "../../examples/filters/demosaic.hpp"
#include "../../examples/filters/filtered_relu.hpp"
#include "../../examples/filters/harris.hpp"
#include "../../examples/filters/total_variation.hpp"
#include "../../examples/filters/unsharp.hpp"
#include "../support/examples.hpp"

namespace test {
namespace {

TEST_CASE("example: Harris corners of interleaved 8-bit pixels") {
  const array smooth({"r", {3}}, {1, 2, 1});
  const array slope({"s", {3}}, {-1, 0, 1});
  const array ones({"rs", {3, 3}}, std::vector<double>(9, 1));
  for (const auto& [h, w] : {std::pair{5, 5}, {41, 77}}) {
    auto rgb = input<"hwc", u8>(h, w, 3_c);
    rgb.randomise(0, 255);
    const array grey = oracle::sum(rgb.values() * array({"c", {3}}, {0.299, 0.587, 0.114}), "c");
    const array dx = oracle::conv(grey, smooth * slope / 8);
    const array dy = oracle::conv(grey, oracle::rename(smooth * slope, "rs", "sr") / 8);
    const array xx = oracle::conv(dx * dx, ones);
    const array yy = oracle::conv(dy * dy, ones);
    const array xy = oracle::conv(dx * dy, ones);
    check_one_launch<"hw">(examples::harris(rgb.view),
                           (xx * yy) - (xy * xy) - (0.04 * (xx + yy) * (xx + yy)), 1e-4);
  }
}

TEST_CASE("example: an unsharp mask") {
  for (const auto& [h, w] : {std::pair{2, 3}, {37, 131}}) {
    const auto x = input<"chw">(3_c, h, w);
    const array padded = oracle::pad(x.values(), "hw", {4}, {4}, oracle::border::reflect);
    check_one_launch<"chw">(examples::unsharp(x.view, 2, 1.5F),
                            (2.5 * x.values()) - (1.5 * oracle::conv(padded, bell(9, 2))), 1e-5);
  }
}

// The filters are exact where each colour is one plane plus a constant.
TEST_CASE("example: demosaicing restores a ramp, and keeps what the sensor saw") {
  const int h = 38;
  const int w = 135;
  const array scene =
      (3 * oracle::iota('h', h)) - oracle::iota('w', w) + array({"c", {3}}, {50, 7, 90});
  std::vector<double> seen;
  for (int i = 0; i < h * w; ++i) {
    const int colour = (i / w % 2) + (i % w % 2);
    const int value = (3 * (i / w)) - (i % w) + std::array{50, 7, 90}[colour];
    seen.push_back(value);
  }
  auto raw = input<"hw">(h, w);
  raw.store_list(seen);
  auto out = output<"chw">(3, h, w);
  const auto statement = hd::assign(out.view, examples::demosaic(raw.view));
  CHECK(hd::explain(device(), statement).launches == 1);
  const auto inner = [&](const array& v) { return oracle::narrow(v, "hw", {2}, {h - 4, w - 4}); };
  on_each_executor([&](const auto& executor) {
    out.poison(0);
    hd::run(executor, statement);
    const array error = inner(out.load() - scene);
    CHECK(oracle::sum(error * error, "chw").values()[0] == 0);
    const array red = oracle::narrow(oracle::select(out.load(), "c", {0}) - raw.values(), "hw", {0},
                                     {(h + 1) / 2, (w + 1) / 2}, {2});
    CHECK(oracle::sum(red * red, "hw").values()[0] == 0);
  });
}

TEST_CASE("example: the filtered leaky ReLU and its gradient") {
  auto taps = input<"r">(12_c);
  taps.randomise_reals(-0.2, 0.4);
  const auto bias = input<"c">(2);
  const array filter = taps.values() * oracle::rename(taps.values(), "r", "s");
  const oracle::window steps{.stride = {2}, .before = {5}, .after = {5}};
  const double gain = 4 * std::numbers::sqrt2;
  for (const auto& [h, w] : {std::pair{1, 2}, {27, 61}}) {
    const auto x = input<"chw">(2, h, w);
    const auto dy = input<"chw">(2, h, w);
    const auto doubled = [&](const array& v) {
      return oracle::conv_transpose(v, filter, {2 * h, 2 * w}, steps);
    };
    const array fine = gain * doubled(x.values() + bias.values());
    const array leaky = oracle::apply(fine, [](double v) { return v > 0 ? v : 0.2 * v; });
    const array active =
        oracle::apply(leaky, [](double v) { return std::clamp(v, -256.0, 256.0); });
    check_one_launch<"chw">(examples::filtered_relu(x.view, bias.view, taps.view),
                            oracle::conv(active, filter, steps), 1e-5);
    const array slope = oracle::apply(leaky, [](double v) {
      const double unclamped = v > 0 ? 1 : 0.2;
      return std::abs(v) > 256 ? 0 : unclamped;
    });
    check<"chw">(examples::filtered_relu_gradient(x.view, bias.view, taps.view, dy.view),
                 oracle::conv(gain * slope * doubled(dy.values()), filter, steps),
                 {.tolerance = 1e-5});
  }
}

TEST_CASE("example: total variation, from a user's own operators") {
  const auto loss = [](const array& v) {
    const array down = oracle::pad(v, "h", {-1}, {1}, oracle::border::edge) - v;
    const array across = oracle::pad(v, "w", {-1}, {1}, oracle::border::edge) - v;
    const array squares = (down * down) + (across * across) + 0.01;
    return oracle::sum(oracle::apply(squares, [](double s) { return std::sqrt(s); }), "hw");
  };
  for (const auto& [h, w] : {std::pair{1, 2}, {9, 37}}) {
    auto x = variable<"hw">(h, w);
    const auto y = examples::total_variation(x.named(), 0.1);
    check<"", double>(y, loss(x.values()), {.tolerance = 1e-12});
    check_gradient<"">(x, y, loss);
  }
}

}  // namespace
}  // namespace test
