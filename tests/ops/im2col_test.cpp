// im2col.
#include <vector>

#include "../support/check.hpp"
#include "../support/windows.hpp"

namespace test {
namespace {

TEST_CASE("im2col: any window, stride, dilation and padding") {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    const auto x = input<"nchw">(2, 2, g.height, g.width);
    check<"ncrshw">(hd::im2col(x.view, hd::window(g.rows, g.columns), g.stride_option(),
                               g.dilation_option(), g.padding_option()),
                    oracle::im2col(x.values(), g.taps(), g.window()));
  }
}

TEST_CASE("im2col: the taps go before the first spatial axis, and options list h before w") {
  auto x = input<"chw">(1, 3, 3);
  x.store_list({1, 2, 3, 4, 5, 6, 7, 8, 9});
  on_each_executor([&](const auto& executor) {
    const auto columns =
        hd::eval(executor, hd::im2col(x.view, hd::window(2_c, 2_c), hd::dilation(1_c, 2_c)));
    std::vector<float> received(8);
    hd::copy(executor, received, columns);
    CHECK(received ==
          std::vector<float>{1, 4, 3, 6, 4, 7, 6, 9});  // the patches 1 3 4 6 and 4 6 7 9
  });
}

TEST_CASE("im2col: channels last, from an expression whose padding stays 0") {
  for (const int channels : {1, 3, 8}) {
    const auto x = input<"hwc", f16>(5, 6, channels);
    check<"hwrsc", f16>(hd::im2col(x.view + 1, hd::same, hd::window(3_c, 2_c), hd::stride(2_c)),
                        oracle::im2col(x.values() + 1, {"rs", {3, 2}},
                                       {.stride = {2}, .mode = oracle::padding::same}));
  }
}

TEST_CASE("im2col: in three dimensions") {
  const auto x = input<"dhw", u8>(4, 3, 9);
  check<"trsdhw", u8>(hd::im2col(x.view, hd::window(2, 1, 3), hd::full),
                      oracle::im2col(x.values(), {"trs", {2, 1, 3}}, oracle::full));
}

TEST_CASE("im2col: mistakes are refused") {
  const auto x = input<"hw">(4, 5);
  check_refused([&] { return hd::im2col(x.view, hd::window(2, 6)); }, "im2col", {"'w'", "5", "6"});
  check_refused([&] { return hd::im2col(x.view, hd::window(0, 2)); }, "im2col", {"0"});
  check_refused([&] { return hd::im2col(x.view, hd::window(2, 2), hd::stride(0, 1)); }, "im2col",
                {"'h'", "stride"});
}

}  // namespace
}  // namespace test
