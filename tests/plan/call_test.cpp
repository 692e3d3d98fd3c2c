// call, which keeps a function's names private, and materialize, which forces a cut.
#include <algorithm>

#include "../support/check.hpp"

namespace test {
namespace {

// (x + 1)^2 + x, through a name of its own.
constexpr auto polynomial = [](const auto& x) {
  const auto next = hd::let<"t">(x + 1);
  return next * next + x;
};

oracle::array polynomial_of(const oracle::array& x) { return (x + 1) * (x + 1) + x; }

auto small_numbers(int count) {
  auto x = input<"w">(count);
  x.randomise(-5, 5);
  return x;
}

TEST_CASE("call: names inside are private, in a chain, side by side and against those outside") {
  const auto a = small_numbers(11);
  const auto b = small_numbers(11);
  const auto outer = hd::let<"t">(a.view * 3);
  check<"w">(hd::call(polynomial, hd::call(polynomial, outer)) + hd::call(polynomial, a.view) -
                 hd::call(polynomial, b.view) + outer,
             polynomial_of(polynomial_of(a.values() * 3)) + polynomial_of(a.values()) -
                 polynomial_of(b.values()) + a.values() * 3);
}

struct alignas(64) aligned_gain {
  float gain;

  HEDDLE_HOST_DEVICE float operator()(float x) const { return gain * x; }
  [[nodiscard]] HEDDLE_HOST_DEVICE float derivative(float) const { return gain; }
};

TEST_CASE("call: a functor may ask for any alignment, in a gradient too") {
  const auto a = small_numbers(11);
  const auto tripled = [](const auto& x) { return hd::map(aligned_gain{3}, x + 1); };
  check<"w">(hd::grad<"x">(hd::call(tripled, hd::let<"x">(a.view)), hd::call(tripled, a.view)),
             (a.values() + 1) * 9);
}

TEST_CASE("call: an argument is shared as if named") {
  const auto x = input<"hw">(6, 13);
  const auto f = filter<"rs">(2_c, 2_c);
  const auto y = hd::call([](const auto& v, const auto& gain) { return v * gain + hd::relu(v); },
                          hd::conv(x.view, f.view), 2);
  const auto value = oracle::conv(x.values(), f.values());
  check<"hw">(y, value * 2 + oracle::relu(value));
  CHECK(plan_of<"hw">(y, value).launches == 1);
}

TEST_CASE("call: calls nest, and the inner function may capture the outer one's arguments") {
  const auto a = small_numbers(11);
  const auto b = small_numbers(11);
  const auto outer = [](const auto& p, const auto& q) {
    const auto difference = hd::let<"t">(p - q);
    return hd::call([&](const auto& r) { return hd::let<"u">(r * p) + q; }, difference) *
           difference;
  };
  const auto y = hd::call(outer, hd::let<"x">(a.view), b.view);
  const auto& p = a.values();
  const auto& q = b.values();
  check<"w">(y, ((p - q) * p + q) * (p - q));
  check<"w">(hd::grad<"x">(y, 1), (2 * p - q) * (p - q) + (p - q) * p + q);
}

TEST_CASE("call: grad works inside it, and can be differentiated from outside") {
  const auto a = small_numbers(11);
  const auto slope_of_cube = [](const auto& v) {
    const auto x = hd::let<"x">(v);
    return hd::grad<"x">(x * x * x, 1);
  };
  const auto y = hd::call(slope_of_cube, hd::let<"x">(a.view) * 2);
  check<"w">(y, 12 * a.values() * a.values());
  check<"w">(hd::grad<"x">(y, 1), 24 * a.values());
}

TEST_CASE("call: a named view that the function captures is private there, so grad refuses it") {
  const auto a = small_numbers(11);
  const auto x = hd::let<"x">(a.view);
  const auto y = hd::call([&](const auto& v) { return v * x; }, x);
  check_refused([&] { return hd::grad<"x">(y, 1); }, "grad", {"x"});
}

TEST_CASE("call: a gradient inside is refused if an argument has its variable too") {
  const auto a = small_numbers(11);
  const auto out = output<"w">(11);
  const auto refused = [&](const auto& y, const char* cause) {
    check_refused([&] { return hd::explain(device(), hd::assign(out.view, y)); }, "grad", {cause});
  };
  const auto slope_in = [](const auto& x) {
    return [&x](const auto& v) { return hd::grad<"x">(x * v, 1); };
  };
  const auto x = hd::let<"x">(a.view);
  refused(hd::call(slope_in(x), x), "captures");
  refused(hd::call(slope_in(x), a.view), "without a name");
  refused(hd::call([&](const auto& v) { return hd::call(slope_in(x), v + 1); }, x * 2), "captures");

  const auto made = hd::let<"x">(hd::call(polynomial, hd::let<"t">(a.view + 1)));
  refused(hd::call(slope_in(made), made), "captures");
  check_refused([&] { return hd::grad<"x">(hd::call([&](auto v) { return v * made; }, made), 1); },
                "grad", {"captures"});
  check<"w">(hd::call(slope_in(x), hd::stop_grad(x)), a.values());
}

TEST_CASE("call: arguments are separate variables, as are the names of separate calls") {
  const auto a = small_numbers(11);
  const auto slope = [](const auto& p, const auto& q) {
    const auto x = hd::let<"x">(p);
    return hd::grad<"x">(x * x * q, 1);
  };
  const auto& v = a.values();
  check<"w">(hd::call(slope, a.view, hd::call(slope, a.view, a.view)), 4 * v * v * v);
}

TEST_CASE("materialize: sends a value through workspace, in its own type") {
  const auto x = input<"hw", i16>(8, 32);
  const auto y = hd::flip<"w">(hd::materialize(hd::cast<u8>(x.view * 3))) + 1;
  const auto bytes =
      oracle::apply(x.values() * 3, [](double v) { return std::clamp(v, 0.0, 255.0); });
  check<"hw">(y, oracle::flip(bytes, "w") + 1);
  const hd::plan plan = plan_of<"hw">(y, bytes);
  CHECK(plan.launches == 2);
  CHECK(plan.workspace_bytes == 8 * 32);
}

}  // namespace
}  // namespace test
