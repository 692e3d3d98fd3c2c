// Several folds of one window in a launch, and gradients of windows as folds.
#include <cmath>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

using oracle::array;

// All but the last fill enough of their tiles.
const std::vector<oracle::list> sides{{30, 31}, {37, 61}, {62, 25}, {3, 5}};

template <layout Layout, class Expression>
void check_launches(const Expression& e, const array& expected, int launches, bool is_tiled,
                    double tolerance = 0) {
  check<Layout.text>(e, expected, {.where = {1, 2}, .tolerance = tolerance});
  const hd::plan plan = plan_of<Layout.text>(e, expected);
  CHECK(plan.launches == launches);
  CHECK(count_steps(plan, "window") == (is_tiled ? launches : 0));
}

array squared(const array& x) { return x * x; }

TEST_CASE("window folds: terms of one type are shared only if they are equal") {
  for (const oracle::list& side : sides) {
    const auto x = input<"hw">(side[0], side[1]);
    const auto y = input<"hw">(side[0], side[1]);
    for (const auto* other : {&x, &y}) {
      for (const float level : {1.0F, 7.0F}) {
        const auto excess = [](const auto& image, float over) {
          return hd::relu(hd::im2col(image, hd::window(5_c, 4_c), hd::same) - over);
        };
        const auto expected = [](const array& image, double over) {
          return oracle::apply(oracle::im2col(image, {"rs", {5, 4}}, oracle::same),
                               [&](double v) { return std::max(v - over, 0.0); });
        };
        check_launches<"hw">(
            hd::sum<"rs">(excess(x.view, 1)) - hd::amax<"rs">(excess(other->view, level)),
            oracle::sum(expected(x.values(), 1), "rs") -
                oracle::amax(expected(other->values(), level), "rs"),
            1, side[0] > 3);
      }
    }
  }
}

TEST_CASE("window folds: a run-time size takes tiles too, up to a span of 17") {
  for (const oracle::list& side : sides) {
    const auto x = input<"hwc">(side[0], side[1], 3_c);
    for (const oracle::list& size : std::vector<oracle::list>{{1, 1}, {4, 7}, {17, 9}, {3, 11}}) {
      const auto near = hd::im2col(x.view, hd::window(size[0], size[1]), hd::dilation(1_c, 2_c),
                                   hd::same, hd::fill(2));
      const array taps = oracle::im2col(x.values() - 2, {"rs", size},
                                        {.dilation = {1, 2}, .mode = oracle::padding::same});
      const array expected = oracle::sum(
          oracle::apply(taps + 2 - x.values(), [](double v) { return std::abs(v); }), "rs");
      const auto e = hd::sum<"rs">(hd::abs(near - x.view));
      auto out = output<"hwc">(side[0], side[1], 3_c);
      check_into(out, e, expected);
      const hd::plan plan = hd::explain(device(), hd::assign(out.view, e));
      CHECK(count_steps(plan, "window") == (side[0] > 3 && size[1] <= 9 ? 1 : 0));
    }
  }
}

TEST_CASE("window folds: one takes the result of another, beside a filter or beneath a sum") {
  for (const oracle::list& side : sides) {
    auto x = input<"chw">(2, side[0], side[1]);
    x.randomise(-3, 3);
    const auto near = hd::let<"s">(hd::im2col(x.view, hd::window(5_c), hd::same));
    const auto drop = hd::let<"d">(hd::amax<"rs">(near) - near);
    const auto spread = hd::sum<"rs">(drop * drop);
    const array taps = oracle::im2col(x.values(), {"rs", {5, 5}}, oracle::same);
    const array expected = oracle::sum(squared(oracle::amax(taps, "rs") - taps), "rs");
    check_launches<"chw">(spread, expected, 1, side[0] > 3);

    CHECK(plan_of<"chw">(hd::materialize(spread) + 1, expected).launches == 2);

    const auto f = filter<"rs">(3_c, 3_c);
    const array filtered = oracle::conv(x.values(), f.values(), oracle::same);
    check<"c">(hd::sum<"hw">(hd::conv(x.view, f.view, hd::same) + spread),
               oracle::sum(filtered + expected, "hw"));
  }
}

template <int Count>
auto piled_up(const auto& terms) {
  if constexpr (Count == 1) {
    return hd::sum<"rs">(terms);
  } else {
    return hd::relu(hd::sum<"rs">(terms) + piled_up<Count - 1>(terms));
  }
}

