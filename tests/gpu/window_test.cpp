// The window schedule: folds of small windows from tiles, at borders and at the ends of tiles.
#include <cmath>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

using oracle::array;

// Heights and widths that fill enough of their tiles.
const std::vector<oracle::list> sides{{30, 31}, {37, 61}, {62, 25}, {27, 97}};

template <layout Layout, class T = float, class Expression>
void check_tiled(const Expression& e, const array& expected, double tolerance = 0) {
  check<Layout.text, T>(e, expected, {.where = {1, 2}, .tolerance = tolerance});
  const hd::plan plan = plan_of<Layout.text, T>(e, expected);
  CHECK(count_steps(plan, "window") == plan.launches);
}

TEST_CASE("window: a pool in place, with a stride, and a consumer that narrows it") {
  for (const oracle::list& side : sides) {
    const auto x = input<"nhw", i32>(2, (2 * side[0]) + 3, (2 * side[1]) + 2);
    const auto pooled = hd::min_pool(x.view, hd::window(3_c), hd::stride(2_c), hd::padding(1_c));
    const array padded = oracle::pad(x.values(), "hw", {1}, {1}, oracle::border::fill, 127);
    const array least = oracle::amin(oracle::im2col(padded, {"rs", {3, 3}}, {.stride = {2}}), "rs");
    check_tiled<"nhw", i8>(pooled, least);

    const auto squares = hd::im2col(x.view, hd::window(5_c, 4_c), hd::dilation(2_c, 1_c));
    const array taps = oracle::im2col(x.values(), {"rs", {5, 4}}, {.dilation = {2, 1}});
    check_tiled<"nhw", i32>(
        hd::narrow<"hw">(hd::sum<"rs">(hd::abs(squares)), hd::start(3, 7),
                         hd::size(side[0], side[1])),
        oracle::narrow(oracle::sum(oracle::apply(taps, [](double v) { return std::abs(v); }), "rs"),
                       "hw", {3, 7}, side));
  }
}

TEST_CASE("window: a bilateral filter of interleaved pixels, with a border") {
  for (const oracle::list& side : sides) {
    const auto x = input<"hwc", u8>(side[0], side[1], 3_c);
    const auto near = hd::let<"s">(hd::im2col(x.view, hd::window(5_c), hd::same, hd::reflect));
    const auto weight = hd::let<"w">(hd::exp(hd::abs(near - x.view) / -50));
    const array taps = oracle::im2col(
        oracle::pad(x.values(), "hw", {2}, {2}, oracle::border::reflect), {"rs", {5, 5}});
    const array weights =
        oracle::apply(taps - x.values(), [](double d) { return std::exp(std::abs(d) / -50); });
    const array expected = oracle::sum(weights * taps, "rs") / oracle::sum(weights, "rs");
    check_tiled<"hwc">(hd::sum<"rs">(weight * near) / hd::sum<"rs">(weight), expected, 1e-6);
  }
}

TEST_CASE("window: interleaved channels share the weights that a grey guide gives") {
  for (const oracle::list& side : sides) {
    const auto x = input<"hwc", u8>(side[0], side[1], 3_c);
    const auto guide = input<"hw">(side[0], side[1]);
    const auto around = [](const auto& v) { return hd::im2col(v, hd::window(5_c), hd::same); };
    const auto weight = hd::let<"w">(hd::exp(hd::abs(around(guide.view) - guide.view) / -50));
    const auto expected_around = [](const array& v) {
      return oracle::im2col(v, {"rs", {5, 5}}, oracle::same);
    };
    const array weights = oracle::apply(expected_around(guide.values()) - guide.values(),
                                        [](double d) { return std::exp(std::abs(d) / -50); });
    const array taps = expected_around(x.values());
    check_tiled<"hwc">(
        hd::sum<"rs">(around(x.view) * weight) / hd::sum<"rs">((around(x.view) + 1) * weight) +
            x.view,
        (oracle::sum(taps * weights, "rs") / oracle::sum((taps + 1) * weights, "rs")) + x.values(),
        1e-6);
  }
}

