// The transpose schedule's edges: thin, partial and misaligned tiles, and operands of mixed
// layouts.
#include "../support/check.hpp"

namespace test {
namespace {

template <class T>
void check_transposes() {
  for (const int channels : {1, 2, 3, 4, 5, 63, 64, 65, 130}) {
    for (const int width : {1, 2, 3, 5, 63, 64, 65, 130}) {
      const int skew = (channels + width) % 3;
      const auto x = pitched<"chw", const T>({channels, channels * width < 700 ? 3 : 1, width},
                                             {skew, skew == 2 ? 3 : 0});
      check<"hwc", T>(x.view, x.values(), {.where = {(3 * skew) % 4, skew == 1 ? 2 : 0}});
    }
  }
  for (const oracle::list& extents :
       std::vector<oracle::list>{{3, 50, 70}, {4200, 1, 2}, {2, 1, 4201}, {8, 0, 8}}) {
    const auto x = pitched<"chw", const T>(extents, {});
    check<"hwc", T>(x.view, x.values());
  }
}

TEST_CASE("transpose schedule: 1-byte elements") { check_transposes<u8>(); }
TEST_CASE("transpose schedule: 2-byte elements") { check_transposes<f16>(); }
TEST_CASE("transpose schedule: 8-byte elements") { check_transposes<double>(); }

TEST_CASE("transpose schedule: many small planes, and planes just too large to be small") {
  for (const auto& [rows, columns] : {std::pair{3, 5}, {16, 16}, {17, 33}, {33, 40}, {2, 700}}) {
    const auto x = input<"nhw">(301, rows, columns);
    check<"nwh">(x.view + 1, x.values() + 1, {.where = {rows % 2, 0}});
  }
}

TEST_CASE("transpose schedule: operands of both layouts, and the output itself, in one statement") {
  for (const int channels : {1, 3, 65}) {
    for (const int width : {1, 4, 67}) {
      const auto last = input<"nhwc">(2, 2, width, channels);
      const auto other = input<"nhwc", u8>(2, 2, width, channels);
      const auto first = input<"nchw">(2, channels, 2, width);
      const auto bias = input<"c">(channels);
      auto out = output<"nchw">(2, channels, 2, width);
      on_each_executor([&](const auto& executor) {
        out.restore();
        hd::run(executor,
                hd::assign(out.view, last.view * first.view + other.view - bias.view + out.view));
        out.require(last.values() * first.values() + other.values() - bias.values() + out.values());
      });
    }
  }
}

TEST_CASE("transpose schedule: index maps between the two layouts") {
  for (const int width : {2, 21, 70}) {
    const auto frames = input<"nhwc", u8>(3, 5, width, 3_c);
    auto order = input<"n", i32>(2);
    order.store_list({2, 0});
    const auto big =
        hd::resize(hd::gather<"n">(frames.view, order.view), hd::size(7, width + 9), hd::nearest);
    const auto expected =
        oracle::resize(oracle::gather(frames.values(), 'n', order.values()), "hw", {7, width + 9});
    check<"nchw", f16>(
        hd::flip<"c">(hd::pad<"hw">(big, hd::before(1, 2), hd::after(3, 0), hd::fill(114))) * 0.5,
        oracle::flip(oracle::pad(expected, "hw", {1, 2}, {3, 0}, oracle::border::fill, 114), "c") *
            0.5);
  }
}

TEST_CASE("transpose schedule: strides that contradict the layouts change only the speed") {
  for (const oracle::list& from :
       {oracle::list{70, 1}, oracle::list{1, 33}, oracle::list{-140, -2}, oracle::list{0, 1}}) {
    const auto x = strided<"hw", const float>({33, 70}, from);
    for (const oracle::list& to :
         {oracle::list{33, 1}, oracle::list{1, 70}, oracle::list{100, -3}}) {
      auto out = strided<"wh", float>({70, 33}, to);
      check_into(out, x.view, x.values());
    }
  }
}

}  // namespace
}  // namespace test
