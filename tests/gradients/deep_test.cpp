// A deep network: its expression and its gradient's grow linearly with the depth.
#include <cmath>
#include <vector>

#include "../support/gradients.hpp"

namespace test {
namespace {

#ifdef __CUDACC__
constexpr int blocks = 6;  // twenty have the same kernels, and take nvcc nearly two minutes
#else
constexpr int blocks = 20;
#endif

constexpr auto residual_block = [](const auto& x, const auto& first, const auto& second) {
  const auto hidden = hd::let<"hidden">(hd::relu(hd::conv(x, first, hd::same)));
  return hd::relu(hd::conv(hidden, second, hd::same) + x);
};

// `filters` holds two for each block, along the axis i.
template <int Depth, class X, class Filters>
auto network(const X& x, const Filters& filters) {
  if constexpr (Depth == 0) {
    return x;
  } else {
    return hd::call(residual_block, network<Depth - 1>(x, filters),
                    hd::select<"i">(filters, 2 * Depth - 2),
                    hd::select<"i">(filters, 2 * Depth - 1));
  }
}

array network_of(array x, const array& filters) {
  const auto layer = [&](const array& v, int i) {
    return oracle::conv(v, oracle::select(filters, "i", {i}), oracle::same);
  };
  for (int block = 0; block < blocks; ++block) {
    x = oracle::relu(layer(oracle::relu(layer(x, 2 * block)), 2 * block + 1) + x);
  }
  return x;
}

TEST_CASE("grad: many residual blocks") {
  auto x = variable<"nchw">(2, 2_c, 5, 6);
  auto filters = reals<"ikcrs">(2 * blocks, 2_c, 2_c, 3_c, 3_c);
  filters.randomise_reals(-0.25, 0.25);
  const auto dy = reals<"nchw">(2, 2_c, 5, 6);
  auto out = output<"nchw", double>(2, 2_c, 5, 6);

  const auto y = hd::let<"y">(network<blocks>(x.named(), filters.view));
  const auto gradient = hd::grad<"x">(y, dy.view);
  static_assert(sizeof(y) < 16384 && sizeof(gradient) < 16384);
  const auto forward = hd::assign(out.view, y);
  const auto backward = hd::assign(x.gradient.view, gradient);

  // Without biases f(a * x) = a * f(x) for a > 0, and from that follows the adjoint law.
  const auto f = [&](const array& v) { return network_of(v, filters.values()); };
  const std::vector<prediction> laws{adjoint_law(f, x.values(), dy.values()),
                                     random_finite_difference(f, x.values(), dy.values())};
  REQUIRE(std::abs(laws[0].value) > 0.01);
  on_each_executor([&](const auto& executor) {
    out.poison(0);
    x.gradient.poison(0);
    hd::run(executor, forward, backward);
    out.require(f(x.values()), 1e-12);
    require_obeyed(x.gradient, laws);
  });
  CHECK(count_steps(hd::explain(device(), forward, backward), "stencil") == 4 * blocks);
}

}  // namespace
}  // namespace test
