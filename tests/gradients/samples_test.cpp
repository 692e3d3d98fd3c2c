// The samplers' gradients for their image: cells under every border, crowded cells, many planes,
// and frames that were gathered. And volumes.
#include <cmath>

#include "../support/gradients.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

using oracle::border;

template <class Method, class Border>
void check_cells(Method method, double (*weight)(double), Border given, border rule) {
  for (const oracle::list& side : {oracle::list{1, 1}, {2, 3}, {5, 9}}) {
    INFO(side[0], " x ", side[1]);
    auto x = variable<"hw">(side[0], side[1]);
    const auto ys = reals<"i">(300);
    const auto xs = reals<"i">(300);
    check_linear<"i">(x, hd::sample(x.named(), ys.view * 13, xs.view * 21, method, given),
                      [&](const array& v) {
                        return oracle::sample(v, ys.values() * 13, xs.values() * 21, weight, rule);
                      });
  }
}

TEST_CASE("sample's gradient: points far out in a border, of images as small as a pixel") {
  check_cells(hd::linear, oracle::linear_weight, hd::edge, border::edge);
  check_cells(hd::linear, oracle::linear_weight, hd::wrap, border::wrap);
  check_cells(hd::cubic, oracle::cubic_weight, hd::symmetric, border::symmetric);
}

TEST_CASE("sample's gradient: thousands of points in a few cells, and many planes") {
  for (const oracle::list& job : {oracle::list{11, 40, 9}, {2, 5000, 1}}) {
    auto x = variable<"chw">(job[0], 6, 7);
    auto ys = variable<"i">(job[1]);
    const auto xs = reals<"i">(job[1]);
    const auto f = [&](const array& image, const array& rows) {
      return oracle::sample(image, rows * job[2], xs.values() * job[2], oracle::linear_weight,
                            border::fill);
    };
    const auto y = hd::sample(x.named(), ys.view * job[2], xs.view * job[2], hd::linear);
    check<"ci", double>(y, f(x.values(), ys.values()), {.tolerance = 1e-12});
    CHECK(count_steps(plan_of<"ci", double>(y, f(x.values(), ys.values())), "bundles") == 1);
    check_linear<"ci">(x, y, [&](const array& v) { return f(v, ys.values()); });
    if (job[1] > 100) continue;  // a finite difference would cross a pixel
    check_gradient<"ci">(ys, hd::sample(x.view, ys.named() * job[2], xs.view * job[2], hd::linear),
                         [&](const array& v) { return f(x.values(), v); });
  }
}

TEST_CASE("sample: many planes of images that end within a patch of places") {
  for (const oracle::list& side : {oracle::list{17, 35}, {33, 67}}) {
    auto x = variable<"chw">(19, side[0], side[1]);
    const auto ys = reals<"hw">(side[0], side[1]);
    auto xs = variable<"hw">(side[0], side[1]);
    const auto f = [&](const array& image, const array& columns) {
      return oracle::sample(image, ys.values() * 30, columns * 60, oracle::linear_weight,
                            border::fill);
    };
    const auto y = hd::sample(x.named(), ys.view * 30, xs.view * 60, hd::linear);
    check<"chw", double>(y, f(x.values(), xs.values()), {.tolerance = 1e-12});
    check_linear<"chw">(x, y, [&](const array& v) { return f(v, xs.values()); });
    check<"hw", double>(hd::sum<"c">(y), oracle::sum(f(x.values(), xs.values()), "c"),
                        {.tolerance = 1e-12});
  }
}

TEST_CASE("sample: a sum over very many planes at a few places is shared among threads") {
  const auto x = reals<"chw">(3000, 2, 3);
  const auto ys = reals<"i">(4);
  const auto y = hd::sum<"c">(hd::sample(x.view, ys.view, ys.view, hd::linear));
  const array expected = oracle::sum(
      oracle::sample(x.values(), ys.values(), ys.values(), oracle::linear_weight, border::fill),
      "c");
  check<"i", double>(y, expected, {.tolerance = 1e-12});
  CHECK(count_steps(plan_of<"i", double>(y, expected), "bundles") == 0);
  check<"", double>(hd::sum<"c">(hd::sample(x.view, 0.F, 0.F, hd::nearest)),
                    oracle::sum(oracle::narrow(x.values(), "hw", {0, 0}, {1, 1}), "chw"),
                    {.tolerance = 1e-12});
}

