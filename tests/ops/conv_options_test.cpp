// conv: padding, stride and dilation, and the mistakes that it refuses.
#include <vector>

#include "../support/check.hpp"
#include "../support/windows.hpp"

namespace test {
namespace {

using values = std::vector<double>;

TEST_CASE("conv: any filter size, stride, dilation and padding, known only at run time") {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    const auto x = input<"nchw">(2, 2, g.height, g.width);
    const auto f = filter<"rs">(g.rows, g.columns);
    check<"nchw">(
        hd::conv(x.view, f.view, g.padding_option(), g.dilation_option(), g.stride_option()),
        oracle::conv(x.values(), f.values(), g.window()));
  }
}

template <class Padding>
void check_named_padding(Padding padding, oracle::padding mode) {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    const auto x = input<"hw">(g.height, g.width);
    const auto f = filter<"rs">(g.rows, g.columns);
    check<"hw">(hd::conv(x.view, f.view, padding, g.stride_option(), g.dilation_option()),
                oracle::conv(x.values(), f.values(), {g.stride, g.dilation, mode}));
  }
}

TEST_CASE("conv: same") { check_named_padding(hd::same, oracle::padding::same); }
TEST_CASE("conv: same_lower") { check_named_padding(hd::same_lower, oracle::padding::same_lower); }
TEST_CASE("conv: full") { check_named_padding(hd::full, oracle::padding::full); }

TEST_CASE("conv: with an even filter, same pads after and same_lower before") {
  auto x = input<"hw">(1, 3);
  auto f = input<"rs">(1, 2);
  x.store_list({1, 2, 3});
  f.store_list({1, 10});
  const geometry g{1, 3, 1, 2};
  const auto filtered = [&](auto padding) {
    return hd::conv(x.view, f.view, padding, g.stride_option(), g.dilation_option());
  };
  check<"hw">(filtered(hd::same), {{"hw", {1, 3}}, values{21, 32, 3}});
  check<"hw">(filtered(hd::same_lower), {{"hw", {1, 3}}, values{10, 21, 32}});
}

TEST_CASE("conv: constants give what run-time values give, and equal the im2col form") {
  const auto x = input<"chw">(2_c, 11_c, 14_c);
  const auto f = filter<"kcrs">(3_c, 2_c, 3_c, 2_c);
  const oracle::window options{
      .stride = {2, 1}, .dilation = {1, 3}, .before = {1, 2}, .after = {1, 2}};
  const auto products = oracle::im2col(x.values(), {"rs", {3, 2}}, options) * f.values();
  const auto expected = oracle::rename(oracle::sum(products, "crs"), "k", "c");

  auto out = output<"chw">(3_c, 6_c, 15_c);
  check_into(
      out,
      hd::conv(x.view, f.view, hd::stride(2_c, 1_c), hd::dilation(1_c, 3_c), hd::padding(1_c, 2_c)),
      expected);
  check<"chw">(hd::conv(hd::view<"chw">(x.view.data(), 2, 11, 14),
                        hd::view<"kcrs">(f.view.data(), 3, 2, 3, 2), hd::stride(2, 1),
                        hd::dilation(1, 3), hd::padding(1, 2)),
               expected);
}

TEST_CASE("conv: mistakes are refused") {
  const auto x = input<"nchw">(2, 3, 4, 9);
  const auto tall = filter<"rs">(5, 3);
  const auto small = filter<"rs">(2, 2);
  const auto depthwise = filter<"crs">(4, 2, 2);
  const auto dense = filter<"kcrs">(3, 2, 2, 2);
  const auto per_sample = filter<"nrs">(5, 2, 2);
  const auto none = filter<"rs">(2, 0);
  check_refused([&] { return hd::conv(x.view, tall.view, hd::valid); }, "conv", {"'h'", "4", "5"});
  check_refused([&] { return hd::conv(x.view, small.view, hd::dilation(1, 9)); }, "conv",
                {"'w'", "9", "10"});
  check_refused([&] { return hd::conv(x.view, depthwise.view); }, "conv", {"'c'", "3", "4"});
  check_refused([&] { return hd::conv(x.view, dense.view); }, "conv", {"'c'", "3", "2"});
  check_refused([&] { return hd::conv(x.view, per_sample.view); }, "conv", {"'n'", "2", "5"});
  check_refused([&] { return hd::conv(x.view, none.view); }, "conv", {"0"});
  check_refused([&] { return hd::conv(x.view, small.view, hd::stride(1, 0)); }, "conv",
                {"'w'", "stride"});
  check_refused([&] { return hd::conv(x.view, small.view, hd::dilation(-1)); }, "conv",
                {"'h'", "dilation"});
  check_refused([&] { return hd::conv(x.view, small.view, hd::padding(0, -1)); }, "conv",
                {"'w'", "padding"});
}

}  // namespace
}  // namespace test
