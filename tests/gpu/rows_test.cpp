// The rows schedule: rows of every length along any axes, on chip, streamed and split among blocks.
#include <limits>
#include <vector>

#include "../support/norms.hpp"

namespace test {
namespace {

using oracle::array;

TEST_CASE("rows: along the fastest axis, at any length, pitch and offset") {
  for (const int width : {1, 2, 7, 8, 17, 33, 196, 768, 1025, 4099, 30'000, 70'003}) {
    for (const int height : {1, width < 200 ? 70 : 3}) {
      const placement where = width % 8 == 0 ? placement{} : placement{height % 4, width % 3};
      const auto x = pitched<"hw", const f16>({height, width}, where);
      check<"hw">(standardised<"w">(x.view), standardised(x.values(), "w"),
                  {.where = where, .tolerance = 2e-6});
    }
  }
}

TEST_CASE("rows: along slower axes, at any length") {
  for (const oracle::list& extents : std::vector<oracle::list>{
           {1, 1, 1}, {2, 21, 300}, {3, 100, 37}, {1, 1000, 64}, {2, 5000, 8}, {1, 40'001, 5}}) {
    const auto x = pitched<"nhw", const float>(extents, {});
    check<"nhw">(standardised<"h">(x.view), standardised(x.values(), "h"), {.tolerance = 2e-6});
  }
}

TEST_CASE("rows: over several axes, with an operand that has only some of them") {
  for (const oracle::list& extents :
       std::vector<oracle::list>{{2, 3, 4, 8}, {3, 5, 7, 7}, {1, 2, 1, 301}, {2, 10, 64, 64}}) {
    const auto x = pitched<"nchw", const float>(extents, {.row_padding = extents[0] % 2});
    const auto gain = input<"c">(extents[1]);
    check<"nchw">(standardised<"chw">(x.view) * gain.view,
                  standardised(x.values(), "chw") * gain.values(), {.tolerance = 2e-5});
  }
}

TEST_CASE("rows: groups of ten interleaved channels, whose packs are narrow") {
  for (const int offset : {0, 1}) {
    const auto x = make_operand<"wgc", const f16>(
        {77, 3, 10}, {30, 10, 1}, offset,
        [](const f16* origin) { return hd::view<"wgc">(origin, 77, 3_c, 10_c); });
    const auto gain = input<"gc">(3_c, 10_c);
    check<"wgc">(standardised<"wc">(x.view) * gain.view,
                 standardised(x.values(), "wc") * gain.values(), {.tolerance = 2e-5});
  }
}

TEST_CASE("rows: sources that are computed, narrow, or strided in any way") {
  for (const oracle::list& strides :
       std::vector<oracle::list>{{45, 1}, {1, 6}, {-50, -1}, {3, 0}}) {
    const auto x = strided<"hw", const u8>({6, 45}, strides);
    const array flipped = oracle::flip(x.values(), "h");
    check<"hw", i32>(hd::flip<"h">(x.view) * hd::sum<"w">(x.view) - hd::amax<"w">(x.view),
                     flipped * oracle::sum(x.values(), "w") - oracle::amax(x.values(), "w"));
  }
}

TEST_CASE("rows: statements that were joined may differ in their extents") {
  for (const oracle::list& other :
       std::vector<oracle::list>{{5, 40}, {5, 41}, {90, 3}, {0, 40}, {2, 0}, {1, 50'000}}) {
    const auto x = input<"hw">(5, 40);
    const auto y = input<"hw">(other[0], other[1]);
    const auto wider = input<"hw">(5, other[1] + 1);
    auto centred = output<"hw">(5, other[1] + 1);
    auto sums = output<"h">(other[0]);
    const array expected = wider.values() - oracle::amax(x.values(), "w");
    const auto first = hd::assign(centred.view, wider.view - hd::amax<"w">(x.view));
    const auto second = hd::assign(sums.view, hd::sum<"w">(y.view));
    CHECK(count_steps(hd::explain(device(), first, second), "rows") == 1);
    on_each_executor([&](const auto& executor) {
      centred.poison(expected);
      sums.poison(0.5);
      hd::run(executor, first, second);
      centred.require(expected);
      sums.require(oracle::sum(y.values(), "w"));
    });
  }
}

TEST_CASE("rows: values for the row are stored once, and outputs may be read and overwritten") {
  for (const int width : {40, 70'000}) {
    auto x = input<"hw">(3, width);
    x.randomise(-9, 9);
    auto running = output<"h">(3);
    auto skip = output<"hw">(3, width);
    const auto total = hd::let<"total">(hd::sum<"w">(x.view));
    const array sums = oracle::sum(x.values(), "w");
    on_each_executor([&](const auto& executor) {
      running.restore();
      skip.restore();
      hd::run(executor, hd::accumulate(running.view, total, 2, 1),
              hd::assign(skip.view, skip.view + x.view * total));
      running.require(running.values() + sums * 2);
      skip.require(skip.values() + x.values() * sums);
    });
  }
}

TEST_CASE("rows: elements that need no fold are stored in the folds' pass, and only once") {
  for (const oracle::list& extents :
       std::vector<oracle::list>{{1, 1}, {40, 3}, {70, 64}, {70'001, 8}}) {
    auto x = input<"hw">(extents[0], extents[1]);
    x.randomise(-3, 3);
    const auto bias = input<"w">(extents[1]);
    auto sums = output<"w">(extents[1]);
    auto totals = output<"hw">(extents[0], extents[1]);
    const array terms = (x.values() * x.values()) + bias.values();
    const auto y = hd::let<"y">((x.view * x.view) + bias.view);
    const auto of_elements = hd::accumulate(totals.view, y);
    const auto of_sums = hd::assign(sums.view, hd::amax<"h">(y));
    const hd::plan plan = hd::explain(device(), of_sums, of_elements);
    CHECK(plan.steps.size() == 1);
    CHECK(plan.launches <= 2);
    on_each_executor([&](const auto& executor) {
      totals.restore();
      sums.poison(0.5);
      hd::run(executor, of_sums, of_elements);
      totals.require(totals.values() + terms);
      sums.require(oracle::amax(terms, "h"));
    });
  }
}

TEST_CASE("rows: long sums stay accurate, and repeat bit for bit") {
  auto x = input<"hw">(1, 1'000'003);
  x.randomise_reals(0.1, 0.1);
  auto out = output<"hw">(1, 1'000'003);
  check_repeatable(out, x.view - hd::sum<"w">(x.view), x.values() - oracle::sum(x.values(), "w"),
                   2e-6);
}

TEST_CASE("rows: a division by a row's value is exact, whatever the two numbers are") {
  using limits = std::numeric_limits<float>;
  const std::vector<double> edges{0,
                                  1,
                                  -3,
                                  7,
                                  255,
                                  1e-3F,
                                  1e20F,
                                  0x1p-120,
                                  0x1p-140,
                                  0x1p127,
                                  limits::max(),
                                  oracle::infinity,
                                  -oracle::infinity,
                                  oracle::nan};
  const int count = static_cast<int>(edges.size());
  auto a = input<"hw">(300, 200);
  a.randomise_reals(-1000, 1000);
  auto b = input<"hw">(300, 200);
  b.randomise_reals(1, 1000);
  const auto with_edges = [&](const array& values, char axis) {
    return array(values.form(), [&](const oracle::point& at) {
      return at[axis] < count ? edges[at[axis]] : values[at];
    });
  };
  a.store(with_edges(a.values(), 'w'));
  b.store(with_edges(oracle::amax(b.values(), "w") * b.values() / b.values(), 'h'));
  // An inexact quotient with so small a part may be off in its last bit.
  const auto is_tiny = hd::abs(a.view) < 1e-30F && a.view != 0;
  const array quotients = a.values() / oracle::amax(b.values(), "w");
  const array expected(quotients.form(), [&](const oracle::point& at) {
    const double dividend = a.values()[at];
    return (dividend != 0 && std::abs(dividend) < 1e-30) || std::abs(quotients[at]) < 1e-30
               ? 0
               : quotients[at];
  });
  const auto q = hd::let<"q">(a.view / hd::amax<"w">(b.view));
  check<"hw">(hd::where(is_tiny || hd::abs(q) < 1e-30F, 0, q), expected);
}

#ifndef __CUDACC__
TEST_CASE("rows: a GPU with little shared memory gives the same bits") {
  auto x = input<"hw">(2, 30'000);
  x.randomise_reals(-1, 1);
  auto out = output<"hw">(2, 30'000);
  const auto statement = hd::assign(out.view, standardised<"w">(x.view));
  hd::run(device(), statement);
  const auto roomy = out.load_bits();
  out.poison(0);
  hd::run(hd::testing::emulator{.shared_limit = 64 << 10U}, statement);
  CHECK(out.load_bits() == roomy);
}
#endif

}  // namespace
}  // namespace test
