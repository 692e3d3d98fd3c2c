// The stencil schedule under strides and dilations, from small to larger than a tile.
#include <algorithm>

#include "../support/check.hpp"

namespace test {
namespace {

// Every argument is an int or a constant. The picture is sized to give these numbers of outputs.
template <class Taps, class Stride, class Dilation>
void check_steps(Taps taps, Stride stride, Dilation dilation, const oracle::list& outputs) {
  const int step = static_cast<int>(stride);
  const int gap = static_cast<int>(dilation);
  INFO(static_cast<int>(taps), " taps, stride ", step, ", dilation ", gap);
  const auto extent = [&](int count) {
    return std::max(((count - 1) * step) + (gap * (static_cast<int>(taps) - 1)) - 1, 1);
  };
  const auto x = input<"chw">(2, extent(outputs[0]), extent(outputs[1]));
  const auto f = filter<"crs">(2, taps, taps);
  check<"chw">(hd::conv(x.view, f.view, hd::stride(stride), hd::dilation(dilation), hd::padding(1)),
               oracle::conv(x.values(), f.values(),
                            {.stride = {step}, .dilation = {gap}, .before = {1}, .after = {1}}));
}

template <class Taps, class Stride, class Dilation>
void check_steps(Taps taps, Stride stride, Dilation dilation) {
  for (const oracle::list& outputs :
       {oracle::list{1, 1}, oracle::list{34, 5}, oracle::list{2, 259}}) {
    check_steps(taps, stride, dilation, outputs);
  }
}

TEST_CASE("stencil schedule: constant stride 2") { check_steps(7_c, 2_c, 1_c); }
TEST_CASE("stencil schedule: constant dilation 2") { check_steps(3_c, 1_c, 2_c); }
TEST_CASE("stencil schedule: constant stride 3 with dilation 2") { check_steps(4_c, 3_c, 2_c); }
TEST_CASE("stencil schedule: a constant stride wider than the filter") {
  check_steps(2_c, 9_c, 1_c);
}
TEST_CASE("stencil schedule: a constant dilation wider than a tile") {
  check_steps(2_c, 1_c, 140_c, {3, 40});
}

TEST_CASE("stencil schedule: run-time steps, with constant taps and with run-time ones") {
  for (const int stride : {1, 2, 3, 4}) {
    for (const int dilation : {1, 2, 6}) {
      check_steps(3_c, stride, dilation, {9, 35});
      check_steps(2 + stride, stride, dilation, {9, 35});
    }
  }
  check_steps(3_c, 2, 3);
  check_steps(5, 3, 2);
}

TEST_CASE("stencil schedule: run-time steps that no tile could span") {
  check_steps(3_c, 70, 1, {3, 5});
  check_steps(3_c, 1, 90, {2, 9});
  check_steps(16, 16, 1, {3, 9});
  check_steps(2, 50, 130, {2, 4});
}

}  // namespace
}  // namespace test
