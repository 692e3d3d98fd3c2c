// Statements at the limits on depth and rank, long chains, and sizes past 64 bits.
#include <vector>

#include "../support/gradients.hpp"
#include "../support/oracle_sums.hpp"
#include "../support/repeated.hpp"

namespace test {
namespace {

TEST_CASE("limits: a launch of 48 levels") {
  const auto x = input<"hw">(3, 37);
  const auto add = [](const auto& e) { return e + 1; };
  check<"hw">(repeated<47>(add, x.view), x.values() + 47);

  const auto shift = [](const auto& e) { return hd::pad<"w">(e, hd::before(1), hd::after(-1)); };
  check<"hw">(repeated<23>(shift, x.view), oracle::pad(x.values(), "w", {23}, {-23}));
}

TEST_CASE("limits: 64 operators without a name, in two launches") {
  const auto x = input<"w">(5);
  const auto add = [](const auto& e) { return e + 1; };
  check<"w">(repeated<31>(add, hd::materialize(repeated<31>(add, x.view))), x.values() + 62);
}

TEST_CASE("limits: a chain whose plan is too much for one of nvcc's constant expressions") {
#ifdef __CUDACC__
  constexpr int filters = 16;
#else
  constexpr int filters = 8;  // still several slices, and g++ is slow at them
#endif
  const auto x = reals<"hw">(9, 40);
  const auto f = reals<"rs">(3_c, 3_c);
  const auto layer = [&](const auto& e) { return hd::abs(hd::conv(e, f.view, hd::same)); };
  array expected = x.values();
  for (int i = 0; i < filters; ++i) {
    expected = oracle::apply(oracle::conv(expected, f.values(), oracle::same),
                             [](double value) { return std::abs(value); });
  }
  const auto y = repeated<filters>(layer, x.view);
  check<"hw", double>(y, expected, {.tolerance = 1e-9});
  CHECK(plan_of<"hw", double>(y, expected).launches <= filters / 2);
}

TEST_CASE("limits: a chain of bytes whose stages together are deeper than a launch may be") {
  const auto x = input<"hw", u8>(9, 40);
  const auto f = filter<"rs">(3_c, 3_c);
  const auto layer = [&](const auto& e) {
    return repeated<26>([](const auto& sum) { return sum + 1; }, hd::conv(e, f.view, hd::same));
  };
  array expected = x.values();
  for (int i = 0; i < 3; ++i) expected = oracle::conv(expected, f.values(), oracle::same) + 26;
  check<"hw">(layer(hd::let<"b">(layer(hd::let<"a">(layer(x.view))))), expected);
}

TEST_CASE("limits: a view with all 52 letters") {
  const auto x = input<"hw">(2, 3);
  const auto all = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return hd::view<"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefgijklmnopqrstuvxyzhw">(
        x.view.data(), (static_cast<void>(I), 1)..., 2, 3);
  }(std::make_index_sequence<50>{});
  check<"wh">(hd::sum<"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefgijklmnopqrstuvxyz">(all * 2),
              x.values() * 2);
}

TEST_CASE("limits: size arithmetic past 64 bits is refused") {
  constexpr i64 huge = i64{1} << 62;
  float one = 0;
  const auto x = hd::view<"w">(&one, hd::size(huge), hd::strides(0));
  const auto total = hd::view<"n">(&one + 1, 1);
  check_refused([&] { return hd::concat<"w">(x, x); }, "concat", {"overflows"});
  check_refused([&] { return hd::narrow<"w">(x, hd::size(huge), hd::step(4)); }, "narrow");
  check_refused([&] { return hd::split<"w", "ab">(x, hd::size(huge, 4)); }, "split", {"overflows"});
  check_refused([&] { return hd::resize<"w">(x, hd::scale(4), hd::nearest); }, "resize");
  check_refused([&] { return hd::eval(hd::cpu{}, x); }, "empty", {"overflows"});
  const auto wide = hd::broadcast<"h">(x, hd::size(huge));
  check_refused([&] { return hd::explain(hd::cpu{}, hd::assign(total, hd::sum(wide))); }, "run",
                {"overflows"});
  const auto stored = hd::select<"w">(hd::materialize(x), 0);
  check_refused([&] { return hd::explain(hd::cpu{}, hd::assign(total, stored)); }, "run",
                {"overflows"});
}

}  // namespace
}  // namespace test
