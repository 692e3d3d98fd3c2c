// conv_filter_grad: sizes, layouts and types. gradients/conv_test.cpp has every kind of filter.
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

// Small enough that long sums of products are exact in float.
template <layout Layout, class T = float>
auto digits(const oracle::list& extents, placement where = {}) {
  auto result = pitched<Layout.text, const T>(extents, where);
  result.randomise(-9, 9);
  return result;
}

TEST_CASE("conv_filter_grad: dense with constant taps, from one pixel to many tiles") {
  for (const oracle::list& size : std::vector<oracle::list>{{1, 1, 1, 1, 1},
                                                            {3, 2, 5, 4, 7},
                                                            {37, 1, 2, 3, 3},
                                                            {1, 3, 8, 70, 9},
                                                            {2, 1, 3, 5, 300},
                                                            {1, 11, 19, 4, 5},
                                                            {0, 2, 2, 4, 5}}) {
    const int inputs = size[1];
    const int outputs = size[2];
    const auto x = digits<"nchw">({size[0], inputs, size[3], size[4]}, {1, size[0] % 2});
    const auto dy = digits<"nchw">({size[0], outputs, size[3], size[4]}, {2, size[3] % 2});
    check<"kcrs">(hd::conv_filter_grad<"kcrs">(x.view, dy.view, hd::window(3_c, 3_c), hd::same),
                  oracle::conv_filter_grad(x.values(), dy.values(),
                                           {"kcrs", {outputs, inputs, 3, 3}}, oracle::same));
  }
}

TEST_CASE("conv_filter_grad: depthwise, on halves with channels last, sums in float") {
  for (const int channels : {1, 5, 40}) {
    auto x = digits<"nhwc", f16>({2, 9, 37, channels});
    auto dy = digits<"nhwc", f16>({2, 4, 17, channels});
    x.randomise(0, 9);
    dy.randomise(0, 9);
    check<"rsc">(
        hd::conv_filter_grad<"rsc">(x.view, dy.view, hd::window(2_c, 5_c), hd::stride(2_c)),
        oracle::conv_filter_grad(x.values(), dy.values(), {"rsc", {2, 5, channels}},
                                 {.stride = {2}}));
  }
}

// `rows` and `columns` are ints or constants.
template <class Rows, class Columns, class... Options>
auto check_valid_window(const oracle::array& image, const oracle::array& upstream, Rows rows,
                        Columns columns, Options... options) {
  INFO("window ", static_cast<int>(rows), "x", static_cast<int>(columns));
  auto x = digits<"chw">(image.form().extents);
  auto dy = digits<"chw">(upstream.form().extents);
  x.store(image);
  dy.store(upstream);
  const auto e = hd::conv_filter_grad<"rs">(x.view, dy.view, hd::window(rows, columns), options...);
  const auto expected = oracle::conv_filter_grad(
      image, upstream, {"rs", {static_cast<int>(rows), static_cast<int>(columns)}});
  check<"rs">(e, expected);
  return plan_of<"rs">(e, expected);
}

template <class Rows, class Columns, class... Options>
auto check_window(int height, int width, Rows rows, Columns columns, Options... options) {
  const oracle::list extents{2, height + static_cast<int>(rows) - 1,
                             width + static_cast<int>(columns) - 1};
  return check_valid_window(digits<"chw">(extents).values(),
                            digits<"chw">({2, height, width}).values(), rows, columns, options...);
}

TEST_CASE("conv_filter_grad: run-time windows, and large ones") {
  for (int size = 1; size <= 13; ++size) check_window(3 * size, 40 - size, size, 14 - size);
  check_window(9, 35, 31, 31);
  check_window(3, 4, 1, 700);
  check_window(2, 3, 150, 140);
  check_window(5, 9, 31_c, 31_c);
}

TEST_CASE("conv_filter_grad: specialize") {
  for (const oracle::list& size : std::vector<oracle::list>{{3, 3}, {3, 4}, {4, 4}}) {
    const hd::plan plan = check_window(20, 35, size[0], size[1], hd::specialize<3>);
    CHECK(plan.steps.at(0).unrolled == (size[1] == 3 ? "3x3" : ""));
  }
}

