// Gradients of several operators in a row, and gradients of gradients.
#include <cmath>

#include "../support/gradients.hpp"

namespace test {
namespace {

array tanh_of(const array& x) {
  return oracle::apply(x, [](double v) { return std::tanh(v); });
}

TEST_CASE("grad: gather, narrow, resize, conv, bias and relu") {
  auto x = variable<"nchw">(3, 2, 8, 11);
  auto taps = variable<"crs">(2, 3_c, 3_c);
  const auto bias = reals<"c">(2);
  auto order = input<"n", i32>(4);
  order.store_list({2, 0, 2, 2});
  const auto layer = [&](const auto& image, const auto& f) {
    const auto crop =
        hd::narrow<"hw">(hd::gather<"n">(image, order.view), hd::start(2, 1), hd::size(5, 9));
    const auto big = hd::resize(crop, hd::scale(2_c, 2_c), hd::nearest);
    return hd::relu(hd::conv(big, f, hd::same) + bias.view);
  };
  const auto expected = [&](const array& image, const array& f) {
    const array crop =
        oracle::narrow(oracle::gather(image, 'n', order.values()), "hw", {2, 1}, {5, 9});
    return oracle::relu(oracle::conv(oracle::rescale(crop, "hw", {2}), f, oracle::same) +
                        bias.values());
  };
  check_gradient<"nchw">(x, layer(x.named(), taps.view),
                         [&](const array& v) { return expected(v, taps.values()); });
  check_gradient<"nchw">(taps, layer(x.view, taps.named()),
                         [&](const array& v) { return expected(x.values(), v); });
}

TEST_CASE("grad: one filter in two convs, each with its own border, through materialize") {
  const auto x = reals<"hw">(7, 12);
  auto f = variable<"rs">(2_c, 3_c);
  const auto hidden = hd::materialize(hd::tanh(hd::conv(x.view + 1, f.named(), hd::same)));
  check_gradient<"hw">(f, hd::conv(hidden, f.named(), hd::same), [&](const array& v) {
    return oracle::conv(tanh_of(oracle::conv(x.values() + 1, v, oracle::same)), v, oracle::same);
  });
}

TEST_CASE("grad: a softmax and its loss, in which values are used twice") {
  auto x = variable<"nc">(5, 19);
  auto labels = input<"n", i32>(5);
  labels.randomise(0, 18);
  const auto shifted = hd::let<"shifted">(x.named() - hd::stop_grad(hd::amax<"c">(x.named())));
  const auto losses = hd::log(hd::sum<"c">(hd::exp(shifted))) -
                      hd::sum<"c">(shifted * (hd::iota<"c">(19) == labels.view));
  check_gradient<"n">(x, losses, [&](const array& v) {
    const array total = oracle::sum(oracle::apply(v, [](double e) { return std::exp(e); }), "c");
    return oracle::apply(total, [](double e) { return std::log(e); }) -
           oracle::gather(v, 'c', labels.values());
  });
}

TEST_CASE("grad: second and third derivatives of elementwise functions") {
  auto points = variable<"w">(23);
  const auto x = points.named();
  const auto second = hd::grad<"x">(hd::grad<"x">(x * hd::exp(x) + hd::log(x + 2), 1), 1);
  const auto at_points = [&](double (*f)(double)) { return oracle::apply(points.values(), f); };
  check_into(points.gradient, second,
             at_points([](double v) { return (v + 2) * std::exp(v) - std::pow(v + 2, -2); }),
             1e-14);
  check_into(points.gradient, hd::grad<"x">(second, 1),
             at_points([](double v) { return (v + 3) * std::exp(v) + 2 * std::pow(v + 2, -3); }),
             1e-14);
}

TEST_CASE("grad: a second derivative through a conv with stride and dilation") {
  const auto image = reals<"chw">(2, 9, 12);
  auto f = variable<"kcrs">(3, 2, 2_c, 2_c);
  const oracle::window window{.stride = {2}, .dilation = {3}};
  const auto dy =
      reals_like<"chw">(oracle::conv_shape(image.values().form(), f.values().form(), window));
  const auto y =
      hd::tanh(hd::conv(hd::let<"image">(image.view), f.named(), hd::stride(2), hd::dilation(3)));
  check_gradient<"chw">(f, hd::grad<"image">(y, dy.view), [&](const array& v) {
    const array value = tanh_of(oracle::conv(image.values(), v, window));
    return oracle::conv_transpose(dy.values() * (1 - value * value), v, {9, 12}, window);
  });
}

TEST_CASE("grad: the gradient of a linear operator's gradient, in dy, is the operator") {
  const auto x = reals<"hw">(5, 7);
  const auto dy = reals<"hw">(11, 6);
  auto order = input<"h", i32>(4);
  order.store_list({3, 3, -1, 1});
  const auto padded = hd::pad<"hw">(hd::gather<"h">(hd::let<"x">(x.view), order.view, hd::wrap),
                                    hd::before(1, 8), hd::after(2, -1), hd::reflect);
  const auto y = hd::resize(padded, hd::size(11, 6), hd::nearest);
  const auto v = reals<"hw">(5, 7);
  const array chosen = oracle::gather(v.values(), 'h', order.values(), oracle::border::wrap);
  check<"hw", double>(
      hd::grad<"dy">(hd::grad<"x">(y, hd::let<"dy">(dy.view)), v.view),
      oracle::resize(oracle::pad(chosen, "hw", {1, 8}, {2, -1}, oracle::border::reflect), "hw",
                     {11, 6}));
}

}  // namespace
}  // namespace test
