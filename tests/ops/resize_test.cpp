// Nearest resize: which pixel each output reads must be exact.
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

// Resizes a row of coordinates with all four roundings. `target` is a size or a scale.
template <class Target, class Coordinates>
void check_roundings(int in, Target target, int numerator, int denominator, Coordinates coordinates,
                     oracle::coordinates mapping) {
  INFO(in, " pixels times ", numerator, "/", denominator);
  const auto resized = [&](auto rounding) {
    return hd::resize<"w">(hd::iota<"w">(in), target, hd::nearest, coordinates, rounding);
  };
  const auto expected = [&](oracle::rounding rule) {
    return oracle::rescale(oracle::iota('w', in), "w", {numerator}, {denominator}, {mapping, rule});
  };
  using enum oracle::rounding;
  check<"ow", i32>(
      stacked(resized(hd::ties_up), resized(hd::ties_down), resized(hd::round_down),
              resized(hd::round_up)),
      oracle::stack('o', {expected(ties_up), expected(ties_down), expected(down), expected(up)}));
}

template <class Coordinates>
void check_coordinates(Coordinates coordinates, oracle::coordinates mapping) {
  for (const int in : {1, 2, 3, 4, 7, 20, 500}) {
    for (const int out : {1, 2, 3, 6, 7, 21, 480})
      check_roundings(in, hd::size(out), out, in, coordinates, mapping);
    for (const int numerator : {1, 3, 7}) {
      for (const int denominator : {1, 2, 5}) {
        check_roundings(in, hd::scale(hd::ratio(numerator, denominator)), numerator, denominator,
                        coordinates, mapping);
      }
    }
  }
}

TEST_CASE("resize: half_pixel") {
  check_coordinates(hd::half_pixel, oracle::coordinates::half_pixel);
}
TEST_CASE("resize: align_corners") {
  check_coordinates(hd::align_corners, oracle::coordinates::align_corners);
}
TEST_CASE("resize: asymmetric") {
  check_coordinates(hd::asymmetric, oracle::coordinates::asymmetric);
}
TEST_CASE("resize: pytorch_half_pixel") {
  check_coordinates(hd::pytorch_half_pixel, oracle::coordinates::pytorch_half_pixel);
}
TEST_CASE("resize: half_pixel_symmetric") {
  check_coordinates(hd::half_pixel_symmetric, oracle::coordinates::half_pixel_symmetric);
}

TEST_CASE("resize: the cases that floating-point indices get wrong") {
  check<"w", i32>(hd::resize<"w">(hd::iota<"w">(20), hd::size(6), hd::nearest),
                  {{"w", {6}}, std::vector<double>{1, 5, 8, 11, 15, 18}});
  const auto shrunk = hd::resize<"w">(hd::iota<"w">(500), hd::size(480), hd::nearest,
                                      hd::asymmetric, hd::round_down);
  check<"", i32>(hd::select<"w">(shrunk, 120), 125);
}

TEST_CASE("resize: exact where an index times an extent passes 32 bits") {
  check<"w", i32>(hd::resize<"w">(hd::iota<"w">(100'003), hd::size(70'001), hd::nearest),
                  oracle::resize(oracle::iota('w', 100'003), "w", {70'001}));
}

TEST_CASE("resize: a floating scale is the simplest fraction that rounds to it") {
  const auto x = hd::iota<"w">(100);
  const auto check_scale = [&](auto scale, int numerator, int denominator) {
    check<"w", i32>(hd::resize<"w">(x, hd::scale(scale), hd::nearest),
                    oracle::rescale(oracle::iota('w', 100), "w", {numerator}, {denominator}));
  };
  check_scale(0.29, 29, 100);  // 100 * 0.29 is 28.999999999999996
  check_scale(0.7F, 7, 10);
  check_scale(1.0 / 3, 1, 3);
  check_scale(2.5, 5, 2);
}

TEST_CASE("resize: pictures to any size, h and w by default") {
  for (const int width : {1, 5, 32, 45}) {
    const auto x = input<"nchw">(2, 2, 6, width);
    for (const int target : {1, 3, 16, 71}) {
      const int height = 1 + (target % 9);
      check<"nchw">(hd::resize(x.view, hd::size(height, target), hd::nearest, hd::align_corners),
                    oracle::resize(x.values(), "hw", {height, target},
                                   {.mapping = oracle::coordinates::align_corners}),
                    {.where = {.offset = target % 4}});
    }
  }
}

TEST_CASE("resize: constant whole scales, narrowed to match another operand") {
  for (int width = 1; width <= 19; ++width) {
    const int coarse_width = (width + 1) / 2;
    const auto fine = input<"chw">(2, 8, width);
    const auto coarse = input<"chw">(2, 3, coarse_width);
    check<"chw">(
        fine.view + hd::narrow_as<"hw">(hd::resize(coarse.view, hd::scale(3_c, 2_c), hd::nearest),
                                        fine.view),
        fine.values() +
            oracle::narrow(oracle::rescale(coarse.values(), "hw", {3, 2}), "hw", {0}, {8, width}),
        {.where = {.offset = width % 4}});
  }
}

TEST_CASE("resize: a constant ratio and a constant scale, with channels last") {
  const auto x = input<"hwc", u8>(7, 9, 3_c);
  check<"hwc", u8>(hd::resize<"wh">(x.view, hd::scale(4_c, hd::ratio(2_c, 3_c)), hd::nearest,
                                    hd::round_up, hd::asymmetric),
                   oracle::rescale(x.values(), "wh", {4, 2}, {1, 3},
                                   {oracle::coordinates::asymmetric, oracle::rounding::up}));
}

TEST_CASE("resize: mistakes are refused") {
  const auto x = input<"hw">(0, 5);
  check_refused([&] { return hd::resize(x.view, hd::size(2, 5), hd::nearest); }, "resize", {"'h'"});
  check_refused([&] { return hd::resize<"w">(x.view, hd::size(-1), hd::nearest); }, "resize",
                {"'w'", "-1"});
  check_refused([&] { return hd::resize<"w">(x.view, hd::scale(0), hd::nearest); }, "resize",
                {"'w'"});
  CHECK_THROWS_AS(
      static_cast<void>(hd::resize<"w">(x.view, hd::scale(hd::ratio(1, 0)), hd::nearest)),
      hd::error);
  for (const double scale : {-0.5, oracle::nan, oracle::infinity}) {
    CHECK_THROWS_AS(static_cast<void>(hd::resize<"w">(x.view, hd::scale(scale), hd::nearest)),
                    hd::error);
  }
}

}  // namespace
}  // namespace test
