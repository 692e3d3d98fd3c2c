// Sums of squares and of exponentials that do not wait for their shift, and rows of a few elements.
#include <cmath>
#include <vector>

#include "../support/frames.hpp"
#include "../support/norms.hpp"

namespace test {
namespace {

using oracle::array;

array exponentials(const array& x) {
  return oracle::apply(x, [](double v) { return std::exp(v); });
}

template <layout Axes, class X, class Y>
auto squares_about_mean(const X& x, const Y& y) {
  const auto d = hd::let<"d">(x - hd::mean<Axes.text>(y));
  return hd::sum<Axes.text>(d * d);
}

array squares_about_mean(const array& x, const array& y, const char* axes) {
  const array d = x - oracle::mean(y, axes);
  return oracle::sum(d * d, axes);
}

// Rows that one thread has, that a block has, and that blocks share.
const std::vector<oracle::list> shapes{{5, 1}, {5, 3}, {70, 33}, {5, 4099}, {5, 150'001}};

TEST_CASE("shifted sums: a variance keeps its digits far from 0, and after an outlier") {
  for (const oracle::list& extents : shapes) {
    auto x = pitched<"hw", const float>(extents, {1, 2});
    x.randomise(-100, 100);
    const array noise = x.values();
    x.store(array(noise.form(), [&](const oracle::point& at) {
      const double ramp = at['w'] * 0.25;
      const double rows[] = {1e5 + noise[at], at['w'] == 0 ? 1000.125 : noise[at] / 64, ramp, 0.1,
                             at['w'] % 1000 == 0 ? -3e4 : 0};
      return rows[at['h'] % 5];
    }));
    // The shift is the same on every executor, since it is one of the terms.
    const auto d = hd::let<"d">(x.view - hd::amin<"w">(x.view));
    const array distances = x.values() - oracle::amin(x.values(), "w");
    check<"h">(hd::sum<"w">(d * d), oracle::sum(distances * distances, "w"), {.tolerance = 2e-6});
    check<"h">(hd::var<"w">(x.view), squares_about_mean(x.values(), x.values(), "w") / extents[1],
               {.tolerance = 2e-6});
  }
}

TEST_CASE("shifted sums: the statistics of interleaved colours read their pixels once") {
  for (const oracle::list& side : std::vector<oracle::list>{{1, 1}, {7, 5}, {201, 390}}) {
    const auto x = frames<const float>(side, 3_c, 1, 2);
    const auto pixels = hd::let<"x">(x.view);
    const auto spread =
        hd::var<"hw">(pixels) / (hd::amax<"hw">(pixels) - hd::amin<"hw">(pixels) + 1);
    const array expected = squares_about_mean(x.values(), x.values(), "hw") / (side[0] * side[1]) /
                           (oracle::amax(x.values(), "hw") - oracle::amin(x.values(), "hw") + 1);
    check<"nc">(spread, expected, {.tolerance = 2e-6});
    const hd::plan plan = plan_of<"nc">(spread, expected);
    CHECK(plan.steps.size() == 1);
    CHECK(plan.launches <= 2);
  }
}

TEST_CASE("shifted sums: down columns, a variance and a softmax's sum read their terms once") {
  for (const oracle::list& extents : shapes) {
    auto x = input<"hw">(extents[1], extents[0]);
    x.randomise_reals(-30, 50);
    const auto both = hd::let<"x">(x.view);
    const auto sum = hd::var<"h">(both) + hd::logsumexp<"h">(both);
    const array top = oracle::amax(x.values(), "h");
    const array expected = squares_about_mean(x.values(), x.values(), "h") / extents[1] + top +
                           oracle::apply(oracle::sum(exponentials(x.values() - top), "h"),
                                         [](double v) { return std::log(v); });
    check<"w">(sum, expected, {.tolerance = 2e-6});
    const hd::plan plan = plan_of<"w">(sum, expected);
    CHECK(count_steps(plan, "rows") == 1);
    CHECK(plan.launches <= 2);
  }
}

TEST_CASE("shifted sums: exponentials stay accurate along rows that rise, fall and leap") {
  for (const oracle::list& extents : shapes) {
    auto x = input<"hw">(extents[0], extents[1]);
    const array noise = x.values();
    x.store(array(noise.form(), [&](const oracle::point& at) {
      const double ramp = at['w'] / 8192.0;
      const double rows[] = {ramp, -ramp, noise[at], 3e9 + (256 * noise[at]),
                             at['w'] % 7 == 0 ? 1.5 : -oracle::infinity};
      return rows[at['h'] % 5];
    }));
    check<"h">(hd::sum<"w">(hd::exp(x.view - hd::amax<"w">(x.view))),
               oracle::sum(exponentials(x.values() - oracle::amax(x.values(), "w")), "w"),
               {.tolerance = 2e-6});
  }
}

TEST_CASE("shifted sums: terms and shifts that are not finite give what two passes would") {
  const double edges[] = {2, oracle::infinity, -oracle::infinity, oracle::nan};
  for (const int width : {0, 1, 40, 150'001}) {
    auto x = input<"hw">(16, width);
    auto y = input<"hw">(16, width);
    const auto with_edge = [&](const array& values, int period) {
      return array(values.form(), [&](const oracle::point& at) {
        return at['w'] == width / 3 ? edges[at['h'] / period % 4] : values[at] / 64;
      });
    };
    x.store(with_edge(x.values(), 1));
    y.store(with_edge(y.values(), 4));
    check<"h">(squares_about_mean<"w">(x.view, y.view),
               squares_about_mean(x.values(), y.values(), "w"), {.tolerance = 2e-6});
    const array sums = oracle::sum(exponentials(x.values() - oracle::mean(y.values(), "w")), "w");
    const auto found = hd::sum<"w">(hd::exp(x.view - hd::mean<"w">(y.view)));
    constexpr int both_least = 10;  // in this row a term is -infinity, and so is the shift
    const array expected(sums.form(), [&](const oracle::point& at) {
      return at['h'] == both_least ? width == 0 : sums[at];
    });
    check<"h">(hd::where(hd::iota<"h">(16) == both_least, hd::isfinite(found), found), expected,
               {.tolerance = 2e-6});
  }
}

TEST_CASE("distributed sums: a BatchNorm's gradient takes three passes, and a dy of 0 hides NaN") {
  for (const oracle::list& extents : shapes) {
    auto x = input<"hc">(extents[1], extents[0]);
    auto dy = input<"hc">(extents[1], extents[0]);
    auto dx = output<"hc">(extents[1], extents[0]);
    const auto unless_first = [](const array& values, double first) {
      return array(values.form(),
                   [&](const oracle::point& at) { return at['c'] == 0 ? first : values[at]; });
    };
    const array expected = unless_first(standardised_gradient(x.values(), dy.values(), "h"), 0);
    x.store(unless_first(x.values(), std::nan("")));
    dy.store(unless_first(dy.values(), 0));
    const auto gradient = hd::grad<"x">(standardised<"h">(hd::let<"x">(x.view)), dy.view);
    check_into(dx, gradient, expected, 2e-6);
    CHECK(hd::explain(device(), hd::assign(dx.view, gradient)).launches <= 3);
  }
}

TEST_CASE("short rows: a norm and a softmax over a few constant channels are one launch") {
  const auto pixels = input<"nc">(300, 8_c);
  const array normed = standardised(pixels.values(), "c");
  check<"nc">(standardised<"c">(pixels.view), normed, {.tolerance = 2e-6});
  CHECK(plan_of<"nc">(standardised<"c">(pixels.view), normed).launches == 1);

  const auto dz = input<"nc">(300, 8_c);
  const auto dx = hd::grad<"x">(standardised<"c">(hd::let<"x">(pixels.view)), dz.view);
  const array slopes = standardised_gradient(pixels.values(), dz.values(), "c");
  check<"nc">(dx, slopes, {.tolerance = 1e-5});
  CHECK(plan_of<"nc">(dx, slopes).launches == 1);

  const auto planes = input<"ncw">(3, 5_c, 70);
  const array powers = exponentials(planes.values() - oracle::amax(planes.values(), "c"));
  const array shares = powers / oracle::sum(powers, "c");
  check<"ncw">(hd::softmax<"c">(planes.view), shares, {.tolerance = 1e-6});
  CHECK(plan_of<"ncw">(hd::softmax<"c">(planes.view), shares).launches == 1);
  const hd::plan in_place =
      plan_of<"nw">(hd::logsumexp<"c">(planes.view), oracle::sum(shares, "c"));
  CHECK(count_steps(in_place, "map") == 1);
  CHECK(in_place.launches == 1);
}

}  // namespace
}  // namespace test