TEST_CASE("conv_filter_grad: an infinity reaches only the taps that meet it") {
  const auto positive = [](const oracle::list& extents) {
    auto result = digits<"chw">(extents);
    result.randomise(1, 9);
    return result.values();
  };
  const oracle::array dy = positive({1, 7, 11});
  for (const oracle::list& place : std::vector<oracle::list>{{0, 0}, {8, 12}, {8, 5}, {3, 11}}) {
    oracle::array x = positive({1, 9, 13});
    oracle::point at;
    at['h'] = place[0];
    at['w'] = place[1];
    x[at] = oracle::infinity;
    check_valid_window(x, dy, 3, 3);
    check_valid_window(x, dy, 3, 3, hd::specialize<3>);
  }

  // In dy it spoils the filters of one output channel.
  auto x = digits<"nchw">({1, 2, 5, 6});
  auto upstream = digits<"nchw">({1, 3, 5, 6});
  x.randomise(1, 9);
  oracle::array spiked = upstream.values();
  oracle::point at;
  at['c'] = at['h'] = at['w'] = 1;
  spiked[at] = oracle::infinity;
  upstream.store(spiked);
  check<"kcrs">(hd::conv_filter_grad<"kcrs">(x.view, upstream.view, hd::window(3_c, 3_c), hd::same),
                oracle::conv_filter_grad(x.values(), spiked, {"kcrs", {3, 2, 3, 3}}, oracle::same));
}

TEST_CASE("conv_filter_grad: a long sum is accurate, and repeats bit for bit") {
  auto x = digits<"chw">({4, 200, 301});
  auto dy = digits<"chw">({4, 199, 300});
  x.randomise_reals(0.5, 1);
  dy.randomise_reals(0.5, 1);
  auto out = output<"rs">(2, 2);
  check_repeatable(out, hd::conv_filter_grad<"rs">(x.view, dy.view, hd::window(2, 2)),
                   oracle::conv_filter_grad(x.values(), dy.values(), {"rs", {2, 2}}), 5e-6);
}

TEST_CASE("conv_filter_grad: a step of gradient descent on a filter along one axis, in place") {
  const auto x = digits<"hw">({6, 50});
  const auto dy = digits<"hw">({6, 46});
  auto f = output<"s">(5_c);
  const auto slope = hd::conv_filter_grad<"s">(x.view + 1, hd::relu(dy.view), hd::window(5_c));
  const auto expected =
      oracle::conv_filter_grad(x.values() + 1, oracle::relu(dy.values()), {"s", {5}});
  on_each_executor([&](const auto& executor) {
    f.restore();
    hd::run(executor, hd::assign(f.view, f.view - 0.5 * slope));
    f.require(f.values() - 0.5 * expected);
  });
}

TEST_CASE("conv_filter_grad: mistakes are refused") {
  const auto x = input<"nchw">(2, 4, 6, 9);
  const auto refused = [&](const oracle::list& extents,
                           std::initializer_list<const char*> fragments, auto... options) {
    const auto dy = digits<"nchw">(extents);
    check_refused([&] { return hd::conv_filter_grad<"kcrs">(x.view, dy.view, options...); },
                  "conv_filter_grad", fragments);
  };
  refused({2, 3, 4, 8}, {"'w'", "7", "8"}, hd::window(3, 3));
  refused({5, 3, 4, 7}, {"'n'", "2", "5"}, hd::window(3, 3));
  refused({2, 3, 1, 7}, {"'h'", "6", "7"}, hd::window(7, 3));
  refused({2, 3, 4, 7}, {"'w'", "0"}, hd::window(3, 0));
  refused({2, 3, 4, 7}, {"3", "2"}, hd::window(3, 3), hd::groups(2));
  refused({2, 3, 4, 7}, {"4", "3"}, hd::window(3, 3), hd::groups(3));

  const auto dy = input<"nchw">(2, 3, 4, 7);
  check_refused([&] { return hd::conv_filter_grad<"crs">(x.view, dy.view, hd::window(3, 3)); },
                "conv_filter_grad", {"'c'", "3", "4"});
}

}  // namespace
}  // namespace test
