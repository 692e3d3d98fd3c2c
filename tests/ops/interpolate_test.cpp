// `resize` with the methods linear, cubic, lanczos and area, and its gradient.
#include <vector>

#include "../support/gradients.hpp"

namespace test {
namespace {

using oracle::coordinates;
using oracle::kernel;

struct sizes {
  oracle::list in;
  oracle::list out;
};

// Up, down and both; single pixels; more than a tile; and windows of several parts on each axis.
const std::vector<sizes>& assorted_sizes() {
  static const std::vector<sizes> all{
      {{4, 4}, {1, 1}},       {{2, 4}, {2, 5}},     {{1, 1}, {3, 7}},   {{9, 14}, {40, 5}},
      {{37, 300}, {35, 270}}, {{5, 700}, {9, 150}}, {{150, 3}, {2, 3}}, {{3, 600}, {2, 2}},
      {{2, 2}, {90, 3}},      {{2, 1}, {1, 300}}};
  return all;
}

template <class... Options>
void check_values_and_gradient(const oracle::interpolation& method, const Options&... options) {
  for (const sizes& each : assorted_sizes()) {
    CAPTURE(each.in[0]);
    CAPTURE(each.in[1]);
    auto x = variable<"chw">(2, each.in[0], each.in[1]);
    const auto y = hd::resize(x.named(), hd::size(each.out[0], each.out[1]), options...);
    const auto f = [&](const array& v) {
      return oracle::interpolate(v, "hw", each.out, each.in, method);
    };
    check<"chw", double>(y, f(x.values()),
                         {.where = {.offset = 1, .row_padding = 2}, .tolerance = 1e-12});
    check_linear<"chw">(x, y, f);
  }
}

TEST_CASE("resize: linear in every convention") {
  check_values_and_gradient({}, hd::linear);
  check_values_and_gradient({.mapping = coordinates::align_corners}, hd::linear, hd::align_corners);
  check_values_and_gradient({.mapping = coordinates::asymmetric}, hd::linear, hd::asymmetric);
  check_values_and_gradient({.mapping = coordinates::pytorch_half_pixel}, hd::linear,
                            hd::pytorch_half_pixel);
  check_values_and_gradient({.mapping = coordinates::half_pixel_symmetric}, hd::linear,
                            hd::half_pixel_symmetric);
}

TEST_CASE("resize: cubic without the taps outside") {
  check_values_and_gradient({.shape = kernel::cubic, .exclude_outside = true}, hd::cubic,
                            hd::exclude_outside);
}

TEST_CASE("resize: cubic with antialias, whose taps outside read the edge") {
  check_values_and_gradient({.shape = kernel::cubic, .antialias = true, .a = -0.5}, hd::cubic(-0.5),
                            hd::antialias);
}

TEST_CASE("resize: lanczos, with and without antialias") {
  check_values_and_gradient({.shape = kernel::lanczos}, hd::lanczos);
  check_values_and_gradient({.shape = kernel::lanczos, .antialias = true}, hd::lanczos,
                            hd::antialias);
}

TEST_CASE("resize: lanczos in float, where the weights at whole distances are 0") {
  auto x = row({1, 2, oracle::infinity, 4, 5, 6, 7});
  check<"i">(hd::resize<"i">(x.view, hd::size(7), hd::lanczos), x.values());
  const auto wide = input<"i">(1500);
  for (const int out : {1, 7, 34, 500, 4000}) {
    check<"i">(hd::resize<"i">(wide.view, hd::size(out), hd::lanczos, hd::antialias),
               oracle::interpolate(wide.values(), "i", {out}, {1500},
                                   {.shape = kernel::lanczos, .antialias = true}),
               {.tolerance = 1e-4});
  }
}

TEST_CASE("resize: area") { check_values_and_gradient({.shape = kernel::area}, hd::area); }

TEST_CASE("resize: bytes round and saturate, along one axis") {
  const auto x = row<u8>({0, 255});
  check<"i", u8>(hd::resize<"i">(x.view, hd::size(4), hd::cubic), expected_row({0, 58, 197, 255}));
}

TEST_CASE("resize: a window larger than shared memory keeps a constant image") {
  auto x = input<"hwc", u8>(941, 941, 1);
  x.store(1);
  const auto shrunk = [&](auto... option) {
    check<"hwc">(hd::resize(x.view, hd::size(10, 10), hd::linear, hd::antialias, option...),
                 oracle::narrow(x.values(), "hw", {0}, {10}), {.tolerance = 1e-5});
  };
  shrunk();
  shrunk(hd::exclude_outside);
}

TEST_CASE("resize: antialias on interleaved bytes") {
  for (const int channels : {3, 11}) {
    const auto x = input<"hwc", u8>(50, 333, channels);
    const auto y =
        hd::resize(x.view, hd::size(19, 101), hd::linear, hd::antialias, hd::exclude_outside);
    check<"hwc">(y,
                 oracle::interpolate(x.values(), "hw", {19, 101}, {50, 333},
                                     {.antialias = true, .exclude_outside = true}),
                 {.tolerance = 1e-5});
  }
}

TEST_CASE("resize: antialias on pixels whose number of channels is a constant") {
  const oracle::interpolation how{.antialias = true};
  const auto check_on = [&](const auto& x, int h, int w) {
    const auto y = hd::resize(x.view, hd::size(h, w), hd::linear, hd::antialias);
    const auto expected = oracle::interpolate(x.values(), "hw", {h, w}, {90, 333}, how);
    check<"hwc">(y, expected, {.tolerance = 1e-5});
  };
  const auto bytes = input<"hwc", u8>(90, 333, 3_c);
  check_on(bytes, 19, 101);
  check_on(bytes, 2, 1);  // in several parts on both axes
  auto reals = input<"hwc">(90, 333, 4_c);
  array values = reals.values();
  oracle::point at;
  at['h'] = 89;
  at['c'] = 2;
  values[at] = oracle::nan;
  reals.store(values);
  check_on(reals, 37, 401);
}

TEST_CASE("resize: interleaved 16-bit pixels in pitched rows of odd width") {
  const auto check_sizes = [](int channels, const oracle::list& from, const oracle::list& to) {
    auto x =
        pitched<"hwc", const u16>({from[0], from[1], channels}, {.offset = 1, .row_padding = 1});
    x.randomise(0, 65535);
    const auto y = hd::resize(x.view, hd::size(to[0], to[1]), hd::linear);
    const auto expected = oracle::interpolate(x.values(), "hw", to, from);
    check<"hwc">(y, expected, {.tolerance = 1e-5});
    CHECK(plan_of<"hwc">(y, expected).steps.at(0).schedule == "resample");
  };
  for (const int channels : {2, 3, 6, 37}) check_sizes(channels, {21, 37}, {70, 25});
  check_sizes(3, {2, 301}, {3, 1500});  // several strips on cpu
  check_sizes(3, {3, 1501}, {2, 7});    // inputs that no output reads
}

TEST_CASE("resize: a NaN reaches only the outputs whose windows hold it") {
  auto x = input<"hw">(30, 20);
  array values = x.values();
  oracle::point at;
  at['h'] = at['w'] = 11;
  values[at] = oracle::nan;
  x.store(values);
  const auto y = hd::narrow<"hw">(hd::resize(x.view, hd::size(15, 10), hd::area), hd::start(1, 2),
                                  hd::size(13, 7));
  const auto expected = oracle::narrow(
      oracle::interpolate(values, "hw", {1}, {2}, {.shape = kernel::area}), "hw", {1, 2}, {13, 7});
  check<"hw">(y, expected, {.tolerance = 1e-5});
  CHECK(plan_of<"hw">(y, expected).launches == 1);
}

TEST_CASE("resize: a letterbox is one launch") {
  const auto x = input<"nhwc", u8>(2, 21, 37, 3_c);
  const auto small = hd::resize(x.view, hd::size(14, 25), hd::linear);
  const auto y =
      hd::flip<"c">(hd::pad<"h">(small, hd::before(5), hd::after(6), hd::fill(114))) / 255;
  const auto resized = oracle::interpolate(x.values(), "hw", {14, 25}, {21, 37});
  const auto expected =
      oracle::flip(oracle::pad(resized, "h", {5}, {6}, oracle::border::fill, 114), "c") / 255;
  check<"nchw", f16>(y, expected, {.tolerance = 1e-3});
  CHECK(plan_of<"nchw", f16>(y, expected).launches == 1);
}

TEST_CASE("resize: three axes by a fraction, in any order") {
  const auto x = input<"dhw">(5, 7, 9);
  const auto y =
      hd::resize<"wdh">(x.view, hd::scale(hd::ratio(5, 3), hd::ratio(3, 2), hd::ratio(3, 5)),
                        hd::linear, hd::half_pixel_symmetric);
  check<"dhw">(y,
               oracle::interpolate(x.values(), "wdh", {5, 3, 3}, {3, 2, 5},
                                   {.mapping = coordinates::half_pixel_symmetric}),
               {.tolerance = 1e-5});
}

TEST_CASE("resize: to nothing, its gradient is 0") {
  auto x = variable<"chw">(2, 3, 4);
  const auto dy = reals_like<"chw">({"chw", {2, 0, 5}});
  check_into(x.gradient, hd::grad<"x">(hd::resize(x.named(), hd::size(0, 5), hd::linear), dy.view),
             x.values() * 0);
}

TEST_CASE("resize: a coefficient or a window that cannot be is refused") {
  check_refused([] { return hd::cubic(oracle::nan); }, "cubic", {"nan"});
  const auto x = hd::broadcast<"w">(1.0F, hd::size(1 << 30));
  check_refused([&] { return hd::resize<"w">(x, hd::size(1), hd::area); }, "resize",
                {"'w'", "268435456"});
}

}  // namespace
}  // namespace test
