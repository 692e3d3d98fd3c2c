// let: a named value is stored and computed once, however often it is used.
#include <cmath>

#include "../support/check.hpp"

namespace test {
namespace {

// A distinct name for each level of a chain.
template <int Level>
constexpr char level_name[] = {'y', static_cast<char>('a' + Level), '\0'};

// step(let(step(let(... x)))), with `Depth` steps.
template <int Depth, class X, class Step>
auto chain(const X& x, const Step& step) {
  if constexpr (Depth == 0) {
    return x;
  } else {
    return step(hd::let<level_name<Depth>>(chain<Depth - 1>(x, step)));
  }
}

TEST_CASE("let: a named conv used twice is computed once") {
  const auto x = input<"hw">(9, 20);
  const auto f = filter<"rs">(3_c, 3_c);
  const auto y = hd::let<"y">(hd::conv(x.view, f.view, hd::same));
  const auto value = oracle::conv(x.values(), f.values(), oracle::same);
  const auto stencils = [&](const auto& e) {
    int count = 0;
    for (const auto& step : plan_of<"hw">(e, value).steps)
      count += step.schedule == "stencil" ? 1 : 0;
    return count;
  };

  check<"hw">(y * hd::relu(y), value * oracle::relu(value));
  CHECK(plan_of<"hw">(y * hd::relu(y), value).launches == 1);
  CHECK(stencils(y * hd::relu(y)) == 1);

  check<"hw">(y - hd::flip<"w">(y), value - oracle::flip(value, "w"));
  CHECK(stencils(y - hd::flip<"w">(y)) == 1);
}

TEST_CASE("let: a name inside a short reduction hides no value that is taken out of it") {
  auto a = input<"w">(37);
  auto b = input<"c">(3_c);
  auto c = input<"k">(2_c);
  a.randomise(-5, 5);
  b.store_list({2, -3, 4});
  c.store_list({5, -1});
  const auto outer = a.view * a.view + a.view;
  const auto t = hd::let<"t">(b.view + a.view);
  const auto u = hd::let<"u">(c.view - t);
  const auto outer_value = a.values() * a.values() + a.values();
  const auto t_value = b.values() + a.values();
  const auto u_value = c.values() - t_value;

  check<"w">(hd::sum<"c">(t * t + outer), oracle::sum(t_value * t_value + outer_value, "c"));
  check<"w">(
      hd::amax<"c">(hd::sum<"k">(u * u * t + outer) - t),
      oracle::amax(oracle::sum(u_value * u_value * t_value + outer_value, "k") - t_value, "c"));
}

TEST_CASE("let: the uses of a stored value at one point share a load, in and around a short sum") {
  auto x = input<"hw">(9, 20);
  x.randomise(-4, 4);
  const auto k = filter<"c">(3_c);
  const auto y = hd::let<"y">(hd::materialize(x.view + 1));
  const auto z = hd::let<"z">(hd::materialize(x.view * x.view));
  const auto u = hd::let<"u">(y - z);
  const auto y_value = x.values() + 1;
  const auto z_value = x.values() * x.values();
  const auto u_value = y_value - z_value;
  check<"hw">(hd::sum<"c">((y * k.view) + (y * z)) + (u * u * z) + hd::flip<"w">((y * y) - u),
              oracle::sum((y_value * k.values()) + (y_value * z_value), "c") +
                  (u_value * u_value * z_value) + oracle::flip((y_value * y_value) - u_value, "w"));
}

TEST_CASE("let: statements share a named value") {
  const auto x = input<"hw">(7, 18);
  const auto f = filter<"rs">(3_c, 3_c);
  auto positive = output<"hw">(7, 18);
  auto doubled = output<"wh", i32>(18, 7);
  const auto y = hd::let<"y">(hd::conv(x.view, f.view, hd::same));
  const auto value = oracle::conv(x.values(), f.values(), oracle::same);
  const auto first = hd::assign(positive.view, hd::relu(y));
  const auto second = hd::assign(doubled.view, y + y);
  on_each_executor([&](const auto& executor) {
    positive.poison(oracle::relu(value));
    doubled.poison(value * 2);
    hd::run(executor, first, second);
    positive.require(oracle::relu(value));
    doubled.require(value * 2);
  });
  int stencils = 0;
  for (const auto& step : hd::explain(device(), first, second).steps)
    stencils += step.schedule == "stencil" ? 1 : 0;
  CHECK(stencils == 1);
}

TEST_CASE("let: twenty levels that each use the last three times stay linear") {
  const auto x = input<"w", i32>(50);
  const auto y = chain<20>(x.view, [](const auto& last) { return (last * last + last) % 1009; });
  oracle::array expected = x.values();
  for (int level = 0; level < 20; ++level) {
    expected = oracle::apply(expected, [](double v) { return std::fmod((v * v) + v, 1009); });
  }
  static_assert(sizeof(y) < 4096);
  check<"w", i32>(y, expected);
  const hd::plan plan = plan_of<"w", i32>(y, expected);
  CHECK(plan.launches == 1);
  CHECK(plan.steps.at(0).operations < 50 * 20 * 30);
}

TEST_CASE("let: twenty levels that each add a shifted copy stay linear") {
  auto x = input<"w">(30);
  x.randomise(-9, 9);
  const auto y = chain<20>(x.view, [](const auto& last) {
    return last + hd::pad<"w">(last, hd::before(1), hd::after(-1));
  });
  oracle::array expected = x.values();
  for (int level = 0; level < 20; ++level)
    expected = expected + oracle::pad(expected, "w", {1}, {-1});
  static_assert(sizeof(y) < 8192);
  check<"w">(y, expected);
  const hd::plan plan = plan_of<"w">(y, expected);
  CHECK(plan.launches <= 20);
  double operations = 0;
  for (const auto& step : plan.steps) operations += static_cast<double>(step.operations);
  CHECK(operations < 30 * 20 * 100);
}

TEST_CASE("workspace: a chain of convs needs two buffers, however long it is") {
  auto x = input<"hw">(16, 32);
  auto f = input<"rs">(2_c, 2_c);
  x.randomise(-9, 9);
  f.store_list({1, -1, 2, 1});
  const auto y =
      chain<6>(x.view, [&](const auto& last) { return hd::conv(last, f.view, hd::same); });
  oracle::array expected = x.values();
  for (int level = 0; level < 6; ++level)
    expected = oracle::conv(expected, f.values(), oracle::same);
  check<"hw">(y, expected);
  const hd::plan plan = plan_of<"hw">(y, expected);
  CHECK(plan.launches <= 6);
  CHECK(plan.workspace_bytes <= sizeof(float) * 2 * 16 * 32);
}

TEST_CASE("let: one name is one value, in an expression and across statements") {
  const auto a = input<"w">(6);
  const auto b = input<"w">(6);
  auto first = output<"w">(6);
  auto second = output<"w">(6);
  const auto named = [](const auto& x, double addend) { return hd::let<"gain">(x.view + addend); };
  check_into(first, named(a, oracle::nan) * named(a, oracle::nan), oracle::nan);
  first.restore();
  on_each_executor([&](const auto& executor) {
    check_refused([&] { hd::run(executor, hd::assign(first.view, named(a, 1) * named(b, 1))); },
                  "let", {"gain"});
    check_refused([&] { hd::run(executor, hd::assign(first.view, named(a, 1) * named(a, 2))); },
                  "let", {"gain"});
    check_refused(
        [&] {
          hd::run(executor, hd::assign(first.view, named(a, 1)),
                  hd::assign(second.view, named(b, 1)));
        },
        "let", {"gain"});
    first.require(first.values());
    second.require(second.values());
  });
}

}  // namespace
}  // namespace test
