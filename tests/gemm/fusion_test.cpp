// What fuses into a matrix product's loads and stores, and the ranks that it takes.
#include "layers.hpp"

namespace test {
namespace {

TEST_CASE("gemm: gather, nearest resize, pad, narrow and concat fuse into the loads") {
  const auto coarse = small_values<"nhwc", f16>({"nchw", {3, 8, 5, 4}});
  const auto fine = small_values<"nhwc", f16>({"nchw", {2, 30, 8, 7}}, {.row_padding = 2});
  auto order = input<"n", i32>(2);
  order.store_list({2, 0});
  auto f = input<"krsc", f16>(16_c, 3_c, 3_c, 24_c);
  f.randomise(-4, 4);
  const auto dy = small_values<"nhwc", f16>({"nchw", {2, 16, 10, 8}});
  for (const int start : {8, 3}) {
    const auto left =
        hd::resize(hd::gather<"n">(coarse.view, order.view), hd::scale(2_c), hd::nearest);
    const auto padded = hd::pad<"hw">(fine.view, hd::before(2, 0), hd::after(0, 1), hd::fill(3));
    const auto x = hd::concat<"c">(left, hd::narrow<"c">(padded, hd::start(start), hd::size(16)));
    const array wide = oracle::pad(fine.values(), "hw", {2, 0}, {0, 1}, oracle::border::fill, 3);
    const array joined =
        oracle::pad(
            oracle::rescale(oracle::gather(coarse.values(), 'n', order.values()), "hw", {2}), "c",
            {0}, {16}) +
        oracle::pad(oracle::narrow(wide, "c", {start}, {16}), "c", {8}, {0});
    // A unit of channels that straddles two of the view's cannot be copied whole.
    CHECK(check_gemm<"nhwc">(hd::conv(x, f.view, hd::same),
                             oracle::conv(joined, f.values(), oracle::same)) ==
          (start == 8 ? 1 : 2));
    const auto fixed = hd::narrow<"c">(x, hd::size(24_c));
    CHECK(check_gemm<"kcrs">(
              hd::conv_filter_grad<"kcrs">(fixed, hd::narrow<"c">(dy.view, hd::size(16_c)),
                                           hd::window(3_c), hd::same),
              oracle::conv_filter_grad(joined, dy.values(), f.values().form(), oracle::same)) ==
          (start == 8 ? 2 : 3));
  }
}

TEST_CASE("gemm: bf16 along one axis, of which the output takes a part") {
  auto x = input<"wc", bf16>(300, 16_c);
  auto f = input<"ksc", bf16>(16_c, 4, 16_c);
  x.randomise(-4, 4);
  f.randomise(-4, 4);
  const auto y = hd::conv_transpose(x.view, f.view, hd::stride(3_c));
  const array whole = oracle::conv_transpose(x.values(), f.values(), {901}, {.stride = {3}});
  check_gemm<"cw">(hd::narrow<"wc">(y, hd::start(7, 3), hd::size(820, 11)),
                   oracle::narrow(whole, "wc", {7, 3}, {820, 11}));
}

TEST_CASE("gemm: three dimensions, a second batch axis, and arithmetic before the product") {
  auto x = input<"andchw", u8>(2, 2, 3, 24_c, 4, 5);
  auto f = input<"kctrs">(32_c, 24_c, 2, 1, 2);
  f.randomise(-4, 4);
  check_gemm<"ancdhw">(hd::conv(x.view - 50, f.view, hd::same),
                       oracle::conv(x.values() - 50, f.values(), oracle::same));
}

TEST_CASE("gemm: the gradients of an f16 layer read it where it lies, and repeat their bits") {
  auto x = input<"nhwc", f16>(4, 15, 14, 16_c);
  auto dy = input<"nhwc", f16>(4, 15, 14, 16_c);
  auto f = input<"krsc", f16>(16_c, 3_c, 3_c, 16_c);
  for (buffer* each : std::initializer_list<buffer*>{&x, &dy, &f}) each->randomise_reals(-1, 1);
  const auto y = hd::conv(hd::let<"x">(x.view), hd::let<"f">(f.view), hd::same);
  auto dx = output<"nhwc">(4, 15, 14, 16_c);
  auto df = output<"krsc">(16_c, 3_c, 3_c, 16_c);
  check_repeatable(dx, hd::grad<"x">(y, dy.view),
                   oracle::conv_transpose(dy.values(), f.values(), {15, 14}, oracle::same), 1e-4);
  check_repeatable(
      df, hd::grad<"f">(y, dy.view),
      oracle::conv_filter_grad(x.values(), dy.values(), f.values().form(), oracle::same), 1e-4);
  CHECK(hd::explain(device(), hd::assign(dx.view, hd::grad<"x">(y, dy.view))).launches == 2);
  const hd::plan plan = hd::explain(device(), hd::assign(df.view, hd::grad<"f">(y, dy.view)));
  CHECK(plan.launches == 2);
  CHECK(plan.steps.at(0).instructions == expected_instructions());
#ifndef __CUDACC__
  const hd::testing::emulator few{.max_items = 300};
  hd::run(few, hd::assign(dx.view, hd::grad<"x">(y, dy.view)));
  dx.require(oracle::conv_transpose(dy.values(), f.values(), {15, 14}, oracle::same), 1e-4);
  hd::run(few, hd::assign(df.view, hd::grad<"f">(y, dy.view)));
  df.require(oracle::conv_filter_grad(x.values(), dy.values(), f.values().form(), oracle::same),
             1e-4);
#endif
}

}  // namespace
}  // namespace test
