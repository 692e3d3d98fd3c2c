// Operators under a conv are evaluated into its tile: fused equals step by step.
#include "../support/check.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

TEST_CASE("fusion: gather, narrow, resize, conv, bias and relu are one launch with no workspace") {
  const int n = 3;
  const int h = 23;
  const int w = 30;
  const auto x = input<"nchw">(n, 16_c, h, w);
  const auto taps = filter<"crs">(16_c, 5_c, 5_c);
  const auto bias = input<"c">(16_c);
  auto order = input<"n", i32>(n);
  order.store_list({2, 0, 2});
  auto out = output<"nhwc">(n, 18, 40, 16_c);

  const auto crop =
      hd::narrow<"hw">(hd::gather<"n">(x.view, order.view), hd::start(8, 8), hd::size(9, 20));
  const auto big = hd::resize(crop, hd::scale(2_c, 2_c), hd::nearest);
  const auto y = hd::relu(hd::conv(big, taps.view, hd::same) + bias.view);

  const auto cropped =
      oracle::narrow(oracle::gather(x.values(), 'n', order.values()), "hw", {8}, {9, 20});
  check_into(
      out, y,
      oracle::relu(oracle::conv(oracle::rescale(cropped, "hw", {2}), taps.values(), oracle::same) +
                   bias.values()));

  const hd::plan plan = hd::explain(device(), hd::assign(out.view, y));
  CHECK(plan.launches == 1);
  CHECK(plan.workspace_bytes == 0);
  CHECK(plan.steps.at(0).schedule == "stencil");
  CHECK(plan.steps.at(0).unrolled == "5x5");
}

TEST_CASE("fusion: a value of much work is stored before a resampling evaluates it many times") {
  const auto x = input<"hw">(12, 15);
  const auto levels = input<"k">(16_c);
  const auto launches = [&](const auto& image, const oracle::array& pixels) {
    const auto y = hd::resize(image, hd::size(31, 33), hd::area);
    const auto expected =
        oracle::interpolate(pixels, "hw", {31, 33}, {12, 15}, {.shape = oracle::kernel::area});
    check<"hw">(y, expected, {.tolerance = 1e-5});
    return plan_of<"hw">(y, expected).launches;
  };
  CHECK(launches(hd::relu(x.view) * 2, oracle::relu(x.values()) * 2) == 1);
  CHECK(launches(hd::sum<"k">(hd::relu(x.view - levels.view)),
                 oracle::sum(oracle::relu(x.values() - levels.values()), "k")) == 2);
}

TEST_CASE("fusion: a window under a sampler is stored if their taps multiply to many") {
  const auto x = input<"hw">(12, 15);
  auto ys = input<"hw">(5, 6);
  auto xs = input<"hw">(5, 6);
  ys.randomise(0, 20);
  xs.randomise(0, 24);
  const auto launches = [&](const auto& image, const oracle::array& pixels) {
    const auto y = hd::sample(image, ys.view / 2, xs.view / 2, hd::linear);
    const auto expected =
        oracle::sample(pixels, ys.values() / 2, xs.values() / 2, oracle::linear_weight);
    check<"hw">(y, expected);
    return plan_of<"hw">(y, expected).launches;
  };
  const auto sums = [&](auto side) {
    const int taps = static_cast<int>(side.value);
    return launches(hd::sum<"rs">(hd::im2col(x.view, hd::window(side))),
                    oracle::sum(oracle::im2col(x.values(), {"rs", {taps, taps}}), "rs"));
  };
  CHECK(sums(2_c) == 1);
  CHECK(sums(3_c) == 2);

  // A sum over channels reads no neighbours.
  const auto planes = input<"chw">(9_c, 12, 15);
  CHECK(launches(hd::sum<"c">(planes.view), oracle::sum(planes.values(), "c")) == 1);
}

