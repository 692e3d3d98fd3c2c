// Precision follows the destination, and integers keep their digits.
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "../support/check.hpp"

namespace test {
namespace {

// Integers that `double` cannot tell apart.
template <class T>
auto exact_row(const std::vector<T>& values) {
  auto result = input<"i", T>(static_cast<int>(values.size()));
  result.store_bits({values.begin(), values.end()});
  return result;
}

TEST_CASE("precision: integers and plain numbers that go into a double are worked out in double") {
  const auto seconds = row<i64>({1700000050, 1700000001, 1700000009});
  const auto t = seconds.view;
  const double mean = 1700000020;
  check<"oi", double>(
      stacked(t - 1.7e9, t - hd::mean(t), hd::where(t - 1.7e9 > 5, 0.1, 0.2), hd::sqrt(t),
              hd::narrow<"i">(hd::pad<"i">(t / 2, hd::before(1), hd::fill(0.1)), hd::size(3))),
      oracle::array({"oi", {5, 3}},
                    {50, 1, 9, 1700000050 - mean, 1700000001 - mean, 1700000009 - mean, 0.1, 0.2,
                     0.1, std::sqrt(1700000050.), std::sqrt(1700000001.), std::sqrt(1700000009.),
                     0.1, 850000025, 850000000.5}));
  static_assert(std::is_same_v<decltype(t - 1.7e9)::value_type, float>);
}

TEST_CASE("precision: taps keep their digits in a double, and are rounded for a float") {
  const auto x = row<i32>({1, 3});
  const auto weighed = x.view * hd::taps<"i">(hd::size(2_c), {0.1, 0.7});
  check<"i", double>(weighed, expected_row({0.1, 3 * 0.7}));
  check<"i", double>(hd::cast<float>(weighed), expected_row({0.1F, 3 * 0.7F}));
}

TEST_CASE("precision: so are those that meet a double, or go into a wide integer") {
  const auto x = row<i32>({16777217, 46341, -3});
  const auto ones = row<double>({1, 1, 1});
  check<"i">(hd::flip<"i">(x.view * 1.0) * ones.view - 16777216,
             expected_row({-16777219, -16730875, 1}));
  check<"i", i64>(hd::pow(x.view, 2), x.values() * x.values());
  check<"i">(hd::cast<i32>(x.view * 0.5 * 2) - x.view, expected_row({0, 0, 0}));
}

TEST_CASE("precision: elsewhere they stay float, as does what is cast to it or meets it") {
  const auto x = row<i32>({16777217});
  const auto zero = row({0});
  check<"i">(x.view - 16777216.0, expected_row({0}));
  check<"oi", double>(
      stacked(hd::cast<float>(x.view * 1.0) - 16777216.0, (x.view * 1.0) + zero.view - 16777216.0),
      oracle::array({"oi", {2, 1}}, std::vector{0., 0.}));
  check<"i", double>(hd::cast<float>(x.view - 16777216.0), expected_row({0}));
}

TEST_CASE("precision: a name is one value, as wide as any of its uses needs") {
  const auto x = row<i32>({16777217, 5});
  auto wide = output<"i", double>(2);
  auto single = output<"i">(2);
  const auto y = hd::let<"y">(hd::call([](auto a) { return a - 16777216.0; }, x.view * 1.0));
  on_each_executor([&](const auto& executor) {
    wide.poison(0);
    single.poison(0);
    hd::run(executor, hd::assign(wide.view, y), hd::assign(single.view, y));
    wide.require(expected_row({1, -16777211}));
    single.require(expected_row({1, -16777211}));
  });
  const auto named = hd::let<"x">(x.view * 1.0);
  check<"i", double>(hd::grad<"x">(named * named, 1), expected_row({33554434, 10}));
}

TEST_CASE("precision: a mask is the same wherever it goes") {
  const auto bytes = row<u8>({51});
  check<"i", i64>(bytes.view / 255.F >= 0.2F, expected_row({1}));
  const auto t = row<i64>({1700000050, 1700000001});
  check<"i", u8>(t.view > hd::mean(t.view), expected_row({1, 0}));
}

TEST_CASE("precision: a gradient in double stays so through integers and plain numbers") {
  const auto d = row<double>({0.1, 0.3});
  const auto y = hd::sum(hd::let<"a">(0.1) * (hd::iota<"i">(2) + 1) * d.view);
  check<"", double>(hd::grad<"a">(y), 0.7, {.tolerance = 1e-15});
}

TEST_CASE("precision: filters, pools and resizes of wide integers keep their digits") {
  constexpr double level = 2000000001;
  auto x = input<"hw", i32>(6, 9);
  x.store(oracle::array(x.values().form(), [](const oracle::point&) { return level; }));
  const auto flat = [](int h, int w) {
    return oracle::array({"hw", {h, w}}, [](const oracle::point&) { return level; });
  };
  check<"hw", i32>(hd::conv(x.view, hd::taps<"rs">(hd::size(1_c, 3_c), {0.1, 0.7, 0.2})),
                   flat(6, 7));
  check<"hw", i32>(hd::avg_pool(x.view, hd::window(2, 3)), flat(5, 7));
  check<"hw", i32>(hd::resize(x.view, hd::size(7, 11), hd::cubic(-0.6)), flat(7, 11));
  check<"hw", i32>(hd::resize(x.view, hd::size(4, 7), hd::area), flat(4, 7));
  check<"hw", i32>(hd::resize(x.view, hd::size(4, 7), hd::pytorch::area), flat(4, 7));
  check<"h", i32>(hd::sample(x.view, hd::iota<"h">(5) * 0.7, 3.3, hd::linear),
                  oracle::array({"h", {5}}, std::vector(5, level)));
}

template <class A, class B>
auto outcomes(const A& a, const B& b) {
  return (a < b) + (2 * (a <= b)) + (4 * (a == b)) + (8 * (a != b)) + (16 * (a >= b)) +
         (32 * (a > b));
}

constexpr double less = 1 + 2 + 8;
constexpr double equal = 2 + 4 + 16;
constexpr double more = 8 + 16 + 32;
constexpr double unordered = 8;

double outcome(double a, double b) {
  if (a == b) return equal;
  if (a < b) return less;
  return a > b ? more : unordered;
}

TEST_CASE("comparisons: an integer and a plain floating number compare by exact value") {
  const auto wide = row<i32>({INT32_MIN, -3, 3, 16777216, 16777217, INT32_MAX});
  const auto bytes = row<u8>({0, 2, 3, 4, 254, 255});
  for (const double b : {-3.0, -2.5, 2.9999999999, 3.0, 3.0000000001, 16777216.5, 16777217.0,
                         0x1p31, -0x1p31, 1e300, -oracle::infinity, oracle::nan}) {
    const auto expected = [&](const oracle::array& a) {
      return oracle::apply(a, b, outcome) + (oracle::apply(b, a, outcome) * 64);
    };
    check<"i", i16>(outcomes(wide.view, b) + (64 * outcomes(b, wide.view)),
                    expected(wide.values()));
    check<"i", i16>(outcomes(bytes.view, b) + (64 * outcomes(b, bytes.view)),
                    expected(bytes.values()));
  }
}

TEST_CASE("comparisons: so do a floating number and a plain integer") {
  const auto x = row({16777216, 16777218, -16777216, 0x1p31, oracle::nan});
  for (const int b : {16777216, 16777217, 16777219, -16777217, INT32_MAX}) {
    check<"i", i16>(
        outcomes(x.view, b) + (64 * outcomes(b, x.view)),
        oracle::apply(x.values(), b, outcome) + (oracle::apply(b, x.values(), outcome) * 64));
  }
  const auto tenth = row({0.1});
  check<"i", u8>(tenth.view == 0.1, expected_row({1}));
}

TEST_CASE("comparisons: so do views of either kind, of any width") {
  const auto a =
      exact_row<i64>({(1LL << 53) + 1, 1LL << 53, INT64_MAX, INT64_MIN, -(1LL << 53) - 1, 7});
  const std::vector<double> reals{0x1p53, 0x1p53, 0x1p63, -0x1p63, -0x1p53, oracle::nan};
  const auto expected = expected_row({more, equal, less, equal, less, unordered});
  const auto doubles = row<double>(reals);
  const auto floats = row(reals);
  check<"i", u8>(outcomes(a.view, doubles.view), expected);
  check<"i", u8>(outcomes(floats.view, a.view),
                 expected_row({less, equal, more, equal, more, unordered}));
  check<"i", u8>(outcomes(a.view, 0x1p53), expected_row({more, equal, more, less, less, less}));
  const auto b = row<u32>({16777217, 16777216, UINT32_MAX, 0});
  const auto c = row({16777216, 16777216, 0x1p32, -0.5});
  check<"i", u8>(outcomes(b.view, c.view), expected_row({more, equal, less, more}));
}

TEST_CASE("operator~: an unsigned type stays within its width") {
  const auto bytes = row<u8>({0, 1, 200});
  const auto words = row<u16>({0, 1, 65535});
  const auto signs = row<i8>({0, 1, -128});
  check<"i", i32>(~(bytes.view & words.view), expected_row({65535, 65534, 65335}));
  static_assert(std::is_same_v<decltype(~bytes.view)::value_type, u8>);
  check<"oi", i32>(
      stacked(~bytes.view, ~words.view, ~signs.view, ~(bytes.view > 0)),
      oracle::array({"oi", {4, 3}}, {255, 254, 55, 65535, 65534, 0, -1, -2, 127, 1, 0, 0}));
}

// The bits of `old` after `accumulate`.
template <class T, class Factor = double, class Expression>
void check_accumulated(const std::vector<T>& old, const Expression& e,
                       std::type_identity_t<Factor> alpha, std::type_identity_t<Factor> beta,
                       const std::vector<T>& expected) {
  using bits = std::make_unsigned_t<T>;
  const auto as_bits = [](const std::vector<T>& values) {
    std::vector<u64> result;
    result.reserve(values.size());
    for (const T value : values) result.push_back(static_cast<bits>(value));
    return result;
  };
  auto out = output<"i", T>(static_cast<int>(old.size()));
  on_each_executor([&](const auto& executor) {
    out.store_bits(as_bits(old));
    hd::run(executor, hd::accumulate(out.view, e, alpha, beta));
    CHECK(out.load_bits() == as_bits(expected));
  });
}

TEST_CASE("accumulate: into an integer is exact with whole factors, and saturates") {
  const auto whole = row<i32>({1, -2, 2000000000});
  check_accumulated<i32>({2000000001, 7, 2000000001}, whole.view, 1, 1, {2000000002, 5, INT32_MAX});
  check_accumulated<i32>({2000000001, 7, 1}, whole.view, 0.25, 0.5, {1000000001, 3, 500000000});
  check_accumulated<i32>({9, 9, 9}, whole.view, -1, 0, {-1, 2, -2000000000});
  constexpr i64 large = (1LL << 60) + 1;
  check_accumulated<i64>({large, -large, INT64_MAX}, whole.view, 3, 2,
                         {(2 * large) + 3, (-2 * large) - 6, INT64_MAX});
  const auto reals = row({0.5, 1.25, -0.5});
  check_accumulated<i64>({large, large, large}, reals.view, 1, 1,
                         {large + 1, large + 1, large - 1});
  check_accumulated<i32>({16777217, 16777217, 16777217}, reals.view, 2, 1,
                         {16777218, 16777220, 16777216});
  const auto near_ties = row({0.5005, -30031000, 0.5});
  check_accumulated<i16>({30000, 0, 1}, near_ties.view, 1, 1, {30001, INT16_MIN, 2});
  check_accumulated<i16>({0, 30001, 0}, near_ties.view, 1, 1001, {1, 1, 0});
  check_accumulated<u64, int>({5, 1, 0}, -1, 1, 1, {4, 0, 0});
  const auto shorts = row<i16>({30001, 0, -1});
  check_accumulated<i16>({30000, 1, 100}, shorts.view, 1001, -1001, {1001, -1001, INT16_MIN});
}

}  // namespace
}  // namespace test
