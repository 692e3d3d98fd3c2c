// What scripts/operators cannot check against PyTorch: random masks, plans and errors.
#include <heddle/nn.hpp>

#include "../support/check.hpp"

namespace test {
namespace {

namespace nn = hd::nn;

TEST_CASE("nn: dropout keeps its share, and its gradient has the same mask") {
  auto x = input<"nc">(40, 100);
  x.randomise(1, 9);
  auto y = output<"nc">(40, 100);
  for (const double p : {0.0, 0.25, 1.0}) {
    const auto dropped = nn::dropout(hd::let<"x">(x.view), p, 7);
    hd::run(device(), hd::assign(y.view, dropped));
    const oracle::array kept = oracle::apply(y.load(), [](double v) { return v != 0 ? 1.0 : 0.0; });
    CHECK(std::abs(oracle::mean(kept, "nc").values()[0] - (1 - p)) <= (p == 0.25 ? 0.03 : 0));
    const oracle::array factors = kept * (p < 1 ? 1 / (1 - p) : 0);
    y.require(x.values() * factors, 1e-6);
    check<"nc">(hd::grad<"x">(dropped, 1), factors, {.tolerance = 1e-6});
  }
}

TEST_CASE("nn: an operator can be used twice, and a user's names are its own") {
  auto x = input<"nc">(3, 20);
  x.randomise_reals(-5, 9);
  const oracle::array d = x.values() - oracle::mean(x.values(), "c");
  const oracle::array z =
      d / oracle::apply(oracle::mean(d * d, "c"), [](double v) { return std::sqrt(v); });
  check<"nc">(nn::layer_norm(nn::layer_norm(hd::let<"d">(x.view), 3, 1), 2, -1, 0), (z * 2) - 1,
              {.tolerance = 1e-5});
}

TEST_CASE("nn: a warp that is used in its own gradient stores no taps") {
  const auto x = input<"nchw">(2, 32, 20, 20);
  const auto flow = input<"nchw">(2, 2_c, 20, 20);
  auto slopes = output<"nchw">(2, 2_c, 20, 20);
  const auto error =
      hd::let<"error">(nn::flow_warp(x.view, hd::let<"f">(flow.view) * 20 - 3) - x.view);
  const hd::plan plan =
      hd::explain(device(), hd::assign(slopes.view, hd::grad<"f">(hd::sum(error * error))));
  CHECK(plan.workspace_bytes < 2 * sizeof(float) * x.view.size());
}

TEST_CASE("nn: a warp that is given only a border is linear") {
  auto ramp = input<"hw">(1, 3);
  ramp.store_list({0, 8, 16});
  auto flow = input<"chw">(2_c, 1, 3);
  flow.store_list({0.25, 0.25, 0.25, 0, 0, 0});
  check<"hw">(nn::flow_warp(ramp.view, flow.view, hd::edge), {{"hw", {1, 3}}, {2, 10, 16}});
}

TEST_CASE("nn: integers are neither wrapped nor rounded to") {
  auto x = input<"chw", u16>(2, 1, 1);
  x.randomise(60'000, 60'000);
  check<"chw">(nn::rms_norm(x.view), x.values() / 60'000, {.tolerance = 1e-6});
  auto offsets = input<"chw">(2_c, 1, 1);
  offsets.store_list({0, 0});
  auto weights = input<"kcrs", i8>(2, 2, 1_c, 1_c);
  weights.store_list({1, 0, 0, 1});
  check<"chw">(nn::deform_conv(x.view, offsets.view, 0.25, weights.view), x.values() / 4);
}

TEST_CASE("nn: mistakes are refused by the operator's name") {
  const auto x = input<"nchw">(1, 6, 4, 5);
  const auto weights = input<"kc">(3, 7);
  const auto taps = input<"kcrs">(2, 6, 3, 3);
  check_refused([&] { return nn::linear(x.view, weights.view); }, "nn::linear",
                {"extent 6", "needs 7"});
  check_refused([&] { return nn::group_norm(x.view, 4); }, "nn::group_norm", {"no multiple of 4"});
  check_refused([&] { return nn::dropout(x.view, 1.5, 0); }, "nn::dropout", {"from 0 to 1"});
  check_refused([&] { return nn::pixel_shuffle(x.view, 2); }, "nn::pixel_shuffle",
                {"no multiple of 4"});
  check_refused([&] { return nn::flow_warp(x.view, x.view); }, "nn::flow_warp",
                {"the flow", "needs 2"});
  check_refused([&] { return nn::deform_conv(x.view, x.view, 1, taps.view); }, "nn::deform_conv",
                {"'h' of the offsets", "needs 2"});
}

}  // namespace
}  // namespace test
