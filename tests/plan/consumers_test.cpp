// Each kind of operator over a conv, whether the plan fuses it or cuts through workspace.
#include "../support/check.hpp"

namespace test {
namespace {

// A depthwise conv and its value, for the cases to build on.
struct filtered {
  decltype(input<"chw">(0, 0, 0)) x;
  decltype(filter<"crs">(0, 3_c, 3_c)) f;

  filtered(int height, int width)
      : x(input<"chw">(3, height, width)), f(filter<"crs">(3, 3_c, 3_c)) {}

  auto conv() const { return hd::conv(x.view, f.view, hd::same); }
  oracle::array values() const { return oracle::conv(x.values(), f.values(), oracle::same); }
};

TEST_CASE("over a conv: narrow sees the pixels around its window") {
  const filtered y(37, 30);
  for (const int start : {0, 1, 5}) {
    for (const int step : {1, 2}) {
      check<"chw">(
          hd::narrow<"chw">(y.conv(), hd::start(1, start, start), hd::size(2, 16, 11),
                            hd::step(1, step, step)),
          oracle::narrow(y.values(), "chw", {1, start, start}, {2, 16, 11}, {1, step, step}));
    }
  }
}

TEST_CASE("over a conv: rename, flip and select") {
  const filtered y(9, 34);
  const auto ramp = input<"w">(9);
  check<"hw">(hd::select<"c">(hd::flip<"h">(hd::rename<"hw", "wh">(y.conv())), 2) + ramp.view,
              oracle::select(oracle::flip(oracle::rename(y.values(), "hw", "wh"), "h"), "c", {2}) +
                  ramp.values());
}

TEST_CASE("over a conv: pad adds its own border, not more of the conv") {
  const filtered y(5, 18);
  check<"chw">(hd::pad<"hw">(y.conv() + 1, hd::before(2), hd::after(1, -3), hd::fill(7)),
               oracle::pad(y.values() + 1, "hw", {2}, {1, -3}, oracle::border::fill, 7));
}

TEST_CASE("over a conv: resize and gather") {
  const filtered y(6, 10);
  auto order = input<"c", i32>(4);
  order.store_list({2, 2, 3, 0});
  check<"hwc">(hd::gather<"c">(hd::resize(y.conv(), hd::size(4, 23), hd::nearest), order.view),
               oracle::gather(oracle::resize(y.values(), "hw", {4, 23}), 'c', order.values()));
}

TEST_CASE("over a conv: im2col and col2im") {
  const filtered y(6, 11);
  check<"chw">(hd::col2im(hd::im2col(y.conv(), hd::window(2_c, 3_c)), hd::size(6, 11)),
               oracle::col2im(oracle::im2col(y.values(), {"rs", {2, 3}}), {6, 11}));
}

TEST_CASE("over a conv: a gather's index") {
  const filtered y(4, 9);
  const auto table = input<"i">(16);
  check<"chw">(hd::gather<"i">(table.view, hd::cast<i32>(y.conv()), hd::wrap),
               oracle::gather(table.values(), 'i', y.values(), oracle::border::wrap));
}

TEST_CASE("over a conv: another conv added, and a residual") {
  for (const int width : {4, 70}) {
    const filtered y(10, width);
    const auto g = filter<"s">(5_c);
    check<"chw">(y.conv() + hd::conv(y.x.view, g.view, hd::same) - y.x.view,
                 y.values() + oracle::conv(y.x.values(), g.values(), oracle::same) - y.x.values());
  }
}

TEST_CASE("over a conv: another conv, each with a border of 0") {
  for (const int width : {1, 7, 40}) {
    const filtered y(width / 2 + 1, width);
    check<"chw">(hd::conv(y.conv(), y.f.view, hd::same),
                 oracle::conv(y.values(), y.f.values(), oracle::same));
  }
}

TEST_CASE("over a conv: the filter of another conv") {
  const filtered y(3, 4);
  const auto x = input<"chw">(3, 8, 12);
  check<"chw">(hd::conv(x.view, hd::rename<"hw", "rs">(y.conv())),
               oracle::conv(x.values(), oracle::rename(y.values(), "hw", "rs")));
}

}  // namespace
}  // namespace test
