// A job for each kernel that needs no tensor cores.
#include "make_job.hpp"

namespace test {
namespace {

using oracle::array;

const auto depthwise = [](auto x) { return hd::conv(x, weights(channels_of(x)), hd::same); };

array expected_depthwise(const array& x) {
  return oracle::conv(x, expected_weights(expected_channels(x)), oracle::same);
}

const auto two_filters = [](auto x) { return depthwise(hd::relu(depthwise(x))); };

array expected_two_filters(const array& x) {
  return expected_depthwise(oracle::relu(expected_depthwise(x)));
}

// It keeps the number of pixels.
template <class... Options>
auto stretch(Options... options) {
  return [=](auto x) {
    return hd::resize(x, hd::scale(hd::ratio(2, 3), hd::ratio(3, 2)), hd::linear, options...);
  };
}

template <bool Antialias>
array expected_stretch(const array& x) {
  return oracle::interpolate(x, "hw", {2, 3}, {3, 2}, {.antialias = Antialias});
}

std::vector<job> make_jobs() {
  return {
      make_job<"nchw", "nchw">(
          {"elementwise", "map", ""}, [](auto x) { return x * 2; },
          [](const array& x) { return x * 2; }),
      make_job<"nchw", "nchw">(
          {"a shift", "map", ""},
          [](auto x) { return hd::pad<"hw">(x, hd::before(1), hd::after(-1)); },
          [](const array& x) { return oracle::pad(x, "hw", {1}, {-1}); }),
      make_job<"nchw", "nchw">(
          {"windows that abut", "map", ""},
          [](auto x) {
            return hd::sum<"rs">(hd::im2col(x, hd::window(2_c), hd::stride(2_c), hd::padding(1_c)));
          },
          [](const array& x) {
            const oracle::window options{.stride = {2}, .before = {1}, .after = {1}};
            return oracle::sum(oracle::im2col(x, {"rs", {2, 2}}, options), "rs");
          }),
      make_job<"nchw", "nhwc">(
          {"another layout", "transpose", ""}, [](auto x) { return x; },
          [](const array& x) { return x; }),
      make_job<"nchw", "nchw">({"a filter on planes", "stencil", ""}, depthwise,
                               expected_depthwise),
      make_job<"nhwc", "nhwc">({"a filter on pixels", "stencil", "h"}, depthwise,
                               expected_depthwise),
      make_job<"nchw", "nchw">(
          {"planes picked by a table", "stencil", "", 2},
          [](auto x) {
            const auto last = hd::extent<"c">(x) - 1;
            const auto pairs = hd::iota<"k">(2) + hd::iota<"f">(2);
            return hd::conv_table(x, weights(pairs), last - (pairs % 2), hd::same);
          },
          [](const array& x) {
            const array pairs = oracle::iota('k', 2) + oracle::iota('f', 2);
            const array odd = oracle::apply(pairs, [](double v) { return v == 1; });
            return oracle::conv_table(x, expected_weights(pairs), (x.extent('c') - 1) - odd,
                                      oracle::same);
          }),
      make_job<"nchw", "nchw">({"two filters", "chain", ""}, two_filters, expected_two_filters),
      make_job<"nchw", "nc", float>(
          {"the sum of two filters", "chain", "hw"},
          [](auto x) { return hd::sum<"hw">(two_filters(x)); },
          [](const array& x) { return oracle::sum(expected_two_filters(x), "hw"); }),
      make_job<"nchw", "nchw">(
          {"a large pool", "lines", ""},
          [](auto x) { return hd::amax<"rs">(hd::im2col(x, hd::window(9_c), hd::same)); },
          [](const array& x) {
            return oracle::amax(oracle::im2col(x, {"rs", {9, 9}}, oracle::same), "rs");
          }),
      make_job<"nchw", "nchw", float>(
          {"differences within a window", "window", "", 1, 0, 60},
          [](auto x) {
            return hd::sum<"rs">(hd::relu(hd::im2col(x, hd::window(5_c), hd::same) - x));
          },
          [](const array& x) {
            const array taps = oracle::im2col(x, {"rs", {5, 5}}, oracle::same);
            return oracle::sum(oracle::relu(taps - x), "rs");
          }),
      make_job<"nchw", "nchw", float>(
          {"pixels spread over their windows", "window", "", 1, 0, 60},
          [](auto x) {
            return hd::col2im(x * (hd::iota<"r">(3_c) - hd::iota<"s">(3_c)),
                              hd::size(hd::extent<"h">(x), hd::extent<"w">(x)), hd::same);
          },
          [](const array& x) {
            return oracle::col2im(x * (oracle::iota('r', 3) - oracle::iota('s', 3)),
                                  {x.extent('h'), x.extent('w')}, oracle::same);
          }),
      make_job<"nchw", "nchw">({"a resize", "resample", "", 1, 2e-3}, stretch(),
                               expected_stretch<false>),
      make_job<"nchw", "nchw">({"a resize with antialias", "resample", "", 1, 2e-3},
                               stretch(hd::antialias), expected_stretch<true>),
      make_job<"nchw", "nchw">(
          {"a resize of narrow pixels by much", "resample", "", 1, 2e-3},
          [](auto x) {
            return hd::resize(x, hd::scale(hd::ratio(3, 2), hd::ratio(1, 6)), hd::area);
          },
          [](const array& x) {
            return oracle::interpolate(x, "hw", {3, 1}, {2, 6}, {.shape = oracle::kernel::area});
          }),
      make_job<"nchw", "nhw", float>(
          {"the sum of resized planes", "resample", "c", 1, 1e-4},
          [](auto x) { return hd::sum<"c">(stretch()(x)); },
          [](const array& x) { return oracle::sum(expected_stretch<false>(x), "c"); }),
      make_job<"nchw", "nchw">(
          {"a small pool of narrow pixels", "strips", ""},
          [](auto x) {
            return hd::amax<"rs">(hd::im2col(hd::cast<i16>(x), hd::window(3_c), hd::same));
          },
          [](const array& x) {
            return oracle::amax(oracle::im2col(x, {"rs", {3, 3}}, oracle::same), "rs");
          }),
      make_job<"nchw", "nch", float>(
          {"sums of rows", "reduce", "w"}, [](auto x) { return hd::sum<"w">(hd::pad<"w">(x)); },
          [](const array& x) { return oracle::sum(x, "w"); }),
      make_job<"nchw", "cw", float>(
          {"sums of columns", "reduce", "nh"}, [](auto x) { return hd::sum<"nh">(x); },
          [](const array& x) { return oracle::sum(x, "nh"); }),
      make_job<"nchw", "nchw", float>(
          {"rows times their sums", "rows", "w"}, [](auto x) { return x * hd::sum<"w">(x); },
          [](const array& x) { return x * oracle::sum(x, "w"); }),
      make_job<"nchw", "cw", float>(
          {"two sums of columns", "rows", "nh"},
          [](auto x) { return hd::sum<"nh">(x) - hd::sum<"nh">(x * x); },
          [](const array& x) { return oracle::sum(x, "nh") - oracle::sum(x * x, "nh"); }),
      make_job<"nchw", "crs", float>(
          {"a filter's gradient", "reduce", "nhw"},
          [](auto x) { return hd::conv_filter_grad<"crs">(x, x, hd::window(3_c, 2_c), hd::same); },
          [](const array& x) {
            return oracle::conv_filter_grad(x, x, {"crs", {x.extent('c'), 3, 2}}, oracle::same);
          }),
      make_job<"nhwc", "crs", float>(
          {"that of a filter on pixels", "reduce", "nhw", 16},
          [](auto x) { return hd::conv_filter_grad<"crs">(x, x, hd::window(3_c, 2_c), hd::same); },
          [](const array& x) {
            return oracle::conv_filter_grad(x, x, {"crs", {x.extent('c'), 3, 2}}, oracle::same);
          }),
      make_job<"nchw", "rs", float>(
          {"a backward pass", "backward", "nchw"},
          [](auto x) {
            const auto image = hd::let<"x">(x);
            return hd::conv_filter_grad<"rs">(image, hd::conv(image, hd::sobel<"w">(), hd::same),
                                              hd::window(3_c, 3_c), hd::same);
          },
          [](const array& x) {
            const array sobel({"rs", {3, 3}}, {-1, 0, 1, -2, 0, 2, -1, 0, 1});
            return oracle::conv_filter_grad(x, oracle::conv(x, sobel, oracle::same), sobel.form(),
                                            oracle::same);
          }),
      make_job<"nchw", "nchw">(
          {"planes mixed by a matrix", "product", "c", 3},
          [](auto x) {
            const auto matrix = ((hd::iota<"k">(24_c) + channels_of(x)) % 3) - 1.F;
            return hd::rename<"k", "c">(hd::sum<"c">(x * matrix));
          },
          [](const array& x) {
            const array matrix =
                oracle::apply(oracle::iota('k', 24) + expected_channels(x),
                              [](double v) { return (static_cast<int>(v) % 3) - 1; });
            return oracle::rename(oracle::sum(x * matrix, "c"), "k", "c");
          }),
      make_job<"nchw", "nchw", float>(
          {"rows added by index", "scatter", "h"},
          [](auto x) {
            return hd::scatter_add<"h">(x, hd::iota<"h">(hd::extent<"h">(x)) % 3, hd::size(3));
          },
          [](const array& x) {
            const array index = oracle::apply(oracle::iota('h', x.extent('h')),
                                              [](double h) { return static_cast<int>(h) % 3; });
            return oracle::scatter_add(x, 'h', index, 3);
          }),
  };
}

}  // namespace

HEDDLE_TEST_EXPORTED const std::vector<job>& jobs() {
  static const std::vector<job> all = make_jobs();
  return all;
}

HEDDLE_TEST_EXPORTED bool emulated() { return on_emulator; }

}  // namespace test
