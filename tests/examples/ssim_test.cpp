// The SSIM example: its value, its gradient and its launches.
#include "../../examples/filters/ssim.hpp"

#include "../support/examples.hpp"

namespace test {
namespace {

array mean_ssim(const array& x, const array& y) {
  const auto blur = [](const array& v) { return oracle::conv(v, bell(11, 1.5), oracle::same); };
  const array mx = blur(x);
  const array my = blur(y);
  const array light = ((2 * mx * my) + 1e-4) / ((mx * mx) + (my * my) + 1e-4);
  const array spread = blur(x * x) - (mx * mx) + blur(y * y) - (my * my);
  return oracle::mean(light * ((2 * (blur(x * y) - (mx * my))) + 9e-4) / (spread + 9e-4), "chw");
}

TEST_CASE("example: mean SSIM in two launches, and with its gradient in three") {
  for (const auto& [h, w] : {std::pair{1, 1}, {4, 9}, {35, 120}}) {
    auto x = input<"chw">(2, h, w);
    auto y = input<"chw">(2, h, w);
    x.randomise_reals(0, 1);
    y.randomise_reals(0, 1);
    auto value = output<"">();
    auto gradient = output<"chw">(2, h, w);
    const array expected = mean_ssim(x.values(), y.values());
    CHECK(plan_of<"">(examples::ssim(x.view, y.view), expected).launches == 2);

    const auto both = [&](const auto& act) {
      return examples::with_ssim_gradient(x.view, y.view, value.view, gradient.view, act);
    };
    CHECK(both([](const auto&... each) { return hd::explain(device(), each...); }).launches == 3);
    auto direction = reals<"chw">(2, h, w);
    const auto moved = [&](double by) {
      return mean_ssim(x.values() + (by * direction.values()), y.values());
    };
    const double slope = ((moved(1e-6) - moved(-1e-6)) / 2e-6).values()[0];
    on_each_executor([&](const auto& executor) {
      value.poison(expected);
      gradient.poison(0);
      both([&](const auto&... each) { hd::run(executor, each...); });
      value.require(expected, 1e-4);
      CHECK(oracle::sum(gradient.load() * direction.values(), "chw").values()[0] ==
            doctest::Approx(slope).epsilon(1e-3).scale(0));
    });
  }
}

}  // namespace
}  // namespace test
