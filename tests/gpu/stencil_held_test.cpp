// The stencils whose threads hold a whole filter: the sweeps, and the one that picks planes.
#include <string>

#include "../support/check.hpp"
#include "../support/oracle_sums.hpp"

namespace test {
namespace {

TEST_CASE("sweep: any image, padding and window of the result") {
  // The tall ones are cut into strips, and their last strips into pieces.
  for (const oracle::list& image : {oracle::list{1, 1, 1}, {2, 9, 3}, {61, 17, 5}, {25, 7, 33}}) {
    for (const int before : {0, 3, 9}) {
      const int h = image[0];
      const int w = image[1];
      const auto x = input<"nhwc", f16>(2, h, w, image[2]);
      const auto f = filter<"crs">(image[2], 7_c, 6_c);
      const auto bias = input<"c">(image[2]);
      const auto y = hd::conv(x.view + 1, f.view, hd::padding(hd::before(before), hd::after(8)));
      const auto kept = hd::narrow<"hw">(y + bias.view, hd::start(1, 2), hd::size(h + before, w));
      const auto expected = oracle::narrow(
          oracle::conv(x.values() + 1, f.values(), {.before = {before}, .after = {8}}) +
              bias.values(),
          "hw", {1, 2}, {h + before, w});
      check<"nhwc">(kept, expected);
      CHECK(plan_of<"nhwc">(kept, expected).steps.at(0).tile.starts_with("128x"));
    }
  }
}

TEST_CASE("sweep: bytes under a transposed filter that all planes share") {
  const auto x = input<"hwc", u8>(40, 19, 3_c);
  const auto f = filter<"rs">(3_c, 2_c);
  check<"hwc">(hd::conv_transpose(x.view, f.view),
               oracle::conv(x.values(), oracle::flip(f.values(), "rs"), oracle::full));
}

TEST_CASE("sweep: an infinite weight meets the padding's zeros, as in any other schedule") {
  auto x = input<"hwc", u8>(4, 3, 3_c);
  x.randomise(1, 9);
  auto f = filter<"rs">(3_c, 2_c);
  f.store_list({oracle::infinity, 1, 2, 3, 4, 5});
  const auto padded = oracle::pad(x.values(), "hw", {2, 1}, {2, 1});
  check<"hwc">(hd::conv_transpose(x.view, f.view),
               oracle::conv(padded, oracle::flip(f.values(), "rs")));
}

TEST_CASE("sweep: a transposed filter with a stride, for any padding and window of the result") {
  const auto check_taps = [](const oracle::list& image, int before, auto rows, auto columns,
                             auto down) {
    const auto x = input<"nhwc", f16>(2, image[0], image[1], image[2]);
    auto f = filter<"crs">(image[2], rows, columns);
    std::vector<double> weights = f.values().values();
    weights.back() = oracle::infinity;
    f.store_list(weights);
    constexpr int step = decltype(down)::value;
    const int h = ((image[0] - 1) * step) + f.values().extent('r');
    const int w = ((image[1] - 1) * 2) + f.values().extent('s');
    const auto y = hd::narrow<"hw">(hd::conv_transpose(x.view, f.view, hd::stride(down, 2_c)),
                                    hd::start(before), hd::size(h - before, w - before));
    // The infinite weight meets the zeros beside the input too.
    const auto wider =
        oracle::conv_transpose(oracle::pad(x.values(), "hw", {3, 3}, {3, 3}), f.values(),
                               {h + (6 * step), w + 12}, {.stride = {step, 2}});
    const auto expected =
        oracle::narrow(wider, "hw", {before + (3 * step), before + 6}, {h - before, w - before});
    check<"nhwc">(y, expected);
    CHECK(plan_of<"nhwc">(y, expected).steps.at(0).tile.starts_with("128x"));
  };
  for (const oracle::list& image : {oracle::list{2, 2, 1}, {3, 9, 5}, {41, 4, 33}}) {
    for (const int before : {0, 1, 2}) {
      CAPTURE(image[0]);
      CAPTURE(before);
      check_taps(image, before, 3_c, 4_c, 2_c);
      check_taps(image, before, 2_c, 5_c, 1_c);
    }
  }
}

TEST_CASE("sweep: the gradient of a depthwise layer with a stride, which is spelled with groups") {
  const auto x = input<"hwc">(9, 12, 6_c);
  const auto f = filter<"kcrs">(6_c, 1_c, 3_c, 3_c);
  const oracle::window window{.stride = {2}, .before = {1}, .after = {1}};
  const auto y =
      hd::conv(hd::let<"x">(x.view), f.view, hd::groups(6_c), hd::stride(2_c), hd::padding(1_c));
  const auto forward = oracle::grouped_conv(x.values(), f.values(), 6, window);
  check<"hwc">(y, forward);
  CHECK(plan_of<"hwc">(y, forward).steps.at(0).tile.starts_with("128x"));
  const auto dy = input<"hwc">(5, 6, 6_c);
  const auto backward = oracle::conv_transpose(dy.values(), f.values(), {9, 12}, window, 6);
  check<"hwc">(hd::grad<"x">(y, dy.view), backward);
  CHECK(plan_of<"hwc">(hd::grad<"x">(y, dy.view), backward).steps.at(0).tile.starts_with("128x"));
}

TEST_CASE("stencil: a thread has few rows of a depthwise layer's small planes") {
  for (const auto& [rows, tile] : {std::pair{7, "x8x"}, {14, "x16x"}, {28, "x32x"}}) {
    CAPTURE(rows);
    const auto x = input<"chw">(5, rows, 7);
    const auto f = filter<"crs">(5, 7_c, 2_c);
    const auto y = hd::conv(x.view, f.view, hd::same);
    const auto expected = oracle::conv(x.values(), f.values(), oracle::same);
    check<"chw">(y, expected);
    CHECK(plan_of<"chw">(y, expected).steps.at(0).tile.find(tile) != std::string::npos);
  }
}

TEST_CASE("picking: the tile shrinks as planes are added, and then gives way to the general one") {
  struct choice {
    int planes;
    std::string tile;
  };
  for (const choice& each : {choice{3, "19x32x32"}, {12, "19x16x32"}, {25, "19x8x32"}, {28, ""}}) {
    CAPTURE(each.planes);
    const auto x = input<"nchw">(2, each.planes, 37, 41);
    const auto f = filter<"kfrs">(21, 3, 5_c, 4_c);
    auto table = input<"kf", i32>(21, 3);
    table.randomise(0, each.planes);  // the last is no plane
    const auto y = hd::narrow<"cw">(hd::conv_table(x.view, f.view, table.view, hd::same),
                                    hd::start(2, 1), hd::size(19, 39));
    const auto expected =
        oracle::narrow(oracle::conv_table(x.values(), f.values(), table.values(), oracle::same),
                       "cw", {2, 1}, {19, 39});
    check<"nchw">(y, expected, {.where = {.offset = 1, .row_padding = 2}});
    const std::string tile = plan_of<"nchw">(y, expected).steps.at(0).tile;
    CHECK((each.tile.empty() ? tile.starts_with("1x") : tile == each.tile));
  }
}

TEST_CASE("picking: planes that lie together") {
  for (const int planes : {3, 12, 25}) {
    CAPTURE(planes);
    const auto x = input<"hwc">(37, 41, planes);
    const auto f = filter<"kfrs">(21, 3, 2_c, 3_c);
    auto table = input<"kf", i32>(21, 3);
    table.randomise(0, planes);
    const auto y = hd::conv_table(x.view, f.view, table.view, hd::same);
    const auto expected = oracle::conv_table(x.values(), f.values(), table.values(), oracle::same);
    check<"hwc">(y, expected);
    CHECK(plan_of<"hwc">(y, expected).steps.at(0).tile.starts_with("21x"));
  }
}

TEST_CASE("a depthwise filter of a run-time size is held if the size is a usual one") {
  const auto x = input<"hwc", f16>(9, 11, 33);
  for (const oracle::list& size : {oracle::list{3, 3}, {3, 5}, {5, 5}, {2, 2}}) {
    CAPTURE(size[1]);
    const auto f = filter<"crs">(33, size[0], size[1]);
    const auto y = hd::conv(x.view, f.view, hd::padding(1_c));
    const auto expected = oracle::conv(x.values(), f.values(), {.before = {1}, .after = {1}});
    check<"hwc">(y, expected);
    CHECK(plan_of<"hwc">(y, expected).steps.at(0).unrolled.empty() == (size != oracle::list{3, 3}));
  }
}

TEST_CASE("a depthwise line of a run-time size, and its filter's gradient, under any padding") {
  const auto x = input<"cw", f16>(3, 45);
  for (const auto& [taps, before] : {std::pair{4, 3}, {3, 1}, {3, 2}, {4, 1}, {6, 5}}) {
    CAPTURE(taps);
    CAPTURE(before);
    const auto f = filter<"cs">(3, taps);
    const auto padding = hd::padding(hd::before(before), hd::after(taps - 1 - before));
    const oracle::window window{.before = {before}, .after = {taps - 1 - before}};
    const auto y = hd::conv(x.view, f.view, padding);
    const auto expected = oracle::conv(x.values(), f.values(), window);
    check<"cw">(y, expected);
    CHECK((plan_of<"cw">(y, expected).steps.at(0).schedule == "map") == (taps == 3 || before == 3));
    const auto dy = input<"cw", f16>(3, 45 + 4 - taps);
    check<"cs">(hd::conv_filter_grad<"cs">(x.view, dy.view, hd::window(taps),
                                           hd::padding(hd::before(3_c), hd::after(0_c))),
                oracle::conv_filter_grad(x.values(), dy.values(), f.values().form(),
                                         {.before = {3}, .after = {0}}));
  }
}

}  // namespace
}  // namespace test
