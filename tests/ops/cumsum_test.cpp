// `cumsum`.
#include <string>
#include <type_traits>

#include "../support/gradients.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

TEST_CASE("cumsum: rows that are short, take several turns, or are shared among blocks") {
  for (const oracle::list& side : {oracle::list{0, 5},
                                   {3, 0},
                                   {1, 1},
                                   {700, 3},
                                   {41, 33},
                                   {5, 1025},
                                   {2, 9000},
                                   {3, 30'001}}) {
    INFO(side[0], " x ", side[1]);
    auto x = input<"hw">(side[0], side[1]);
    x.randomise(-9, 9);
    check<"hw">(hd::cumsum<"w">(x.view * 2) + 1, oracle::cumsum(x.values() * 2, "w") + 1,
                {.where = {1, 2}});
  }
}

TEST_CASE("cumsum: a row of more tiles than one node links, in 64 bits") {
  auto x = input<"w", i32>(141'000);
  x.randomise(2'000'000'000, 2'100'000'000);
  static_assert(std::is_same_v<decltype(hd::cumsum(x.view))::value_type, i64>);
  check<"w", i64>(hd::cumsum(x.view), oracle::cumsum(x.values(), "w"));
}

TEST_CASE("cumsum: narrow integers, on both sides of the count whose sums fit 32 bits") {
  for (const int count : {32'768, 32'770}) {
    auto x = input<"w", std::uint16_t>(count);
    x.randomise(65'535, 65'535);
    check<"w", i64>(hd::cumsum(x.view) * 3, oracle::cumsum(x.values(), "w") * 3);
  }
}

TEST_CASE("cumsum: down columns, in strips or whole") {
  for (const oracle::list& side : {oracle::list{1, 1}, {9, 70}, {65, 5}, {2500, 3}}) {
    const auto x = input<"nhw", u8>(2, side[0], side[1]);
    check<"nhw", i32>(hd::cumsum<"h">(x.view), oracle::cumsum(x.values(), "h"));
  }
}

TEST_CASE("cumsum: an integral image of any width is a few launches with little workspace") {
  for (const oracle::list& side :
       {oracle::list{1, 1}, {70, 7}, {33, 130}, {37, 2100}, {3, 17'000}}) {
    const auto x = input<"nhw", u8>(2, side[0], side[1]);
    const array expected = oracle::cumsum(x.values(), "hw");
    check<"nhw", i32>(hd::cumsum<"wh">(x.view), expected);
    if (side[1] == 2100)
      CHECK(plan_of<"nhw", i32>(hd::cumsum<"wh">(x.view), expected).workspace_bytes < 100'000);
  }
}

TEST_CASE("cumsum: three axes, and a part of the result") {
  const auto x = input<"dhw", i16>(4, 5, 39);
  check<"dhw", i32>(hd::narrow<"hw">(hd::cumsum(x.view), hd::start(1, 3), hd::size(3, 35)),
                    oracle::narrow(oracle::cumsum(x.values(), "dhw"), "hw", {1, 3}, {3, 35}));
}

TEST_CASE("cumsum: long sums are accurate and repeat, and a NaN spoils only what follows") {
  auto x = input<"hw">(300'000, 1);
  x.store(0.1F);
  auto out = output<"hw">(300'000, 1);
  check_repeatable(out, hd::cumsum<"h">(x.view), oracle::cumsum(x.values(), "h"), 1e-5);
  auto line = input<"w">(300'000);
  line.store(0.1F);
  auto sums = output<"w">(300'000);
  check_repeatable(sums, hd::cumsum(line.view), oracle::cumsum(line.values(), "w"), 1e-5);
  check<"i">(hd::cumsum(row({1, 2, oracle::infinity, 3, oracle::nan, 4}).view),
             expected_row({1, 3, oracle::infinity, oracle::infinity, oracle::nan, oracle::nan}));
}

TEST_CASE("cumsum: the gradient sums from the other end") {
  for (const oracle::list& side : {oracle::list{3, 5}, {70, 1100}, {1, 20'003}}) {
    auto x = variable<"hw">(side[0], side[1]);
    check_linear<"hw">(x, hd::cumsum<"w">(x.named()),
                       [](const array& v) { return oracle::cumsum(v, "w"); });
    check_linear<"hw">(x, hd::cumsum(x.named()),
                       [](const array& v) { return oracle::cumsum(v, "hw"); });
  }
}

TEST_CASE("cumsum: along the rows of interleaved pixels, and down them too") {
  for (const oracle::list& side : std::vector<oracle::list>{{1, 1}, {70, 45}, {3, 1300}}) {
    const auto x = input<"hwc">(side[0], side[1], 3_c);
    const oracle::array along = oracle::cumsum(x.values(), "w");
    auto out = output<"hwc">(side[0], side[1], 3_c);
    check_into(out, hd::cumsum<"w">(x.view), along);
    check_into(out, hd::cumsum<"hw">(x.view), oracle::cumsum(along, "h"));
    CHECK(hd::explain(device(), hd::assign(out.view, hd::cumsum<"hw">(x.view))).steps.size() == 1);
  }
}

}  // namespace
}  // namespace test
