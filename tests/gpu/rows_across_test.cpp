// Folds across rows, which ride along in a row launch: the gradients of a norm's gain and bias.
#include <vector>

#include "../support/norms.hpp"

namespace test {
namespace {

using oracle::array;

TEST_CASE("rows: the three gradients of a LayerNorm, for few rows or many, short or long") {
  for (const oracle::list& extents : std::vector<oracle::list>{
           {0, 9}, {1, 1}, {3, 33}, {70, 768}, {9000, 24}, {5, 4099}, {3, 20'000}}) {
    CAPTURE(extents[0]);
    auto x = input<"nc">(extents[0], extents[1]);
    auto dy = input<"nc">(extents[0], extents[1]);
    dy.randomise(-2, 2);
    auto gain = input<"c">(extents[1]);
    gain.randomise(-3, 3);
    auto dx = output<"nc">(extents[0], extents[1]);
    auto dgain = output<"c">(extents[1]);
    auto dbias = output<"c">(extents[1]);
    const auto y = hd::let<"y">(standardised<"c">(hd::let<"x">(x.view)) * hd::let<"g">(gain.view) +
                                hd::let<"b">(gain.view));
    on_each_executor([&](const auto& executor) {
      for (buffer* out : std::initializer_list<buffer*>{&dx, &dgain, &dbias}) out->poison(0.5);
      hd::run(executor, hd::assign(dx.view, hd::grad<"x">(y, dy.view)),
              hd::assign(dgain.view, hd::grad<"g">(y, dy.view)),
              hd::assign(dbias.view, hd::grad<"b">(y, dy.view)));
      dx.require(standardised_gradient(x.values(), dy.values() * gain.values(), "c"), 2e-6);
      dgain.require(oracle::sum(dy.values() * standardised(x.values(), "c"), "n"), 5e-5);
      dbias.require(oracle::sum(dy.values(), "n"));
    });
  }
}

TEST_CASE("rows: a fold across rows that lie side by side, also of another tensor's extents") {
  for (const oracle::list& extents : std::vector<oracle::list>{{1, 1, 1, 1},
                                                               {2, 21, 300, 300},
                                                               {3, 100, 37, 37},
                                                               {40, 3, 5000, 5000},
                                                               {2, 20, 8, 13}}) {
    CAPTURE(extents[2]);
    const auto x = input<"ncw">(extents[0], extents[1], extents[2]);
    const auto y = input<"ncw">(extents[0], extents[1], extents[3]);
    auto centred = output<"ncw">(extents[0], extents[1], extents[2]);
    auto largest = output<"c">(extents[1]);
    const array expected = x.values() - oracle::sum(x.values(), "c");
    const auto first = hd::assign(centred.view, x.view - hd::sum<"c">(x.view));
    const auto second =
        hd::assign(largest.view, hd::amax<"nw">(y.view - hd::iota<"c">(extents[1])) * 2);
    CHECK(hd::explain(device(), first, second).steps.size() == 1);
    on_each_executor([&](const auto& executor) {
      centred.poison(expected);
      largest.poison(0.5);
      hd::run(executor, first, second);
      centred.require(expected);
      largest.require(oracle::amax(y.values() - oracle::iota('c', extents[1]), "nw") * 2);
    });
  }
}

TEST_CASE("rows: a fold across the rows of another tensor leaves the first one's alone") {
  const auto x = input<"nc", i16>(70, 300);
  const auto y = input<"nc", i16>(9, 40);
  auto centred = output<"nc">(70, 300);
  auto sums = output<"c">(40);
  const array expected = x.values() - oracle::amax(x.values(), "c");
  const auto first = hd::assign(centred.view, x.view - hd::amax<"c">(x.view));
  const auto second = hd::assign(sums.view, hd::sum<"n">(y.view + 5));
  CHECK(hd::explain(device(), first, second).steps.size() == 1);
  on_each_executor([&](const auto& executor) {
    centred.poison(expected);
    sums.poison(0.5);
    hd::run(executor, first, second);
    centred.require(expected);
    sums.require(oracle::sum(y.values() + 5, "n"));
  });
}

TEST_CASE("rows: the three gradients of a GroupNorm, whose gain has a value for each segment") {
  for (const oracle::list& extents : std::vector<oracle::list>{{0, 2, 3, 5},
                                                               {2, 1, 1, 1},
                                                               {3, 5, 10, 49},
                                                               {2, 2, 3, 1024},
                                                               {1, 2, 700, 3},
                                                               {1, 1, 5, 30'011},
                                                               {1, 1, 4001, 16}}) {
    CAPTURE(extents[3]);
    const auto x = pitched<"ngcw", const float>(extents, {});
    auto dy = pitched<"ngcw", const float>(extents, {});
    dy.randomise(-2, 2);
    auto gain = input<"gc">(extents[1], extents[2]);
    gain.randomise(-3, 3);
    auto dx = pitched<"ngcw", float>(extents, {});
    auto dgain = output<"gc">(extents[1], extents[2]);
    auto dbias = output<"gc">(extents[1], extents[2]);
    const auto y = hd::let<"y">(standardised<"cw">(hd::let<"x">(x.view)) * hd::let<"g">(gain.view) +
                                hd::let<"b">(gain.view));
    const auto of_x = hd::assign(dx.view, hd::grad<"x">(y, dy.view));
    const auto of_gain = hd::assign(dgain.view, hd::grad<"g">(y, dy.view));
    const auto of_bias = hd::assign(dbias.view, hd::grad<"b">(y, dy.view));
    if (extents[0] > 1) CHECK(hd::explain(device(), of_x, of_gain, of_bias).launches == 2);
    on_each_executor([&](const auto& executor) {
      for (buffer* out : std::initializer_list<buffer*>{&dx, &dgain, &dbias}) out->poison(0.5);
      hd::run(executor, of_x, of_gain, of_bias);
      dx.require(standardised_gradient(x.values(), dy.values() * gain.values(), "cw"), 2e-6);
      dgain.require(oracle::sum(dy.values() * standardised(x.values(), "cw"), "nw"), 5e-5);
      dbias.require(oracle::sum(dy.values(), "nw"));
    });
  }
}

TEST_CASE("rows: a fold of whole rows rides along, for each channel or for all") {
  for (const oracle::list& extents :
       std::vector<oracle::list>{{1, 1, 1}, {3, 50, 37}, {2, 20'001, 6}}) {
    const auto x = pitched<"nwc", const float>(extents, {});
    const auto shifted = hd::let<"shifted">(x.view - hd::amin<"w">(x.view));
    const array expected = x.values() - oracle::amin(x.values(), "w");
    auto out = pitched<"nwc", float>(extents, {});
    auto sums = output<"c">(extents[2]);
    const auto first = hd::assign(out.view, shifted);
    const auto second = hd::assign(sums.view, hd::sum<"nw">(shifted));
    CHECK(hd::explain(device(), first, second).steps.size() == 1);
    on_each_executor([&](const auto& executor) {
      out.poison(expected);
      sums.poison(0.5);
      hd::run(executor, first, second);
      out.require(expected);
      sums.require(oracle::sum(expected, "nw"));
    });
    const auto loss = hd::amax(standardised<"c">(x.view));
    const array largest = oracle::amax(standardised(x.values(), "c"), "nwc");
    check<"">(loss, largest, {.tolerance = 2e-6});
    CHECK(plan_of<"">(loss, largest).steps.size() == 1);
  }
}

}  // namespace
}  // namespace test
