// Where dy is 0, a slope that is not finite does no harm.
#include <cmath>

#include "../support/check.hpp"

namespace test {
namespace {

using oracle::infinity;
using oracle::nan;

struct root_of {
  HEDDLE_HOST_DEVICE float operator()(float x) const { return std::sqrt(x); }
  HEDDLE_HOST_DEVICE static float derivative(float x) { return 0.5F / std::sqrt(x); }
};

TEST_CASE("grad: nothing comes from the branch that where does not take") {
  const auto v = row({-1, 0, infinity, nan, 4});
  const auto x = hd::let<"x">(v.view);
  const auto all = stacked(hd::sqrt(x), x * hd::log(x), 8 / x, hd::pow(x, 1.5), hd::pow(x, x),
                           hd::exp(x - 4), hd::tanh(x - 4), hd::sigmoid(x - 4),
                           hd::leaky_relu(-x, x), 9 % x, hd::map(root_of{}, x));
  const double log4 = std::log(4.0);
  const double slope =
      0.25 + (log4 + 1) - 0.5 + 3 + (256 * (log4 + 1)) + 1 + 1 + 0.25 - 8 - 2 + 0.25;
  check<"i">(hd::grad<"x">(hd::where(x == 4, all, 0), 1), expected_row({0, 0, 0, 0, slope}),
             {.tolerance = 1e-6});
}

TEST_CASE("grad: nor does it reach the sums over a row") {
  for (const int width : {8, 2048, 40'000}) {
    CAPTURE(width);
    auto v = input<"nw">(3, width);
    v.randomise(-2, 5);
    auto gains = input<"n">(3);
    gains.randomise(1, 1);
    const auto x = v.view * hd::let<"g">(gains.view);
    const auto slopes = hd::grad<"g">(hd::where(v.view > 0, hd::sqrt(x), 0), 1);
    const oracle::array expected = oracle::sum(
        oracle::apply(v.values(), [](double a) { return a > 0 ? std::sqrt(a) / 2 : 0; }), "w");
    check<"nw">(v.view + slopes, v.values() + expected, {.tolerance = 1e-5});
    CHECK(count_steps(plan_of<"nw">(v.view + slopes, v.values()), "rows") == 1);
  }
}

TEST_CASE("grad: second derivatives are right where dy is 0") {
  const auto v = row({-1, 0, 4, 1});
  const auto x = hd::let<"x">(v.view);
  const auto guarded = hd::grad<"x">(hd::where(x > 0, x * hd::log(hd::sqrt(x)), 0), 1);
  check<"i">(hd::grad<"x">(guarded, 1), expected_row({0, 0, 0.125, 0.5}), {.tolerance = 1e-6});
  // At 1 the error is 0, and with it the dy of both the logarithm and the product.
  const auto error = hd::let<"e">(x * hd::log(x));
  const auto slope = hd::grad<"x">(hd::where(x == 1, error * error, 0), 1);
  check<"i">(hd::grad<"x">(slope, 1), expected_row({0, 0, 0, 2}), {.tolerance = 1e-6});
}

}  // namespace
}  // namespace test
