// conv: what the filter's axes and the element types mean.
#include <array>

#include "../support/check.hpp"

namespace test {
namespace {

TEST_CASE("conv: an r or an s filter slides along one axis") {
  for (const int width : {1, 9, 270}) {
    for (const int count : {1, 4, 11}) {
      const auto x = input<"chw">(2, 3 + (width % 37), width);
      const auto down = filter<"r">(count);
      const auto across = filter<"s">(7_c);
      check<"chw">(hd::conv(x.view, down.view, hd::same, hd::stride(1 + (count % 2))),
                   oracle::conv(x.values(), down.values(),
                                {.stride = {1 + (count % 2)}, .mode = oracle::padding::same}));
      check<"chw">(hd::conv(x.view, across.view, hd::full),
                   oracle::conv(x.values(), across.values(), oracle::full));
    }
  }
}

TEST_CASE("conv: a signal with only the axis w, under taps held by value") {
  for (const int width : {3, 100, 5000}) {
    const auto x = input<"w", i16>(width);
    check<"w">(hd::conv(x.view, hd::taps<"s">(hd::size(3_c), {0.25, 0.5, -2.0})),
               oracle::conv(x.values(), {{"s", {3}}, std::vector<double>{0.25, 0.5, -2}}));
  }
}

TEST_CASE("conv: kcrs sums over c, for any number of channels") {
  for (const int inputs : {0, 1, 3, 10}) {
    for (const int outputs : {1, 2, 5, 9}) {
      const auto x = input<"nchw">(2, inputs, 5, 11);
      const auto f = filter<"kcrs">(outputs, inputs, 3_c, 3_c);
      check<"nchw">(hd::conv(x.view, f.view), oracle::conv(x.values(), f.values()));
    }
  }
}

TEST_CASE("conv: an empty batch gives an empty result") {
  const auto x = input<"nchw">(0, 3, 3, 3);
  const auto f = filter<"kcrs">(3, 3, 3_c, 3_c);
  const auto y = hd::conv(x.view, f.view);
  CHECK(std::vector<i64>{hd::extent<"n">(y), hd::extent<"c">(y), hd::extent<"h">(y),
                         hd::extent<"w">(y)} == std::vector<i64>{0, 3, 1, 1});
  check<"nchw">(y, oracle::conv(x.values(), f.values()));
}

TEST_CASE("conv: a filter with t is three-dimensional") {
  for (const int depth : {1, 2, 7}) {
    const auto x = input<"cdhw">(2, depth, 6, 10);
    const auto f = filter<"kctrs">(3, 2, 3, 2_c, 3_c);
    check<"cdhw">(hd::conv(x.view, f.view, hd::same, hd::stride(2, 1_c, 1_c),
                           hd::dilation(depth / 3 + 1, 2_c, 1_c)),
                  oracle::conv(x.values(), f.values(),
                               {{2, 1, 1}, {depth / 3 + 1, 2, 1}, oracle::padding::same}));
  }
}

TEST_CASE("conv: a filter with n gives each sample its own") {
  for (const int samples : {1, 3, 10}) {
    const auto x = input<"nchw">(samples, 2, 6, 7);
    const auto f = filter<"nrs">(samples, 3_c, 2_c);
    check<"nchw">(hd::conv(x.view, f.view, hd::same),
                  oracle::conv(x.values(), f.values(), oracle::same));
  }
}

TEST_CASE("conv: a column times a row, both of run-time length") {
  // After the first, each outgrows something on cpu: the kept rows, a strip, or a line of inputs.
  for (const auto& [h, w, r, s] :
       {std::array{9, 12, 5, 4}, {210, 3, 70, 2}, {3, 4200, 2, 4}, {1, 410, 1, 400}}) {
    const auto x = input<"hw">(h, w);
    const auto column = filter<"r">(r);
    const auto row = filter<"s">(s);
    const auto y = hd::conv(x.view, column.view * row.view);
    check<"hw">(y, oracle::conv(x.values(), column.values() * row.values()));
  }
}

TEST_CASE("conv: bytes are filtered in float, and saturate in the store") {
  const auto x = input<"hw", u8>(9, 37);
  const auto f = filter<"sr", i8>(3_c, 2_c);
  check<"hw", u8>(hd::conv(x.view, hd::flip<"rs">(f.view), hd::same),
                  oracle::conv(x.values(), oracle::flip(f.values(), "rs"), oracle::same));
}

TEST_CASE("conv: halves are summed in float") {
  auto x = input<"chw", f16>(64, 9, 9);
  auto f = input<"kcrs", f16>(2, 64, 8, 8);
  x.store(1);
  f.store(1);
  check<"chw", f16>(hd::conv(x.view, f.view), {{"chw", {2, 2, 2}}, std::vector<double>(8, 4096)});
}

TEST_CASE("conv: float is float-accurate, and double double-accurate") {
  auto x = input<"nchw">(1, 8, 9, 20);
  auto f = input<"kcrs">(8, 8, 3_c, 3_c);
  x.randomise_reals(-1, 1);
  f.randomise_reals(-1, 1);
  check<"nchw">(hd::conv(x.view, f.view), oracle::conv(x.values(), f.values()),
                {.tolerance = 5e-6});

  for (const int width : {3, 300}) {
    auto precise = input<"hw", double>(40, width);
    auto taps = input<"rs", double>(3_c, 3_c);
    precise.randomise_reals(-1, 1);
    taps.randomise_reals(-1, 1);
    check<"hw", double>(hd::conv(precise.view, taps.view),
                        oracle::conv(precise.values(), taps.values()), {.tolerance = 1e-14});
  }
}

}  // namespace
}  // namespace test
