// What scripts/operators cannot check against OpenCV: published values, plans and errors.
#include <heddle/vision.hpp>

#include "../support/check.hpp"

namespace test {
namespace {

namespace vision = hd::vision;

// White, yellow, cyan, green, magenta, red, blue and black, each two by two pixels.
auto colour_bars() {
  auto bars = input<"hwc", u8>(2, 16, 3_c);
  bars.store(oracle::array({"hwc", {2, 16, 3}}, [](const oracle::point& at) {
    const int bar = at['w'] / 2;
    return std::array{bar % 4 < 2, bar < 4, bar % 2 == 0}.at(at['c']) ? 255.0 : 0.0;
  }));
  return bars;
}

oracle::array by_bar(const oracle::list& extents, const std::vector<double>& values) {
  return {{"hw", extents},
          [&](const oracle::point& at) { return values.at(at['w'] * 8 / extents[1]); }};
}

TEST_CASE("vision: colour bars have their standards' levels, and come back") {
  struct levels {
    vision::yuv_standard standard;
    std::vector<double> luma, u;
  };
  const auto bars = colour_bars();
  for (const auto& [standard, luma, u] : {
           levels{vision::bt601,
                  {235, 210, 170, 145, 106, 81, 41, 16},
                  {128, 16, 166, 54, 202, 90, 240, 128}},
           levels{vision::bt709,
                  {235, 219, 188, 173, 78, 63, 32, 16},
                  {128, 16, 154, 42, 214, 102, 240, 128}},
           levels{vision::bt709_full,
                  {255, 237, 201, 182, 73, 54, 18, 0},
                  {128, 0.5, 157, 30, 226, 99, 255.5, 128}},
       }) {
    const auto planes = vision::rgb_to_i420(bars.view, standard);
    const auto off = [](const auto& e, const oracle::array& expected) {
      auto plane = output<"hw">(expected.extent('h'), expected.extent('w'));
      hd::run(device(), hd::assign(plane.view, e));
      return oracle::amax(
                 oracle::apply(plane.load() - expected, [](double v) { return std::abs(v); }), "hw")
          .values()[0];
    };
    CHECK(off(planes.luma, by_bar({2, 16}, luma)) <= 0.5);
    CHECK(off(planes.u, by_bar({1, 8}, u)) <= 0.5);
    check<"hwc", u8>(vision::i420_to_rgb(planes.luma, planes.u, planes.v, standard), bars.values());
  }
}

TEST_CASE("vision: a decoded colour outside the range is clipped, whatever type it goes to") {
  auto luma = input<"hw", u8>(1, 4);
  auto chroma = input<"hw", u8>(1, 2);
  luma.store_list({0, 0, 255, 255});
  chroma.store_list({128, 128});
  const auto rgb = vision::i420_to_rgb(luma.view, chroma.view, chroma.view, vision::bt601);
  const oracle::array expected({"hwc", {1, 4, 3}},
                               [](const oracle::point& at) { return at['w'] < 2 ? 0.0 : 255.0; });
  check<"hwc", u8>(rgb, expected);
  check<"hwc", std::int16_t>(rgb, expected);
  check<"hwc">(rgb, expected);
}

TEST_CASE("vision: Lab's gradient is that of its formula, also at black") {
  auto rgb = input<"cw">(3_c, 2);
  rgb.store_list({0, 0.5, 0, 0.5, 0, 0.5});
  const auto x = hd::let<"x">(rgb.view);
  const auto lightness = hd::select<"c">(vision::rgb_to_lab(x, vision::unit), 0_c);
  auto found = output<"w">(2);
  hd::run(device(), hd::assign(found.view, hd::sum<"c">(hd::grad<"x">(lightness, 1))));
  // Along the greys L is 116 * (((v + 0.055) / 1.055)^0.8) - 16, and near black a straight line.
  const double at_black = 116 / 12.92 / (3 * 36.0 / 841);
  const double at_half = 116 * 0.8 / 1.055 * std::pow(0.555 / 1.055, -0.2);
  CHECK(std::abs(found.load().values()[0] - at_black) < 1e-3);
  CHECK(std::abs(found.load().values()[1] - at_half) < 1e-3);
}

TEST_CASE("vision: sRGB's primaries have their Lab values, in the image's layout") {
  auto rgb = input<"cw">(3_c, 4);
  rgb.store_list({1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1});
  const auto lab = vision::rgb_to_lab(rgb.view, vision::unit);
  static_assert(std::is_same_v<decltype(lab.root)::names, hd::detail::axes<'c', 'w'>>);
  auto found = output<"cw">(3_c, 4);
  hd::run(device(), hd::assign(found.view, lab));
  const std::array expected{53.24, 87.74, 32.30, 100.0, 80.09,   -86.18,
                            79.19, 0.0,   67.20, 83.18, -107.86, 0.0};
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(std::abs(found.load().values()[i] - expected.at(i)) < 0.01);
}

TEST_CASE("vision: a bilateral filter of colours is one launch, and keeps a sharp edge") {
  const auto bars = colour_bars();
  const auto y = vision::bilateral(bars.view, 5_c, 10, 2);
  check<"hwc", u8>(y, bars.values());
  const hd::plan plan = plan_of<"hwc", u8>(y, bars.values());
  CHECK(plan.launches == 1);
  CHECK(plan.workspace_bytes == 0);
}

TEST_CASE("vision: filters keep the digits of doubles and of 16-bit guides") {
  auto ones = input<"hw", double>(5, 6);
  ones.randomise(1, 1);
  check<"hw", double>(vision::gaussian_blur(ones.view, 11_c), ones.values(), {.tolerance = 1e-14});

  // An image that is a linear function of its guide is its own best fit.
  auto guide = input<"hw", u16>(5, 6);
  guide.randomise(60'000, 60'004);
  auto found = output<"hw">(5, 6);
  hd::run(device(), hd::assign(found.view, vision::guided_filter((guide.view - 59'999) * 100,
                                                                 guide.view, 1_c, 1e-5)));
  found.require((guide.values() - 59'999) * 100, 1e-3);
}

TEST_CASE("vision: a NaN spoils only the discs that hold it") {
  auto x = input<"hw">(2, 3);
  x.store_list({oracle::nan, 1, 1, 1, 1, 1});
  auto found = output<"hw">(2, 3);
  hd::run(device(), hd::assign(found.view, vision::bilateral(x.view, 3_c, 1, 1)));
  found.require({{"hw", {2, 3}}, {oracle::nan, oracle::nan, 1, oracle::nan, 1, 1}}, 1e-6);
}

TEST_CASE("vision: a hue half a level below red is stored as 0") {
  auto x = input<"wc", u8>(5, 3_c);
  x.store_list({60, 0, 1, 120, 0, 2, 180, 0, 3, 240, 0, 4, 0, 0, 0});
  auto hsv = output<"wc", u8>(5, 3_c);
  check_into(hsv, vision::rgb_to_hsv(x.view, vision::eight_bit),
             {{"wc", {5, 3}}, {0, 255, 60, 0, 255, 120, 0, 255, 180, 0, 255, 240, 0, 0, 0}});
}

TEST_CASE("vision: an option that is no method leaves the method linear") {
  auto ramp = input<"hw">(1, 4);
  ramp.store_list({0, 8, 16, 24});
  // A triangle twice as wide has the weights 1, 3, 3 and 1 of 8, and the edge's pixel repeats.
  check<"hw">(vision::letterbox(ramp.view, 1, 2, hd::fill(0), hd::antialias),
              {{"hw", {1, 2}}, {5, 19}}, {.tolerance = 1e-6});
  // The pixels are 3 / 4 and 1 / 4 of a pixel from the centre.
  check<"hw">(vision::rotate(ramp.view, 60, hd::edge), {{"hw", {1, 4}}, {6, 10, 14, 18}},
              {.tolerance = 1e-6});
  // The last three are read 1 / 4, 2 and 27 / 4 of a pixel farther out.
  check<"hw">(vision::undistort(ramp.view, {1, 1, 0, 0, 0.25}, hd::edge),
              {{"hw", {1, 4}}, {0, 10, 24, 24}}, {.tolerance = 1e-6});
}

TEST_CASE("vision: mistakes are refused by the operator's name") {
  const auto rgba = input<"hwc", u8>(4, 6, 4);
  const auto five = input<"hwc", u8>(4, 6, 5);
  const auto grey = input<"hw", u8>(4, 6);
  const auto none = input<"hw", u8>(0, 6);
  check_refused([&] { return vision::rgb_to_hsv(rgba.view, vision::eight_bit); },
                "vision::rgb_to_hsv", {"'c'", "extent 4", "needs 3"});
  check_refused([&] { return vision::i420_to_rgb(grey.view, grey.view, grey.view, vision::bt601); },
                "vision::i420_to_rgb", {"'h' of the chroma", "needs 2"});
  check_refused([&] { return vision::rgb_to_i420(rgba.view, vision::bt601); },
                "vision::rgb_to_i420", {"'c'", "extent 4", "needs 3"});
  check_refused([&] { return vision::gaussian_blur(grey.view, 4); }, "vision::gaussian_blur",
                {"is 4", "odd"});
  check_refused([&] { return vision::bilateral(five.view, 3, 1, 1); }, "vision::bilateral",
                {"5 channels"});
  check_refused([&] { return vision::letterbox(none.view, 8, 8); }, "vision::letterbox",
                {"image's shorter side is 0"});
  check_refused([&] { return vision::rotate(grey.view, NAN); }, "vision::rotate", {"angle"});
  check_refused([&] { return vision::canny(grey.view, 9, 3); }, "vision::canny", {"above high"});
  check_refused([&] { return vision::clahe(grey.view, -1); }, "vision::clahe", {"clip limit"});
}

}  // namespace
}  // namespace test
