// pad, with every border.
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

template <class Border>
void check_border(Border border, oracle::border rule, double fill = 0) {
  const auto check_widths = [&](const auto& x, const oracle::list& before,
                                const oracle::list& after) {
    INFO("before ", before[0], " and ", before[1], ", after ", after[0], " and ", after[1]);
    check<"chw">(hd::pad<"hw">(x.view, hd::before(before[0], before[1]),
                               hd::after(after[0], after[1]), border),
                 oracle::pad(x.values(), "hw", before, after, rule, fill));
  };
  for (const int width : {1, 2, 3, 8, 21}) {
    const auto x = input<"chw">(2, 1 + (width % 4), width);
    for (const int before : {0, 1, 4, 7, 45}) {
      for (const int after : {0, 3, 44}) check_widths(x, {after % 7, before}, {before % 6, after});
    }
  }
  const auto x = input<"chw">(2, 6, 15);
  check_widths(x, {-1, -3}, {-2, -4});
  check_widths(x, {2, -5}, {1, 0});
  check_widths(x, {0, -7}, {0, -8});
  check_widths(input<"chw">(2, 1, 2500), {0, 40}, {1, 2600});  // several strips on cpu
}

TEST_CASE("pad: fill") { check_border(hd::fill(-2.5), oracle::border::fill, -2.5); }
TEST_CASE("pad: edge") { check_border(hd::edge, oracle::border::edge); }
TEST_CASE("pad: reflect") { check_border(hd::reflect, oracle::border::reflect); }
TEST_CASE("pad: symmetric") { check_border(hd::symmetric, oracle::border::symmetric); }
TEST_CASE("pad: wrap") { check_border(hd::wrap, oracle::border::wrap); }

TEST_CASE(
    "pad: the default border is 0, whatever the operand computes, and it may shift or surround "
    "nothing") {
  for (const int width : {0, 5, 19}) {
    const auto x = input<"hw", u8>(3, width);
    for (const int shift : {-3, 0, 2}) {
      check<"hw", u8>(hd::pad<"w">(x.view + 1, hd::before(shift), hd::after(4 - shift)),
                      oracle::pad(x.values() + 1, "w", {shift}, {4 - shift}));
    }
  }
}

TEST_CASE("pad: nested pads with constant widths each keep their own border") {
  const auto x = input<"hwc", f16>(4, 5, 3_c);
  const auto inner = hd::pad<"hw">(x.view, hd::before(1_c), hd::after(2_c), hd::fill(114));
  const auto expected = oracle::pad(x.values(), "hw", {1}, {2}, oracle::border::fill, 114);
  check<"hwc", f16>(hd::pad<"wc">(inner, hd::before(4_c, 0_c), hd::after(0_c, 1_c), hd::reflect),
                    oracle::pad(expected, "wc", {4, 0}, {0, 1}, oracle::border::reflect));
}

TEST_CASE("pad: more rows than a grid's second dimension holds") {
  const auto x = input<"chw">(1, 65536, 2);
  const auto a = oracle::select(x.values(), "w", {0});
  const auto b = oracle::select(x.values(), "w", {1});
  const int none = 0;
  check<"chw">(hd::pad<"hw">(x.view, hd::before(none, 1), hd::after(none, 1), hd::reflect),
               oracle::stack('w', {b, a, b, a}));
}

TEST_CASE("pad: mistakes are refused") {
  const auto x = input<"hw">(0, 5);
  check_refused([&] { return hd::pad<"w">(x.view, hd::before(-4), hd::after(-2)); }, "pad",
                {"'w'"});
  check_refused([&] { return hd::pad<"h">(x.view, hd::before(1), hd::after(1), hd::edge); }, "pad",
                {"'h'"});
}

}  // namespace
}  // namespace test
