// Elementwise operators, map, and the leaves iota and taps.
#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>

#include "../support/check.hpp"

namespace test {
namespace {

// A functor with state, and operands of different types.
struct blend {
  float weight;
  HEDDLE_HOST_DEVICE float operator()(float a, u8 b, float c) const {
    return (weight * a) + static_cast<float>(b) - c;
  }
};

oracle::array each(const buffer& x, double (*f)(double)) { return oracle::apply(x.values(), f); }

template <class F>
oracle::array each_pair(const buffer& a, const buffer& b, F f) {
  return oracle::apply(a.values(), b.values(), [&](double x, double y) {
    return f(static_cast<int>(x), static_cast<int>(y));
  });
}

TEST_CASE("elementwise: arithmetic, with operands that meet by name") {
  for (const int width : {1, 6, 37}) {
    const auto a = input<"hw">(3, width);
    const auto b = filter<"cw">(2, width);
    const auto& x = a.values();
    const auto& y = b.values();
    check<"ochw">(
        stacked(a.view + b.view, a.view - b.view, a.view * b.view, a.view / b.view,
                2 - -a.view * 3_c, hd::minimum(a.view, b.view), hd::maximum(a.view, b.view)),
        oracle::stack('o', {x + y, x - y, x * y, x / y, 2 + x * 3,
                            each_pair(a, b, [](int p, int q) { return std::min(p, q); }),
                            each_pair(a, b, [](int p, int q) { return std::max(p, q); })}),
        {.tolerance = 2e-7});
  }
}

TEST_CASE("elementwise: comparisons and logic") {
  auto a = input<"h">(9);
  auto b = input<"w", i32>(21);
  a.store(oracle::iota('h', 9) - 4);
  b.randomise(-2, 2);
  check<"ohw", bool>(
      stacked(a.view == b.view, a.view != b.view, a.view<b.view, a.view <= b.view, a.view> b.view,
              a.view >= b.view, a.view > 0 && b.view > 0, a.view > 0 || b.view > 0, !(a.view > 0)),
      oracle::stack('o', {each_pair(a, b, std::equal_to()), each_pair(a, b, std::not_equal_to()),
                          each_pair(a, b, std::less()), each_pair(a, b, std::less_equal()),
                          each_pair(a, b, std::greater()), each_pair(a, b, std::greater_equal()),
                          each_pair(a, b, [](int p, int q) { return p > 0 && q > 0; }),
                          each_pair(a, b, [](int p, int q) { return p > 0 || q > 0; }),
                          each_pair(a, b, [](int p, int) { return p <= 0; })}));
}

TEST_CASE("elementwise: bit operators, and abs and relu of integers") {
  const auto a = input<"w", i16>(45);
  auto b = input<"w", u8>(45);
  b.randomise(0, 15);
  check<"ow", i32>(
      stacked(a.view & b.view, a.view | b.view, a.view ^ b.view, ~a.view, a.view << b.view,
              a.view >> b.view, hd::abs(a.view), hd::relu(a.view)),
      oracle::stack('o',
                    {each_pair(a, b, std::bit_and()), each_pair(a, b, std::bit_or()),
                     each_pair(a, b, std::bit_xor()), -1 - a.values(),
                     each_pair(a, b, [](int p, int q) { return std::ldexp(p, q); }),
                     each_pair(a, b, [](int p, int q) { return std::floor(std::ldexp(p, -q)); }),
                     each(a, std::fabs), oracle::relu(a.values())}));
}

TEST_CASE("elementwise: piecewise functions") {
  auto x = input<"w">(41);
  x.store(oracle::iota('w', 41) / 4 - 5);
  check<"ow">(
      stacked(hd::abs(x.view), hd::floor(x.view), hd::round(x.view), hd::relu(x.view),
              hd::leaky_relu(x.view), hd::leaky_relu(x.view, 0.25), hd::clamp(x.view, -1.5, 2)),
      oracle::stack(
          'o', {each(x, std::fabs), each(x, std::floor), each(x, std::nearbyint),
                oracle::relu(x.values()), each(x, [](double v) { return v < 0 ? 0.01 * v : v; }),
                each(x, [](double v) { return v < 0 ? 0.25 * v : v; }),
                each(x, [](double v) { return std::clamp(v, -1.5, 2.0); })}),
      {.tolerance = 1e-7});
}

TEST_CASE("clamp: to constants, which cover the range of the integer that it goes to or do not") {
  auto x = input<"w">(5);
  x.store_list({-300, -0.5, 200.5, 300, oracle::nan});
  const auto along_w = [](std::vector<double> values) {
    return oracle::array({"w", {5}}, std::move(values));
  };
  const auto levels = hd::clamp(x.view, 0_c, 255_c);
  check<"ow">(stacked(hd::cast<u8>(levels), hd::cast<i8>(levels), hd::cast<bool>(levels),
                      hd::cast<u8>(hd::clamp(x.view, 1_c, 255_c)),
                      hd::cast<u8>(hd::clamp(x.view, 0_c, 254_c))),
              oracle::stack('o', {along_w({0, 0, 200, 255, 0}), along_w({0, 0, 127, 127, 0}),
                                  along_w({0, 0, 1, 1, 1}), along_w({1, 1, 200, 255, 0}),
                                  along_w({0, 0, 200, 254, 0})}));
  static_assert(std::is_same_v<decltype(hd::cast<u8>(levels)), decltype(hd::cast<u8>(x.view))>);
}

TEST_CASE("elementwise: transcendental functions are float-accurate, and right at the extremes") {
  auto x = input<"i">(200);
  x.randomise_reals(-8, 8);
  const auto check_functions = [](const auto& in) {
    const auto& v = in.view;
    check<"oi">(
        stacked(hd::sqrt(v), hd::exp(v), hd::log(v), hd::tanh(v), hd::sigmoid(v), hd::pow(v, 3),
                hd::pow(2, v)),
        oracle::stack(
            'o', {each(in, std::sqrt), each(in, std::exp), each(in, std::log), each(in, std::tanh),
                  each(in, [](double a) { return 1 / (1 + std::exp(-a)); }),
                  each(in, [](double a) { return a * a * a; }), each(in, std::exp2)}),
        {.tolerance = 1e-6});
  };
  check_functions(x);
  check_functions(row({0, 200, -200, oracle::infinity, -oracle::infinity, oracle::nan}));
}

TEST_CASE("where: selects, and never multiplies") {
  const auto mask = row<bool>({1, 0, 1, 0});
  const auto a = row({1, oracle::nan, 3, oracle::infinity});
  const auto b = row({oracle::nan, 2, -oracle::infinity, 4});
  check<"i">(hd::where(mask.view, a.view, b.view), expected_row({1, 2, 3, 4}));
}

TEST_CASE("elementwise: an axis of extent 1 does not stretch") {
  const auto a = input<"hw">(4, 5);
  const auto b = input<"hw">(1, 5);
  check_refused([&] { return hd::maximum(a.view, b.view); }, "maximum", {"'h'", "4", "1"});
  CHECK_THROWS_AS(static_cast<void>(a.view + b.view), hd::error);
}

TEST_CASE("map: applies a functor with state to operands that meet by name") {
  const auto a = input<"hw">(5, 19);
  const auto b = input<"w", u8>(19);
  const auto c = input<"h">(5);
  check<"hw">(hd::map(blend{0.5F}, a.view, b.view, c.view * 2),
              0.5 * a.values() + b.values() - c.values() * 2);
}

#ifndef __CUDACC__
TEST_CASE("map: on cpu the first exception of a functor reaches the caller, from any thread") {
  const auto picky = [](int x) {
    if (x % 100'000 == 99'999) throw std::range_error(std::to_string(x));
    return x;
  };
  const auto numbers = hd::map(picky, hd::iota<"w">(1'000'000));
  CHECK_THROWS_WITH_AS(static_cast<void>(hd::eval(hd::cpu{}, numbers)), "99999", std::range_error);
  CHECK_THROWS_AS(static_cast<void>(hd::eval(hd::cpu{}, hd::sum(numbers))), std::range_error);
  CHECK(hd::eval(hd::cpu{}, hd::narrow<"w">(numbers, hd::size(99'999)))(99'998) == 99'998);
  const auto even = hd::narrow<"w">(numbers, hd::size(500'000), hd::step(2));
  CHECK(hd::eval(hd::cpu{}, even)(50'000) == 100'000);
}
#endif

TEST_CASE("iota: gives coordinates, also under an index map") {
  for (const int width : {1, 4, 23}) {
    check<"hw", i32>(hd::iota<"h">(3_c) * 100 + hd::flip<"w">(hd::iota<"w">(width)),
                     oracle::iota('h', 3) * 100 + (width - 1 - oracle::iota('w', width)));
  }
  check_refused([] { return hd::iota<"w">(-2); }, "iota", {"'w'", "-2"});
}

TEST_CASE("taps: holds its values in layout order, and outlives them") {
  const auto make = [](double first) {
    return hd::taps<"sr">(hd::size(3_c, 2_c), {first, 2.0, 3.0, 4.0, 5.0, 6.5});
  };
  check<"rs">(make(-1), {{"sr", {3, 2}}, std::vector<double>{-1, 2, 3, 4, 5, 6.5}});
}

}  // namespace
}  // namespace test