TEST_CASE("RoIAlign is one launch, and its gradient goes straight to the frames") {
  const auto pooled = [](const auto& frames, const auto& which, const auto& boxes) {
    const auto crops = hd::crop_resize(hd::gather<"n">(frames, which), boxes, hd::size(4_c, 6_c),
                                       hd::linear, hd::edge);
    return hd::avg_pool(crops, hd::window(2_c), hd::stride(2_c));
  };
  auto x = variable<"nchw">(2, 5, 30, 40);
  auto which = input<"n", i32>(60);
  auto boxes = reals<"nb">(60, 4_c);
  which.randomise(0, 1);
  boxes.randomise_reals(-3, 42);
  const auto f = [&](const array& v) {
    const array crops = oracle::sample(
        oracle::gather(v, 'n', which.values()), oracle::cropped(boxes.values(), 'h', 4),
        oracle::cropped(boxes.values(), 'w', 6), oracle::linear_weight, border::edge);
    return oracle::avg_pool(crops, {{"rs", {2, 2}}, {.stride = {2}}});
  };
  const auto y = pooled(x.named(), which.view, boxes.view);
  check<"nchw", double>(y, f(x.values()), {.tolerance = 1e-12});
  CHECK(plan_of<"nchw", double>(y, f(x.values())).launches == 1);
  check_linear<"nchw">(x, y, f);
  const auto dy = reals_like<"nchw">(f(x.values()).form());
  const hd::plan plan =
      hd::explain(device(), hd::assign(x.gradient.view, hd::grad<"x">(y, dy.view)));
  CHECK(count_steps(plan, "scatter") == 1);
  CHECK(plan.workspace_bytes < 200'000);  // the gathered frames' gradient has 2,880,000
}

// Linearly, with zeros outside.
array in_volume(const array& x, const array& places) {
  return {{"ci", {x.extent('c'), places.extent('i')}}, [&](const oracle::point& at) {
            double total = 0;
            x.form().without('c').for_each(
                [&](oracle::point voxel) {
                  double weight = 1;
                  voxel['u'] = 0;
                  for (const char axis : {'d', 'h', 'w'}) {
                    weight *= oracle::linear_weight(std::abs(places[voxel] - voxel[axis]));
                    ++voxel['u'];
                  }
                  total += weight * x[voxel];
                },
                at);
            return total;
          }};
}

TEST_CASE("sample: a volume, and its gradients") {
  auto x = variable<"cdhw">(2_c, 3, 4, 5);
  auto places = variable<"ui">(3_c, 50);
  const auto read = [](const auto& volume, const auto& at, const auto&... options) {
    const auto along = [&](auto u) { return (hd::select<"u">(at, u) * 3) + 2; };
    return hd::sample(volume, along(0_c), along(1_c), along(2_c), options...);
  };
  const array at = (places.values() * 3) + 2;
  check<"ci", double>(read(x.view, places.view, hd::linear), in_volume(x.values(), at),
                      {.tolerance = 1e-12});
  check<"ci", double>(
      read(x.view, places.view, hd::nearest),
      in_volume(x.values(), oracle::apply(at, [](double v) { return std::round(v); })));
  check_linear<"ci">(x, read(x.named(), places.view, hd::linear),
                     [&](const array& v) { return in_volume(v, at); });
  check_gradient<"ci">(places, read(x.view, places.named(), hd::linear),
                       [&](const array& v) { return in_volume(x.values(), (v * 3) + 2); });
}

TEST_CASE("sample: a volume on a grid, inside it and at its borders") {
  const auto x = input<"cdhw">(2_c, 4, 6, 37);
  const auto moved = hd::sample(x.view, hd::iota<"d">(4) + 0.5F, hd::iota<"h">(6) - 1.0F,
                                hd::iota<"w">(37) + 1.0F, hd::linear, hd::edge);
  const array padded = oracle::pad(x.values(), "dhw", {0, 1, 0}, {1, 0, 1}, border::edge);
  const auto layer = [&](int d) { return oracle::narrow(padded, "dhw", {d, 0, 1}, {4, 6, 37}); };
  auto out = output<"cdhw">(2_c, 4, 6, 37);
  check_into(out, moved, (layer(0) + layer(1)) / 2);
  CHECK(count_steps(hd::explain(device(), hd::assign(out.view, moved)), "samples") == 1);
}

}  // namespace
}  // namespace test
