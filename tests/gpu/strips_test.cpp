// The strips schedule: small windows over narrow pixels, at any width, pitch and address.
#include <cmath>
#include <vector>

#include "../support/frames.hpp"

namespace test {
namespace {

using oracle::array;

// From smaller than a window to several tiles each way.
const std::vector<oracle::list> sides{{1, 1}, {2, 7}, {3, 40}, {41, 5}, {37, 192}, {70, 391}};

template <class View, class Expression>
void check_strips(operand<View>& out, const Expression& e, const array& expected,
                  double tolerance = 0) {
  check_into(out, e, expected, tolerance);
  const hd::plan plan = hd::explain(device(), hd::assign(out.view, e));
  CHECK(plan.launches == 1);
  CHECK(count_steps(plan, "strips") == 1);
}

TEST_CASE("strips: a separable filter with a border, on interleaved bytes") {
  const auto down = filter<"r">(5_c);
  const auto along = filter<"cs">(3_c, 5_c);
  for (const oracle::list& side : sides) {
    for (const int skew : {0, 5}) {
      const auto x = frames<const u8>(side, 3_c, skew, skew);
      auto out = frames<i16>(side, 3_c, skew / 2, skew);
      const auto padded = hd::pad<"hw">(x.view, hd::before(2_c), hd::after(2_c), hd::reflect);
      check_strips(out, hd::conv(padded, down.view * along.view),
                   oracle::conv(oracle::pad(x.values(), "hw", {2}, {2}, oracle::border::reflect),
                                down.values() * along.values()));
    }
  }
}

TEST_CASE("strips: a separable filter is one launch, however many channels there turn out to be") {
  const auto down = filter<"r">(5_c);
  const auto along = filter<"s">(4_c);
  int channels = 0;
  for (const oracle::list& side : sides) {
    const auto x = frames<const u8>(side, ++channels, 2, 3);
    const array expected = oracle::conv(x.values(), down.values() * along.values(),
                                        {.stride = {2, 1}, .mode = oracle::padding::same});
    auto out = pitched<"nhwc", i32>(expected.form().ordered("nhwc").extents, {1, 2});
    const auto e = hd::conv(x.view, along.view * down.view, hd::stride(2_c, 1_c), hd::same);
    check_into(out, e, expected);
    const hd::plan plan = hd::explain(device(), hd::assign(out.view, e));
    CHECK(plan.launches == 1);
    CHECK(count_steps(plan, "strips") == int{channels <= 4});
  }
}

TEST_CASE("strips: a stride and a dilation, from pixels of any few channels to planes") {
  const auto f = filter<"rs">(3_c, 2_c);
  int channels = 0;
  for (const oracle::list& side : sides) {
    const auto x = frames<const u16>(side, ++channels, 3, 1);
    const array expected = oracle::conv(
        x.values(), f.values(), {.stride = {2}, .dilation = {1, 3}, .mode = oracle::padding::same});
    auto out = pitched<"nchw", float>(expected.form().ordered("nchw").extents, {1, 2});
    const auto e = hd::conv(x.view, f.view, hd::stride(2_c), hd::dilation(1_c, 3_c), hd::same);
    check_into(out, e, expected);
    CHECK(count_steps(hd::explain(device(), hd::assign(out.view, e)), "strips") ==
          int{channels <= 4});
  }
}

TEST_CASE("strips: two filters, of one image or of two") {
  const auto size = [](const array& x) {
    return oracle::apply(x, [](double v) { return std::abs(v); });
  };
  const array slope({"rs", {3, 3}}, {-1, 0, 1, -2, 0, 2, -1, 0, 1});
  for (const oracle::list& side : sides) {
    const auto x = pitched<"hw", const u8>(side, {3, 1});
    const auto y = pitched<"hw", const u8>(side, {0, 0});
    auto out = pitched<"hw", u8>(side, {7, 2});
    for (const auto* second : {&x, &y}) {
      check_strips(out,
                   hd::abs(hd::conv(x.view, hd::sobel<"w">(), hd::same)) +
                       hd::abs(hd::conv(second->view, hd::sobel<"h">(), hd::same)),
                   size(oracle::conv(x.values(), slope, oracle::same)) +
                       size(oracle::conv(second->values(), oracle::rename(slope, "rs", "sr"),
                                         oracle::same)));
    }
  }
}

TEST_CASE("strips: a pool of an expression, and an operand without a window") {
  for (const oracle::list& side : sides) {
    const auto x = input<"nchw", i8>(2, 3_c, side[0], side[1]);
    auto out = frames<i32>(side, 3_c, 1, 3);
    const array padded =
        oracle::pad(oracle::flip(x.values(), "w"), "hw", {2}, {2}, oracle::border::fill, -128);
    const auto flipped = hd::cast<i8>(hd::flip<"w">(x.view + 0));
    check_strips(out,
                 hd::max_pool(flipped, hd::window(5_c), hd::same) - x.view + hd::iota<"c">(3_c),
                 oracle::amax(oracle::im2col(padded, {"rs", {5, 5}}), "rs") - x.values() +
                     oracle::iota('c', 3));
  }
}

TEST_CASE("strips: a short sum of any function of the taps, in views without a known stride") {
  for (const oracle::list& side : sides) {
    for (const int step : {1, 2, -1}) {
      const auto x = strided<"hw", const u8>(side, {(2 * side[1]) + 1, step});
      auto out = strided<"hw", i32>(side, {-2 * side[1], step});
      const array taps = oracle::im2col(x.values(), {"rs", {3, 3}}, oracle::same);
      check_strips(out,
                   hd::sum<"rs">(hd::im2col(x.view, hd::window(3_c), hd::same) *
                                 hd::iota<"s">(3_c) * x.view),
                   oracle::sum(taps * oracle::iota('s', 3) * x.values(), "rs"));
    }
  }
}

TEST_CASE("strips: a fold of a window's taps that is not short is written out") {
  for (const oracle::list& side : sides) {
    const auto x = frames<const u8>(side, 3_c, 1, 2);
    auto out = frames<i32>(side, 3_c, 0, 1);
    const array taps = oracle::im2col(x.values(), {"rs", {5, 7}}, oracle::same);
    check_strips(
        out,
        hd::amax<"rs">(hd::im2col(x.view, hd::window(5_c, 7_c), hd::same) - hd::iota<"s">(7_c)),
        oracle::amax(taps - oracle::iota('s', 7), "rs"));
  }
}

}  // namespace
}  // namespace test