TEST_CASE("window folds: too many for one launch are a chain, or if too large one each") {
  const auto x = input<"hw">(30, 31);
  const auto piled = [&](auto side) {
    return piled_up<9>(hd::let<"t">(hd::abs(hd::im2col(x.view, hd::window(side), hd::same))));
  };
  const array taps = oracle::im2col(x.values(), {"rs", {5, 5}}, oracle::same);
  const array expected = oracle::sum(oracle::relu(taps) + oracle::relu(0 - taps), "rs") * 9;
  check_launches<"hw">(piled(5_c), expected, 1, false);
  CHECK(count_steps(plan_of<"hw">(piled(5_c), expected), "chain") == 1);
  CHECK(plan_of<"hw">(piled(10_c), expected).launches == 9);
}

TEST_CASE("window folds: the gradient of a maximum goes to the first of equal pixels") {
  for (const oracle::list& side : sides) {
    auto x = input<"nhw">(2, 2 * side[0], (2 * side[1]) - 1);
    x.randomise(-2, 2);
    const auto dy = input<"nhw", f16>(2, side[0], side[1]);
    const oracle::window how{.stride = {2}};
    const array taps = oracle::im2col(
        oracle::pad(x.values(), "hw", {1}, {1}, oracle::border::fill, -9), {"rs", {3, 3}}, how);
    const array ranks = (taps * 9) - (oracle::iota('r', 3) * 3) - oracle::iota('s', 3);
    const array wins =
        oracle::apply(ranks - oracle::amax(ranks, "rs"), [](double d) { return d == 0 ? 1 : 0; });
    const auto y =
        hd::max_pool(hd::let<"x">(x.view), hd::window(3_c), hd::stride(2_c), hd::padding(1_c));
    check_launches<"nhw">(hd::grad<"x">(y, dy.view),
                          oracle::col2im(wins * dy.values(), {2 * side[0], (2 * side[1]) - 1},
                                         {.stride = {2}, .before = {1}, .after = {1}}),
                          2, side[0] > 3);
  }
}

TEST_CASE("window folds: columns that are not 0 beside the image, at any stride and padding") {
  for (const oracle::list& side : sides) {
    for (const int before : {0, 1, 5}) {
      const oracle::list size{(3 * side[0]) + 1 - before, (2 * side[1]) + 4 - before};
      const auto image = input<"hwc">(side[0], side[1], 2_c);
      const auto k = filter<"rs">(2_c, 5_c);
      check_launches<"hwc">(
          hd::col2im(image.view + k.view + hd::iota<"w">(side[1]), hd::size(size[0], size[1]),
                     hd::stride(3_c, 2_c), hd::padding(hd::before(before), hd::after(0))),
          oracle::col2im(image.values() + k.values() + oracle::iota('w', side[1]), size,
                         {.stride = {3, 2}, .before = {before}}),
          1, side[0] > 3);
    }
  }
}

TEST_CASE("window folds: a dilated correlation's gradient is 0 where dy is, beside an infinity") {
  for (const oracle::list& side : sides) {
    auto a = filter<"chw">(11, side[0], side[1]);
    const auto b = input<"chw">(11, side[0], side[1]);
    auto dy = input<"rshw">(3_c, 5_c, side[0], side[1]);
    const array finite = a.values();
    const array slopes = dy.values();
    const auto is_spared = [](const oracle::point& at) { return at['h'] == 1 && at['w'] == 2; };
    a.store(array(finite.form(), [&](const oracle::point& at) {
      return is_spared(at) ? oracle::infinity : finite[at];
    }));
    dy.store(array(slopes.form(),
                   [&](const oracle::point& at) { return is_spared(at) ? 0 : slopes[at]; }));
    const auto near =
        hd::im2col(hd::let<"b">(b.view), hd::window(3_c, 5_c), hd::dilation(2_c, 1_c), hd::same);
    check_launches<"chw">(hd::grad<"b">(hd::sum<"c">(a.view * near) / 4, dy.view),
                          oracle::col2im(finite * dy.values() / 4, side,
                                         {.dilation = {2, 1}, .mode = oracle::padding::same}),
                          1, side[0] > 3);
  }
}

}  // namespace
}  // namespace test
