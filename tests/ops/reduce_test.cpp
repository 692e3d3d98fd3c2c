// sum, mean, amax and amin: what they mean, their types, and how they are planned.
#include <type_traits>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

template <class T>
auto some_rows() {
  return hd::view<"hw">(static_cast<const T*>(nullptr), 0, 1);
}

template <class T, class Sum, class Mean>
constexpr bool reduces_to =
    std::is_same_v<typename decltype(hd::sum<"w">(some_rows<T>()))::value_type, Sum> &&
    std::is_same_v<typename decltype(hd::mean<"w">(some_rows<T>()))::value_type, Mean> &&
    std::is_same_v<typename decltype(hd::amax<"w">(some_rows<T>()))::value_type, T> &&
    std::is_same_v<typename decltype(hd::amin(some_rows<T>()))::value_type, T>;

static_assert(reduces_to<float, float, float>);
static_assert(reduces_to<double, double, double>);
static_assert(reduces_to<f16, float, float>);
static_assert(reduces_to<u8, i64, float>);
static_assert(reduces_to<i32, i64, float>);
static_assert(reduces_to<bool, i64, float>);

TEST_CASE("amax and amin: find an extreme wherever it is, and pass NaN") {
  for (const int width : {1, 2, 33, 700, 70'001}) {
    auto x = input<"hw">(4, width);
    for (const int place : {0, width / 2, width - 1}) {
      x.randomise(1, 100);
      oracle::array values = x.values() * oracle::array({"h", {4}}, {-1, 1, -1, 1});
      oracle::point at;
      at['w'] = place;
      for (const double special : {-0.5, 0.5, oracle::infinity, oracle::nan}) {
        values[at] = special;
        ++at['h'];
      }
      x.store(values);
      check<"h">(hd::amax<"w">(x.view), oracle::amax(values, "w"));
      check<"h">(hd::amin<"w">(x.view), oracle::amin(values, "w"));
    }
  }
}

TEST_CASE("amax: keeps all the bits of an integer, and the lowest one") {
  auto x = input<"hw", i64>(2, 2);
  auto out = output<"w", i64>(2);
  const u64 lowest = u64{1} << 63U;
  x.store_bits({lowest - 2, lowest, lowest - 3, lowest});
  on_each_executor([&](const auto& executor) {
    out.restore();
    hd::run(executor, hd::assign(out.view, hd::amax<"h">(x.view)));
    CHECK(out.load_bits() == std::vector<u64>{lowest - 2, lowest});
  });
}

TEST_CASE("sum: integers add up in 64 bits") {
  for (const int width : {3, 5000}) {
    auto x = input<"hw", i32>(3, width);
    x.randomise(2'000'000'000, 2'100'000'000);
    check<"h", i64>(hd::sum<"w">(x.view), oracle::sum(x.values(), "w"));
  }
}

TEST_CASE("sum: halves add up in float") {
  auto x = input<"hw", f16>(4096, 3);
  x.store(1);
  check<"w", f16>(hd::sum<"h">(x.view), 4096 + oracle::iota('w', 3) * 0);
}

TEST_CASE("mean: of bytes is floating, and of nothing NaN") {
  for (const int height : {0, 1, 7}) {
    const auto x = input<"hwc", u8>(height, 9, 3_c);
    check<"c">(hd::mean<"wh">(x.view), oracle::mean(x.values(), "hw"), {.tolerance = 2e-7});
  }
}

TEST_CASE("amax and amin: an empty axis is refused, unless it is kept") {
  const auto x = input<"hw">(0, 5);
  check_refused([&] { return hd::amax<"h">(x.view); }, "amax", {"'h'", "0"});
  check_refused([&] { return hd::amin(x.view); }, "amin", {"'h'", "0"});
  check<"h">(hd::amax<"w">(x.view), oracle::amax(x.values(), "w"));
}

TEST_CASE("reductions: over at most 16 constant elements they cost no launch") {
  auto x = input<"hwab">(5, 11, 4_c, 4_c);
  x.randomise(-9, 9);
  const auto f = filter<"rs">(2_c, 2_c);
  const auto pooled = hd::amax<"a">(hd::sum<"b">(x.view)) + hd::mean<"ab">(x.view);
  const auto y = hd::conv(pooled, f.view, hd::same) - hd::amin<"ba">(x.view);
  const auto& v = x.values();
  const auto expected = oracle::conv(oracle::amax(oracle::sum(v, "b"), "a") + oracle::mean(v, "ab"),
                                     f.values(), oracle::same) -
                        oracle::amin(v, "ab");
  check<"hw">(y, expected);
  CHECK(plan_of<"hw">(y, expected).launches == 1);
}

TEST_CASE("reductions: a producer and an elementwise consumer join the launch") {
  for (const int width : {17, 90}) {
    const auto x = input<"hw">(6, width);
    const auto weights = filter<"w">(width + 2);
    const auto bias = input<"h">(6);
    const auto padded = hd::pad<"w">(x.view, hd::before(1), hd::after(1), hd::edge);
    const auto y = hd::relu(hd::sum<"w">(padded * weights.view + 1) + bias.view);
    const auto terms =
        oracle::pad(x.values(), "w", {1}, {1}, oracle::border::edge) * weights.values() + 1;
    const auto expected = oracle::relu(oracle::sum(terms, "w") + bias.values());
    check<"h">(y, expected);
    const hd::plan plan = plan_of<"h">(y, expected);
    CHECK(plan.launches == 1);
    CHECK(plan.workspace_bytes == 0);
    CHECK(plan.steps.at(0).schedule == "reduce");
  }
}

TEST_CASE("reductions: one that is broadcast is computed once") {
  const auto x = input<"hw">(5, 40);
  const auto y = x.view - hd::amax<"w">(x.view);
  check<"hw">(y, x.values() - oracle::amax(x.values(), "w"));
  const hd::plan plan = plan_of<"hw">(y, x.values());
  CHECK(plan.launches == 1);
  CHECK(count_steps(plan, "rows") == 1);
}

TEST_CASE("reductions: conv equals its im2col form") {
  const auto x = input<"chw">(3, 7, 10);
  const auto f = filter<"kcrs">(4, 3, 2, 3);
  check<"chw">(hd::rename<"k", "c">(hd::sum<"crs">(hd::im2col(x.view, hd::window(2, 3)) * f.view)),
               oracle::conv(x.values(), f.values()));
}

TEST_CASE("reductions: the output may be accumulated into, but may not be part of the operand") {
  auto x = output<"hw">(5, 30);
  auto total = output<"h">(5);
  on_each_executor([&](const auto& executor) {
    total.restore();
    hd::run(executor, hd::accumulate(total.view, hd::sum<"w">(x.view), 2, 3));
    total.require(2 * oracle::sum(x.values(), "w") + 3 * total.values());
  });
  check_refused(
      [&] {
        return hd::explain(device(), hd::assign(total.view, hd::sum<"w">(x.view * total.view)));
      },
      "run", {"overlap"});
}

TEST_CASE("reduce: after ^ come the axes that are kept, which the operand may lack") {
  const auto x = input<"chw">(3, 4, 5);
  static_assert(std::is_same_v<decltype(hd::sum<"^nc">(x.view)), decltype(hd::sum<"hw">(x.view))>);
  static_assert(hd::has_axis<decltype(x.view), 'c'> && !hd::has_axis<decltype(x.view), 'n'>);
  check<"chw">(hd::mean<"^wch">(x.view), x.values());
}

}  // namespace
}  // namespace test
