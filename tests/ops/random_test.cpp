// `uniform` and `normal`.
#include <array>
#include <cmath>
#include <numbers>

#include "../support/check.hpp"

namespace test {
namespace {

using oracle::array;
using words = std::array<u32, 4>;

words philox(words x, u64 seed) {
  std::array key{static_cast<u32>(seed), static_cast<u32>(seed >> 32U)};
  for (int round = 0; round < 10; ++round) {
    const u64 left = u64{x[0]} * 0xD2511F53U;
    const u64 right = u64{x[2]} * 0xCD9E8D57U;
    x = {static_cast<u32>(right >> 32U) ^ x[1] ^ key[0], static_cast<u32>(right),
         static_cast<u32>(left >> 32U) ^ x[3] ^ key[1], static_cast<u32>(left)};
    key[0] += 0x9E3779B9U;
    key[1] += 0xBB67AE85U;
  }
  return x;
}

u32 word_at(u64 seed, u64 number, u32 stream) {
  const u64 block = number / 4;
  return philox({static_cast<u32>(block), static_cast<u32>(block >> 32U), stream, 0}, seed)
      .at(number % 4);
}

double uniform_at(u64 seed, u64 number) { return std::ldexp(word_at(seed, number, 0) >> 8U, -24); }

double normal_at(u64 seed, u64 number) {
  const u64 even = number - (number % 2);
  const float tail = std::ldexp(static_cast<float>(word_at(seed, even, 1)) + 0.5F, -32);
  const double angle = std::numbers::pi * std::ldexp(word_at(seed, even + 1, 1), -31);
  return std::sqrt(-2 * std::log(double{tail})) *
         (number == even ? std::cos(angle) : std::sin(angle));
}

// The elements from number `first` on.
array drawn(double (*value_at)(u64, u64), u64 seed, const oracle::shape& form, u64 first = 0) {
  std::vector<double> values(form.count());
  for (double& value : values) value = value_at(seed, first++);
  return {form, values};
}

constexpr u64 seed = 0xFEDCBA9876543210;

TEST_CASE("random: Philox4x32-10 gives the known answers that Random123 publishes") {
  const auto check_answer = [](const words& counter, u64 key, const words& answer) {
    const auto found = hd::detail::philox({{counter[0], counter[1], counter[2], counter[3]}}, key);
    CHECK(std::to_array(found.values) == answer);
    CHECK(philox(counter, key) == answer);
  };
  check_answer({0, 0, 0, 0}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  check_answer({~0U, ~0U, ~0U, ~0U}, ~u64{0}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  check_answer({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822,
               {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("random: a value depends on its number alone, wherever the lanes start") {
  for (const int width : {0, 1, 3, 7, 16, 70}) {
    const oracle::shape form{"hw", {5, width}};
    for (const placement where : {placement{}, {1, 0}, {2, 1}, {3, 2}}) {
      // Into `double`, which must not change a digit.
      check<"hw", double>(hd::uniform<"hw">(seed, hd::size(5, width)),
                          drawn(uniform_at, seed, form), {.where = where});
      check<"hw">(hd::normal<"hw">(seed, hd::size(5, width)), drawn(normal_at, seed, form),
                  {.where = where, .tolerance = 5e-6});
    }
  }
}

TEST_CASE("random: numbers have 64 bits, and a seed may be read from memory") {
  auto key = input<"", i64>();
  constexpr int side = 1 << 30;
  for (const int value : {0, -7}) {
    key.store(value);
    const auto all = hd::uniform<"hw">(key.view + 1, hd::size(side, side - 3));
    for (const int row : {16, side - 1}) {  // in the first, the counter's low word overflows
      check<"hw">(hd::narrow<"hw">(all, hd::start(row, 1), hd::size(1, 99)),
                  drawn(uniform_at, value + 1, {"hw", {1, 99}}, (u64{side - 3} * row) + 1));
    }
  }
}

TEST_CASE("random: under index maps, a filter and a reduction") {
  const auto u = hd::uniform<"hw">(seed, hd::size(9, 37));
  const array values = drawn(uniform_at, seed, {"hw", {9, 37}});
  check<"hw">(
      hd::pad<"w">(u, hd::before(3)) - hd::pad<"w">(hd::flip<"w">(u), hd::after(3)),
      oracle::pad(values, "w", {3}, {0}) - oracle::pad(oracle::flip(values, "w"), "w", {0}, {3}));
  check<"hw">(hd::conv(u, hd::taps<"r">(hd::size(2_c), {1, -1})),
              oracle::conv(values, array({"r", {2}}, {1, -1})));
  check<"w">(hd::amax<"h">(u), oracle::amax(values, "h"));
}

TEST_CASE("random: normal has the same bits in another schedule, and the right moments") {
  constexpr int side = 200;
  const auto z = hd::normal<"hw">(seed, hd::size(side, side));
  auto rows = pitched<"hw", float>({side, side}, {});
  auto columns = pitched<"wh", float>({side, side}, {});
  on_each_executor([&](const auto& executor) {
    hd::run(executor, hd::assign(rows.view, z));
    hd::run(executor, hd::assign(columns.view, z));
    columns.require(rows.load());
  });
  const array x = rows.load();
  const auto mean = [](const array& terms) { return oracle::mean(terms, "hw").values()[0]; };
  // Each bound is four standard errors.
  CHECK(std::abs(mean(x)) < 4.0 / side);
  CHECK(std::abs(mean(x * x) - 1) < 4 * std::numbers::sqrt2 / side);
  CHECK(std::abs(mean(x * x * x * x) - 3) < 4 * std::sqrt(96) / side);
  CHECK(std::abs(mean(x * oracle::pad(x, "w", {1}, {-1}))) < 4.0 / side);
}

TEST_CASE("random: dropout's gradient has its mask, and needs no workspace") {
  const auto x = input<"hw">(6, 21);
  const auto dy = input<"hw">(6, 21);
  const auto y =
      hd::where(hd::uniform<"hw">(seed, hd::size(6, 21)) < 0.5, 0, 2 * hd::let<"x">(x.view));
  const array gains = oracle::apply(drawn(uniform_at, seed, x.values().form()),
                                    [](double u) { return u < 0.5 ? 0 : 2; });
  const auto both = y + (1024 * hd::grad<"x">(y, dy.view));
  const array expected = gains * (x.values() + (1024 * dy.values()));
  check<"hw">(both, expected);
  CHECK(plan_of<"hw">(both, expected).workspace_bytes == 0);
}

TEST_CASE("random: extents that cannot be are refused") {
  check_refused([] { return hd::uniform<"hw">(seed, hd::size(2, -1)); }, "uniform", {"'w'", "-1"});
  check_refused([] { return hd::normal<"hw">(seed, hd::size(i64{1} << 32)); }, "normal");
}

TEST_CASE("random: uniform_as and normal_as are those of another operand's shape") {
  const auto like = input<"hw">(3, 5_c);
  const auto is_same = [](const auto& a, const auto& b) {
    return hd::detail::same_value(a.root, b.root);
  };
  CHECK(is_same(hd::uniform_as(7, like.view), hd::uniform<"hw">(7, hd::size(3, 5_c))));
  CHECK(is_same(hd::normal_as(7, like.view + 1), hd::normal<"hw">(7, hd::size(3, 5_c))));
}

}  // namespace
}  // namespace test
