// Constants, shapes and views: what is known before anything runs.
#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

template <class T, i64 Value>
constexpr bool is_constant = std::is_same_v<std::remove_cv_t<T>, hd::constant<Value>>;

static_assert(is_constant<decltype(3_c), 3>);
static_assert(is_constant<decltype(1'000_c), 1000>);
static_assert(is_constant<decltype((7_c - 2_c) * 3_c + -1_c), 14>);
static_assert(is_constant<decltype(7_c / 2_c), 3>);
static_assert(is_constant<decltype(7_c % 4_c), 3>);
static_assert(std::is_integral_v<decltype(3_c + 1)> && 3_c + 1 == 4);
static_assert(std::is_base_of_v<std::runtime_error, hd::error>);

TEST_CASE("view: a packed view is indexed in layout order") {
  std::vector<float> data(24);
  const auto v = hd::view<"chw">(data, 2, 3_c, 4);
  v(1, 2, 1) = 5;
  data[6] = 7;
  CHECK(data[21] == 5);
  CHECK(v(0, 1, 2) == 7);
  CHECK(v.data() == data.data());
  CHECK(v.size() == 24);
  CHECK(hd::extent<"w">(v) == 4);
  static_assert(is_constant<decltype(hd::extent<"h">(v)), 3>);
}

TEST_CASE("view: any contiguous range will do") {
  const std::array<int, 6> fixed{0, 1, 2, 3, 4, 5};
  const int plain[] = {0, 1, 2, 3, 4, 5};
  CHECK(hd::view<"hw">(fixed, 2, 3)(1, 0) == 3);
  CHECK(hd::view<"hw">(plain, 3, 2)(1, 0) == 2);
  CHECK(hd::view<"hw">(std::span(fixed).subspan(2), 2, 2)(1, 1) == 5);
}

TEST_CASE("view: strides are in elements or in bytes, and may be negative or zero") {
  std::array<float, 40> data{};
  float* const middle = &data[20];
  CHECK(&hd::view<"hw">(middle, hd::size(2, 3), hd::strides(7, 2))(1, 2) == &data[31]);
  CHECK(&hd::view<"hw">(middle, hd::size(2, 3), hd::strides(hd::bytes(32), 1_c))(1, 2) ==
        &data[30]);
  CHECK(&hd::view<"hw">(middle, hd::size(2, 3), hd::strides(-5, 0))(1, 2) == &data[15]);
}

TEST_CASE("view: mistakes are refused") {
  std::vector<float> data(12);
  check_refused([&] { return hd::view<"hw">(data, 3, 5); }, "view", {"12", "15"});
  check_refused([&] { return hd::view<"hw">(data, 2, 5); }, "view", {"12", "10"});
  check_refused([&] { return hd::view<"hw">(data, -3, -4); }, "view", {"'h'", "-3"});
  check_refused([&] { return hd::view<"hw">(data, 3, 4)(1, 4); }, "view", {"'w'", "4"});
  check_refused([&] { return hd::view<"hw">(data.data(), i64{1} << 40, i64{1} << 40); }, "view",
                {"overflow"});
  check_refused(
      [&] { return hd::view<"hw">(data.data(), hd::size(2, 2), hd::strides(hd::bytes(10), 1)); },
      "view", {"'h'", "10"});
}

TEST_CASE("view: narrow, select, flip, permute and rename of a view are views") {
  std::vector<float> data(60);
  const auto v = hd::view<"chw">(data, 3, 4, 5);
  CHECK(&hd::narrow<"wh">(v, hd::start(1, 2), hd::size(2, 2), hd::step(3, 1))(2, 1, 1) ==
        &v(2, 3, 4));
  CHECK(&hd::select<"wc">(v, 4, 1)(2) == &v(1, 2, 4));
  CHECK(&hd::flip<"cw">(v)(0, 1, 1) == &v(2, 1, 3));
  CHECK(&hd::permute<"wch">(v)(4, 1, 2) == &v(1, 2, 4));
  CHECK(&hd::permute<"chw">(hd::rename<"hw", "wh">(v))(1, 4, 2) == &v(1, 2, 4));
}

TEST_CASE("shapes: extents that follow from constants are constants") {
  const auto x = input<"nchw">(2, 3_c, 10_c, 12);
  const auto f = filter<"kcrs">(5_c, 3, 3_c, 3_c);

  const auto padded = hd::pad<"hw">(x.view, hd::before(1_c), hd::after(2_c));
  static_assert(is_constant<decltype(hd::extent<"h">(padded)), 13>);
  CHECK(hd::extent<"w">(padded) == 15);

  const auto big = hd::resize(padded, hd::scale(2_c), hd::nearest);
  static_assert(is_constant<decltype(hd::extent<"h">(big)), 26>);

  const auto y = hd::conv(big, f.view, hd::stride(2_c));
  static_assert(is_constant<decltype(hd::extent<"c">(y)), 5>);
  static_assert(is_constant<decltype(hd::extent<"h">(y)), 12>);
  CHECK(hd::extent<"w">(y) == 14);

  const auto sum = hd::iota<"c">(3) + x.view;
  static_assert(is_constant<decltype(hd::extent<"c">(sum)), 3>);
  CHECK(hd::extent<"n">(sum) == 2);
}

}  // namespace
}  // namespace test
