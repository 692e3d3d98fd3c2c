// `max_pool` and `avg_pool`, and their gradients.
#include <utility>
#include <vector>

#include "../support/gradients.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

struct pool {
  int side, taps, stride, dilation, padding;

  oracle::pooling with(bool ceil_mode, bool count_padding = false) const {
    return {{"rs", {taps, taps}},
            {{stride}, {dilation}, oracle::padding::given, {padding}, {padding}},
            ceil_mode,
            count_padding};
  }
};

array along_w(const std::vector<double>& values) {
  return oracle::rename(expected_row(values), "i", "w");
}

TEST_CASE("pools: any window at run time, with ceil_mode") {
  const std::vector<pool> pools{
      {7, 2, 2, 1, 0}, {20, 3, 2, 2, 1},
      {9, 5, 1, 1, 2}, {5, 2, 2, 1, 1},  // one more window would start in the padding
      {2, 3, 2, 1, 0},                   // the only window is larger than the image,
      {3, 4, 3, 2, 1},                   // or than the padded image
  };
  for (const pool& p : pools) {
    CAPTURE(p.side);
    auto x = variable<"chw">(2, p.side, p.side);
    const auto with_options = [&](const auto& op) {
      return op(x.named(), hd::window(p.taps), hd::stride(p.stride), hd::dilation(p.dilation),
                hd::padding(p.padding), hd::ceil_mode);
    };
    const auto most = with_options([](const auto&... all) { return hd::max_pool(all...); });
    const auto mean =
        with_options([](const auto&... all) { return hd::avg_pool(all..., hd::count_padding); });
    check<"chw", double>(most, oracle::max_pool(x.values(), p.with(true)));
    check<"chw", double>(mean, oracle::avg_pool(x.values(), p.with(true, true)),
                         {.tolerance = 1e-14});
    check_gradient<"chw">(x, most,
                          [&](const array& v) { return oracle::max_pool(v, p.with(true)); });
    check_linear<"chw">(x, mean,
                        [&](const array& v) { return oracle::avg_pool(v, p.with(true, true)); });
  }
}

TEST_CASE("pools: small constant windows are one launch, and padding neither wins nor counts") {
  // On cpu the second has several strips, and the lines of the third lie along its channels.
  for (const auto& [width, channels] : {std::pair{11, 5}, {2801, 3}, {5, 17}}) {
    auto x = input<"hwc", i8>(11, width, channels);
    x.randomise(-100, -1);
    const pool p{11, 3, 2, 1, 1};
    const auto y = hd::max_pool(x.view, hd::window(3_c), hd::stride(2_c), hd::same) +
                   hd::avg_pool(x.view, hd::window(3_c), hd::stride(2_c), hd::padding(1_c));
    const array expected =
        oracle::max_pool(x.values(), p.with(false)) + oracle::avg_pool(x.values(), p.with(false));
    check<"hwc">(y, expected, {.tolerance = 1e-6});
    CHECK(plan_of<"hwc">(y, expected).launches == 1);
  }
}

TEST_CASE("pools: windows that abut, at any width and offset, with a last one that is cut") {
  for (const int width : {1, 2, 31, 48, 49, 530}) {
    CAPTURE(width);
    const placement where{width % 3, width % 4};
    auto bytes = pitched<"hw", const i8>({5, width}, where);
    bytes.randomise(-100, -1);
    check<"hw", i8>(hd::max_pool(bytes.view, hd::window(2_c), hd::stride(2_c), hd::ceil_mode),
                    oracle::max_pool(bytes.values(), pool{0, 2, 2, 1, 0}.with(true)));
    const auto floats = pitched<"hw", const float>({7, width}, where);
    check<"hw">(hd::avg_pool(floats.view * 2, hd::window(3_c), hd::stride(3_c), hd::padding(1_c)),
                oracle::avg_pool(floats.values() * 2, pool{0, 3, 3, 1, 1}.with(false)),
                {.where = {1, 0}, .tolerance = 1e-6});
    const auto pixels = input<"hwc", u8>(4, width, 3_c);
    check<"hwc", u8>(hd::max_pool(pixels.view, hd::window(2_c), hd::stride(2_c), hd::ceil_mode),
                     oracle::max_pool(pixels.values(), pool{0, 2, 2, 1, 0}.with(true)));
  }
}

TEST_CASE("max_pool: passes NaN on, and gives the gradient to the first of equal pixels") {
  const double low = -oracle::infinity;
  auto x = input<"w">(7);
  x.store_list({low, 0, oracle::nan, 4, 4, 1, 2});
  const auto y = hd::max_pool(hd::let<"x">(x.view), hd::window(2_c), hd::stride(2_c),
                              hd::padding(hd::before(1), hd::after(0)));
  check<"w">(y, along_w({low, oracle::nan, 4, 2}));
  check<"w">(hd::grad<"x">(y, 1), along_w({1, 0, 1, 1, 0, 0, 1}));
}

TEST_CASE("avg_pool: what hangs over is not counted") {
  auto x = input<"w">(5);
  x.store_list({1, 2, 3, 4, 5});
  check<"w">(
      hd::avg_pool(x.view, hd::window(2_c), hd::stride(2_c), hd::ceil_mode, hd::count_padding),
      along_w({1.5, 3.5, 5}));
}

TEST_CASE("avg_pool: halves are summed in float") {
  auto x = input<"hw", f16>(64, 64);
  x.store(1);
  check<"hw", f16>(hd::avg_pool(x.view, hd::window(64), hd::stride(64)),
                   oracle::narrow(x.values(), "hw", {0}, {1}));
}

TEST_CASE("pools: a window larger than the image is refused") {
  const auto x = input<"hw">(3, 9);
  check_refused([&] { return hd::max_pool(x.view, hd::window(4), hd::stride(1)); }, "max_pool",
                {"'h'", "3", "4"});
  check_refused([&] { return hd::avg_pool(x.view, hd::window(5), hd::stride(2), hd::ceil_mode); },
                "avg_pool", {"'h'", "3", "5"});
}

TEST_CASE("pools: ceil_mode keeps the windows that fit in the padding") {
  const auto x = input<"w">(3);
  const oracle::pooling how{{"s", {1}}, {.before = {1}, .after = {2}}, true, true};
  const oracle::array expected = oracle::pad(x.values(), "w", {1}, {2});
  CHECK(oracle::avg_pool(x.values(), how).values() == expected.values());
  check<"w">(hd::avg_pool(x.view, hd::window(1), hd::padding(hd::before(1), hd::after(2)),
                          hd::ceil_mode, hd::count_padding),
             expected);
}

}  // namespace
}  // namespace test
