// What a gradient shares, what it reads, and which paths it follows: names, saved and stop_grad.
#include <cmath>
#include <vector>

#include "../support/gradients.hpp"

namespace test {
namespace {

array positive(const array& x) {
  return oracle::apply(x, [](double v) { return v > 0 ? 1 : 0; });
}

// A conv layer's operands, and room for their gradients.
struct conv_layer {
  decltype(input<"chw">(0, 0, 0)) x = input<"chw">(2, 9, 14);
  decltype(input<"crs">(0, 3_c, 3_c)) w = filter<"crs">(2, 3_c, 3_c);
  decltype(x) dy = input<"chw">(2, 9, 14);
  decltype(output<"chw">(0, 0, 0)) dx = output<"chw">(2, 9, 14);
  decltype(output<"crs">(0, 3_c, 3_c)) dw = output<"crs">(2, 3_c, 3_c);

  array transposed(const array& y) const {
    return oracle::conv_transpose(y, w.values(), {9, 14}, oracle::same);
  }
};

TEST_CASE("grad: with y and dy named, two gradients share the forward pass") {
  conv_layer layer;
  const auto x = hd::let<"x">(layer.x.view);
  const auto y = hd::let<"y">(hd::relu(hd::conv(x, hd::let<"w">(layer.w.view), hd::same)) + x);
  const auto dy = hd::let<"dy">(layer.dy.view);
  const auto first = hd::assign(layer.dx.view, hd::grad<"x">(y, dy));
  const auto second = hd::assign(layer.dw.view, hd::grad<"w">(y, dy));

  const array passed =
      layer.dy.values() * positive(oracle::conv(layer.x.values(), layer.w.values(), oracle::same));
  on_each_executor([&](const auto& executor) {
    layer.dx.poison(0);
    layer.dw.poison(0);
    hd::run(executor, first, second);
    layer.dx.require(layer.transposed(passed) + layer.dy.values());
    layer.dw.require(
        oracle::conv_filter_grad(layer.x.values(), passed, layer.w.values().form(), oracle::same));
  });

  // On the GPU the forward pass stays on chip, and the filter's partial sums take a second launch.
  const hd::plan together = hd::explain(device(), first, second);
  CHECK(hd::explain(device(), first).launches == 1);
  CHECK(hd::explain(hd::cpu{}, first).steps.size() == 2);
  CHECK(hd::explain(hd::cpu{}, second).steps.size() == 2);
  CHECK(hd::explain(hd::cpu{}, first, second).steps.size() == 3);
  CHECK(together.steps.size() == 1);
  CHECK(together.launches == 2);
}

TEST_CASE("grad: of a conv that is used twice, the adjoint is stored, not the conv") {
  conv_layer layer;
  const auto x = hd::let<"x">(layer.x.view);
  const auto y = hd::let<"y">(hd::conv(x, hd::let<"w">(layer.w.view), hd::same));
  const auto z = hd::let<"z">(y * hd::relu(y));
  const auto dy = hd::let<"dy">(layer.dy.view);
  const auto first = hd::assign(layer.dx.view, hd::grad<"x">(z, dy));
  const auto second = hd::assign(layer.dw.view, hd::grad<"w">(z, dy));

  const array passed = layer.dy.values() * 2 *
                       oracle::relu(oracle::conv(layer.x.values(), layer.w.values(), oracle::same));
  on_each_executor([&](const auto& executor) {
    layer.dx.poison(0);
    layer.dw.poison(0);
    hd::run(executor, first, second);
    layer.dx.require(layer.transposed(passed), 1e-6);
    layer.dw.require(
        oracle::conv_filter_grad(layer.x.values(), passed, layer.w.values().form(), oracle::same),
        1e-6);
  });

  // The step that applies the filter's transpose then reads one image, as if that were given.
  const auto given = hd::assign(layer.dx.view, hd::grad<"x">(y, dy));
  const hd::plan plan = hd::explain(hd::cpu{}, first, second);
  REQUIRE(plan.steps.size() == 3);
  CHECK(plan.steps[1].bytes == hd::explain(hd::cpu{}, given).steps[0].bytes);
}

TEST_CASE("saved: relu takes its slope from the view, and the conv beneath is not run again") {
  conv_layer layer;
  const auto kept = input<"chw">(2, 9, 14);  // not the layer's values
  const auto y = hd::saved(
      kept.view, hd::relu(hd::conv(hd::let<"x">(layer.x.view), layer.w.view, hd::same) + 1));
  check_into(layer.dx, y, kept.values());
  CHECK(count_steps(hd::explain(device(), hd::assign(layer.dx.view, y)), "stencil") == 0);

  const auto gradient = hd::grad<"x">(y, layer.dy.view);
  check_into(layer.dx, gradient, layer.transposed(layer.dy.values() * positive(kept.values())));
  CHECK(hd::explain(device(), hd::assign(layer.dx.view, gradient)).launches == 1);
}

TEST_CASE("saved: so do exp, sqrt, tanh and sigmoid, and other operators differentiate as usual") {
  auto points = variable<"ow">(5, 9);
  auto kept = reals<"ow">(5, 9);
  kept.randomise_reals(0.25, 1);
  const auto x = points.named();
  const auto y = stacked(hd::saved(kept.view, hd::exp(x)), hd::saved(kept.view, hd::sqrt(x)),
                         hd::saved(kept.view, hd::tanh(x)), hd::saved(kept.view, hd::sigmoid(x)),
                         hd::saved(kept.view, x * x));
  const auto at = [&](int o) { return oracle::select(kept.values(), "o", {o}); };
  check_into(points.gradient, hd::grad<"x">(y, 1),
             oracle::stack('o', {at(0), 0.5 / at(1), 1 - at(2) * at(2), at(3) * (1 - at(3)),
                                 2 * oracle::select(points.values(), "o", {4})}),
             1e-15);

  const auto too_short = reals<"ow">(5, 8);
  check_refused([&] { return hd::saved(too_short.view, hd::exp(x)); }, "saved", {"'w'", "8", "9"});
}

TEST_CASE("grad: a view that the derivative does not need is not read, and may be the output") {
  auto x = output<"w">(12);
  const auto dy = input<"w">(12);
  const auto named = hd::let<"x">(x.view);
  on_each_executor([&](const auto& executor) {
    x.poison(0);
    hd::run(executor, hd::assign(x.view, hd::grad<"x">(hd::flip<"w">(named) * 3, dy.view)));
    x.require(oracle::flip(dy.values(), "w") * 3);
  });
  const auto needed = hd::grad<"x">(hd::flip<"w">(named) * named, dy.view);
  check_refused([&] { return hd::explain(device(), hd::assign(x.view, needed)); }, "run",
                {"overlap"});
}

TEST_CASE("grad: the named value may be an expression, whose own operands then play no part") {
  const auto x = input<"w">(12);
  const auto hidden = hd::let<"hidden">(x.view * 2);
  check<"w">(hd::grad<"hidden">(hidden * hidden + x.view, 1), x.values() * 4);
}

TEST_CASE("grad: a named view that also occurs without its name is refused, but for stop_grad") {
  const auto memory = input<"w">(12);
  const auto part = [&](int start) {
    return hd::narrow<"w">(memory.view, hd::start(start), hd::size(6));
  };
  const auto values = [&](int start) { return oracle::narrow(memory.values(), "w", {start}, {6}); };
  const auto x = hd::let<"x">(part(0));
  for (const int start : {0, 5}) {
    check_refused([&] { return hd::grad<"x">(x * part(start), 1); }, "grad", {"x"});
    check_refused([&] { return hd::grad<"x">(x * hd::let<"other">(part(start) * 2), 1); }, "grad");
    check<"w">(hd::grad<"x">(x * hd::stop_grad(part(start)), 1), values(start));
  }
  check<"w">(hd::grad<"x">(x * part(6), 1), values(6));
  check<"w">(hd::grad<"x">(x * hd::stop_grad(x), part(0)), values(0) * values(0));
}

TEST_CASE("grad: two names are two variables, also if their views share memory") {
  const auto memory = input<"w">(12);
  const auto part = [&](int start) {
    return hd::narrow<"w">(memory.view, hd::start(start), hd::size(6));
  };
  const auto values = [&](int start) { return oracle::narrow(memory.values(), "w", {start}, {6}); };
  const auto a = hd::let<"a">(part(0));
  for (const int start : {0, 1, 5}) {
    const auto b = hd::let<"b">(part(start));
    check<"w">(hd::grad<"a">(a * b * b, 1), values(start) * values(start));
    check<"w">(hd::grad<"b">(a * b * b, 1), 2 * values(0) * values(start));
    check<"w">(hd::grad<"a">(hd::call([&](const auto& v) { return v * b; }, a), 1), values(start));
    check_refused([&] { return hd::grad<"a">(a * b * part(start), 1); }, "grad", {"a"});
  }
  check<"w">(hd::grad<"again">(hd::let<"again">(a) * a, 1), values(0));
}

TEST_CASE("grad: results repeat bit for bit") {
  auto x = input<"hw">(4, 4);
  auto dy = input<"hw">(64, 64);
  dy.randomise_reals(-1, 1);
  auto dx = output<"hw">(4, 4);
  const array blocks =
      oracle::split(oracle::split(dy.values(), 'h', {"ha", {4, 16}}), 'w', {"wb", {4, 16}});
  check_repeatable(
      dx, hd::grad<"x">(hd::resize(hd::let<"x">(x.view), hd::size(64, 64), hd::nearest), dy.view),
      oracle::sum(blocks, "ab"), 1e-5);

  const array expected({"hw", {4, 4}}, [&](const oracle::point& at) {
    array unit = x.values() * 0;
    unit[at] = 1;
    return oracle::dot(oracle::interpolate(unit, "hw", {16}, {1}), dy.values());
  });
  check_repeatable(
      dx, hd::grad<"x">(hd::resize(hd::let<"x">(x.view), hd::size(64, 64), hd::linear), dy.view),
      expected, 1e-5);
}

}  // namespace
}  // namespace test
