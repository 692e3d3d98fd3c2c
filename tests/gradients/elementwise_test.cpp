// The slopes of elementwise operators, and what grad does with types and with dy.
//
// Where one statement tests several operators, x has the axis o too, so that each gets a row of its
// own and nothing is summed.
#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "../support/gradients.hpp"

namespace test {
namespace {

using unary = double (*)(double);
using binary = double (*)(double, double);

// Row o of the result is formulas[o] of row o of x.
array by_rows(const std::vector<unary>& formulas, const array& x) {
  return {x.form(), [&](const oracle::point& at) {
            return formulas.at(static_cast<std::size_t>(at['o']))(x[at]);
          }};
}

array by_rows(const std::vector<binary>& formulas, const array& a, const array& b) {
  return {a.form(), [&](const oracle::point& at) {
            return formulas.at(static_cast<std::size_t>(at['o']))(a[at], b[at]);
          }};
}

struct scaled_cube {
  double scale;
  HEDDLE_HOST_DEVICE double operator()(double x) const { return scale * x * x * x; }
  HEDDLE_HOST_DEVICE double derivative(double x) const { return 3 * scale * x * x; }
};

struct square_times {
  HEDDLE_HOST_DEVICE double operator()(double a, double b) const { return a * a * b; }
  HEDDLE_HOST_DEVICE static double derivative(hd::constant<0>, double a, double b) {
    return 2 * a * b;
  }
  HEDDLE_HOST_DEVICE static double derivative(hd::constant<1>, double a, double) { return a * a; }
};

template <class X, class Dy>
auto gradient_of_types() {
  const auto x = hd::let<"x">(hd::view<"w">(static_cast<const X*>(nullptr), 0));
  return hd::grad<"x">(x * 2, hd::view<"w">(static_cast<const Dy*>(nullptr), 0));
}

template <class X, class Dy, class T>
constexpr bool gradient_is =
    std::is_same_v<typename decltype(gradient_of_types<X, Dy>())::value_type, T>;

static_assert(gradient_is<float, float, float>);
static_assert(gradient_is<f16, f16, float>);
static_assert(gradient_is<bf16, i32, float>);
static_assert(gradient_is<double, float, double>);
static_assert(gradient_is<f16, double, double>);

template <class F>
void check_unary(const F& f, const std::vector<unary>& formulas) {
  auto x = variable<"ow">(static_cast<int>(formulas.size()), 37);
  check_gradient<"ow">(x, f(x.named()), [&](const array& v) { return by_rows(formulas, v); });
}

// The second operand is the first one mirrored, so one gradient holds the slopes in both.
template <class F>
void check_binary(const F& f, const std::vector<binary>& formulas) {
  auto x = variable<"ow">(static_cast<int>(formulas.size()), 40);
  const auto mirrored = hd::let<"mirrored">(hd::flip<"w">(x.named()));
  check_gradient<"ow">(x, f(x.named(), mirrored),
                       [&](const array& v) { return by_rows(formulas, v, oracle::flip(v, "w")); });
}

// At x = -2, -1, 0, 1 and 2, for dy = 4.
template <class F>
void check_slopes(const F& f, const std::vector<double>& slopes) {
  const int rows = static_cast<int>(slopes.size()) / 5;
  auto x = input<"ow">(rows, 5);
  x.store(oracle::iota('w', 5) - 2);
  check<"ow">(hd::grad<"x">(f(hd::let<"x">(x.view)), 4), {{"ow", {rows, 5}}, slopes},
              {.tolerance = 1e-6});
}

TEST_CASE("grad: smooth functions of one operand") {
  check_unary(
      [](const auto& x) {
        return stacked(hd::sqrt(x + 2), hd::log(x + 2), hd::exp(-x), hd::tanh(x), hd::sigmoid(x));
      },
      {
          [](double v) { return std::sqrt(v + 2); },
          [](double v) { return std::log(v + 2); },
          [](double v) { return std::exp(-v); },
          [](double v) { return std::tanh(v); },
          [](double v) { return 1 / (1 + std::exp(-v)); },
      });
}

TEST_CASE("grad: piecewise functions, a power of a negative base, and map") {
  check_unary(
      [](const auto& x) {
        return stacked(hd::abs(x), hd::relu(x), hd::leaky_relu(x), hd::pow(x, 3),
                       hd::map(scaled_cube{5}, x));
      },
      {
          [](double v) { return std::abs(v); },
          [](double v) { return std::max(v, 0.0); },
          [](double v) { return v < 0 ? 0.01 * v : v; },
          [](double v) { return v * v * v; },
          [](double v) { return 5 * v * v * v; },
      });
}

TEST_CASE("grad: arithmetic, in both operands") {
  check_binary(
      [](const auto& a, const auto& b) { return stacked(a + b, a - b, a * b, a / (b + 2)); },
      {
          [](double a, double b) { return a + b; },
          [](double a, double b) { return a - b; },
          [](double a, double b) { return a * b; },
          [](double a, double b) { return a / (b + 2); },
      });
}

TEST_CASE("grad: a remainder, a power and map, in both operands") {
  check_binary(
      [](const auto& a, const auto& b) {
        return stacked(a % b, hd::pow(a + 2, b), hd::map(square_times{}, a, b));
      },
      {
          [](double a, double b) { return a - std::floor(a / b) * b; },
          [](double a, double b) { return std::pow(a + 2, b); },
          [](double a, double b) { return a * a * b; },
      });
}

TEST_CASE("grad: operators that choose, in each operand") {
  check_binary(
      [](const auto& a, const auto& b) {
        return stacked(hd::minimum(a, b), hd::maximum(a, b), hd::where(a < b, a, -b));
      },
      {
          [](double a, double b) { return std::min(a, b); },
          [](double a, double b) { return std::max(a, b); },
          [](double a, double b) { return a < b ? a : -b; },
      });
  check_binary(
      [](const auto& a, const auto& b) {
        return stacked(hd::clamp(a, b, 0.5), hd::clamp(a, -0.5, b), hd::leaky_relu(a, b));
      },
      {
          [](double a, double b) { return std::min(std::max(a, b), 0.5); },
          [](double a, double b) { return std::min(std::max(a, -0.5), b); },
          [](double a, double b) { return a < 0 ? a * b : a; },
      });
}

TEST_CASE("grad: relu and abs have slope 0 at 0, clamp passes at its bounds, and pow has no NaN") {
  check_slopes(
      [](const auto& x) {
        return stacked(hd::relu(x), hd::abs(x), hd::clamp(x, -1, 1), hd::pow(x, 0));
      },
      {
          0,  0,  0, 4, 4,  //
          -4, -4, 0, 4, 4,  //
          0,  4,  4, 4, 0,  //
          0,  0,  0, 0, 0,  //
      });
}

TEST_CASE("grad: maximum and minimum split a tie equally") {
  check_slopes(
      [](const auto& x) {
        return stacked(hd::maximum(x, 0), hd::minimum(1, x), hd::maximum(x, x));
      },
      {
          0,
          0,
          2,
          4,
          4,  //
          4,
          4,
          4,
          2,
          0,  //
          4,
          4,
          4,
          4,
          4,  //
      });
}

TEST_CASE("grad: where and relu select dy, so an infinity or a NaN in it stays on its own side") {
  const auto points = row({1, -1, 1, -1, 1, -1});
  const auto dy = row({oracle::infinity, oracle::infinity, oracle::nan, oracle::nan, 3, 3});
  const auto x = hd::let<"x">(points.view);
  check<"i">(hd::grad<"x">(hd::where(x > 0, x, 7) + hd::relu(x), dy.view),
             expected_row({oracle::infinity, 0, oracle::nan, 0, 6, 0}));
}

TEST_CASE("grad: passes through floating casts, and is not rounded to a half type") {
  const auto points = row<f16>({1, 2, -3});
  const auto dy = row({2049, 100'000, 0.5});
  const auto x = hd::let<"x">(points.view);
  check<"i">(hd::grad<"x">(hd::cast<bf16>(hd::cast<double>(x) * x), dy.view),
             expected_row({4098, 400'000, -3}));
}

TEST_CASE("grad: is zero where there is no path, and does not read dy") {
  const auto points = input<"hw">(3, 5);
  auto dy = input<"w">(5);
  dy.store(oracle::nan);
  const auto x = hd::let<"x">(points.view);
  const auto y = hd::floor(x) + hd::round(x) + hd::floor_div(x, 2) + hd::cast<i32>(x) + (x > 0) +
                 hd::stop_grad(x);
  check<"hw">(hd::grad<"x">(y, dy.view), points.values() * 0);
}

TEST_CASE("grad: an operand that is broadcast gets the sum, and dy may be broadcast too") {
  for (const int width : {1, 7, 300}) {
    const auto image = reals<"nchw">(2, 3, 4, width);
    auto gain = variable<"c">(3);
    const auto scaled = [&](const array& v) { return image.values() * v; };
    check_linear<"nchw">(gain, image.view * gain.named(), scaled);

    // Axes that neither dy nor the slope has still count.
    const auto dy = reals<"h">(4);
    check_into(gain.gradient, hd::grad<"x">(image.view + gain.named(), dy.view),
               oracle::sum(dy.values(), "h") * (2 * width), 1e-12);
  }
}

TEST_CASE("grad: dy meets y by name") {
  auto x = variable<"hw">(5, 9);
  check_gradient<"wh">(x, x.named() * x.named(), [](const array& v) { return v * v; });

  const auto too_short = reals<"wh">(9, 4);
  check_refused([&] { return hd::grad<"x">(x.named() * 2, too_short.view); }, "grad",
                {"'h'", "4", "5"});
}

}  // namespace
}  // namespace test