TEST_CASE("fusion: narrow, permute, col2im, resize and conv are one launch") {
  for (const int width : {3, 18}) {
    const auto columns = input<"crshw">(3, 2_c, 2_c, 7, width + 2);
    const auto f = filter<"rs">(3_c, 3_c);
    const auto window =
        hd::permute<"chwrs">(hd::narrow<"hw">(columns.view, hd::start(1, 2), hd::size(5, width)));
    const auto image = hd::col2im(window, hd::size(6, width + 1));
    const auto y =
        hd::conv(hd::resize(image, hd::size(13, 2 * width), hd::nearest), f.view, hd::same);

    const auto summed =
        oracle::col2im(oracle::narrow(columns.values(), "hw", {1, 2}, {5, width}), {6, width + 1});
    const auto expected =
        oracle::conv(oracle::resize(summed, "hw", {13, 2 * width}), f.values(), oracle::same);
    check<"chw">(y, expected);
    CHECK(plan_of<"chw">(y, expected).launches == 1);
  }
}

TEST_CASE("fusion: conv pads its operand's result, not the operand's inputs") {
  const auto x = input<"hw">(6, 21);
  const auto ramp = input<"w">(21);
  const auto f = filter<"rs">(3_c, 3_c);
  check<"hw">(hd::conv(x.view + ramp.view + 1, f.view, hd::same),
              oracle::conv(x.values() + ramp.values() + 1, f.values(), oracle::same));
}

TEST_CASE("fusion: conv of a pad, a flip and a rename") {
  for (const int height : {2, 40, 300}) {
    const auto x = input<"hw">(height, 37);
    const auto f = filter<"rs">(3_c, 4_c);
    const auto turned = hd::flip<"w">(hd::rename<"hw", "wh">(x.view * 2));
    const auto padded = oracle::pad(oracle::flip(oracle::rename(x.values() * 2, "hw", "wh"), "w"),
                                    "hw", {3}, {2}, oracle::border::reflect);
    check<"hw">(
        hd::conv(hd::pad<"hw">(turned, hd::before(3), hd::after(2), hd::reflect), f.view, hd::same),
        oracle::conv(padded, f.values(), oracle::same));
  }
}

TEST_CASE(
    "fusion: conv of a gather along its own axis, where an index outside spoils only its windows") {
  const auto x = input<"hw">(5, 12);
  const auto f = filter<"rs">(2_c, 3_c);
  auto index = input<"w", i32>(45);
  index.randomise(0, 12);
  check<"hw">(
      hd::conv(hd::gather<"w">(x.view, index.view), f.view, hd::full),
      oracle::conv(oracle::gather(x.values(), 'w', index.values()), f.values(), oracle::full));
}

TEST_CASE("fusion: the filter is an expression too") {
  const auto x = input<"nchw">(3, 2, 6, 9);
  const auto bank = filter<"icrs">(4, 2, 2_c, 2_c);
  auto choice = input<"n", u8>(3);
  choice.store_list({3, 0, 1});
  const auto f = hd::pad<"rs">(hd::gather<"i">(bank.view, choice.view), hd::before(1_c),
                               hd::after(0_c), hd::edge) +
                 hd::iota<"s">(3_c);
  const auto taps = oracle::pad(oracle::gather(bank.values(), 'i', choice.values()), "rs", {1}, {0},
                                oracle::border::edge) +
                    oracle::iota('s', 3);
  check<"nchw">(hd::conv(x.view, f, hd::same), oracle::conv(x.values(), taps, oracle::same));
}

TEST_CASE(
    "fusion: a pool of bytes under a reduction is a launch of its own, unless little is read") {
  const auto x = input<"hw", u8>(70, 45);
  const auto sums = hd::sum<"h">(hd::max_pool(x.view, hd::window(3_c), hd::same));
  const oracle::array expected = oracle::sum(
      oracle::amax(oracle::im2col(x.values(), {"rs", {3, 3}}, oracle::same), "rs"), "h");
  check<"w", i32>(sums, expected);
  CHECK(count_steps(plan_of<"w", i32>(sums, expected), "strips") == 1);
  const auto few =
      hd::gather<"h">(hd::max_pool(x.view, hd::window(3_c), hd::same), hd::iota<"h">(20));
  CHECK(plan_of<"w", i32>(hd::sum<"h">(few), expected).steps.size() == 1);
}

}  // namespace
}  // namespace test