TEST_CASE("window: a grey fold ahead of coloured ones leaves each channel its own totals") {
  for (const oracle::list& side : sides) {
    const auto x = input<"hwc", u8>(side[0], side[1], 3_c);
    const auto guide = input<"hw">(side[0], side[1]);
    const auto g = hd::im2col(guide.view, hd::window(3_c), hd::same);
    const auto p = hd::im2col(x.view, hd::window(3_c), hd::same);
    const array gs = oracle::im2col(guide.values(), {"rs", {3, 3}}, oracle::same);
    const array ps = oracle::im2col(x.values(), {"rs", {3, 3}}, oracle::same);
    check_tiled<"hwc">(hd::sum<"rs">(g) * hd::sum<"rs">(p) - hd::sum<"rs">(g * p),
                       (oracle::sum(gs, "rs") * oracle::sum(ps, "rs")) - oracle::sum(gs * ps, "rs"),
                       1e-6);
  }
}

TEST_CASE("window: a filter for each pixel serves any number of channels") {
  for (const oracle::list& side : sides) {
    const auto x = input<"chw", f16>(side[1] % 19, side[0], side[1]);
    const auto k = filter<"rshw">(5_c, 5_c, side[0], side[1]);
    check_tiled<"chw">(
        hd::sum<"rs">(hd::im2col(x.view, hd::window(5_c), hd::same) * k.view),
        oracle::sum(oracle::im2col(x.values(), {"rs", {5, 5}}, oracle::same) * k.values(), "rs"));
  }
}

TEST_CASE("window: so it does where the channels lie side by side, and in its gradient") {
  for (const oracle::list& side : sides) {
    const int channels = 5 + (side[1] % 19);
    const auto x = input<"hwc">(side[0], side[1], channels);
    const auto k = filter<"rshw">(5_c, 5_c, side[0], side[1]);
    const auto y =
        hd::sum<"rs">(hd::im2col(hd::let<"x">(x.view), hd::window(5_c), hd::same) * k.view);
    const array all =
        oracle::sum(oracle::im2col(x.values(), {"rs", {5, 5}}, oracle::same) * k.values(), "rs");
    check_tiled<"hwc">(hd::narrow<"c">(y, hd::start(1), hd::size(channels - 2)),
                       oracle::narrow(all, "c", {1}, {channels - 2}));
    check_tiled<"hwc">(hd::grad<"x">(y, x.view),
                       oracle::col2im(x.values() * k.values(), side, oracle::same));
  }
}

TEST_CASE("window: a cost volume over few channels or many") {
  for (const oracle::list& extents :
       std::vector<oracle::list>{{0, 8, 32}, {1, 9, 63}, {19, 21, 61}, {250, 8, 20}}) {
    const auto a = filter<"chw">(extents[0], extents[1], extents[2]);
    const auto b = input<"hwc", f16>(extents[1], extents[2], extents[0]);
    check_tiled<"rshw">(
        hd::sum<"c">(a.view * hd::im2col(b.view, hd::window(5_c, 3_c), hd::same)),
        oracle::sum(a.values() * oracle::im2col(b.values(), {"rs", {5, 3}}, oracle::same), "c"));
  }
}

TEST_CASE("window: a sum over very many channels stays accurate") {
  const auto plane = input<"hw">(8, 1024);
  const auto same = plane.view + (hd::iota<"c">(700) * 0);
  const array expected = oracle::im2col(plane.values(), {"rs", {2, 2}}, oracle::same) * 0.1F * 700;
  auto out = pitched<"rshw", float>({2, 2, 8, 1024}, {});
  const auto statement =
      hd::assign(out.view, hd::sum<"c">(hd::im2col(same, hd::window(2_c), hd::same) * 0.1F));
  CHECK(count_steps(hd::explain(device(), statement), "window") == 1);
  hd::run(device(), statement);
  out.require(expected, 4e-6);
}

TEST_CASE("window: so does a sum over channels and large windows") {
  const auto tenths =
      (hd::iota<"c">(9) * 0) + (hd::iota<"h">(32) * 0) + (hd::iota<"w">(48) * 0) + 0.1F;
  const array expected({"hw", {16, 32}}, [](const oracle::point&) { return 0.1F * 9.0 * 17 * 17; });
  check_tiled<"hw">(hd::sum<"crs">(hd::abs(hd::im2col(tenths, hd::window(17_c)))), expected, 6e-6);
}

}  // namespace
}  // namespace test
