// conv_transpose: its extents, its phases and its tiles. gradients/conv_test.cpp has every kind of
// filter.
#include <vector>

#include "../support/check.hpp"
#include "../support/windows.hpp"

namespace test {
namespace {

template <class Expression>
std::vector<i64> height_and_width(const Expression& e) {
  return {hd::extent<"h">(e), hd::extent<"w">(e)};
}

TEST_CASE("conv_transpose: the extent is the least that conv maps to y's, unless more is asked") {
  using extents = std::vector<i64>;
  const auto y = input<"hw">(4, 5);
  const auto f = filter<"rs">(3, 2);
  const auto with = [&](auto... options) {
    return height_and_width(hd::conv_transpose(y.view, f.view, hd::stride(2, 3), options...));
  };
  CHECK(with() == extents{9, 14});
  CHECK(with(hd::dilation(2, 4)) == extents{11, 17});
  CHECK(with(hd::padding(hd::before(1, 0), hd::after(2, 1))) == extents{6, 13});
  CHECK(with(hd::full) == extents{5, 12});
  CHECK(with(hd::same) == extents{8, 15});
  CHECK(with(hd::output_padding(1, 2)) == extents{10, 16});
  CHECK(with(hd::size(10, 15)) == extents{10, 15});
  CHECK(with(hd::same, hd::size(7, 13)) == extents{7, 13});

  const auto fixed = input<"hw">(4_c, 5_c);
  const auto taps = filter<"rs">(3_c, 2_c);
  static_assert(decltype(hd::extent<"w">(hd::conv_transpose(fixed.view, taps.view, hd::stride(3_c),
                                                            hd::output_padding(1_c))))::value ==
                15);
}

// Spikes of infinity, which must reach only the outputs under their own taps.
oracle::array with_infinities(const oracle::array& y) {
  return {y.form(), [&](const oracle::point& at) {
            return at['h'] % 7 == 0 && at['w'] % 11 == 0 ? oracle::infinity : y[at];
          }};
}

TEST_CASE("conv_transpose: any window at run time, with output_padding and with infinities") {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    const auto f = filter<"rs">(g.rows, g.columns);
    const auto form = oracle::conv_shape({"chw", {2, g.height, g.width}}, g.taps(), g.window());
    auto y = pitched<"chw", const float>(form.extents, {1, 1});
    const auto left_over = [&](std::size_t i, int extent, int taps) {
      return (extent + g.before[i] + g.after[i] - g.dilation[i] * (taps - 1) - 1) % g.stride[i];
    };
    const auto x = hd::conv_transpose(
        y.view, f.view, g.stride_option(), g.dilation_option(), g.padding_option(),
        hd::output_padding(left_over(0, g.height, g.rows), left_over(1, g.width, g.columns)));
    for (const oracle::array& values : {y.values(), with_infinities(y.values())}) {
      y.store(values);
      check<"chw">(x, oracle::conv_transpose(values, f.values(), {g.height, g.width}, g.window()));
    }
  }
}

TEST_CASE("conv_transpose: a constant stride whose phases have different taps, over many tiles") {
  for (const oracle::list& size :
       std::vector<oracle::list>{{1, 1}, {2, 3}, {17, 9}, {70, 5}, {3, 270}}) {
    auto y = input<"nchw">(2, 1 + (size[0] % 4), size[0], size[1]);
    const auto f = filter<"kcrs">(1 + (size[0] % 4), 1 + (size[1] % 7), 3_c, 5_c);
    const auto bias = input<"c">(1 + (size[1] % 7));
    const auto x = hd::conv_transpose(y.view * 2, f.view, hd::stride(2_c), hd::same) + bias.view;
    const oracle::window window{.stride = {2}, .mode = oracle::padding::same};
    for (const oracle::array& values : {y.values(), with_infinities(y.values())}) {
      y.store(values);
      const auto expected =
          oracle::conv_transpose(values * 2, f.values(), {2 * size[0], 2 * size[1]}, window) +
          bias.values();
      check<"nchw">(x, expected, {.where = {size[0] % 3, size[1] % 2}});
      CHECK(plan_of<"nchw">(x, expected).launches == 1);
    }
  }
}

TEST_CASE("conv_transpose: a constant stride past the window leaves zeros, under any padding") {
  for (const int padding : {0, 1, 2, 5}) {
    const auto y = input<"hwc", f16>(6, 7, 5);
    const auto f = filter<"crs", f16>(5, 2_c, 2_c);
    const oracle::window window{{3, 4}, {1, 2}, oracle::padding::given, {padding}, {padding}};
    check<"hwc">(hd::conv_transpose(y.view, f.view, hd::stride(3_c, 4_c), hd::dilation(1_c, 2_c),
                                    hd::padding(padding)),
                 oracle::conv_transpose(y.values(), f.values(),
                                        {17 - 2 * padding, 27 - 2 * padding}, window));
  }
}

TEST_CASE("conv_transpose: specialize, and a window of it") {
  for (const int size : {2, 3, 40}) {
    const auto y = input<"hw">(6, 19);
    const auto f = filter<"rs">(size, size);
    const auto x = hd::narrow<"hw">(hd::conv_transpose(y.view, f.view, hd::specialize<3>),
                                    hd::start(1, 2), hd::size(size + 3, 17));
    const auto expected =
        oracle::narrow(oracle::conv_transpose(y.values(), f.values(), {5 + size, 18 + size}), "hw",
                       {1, 2}, {size + 3, 17});
    check<"hw">(x, expected);
    CHECK(plan_of<"hw">(x, expected).steps.at(0).unrolled == (size == 3 ? "3x3" : ""));
  }
}

TEST_CASE("conv_transpose: mistakes are refused") {
  const auto y = input<"chw">(4, 4, 5);
  const auto f = filter<"kcrs">(4, 3, 3, 2);
  const auto refused = [&](std::initializer_list<const char*> fragments, auto... options) {
    check_refused([&] { return hd::conv_transpose(y.view, f.view, options...); }, "conv_transpose",
                  fragments);
  };
  refused({"'w'", "3"}, hd::stride(2, 3), hd::output_padding(1, 3));
  refused({"'h'", "-1"}, hd::stride(2, 3), hd::output_padding(-1, 0));
  refused({"'h'", "11"}, hd::stride(2, 3), hd::size(11, 14));
  refused({"'w'", "13"}, hd::stride(2, 3), hd::size(9, 13));
  refused({"'h'", "stride"}, hd::stride(0, 1));
  refused({"'h'"}, hd::padding(4, 0));  // crops more than there is
  refused({"4", "3"}, hd::groups(3));

  const auto other = filter<"kcrs">(3, 4, 3, 2);
  check_refused([&] { return hd::conv_transpose(y.view, other.view); }, "conv_transpose",
                {"3", "4"});
}

}  // namespace
}  // namespace test
