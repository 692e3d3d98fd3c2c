// Rows of a constant length, which stay in registers, and the rare values that they must get right.
#include <cmath>
#include <vector>

#include "../support/norms.hpp"
#include "../support/watchful.hpp"

namespace test {
namespace {

using oracle::array;

// Rows of 96 halves, which start so far past a vector's boundary.
template <class T>
auto tokens(int count, int offset) {
  return make_operand<"nc", T>({count, 96}, {96, 1}, offset,
                               [&](T* origin) { return hd::view<"nc">(origin, count, 96_c); });
}

TEST_CASE("held rows: a LayerNorm's gradients, for any number of rows at any address") {
  for (const oracle::list& given :
       std::vector<oracle::list>{{0, 0}, {1, 0}, {45, 0}, {45, 3}, {13'001, 0}}) {
    CAPTURE(given[0]);
    const auto x = tokens<const f16>(given[0], given[1]);
    auto dy = tokens<const f16>(given[0], 0);
    dy.randomise(-2, 2);
    const auto gain = filter<"c">(96_c);
    auto dx = tokens<float>(given[0], 0);
    auto dgain = output<"c">(96_c);
    const auto y = hd::let<"y">(standardised<"c">(hd::let<"x">(x.view)) * hd::let<"g">(gain.view));
    const array expected = standardised_gradient(x.values(), dy.values() * gain.values(), "c");
    const array sums = oracle::sum(dy.values() * standardised(x.values(), "c"), "n");
    on_each_executor([&](const auto& executor) {
      dx.poison(0.5);
      dgain.poison(0.5);
      hd::run(executor, hd::assign(dx.view, hd::grad<"x">(y, dy.view)),
              hd::assign(dgain.view, hd::grad<"g">(y, dy.view)));
      dx.require(expected, 2e-6);
      dgain.require(sums, 1e-4);
    });
  }
}

TEST_CASE("held rows: a gradient of 0 stays 0 beside an infinite slope, whatever is made of it") {
  auto x = input<"nc">(2, 8_c);
  x.store_list({1, 4, 0, 16, 1, 1, 0, 4, 0, 0, 1, 4, 4, 4, 16, 1});
  auto dy = input<"nc">(2, 8_c);
  dy.store_list({2, 2, 0, 4, 0, 2, 0, 8, 0, 0, 2, 4, 4, 8, 8, 2});
  const auto slopes = hd::let<"s">(hd::grad<"x">(hd::sqrt(hd::let<"x">(x.view)), dy.view));
  const array expected({"nc", {2, 8}}, {1, 0.5, 0, 0.5, 0, 1, 0, 2, 0, 0, 1, 1, 1, 2, 1, 1});
  const array is_small = oracle::apply(expected, [](double v) { return v < 1; });
  auto out = output<"nc">(2, 8_c);
  const auto e = (slopes * hd::sum<"c">(slopes)) + hd::where(slopes < 1, 100, 0);
  check_into(out, e, (expected * oracle::sum(expected, "c")) + (is_small * 100));
  CHECK(count_steps(hd::explain(device(), hd::assign(out.view, e)), "rows") == 1);
}

TEST_CASE("held rows: a functor sees only real elements, though a block has rows to spare") {
  const auto x = input<"nc">(3, 32_c);
  auto bias = input<"n">(3);
  bias.store_list({100, 100, 100});
  auto flag = output<"i", i32>(1);
  flag.store_list({0});
  const auto z = hd::let<"z">(hd::map(watchful{100, static_cast<int*>(flag.origin())},
                                      x.view - (hd::amin<"c">(x.view) - bias.view)));
  const array raised = x.values() - oracle::amin(x.values(), "c") + 100;
  check<"nc">(z - hd::sum<"c">(z), raised - oracle::sum(raised, "c"));
  flag.require(expected_row({0}));
}

#ifndef __CUDACC__
TEST_CASE("held rows: long, misaligned ones of many sources fit the least shared memory") {
  const auto misaligned = [] {
    return make_operand<"nc", const float>({2, 8192}, {8192, 1}, 1, [](const float* origin) {
      return hd::view<"nc">(origin, 2, 8192_c);
    });
  };
  const auto a = misaligned();
  const auto b = misaligned();
  const auto c = misaligned();
  const auto d = misaligned();
  auto out = output<"nc">(2, 8192_c);
  const auto total = hd::let<"total">(a.view + b.view + c.view + d.view);
  hd::run(hd::testing::emulator{.shared_limit = 64 << 10U},
          hd::assign(out.view, total - hd::amax<"c">(total)));
  const array sums = a.values() + b.values() + c.values() + d.values();
  out.require(sums - oracle::amax(sums, "c"));
}
#endif

TEST_CASE("rows: one fold of narrow elements, whose rows start anywhere") {
  for (const oracle::list& extents :
       std::vector<oracle::list>{{3, 1, 1}, {300, 7, 7}, {70, 3, 40}, {2, 300, 301}}) {
    for (const placement where : {placement{}, placement{3, 0}, placement{0, 1}}) {
      const auto x = pitched<"chw", const bf16>(extents, where);
      const auto e = hd::amax<"hw">(x.view * 2);
      check<"c">(e, oracle::amax(x.values() * 2, "hw"));
      CHECK(count_steps(plan_of<"c">(e, oracle::amax(x.values(), "hw")), "rows") == 1);
    }
  }
}

}  // namespace
}  // namespace test
