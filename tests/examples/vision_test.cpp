// The examples of examples/vision/: their values, and that each is one launch.
#include <algorithm>
#include <cmath>

#include "../../examples/vision/augment.hpp"
#include "../../examples/vision/nv12.hpp"
#include "../../examples/vision/pyramid.hpp"
#include "../../examples/vision/swin.hpp"
#include "../../examples/vision/tiles.hpp"
#include "../support/examples.hpp"

namespace test {
namespace {

array by_colour(const std::vector<double>& values) { return {{"c", {3}}, values}; }

array in_deviations(const array& rgb) {
  return (rgb - by_colour({123.7, 116.3, 103.5})) / by_colour({58.4, 57.1, 57.4});
}

TEST_CASE("example: a letterbox, with bars on either axis") {
  for (const auto& [rows, columns, h, w] : {std::array{23, 41, 12, 21}, {40, 25, 21, 13}}) {
    auto frames = input<"nhwc", u8>(2, rows, columns, 3_c);
    frames.randomise(0, 255);
    const array small =
        oracle::interpolate(oracle::flip(frames.values(), "c"), "hw", {h, w}, {rows, columns});
    const array boxed = oracle::pad(small, "hw", {(21 - h) / 2, (21 - w) / 2},
                                    {(22 - h) / 2, (22 - w) / 2}, oracle::border::fill, 114);
    const auto y = examples::letterbox(frames.view, 21, 21);
    auto planar = output<"nchw", f16>(2, 3_c, 21, 21);
    check_into(planar, y, in_deviations(boxed), 2e-3);
    CHECK(hd::explain(device(), hd::assign(planar.view, y)).launches == 1);
  }
}

TEST_CASE("example: photographs of unequal sizes become one augmented batch") {
  std::mt19937_64 random(3);  // NOLINT(*-random-generator-seed,cert-*): the case is to repeat
  std::vector<decltype(input<"hwc", u8>(1, 1, 3_c))> photos;
  std::vector<decltype(photos[0].view)> views;
  std::vector<examples::augmentation> choices;
  std::vector<array> expected;
  for (int i = 0; i < 5; ++i) {
    photos.push_back(input<"hwc", u8>(9 + (11 * i), 50 - (9 * i), 3_c));
    photos[i].randomise(0, 255);
    views.push_back(photos[i].view);
    auto& a = choices.emplace_back(examples::drawn_for(9 + (11 * i), 50 - (9 * i), random));
    a.noise = 0;
    a.flipped = i % 2 == 1;
    const array crop =
        oracle::narrow(photos[i].values(), "hw", {a.top, a.left}, {a.height, a.width});
    const array rgb =
        oracle::interpolate(a.flipped ? oracle::flip(crop, "w") : crop, "hw", {6, 7},
                            {a.height, a.width}, {.antialias = true, .exclude_outside = true}) *
        a.brightness;
    const array grey = oracle::sum(rgb * by_colour({0.299, 0.587, 0.114}), "c");
    const array level = oracle::mean(grey, "hw");
    const array jittered = ((((rgb - grey) * a.saturation) + grey - level) * a.contrast) + level;
    expected.push_back(
        in_deviations(oracle::apply(jittered, [](double v) { return std::clamp(v, 0.0, 255.0); })));
  }
  auto batch = output<"nchw">(5, 3_c, 6, 7);
  on_each_executor([&](const auto& executor) {
    batch.poison(0.5);
    hd::run(executor, examples::augmented_batch(batch.view, views, choices));
    batch.require(oracle::stack('n', expected), 1e-5);
  });
}

TEST_CASE("example: NV12 frames and boxes become normalised RGB") {
  auto luma = input<"nhw", u8>(2, 12, 20);
  auto chroma = input<"nhwu", u8>(2, 6, 10, 2_c);
  auto frames = input<"n", i32>(3);
  auto boxes = input<"nb">(3, 4_c);
  luma.randomise(0, 255);
  chroma.randomise(0, 255);
  frames.store_list({1, 0, 1});
  boxes.store_list({0, 0, 12, 20, 2.5, 3.25, 7, 19, -2, 15, 5, 23});
  const auto crops = [&](const array& plane, double scale, int u) {
    return array({"nhw", {3, 7, 7}}, [&](const oracle::point& at) {
      const auto place = [&](char axis, int b) {
        const double* box = &boxes.values().values().at((4 * at['n']) + b);
        const double centre = box[0] + ((box[2] - box[0]) * (at[axis] + 0.5) / 7);
        return std::clamp((scale * centre) - 0.5, 0.0, plane.extent(axis) - 1.0);
      };
      oracle::point source;
      source['n'] = static_cast<int>(frames.values()[at]);
      source['u'] = u;
      double sum = 0;
      plane.form().ordered("hw").for_each(
          [&](const oracle::point& pixel) {
            sum += plane[pixel] * std::max(1 - std::abs(pixel['h'] - place('h', 0)), 0.0) *
                   std::max(1 - std::abs(pixel['w'] - place('w', 1)), 0.0);
          },
          source);
      return sum;
    });
  };
  const array rgb = ((crops(luma.values(), 1, 0) - 16) * 1.164384) +
                    ((crops(chroma.values(), 0.5, 0) - 128) * by_colour({0, -0.391762, 2.017232})) +
                    ((crops(chroma.values(), 0.5, 1) - 128) * by_colour({1.596027, -0.812968, 0}));
  const auto y = examples::nv12_crops(luma.view, chroma.view, frames.view, boxes.view, 7);
  auto out = output<"nchw">(3, 3_c, 7, 7);
  check_into(out, y,
             in_deviations(oracle::apply(rgb, [](double v) { return std::clamp(v, 0.0, 255.0); })),
             1e-4);
  CHECK(hd::explain(device(), hd::assign(out.view, y)).launches == 1);
}

TEST_CASE("example: a pyramid's top-down step") {
  const auto fine = input<"nchw">(2, 3, 7, 13);
  const auto coarse = input<"nchw">(2, 3, 4, 7);
  check_one_launch<"nchw">(
      examples::top_down(fine.view, coarse.view),
      fine.values() +
          oracle::narrow(oracle::rescale(coarse.values(), "hw", {2}), "hw", {0}, {7, 13}));
}

TEST_CASE("example: Swin's shifted windows, and back") {
  const auto x = input<"nhwc">(2, 14, 21, 5);
  const array expected({"nyxhwc", {2, 2, 3, 7, 7, 5}}, [&](oracle::point at) {
    at['h'] = ((7 * at['y']) + at['h'] + 3) % 14;
    at['w'] = ((7 * at['x']) + at['w'] + 3) % 21;
    return x.values()[at];
  });
  check_one_launch<"nyxhwc">(examples::shifted_windows(x.view, 7_c), expected);
  auto windows = input<"nyxhwc">(2, 2, 3, 7_c, 7_c, 5);
  windows.store(expected);
  check_one_launch<"nhwc">(examples::from_windows(windows.view, 7_c), x.values());
}

TEST_CASE("example: tiles that agree blend to the image, and others fade into each other") {
  const auto x = input<"chw">(2, 12, 20);
  auto offsets = input<"w">(6);
  offsets.store_list({0, 4, 8, 12, 16, 20});  // a ramp, once they are blended
  check_one_launch<"chw">(examples::blended(examples::tiles_of(x.view, 8_c) + offsets.view, 12, 20),
                          x.values() + oracle::iota('w', 20) + 0.5, 1e-6);
}

}  // namespace
}  // namespace test
