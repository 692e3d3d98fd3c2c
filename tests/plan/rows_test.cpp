// Which steps become one row launch, and which values are computed again instead of stored.
#include <cstdint>
#include <tuple>
#include <vector>

#include "../support/norms.hpp"

namespace test {
namespace {

void check_one_pass(const hd::plan& plan, std::int64_t bytes) {
  CHECK(plan.launches == 1);
  CHECK(plan.workspace_bytes == 0);
  CHECK(plan.steps.at(0).bytes == bytes);
}

TEST_CASE("row launches: norms and softmax are one launch, and their gradients two") {
  const auto x = far_view<"ngcw">(1, 64, 32, 10, 256);
  const auto y = far_view<"ngcw">(2, 64, 32, 10, 256);
  const auto dy = far_view<"ngcw">(3, 64, 32, 10, 256);
  const std::int64_t both = std::int64_t{2} * 4 * 64 * 32 * 10 * 256;
  const auto named = hd::let<"x">(x);
  check_one_pass(hd::explain(device(), hd::assign(y, standardised<"w">(x))), both);
  check_one_pass(hd::explain(device(), hd::assign(y, standardised<"cw">(x))), both);
  check_one_pass(hd::explain(device(), hd::assign(y, hd::softmax<"g">(x))), both);
  check_one_pass(hd::explain(device(), hd::assign(y, hd::grad<"x">(hd::softmax<"w">(named), dy))),
                 both * 3 / 2);

  const auto gain = far_view<"w">(4, 256);
  const auto dgain = far_view<"w">(5, 256);
  const auto rms = named * hd::rsqrt(hd::mean<"w">(named * named) + 1) * hd::let<"g">(gain);
  check_one_pass(hd::explain(device(), hd::assign(y, rms)), both + 1024);
  const auto result = hd::let<"y">(rms);
  const hd::plan backward = hd::explain(device(), hd::assign(y, hd::grad<"x">(result, dy)),
                                        hd::assign(dgain, hd::grad<"g">(result, dy)));
  CHECK(backward.launches == 2);
  CHECK(backward.workspace_bytes < both / 20);
}

TEST_CASE("row launches: the least, the largest and the mean read their tensor once") {
  const auto x = far_view<"nw">(1, 4096, 1000);
  const auto out = [](int number) { return far_view<"n">(number, 4096); };
  check_one_pass(
      hd::explain(device(), hd::assign(out(2), hd::amin<"w">(x)),
                  hd::assign(out(3), hd::amax<"w">(x)), hd::assign(out(4), hd::mean<"w">(x))),
      std::int64_t{4} * 4096 * 1003);
}

TEST_CASE("row launches: what is read elsewhere, or through another launch, stays apart") {
  const auto x = input<"hw">(20, 30);
  const auto sums = hd::let<"sums">(hd::sum<"w">(x.view));
  const oracle::array expected = oracle::sum(x.values(), "w");

  const auto moved = x.view * sums - hd::flip<"h">(sums);
  const oracle::array both_ends = x.values() * expected - oracle::flip(expected, "h");
  check<"hw">(moved, both_ends);
  CHECK(plan_of<"hw">(moved, both_ends).launches == 2);

  const auto scaled = hd::let<"scaled">(x.view * sums);
  const auto around = scaled - hd::amax<"h">(scaled);
  const oracle::array products = x.values() * expected;
  check<"hw">(around, products - oracle::amax(products, "h"));
  CHECK(plan_of<"hw">(around, products).launches == 2);
  CHECK(plan_of<"hw">(x.view * hd::materialize(sums), products).launches == 2);
}

TEST_CASE("grown values: the gradient of amin stores no distances, and finds each nearest point") {
  const auto loss = [](const auto& p, const auto& q) {
    const auto d = hd::let<"d">(hd::let<"p">(p) - q);
    return hd::grad<"p">(hd::sum(hd::amin<"j">(hd::sum<"k">(d * d))));
  };
  const auto check_with = [&](auto coordinates) {
    const hd::plan vast =
        hd::explain(device(), hd::assign(far_view<"ik">(1, 100'000, coordinates),
                                         loss(far_view<"ik">(2, 100'000, coordinates),
                                              far_view<"jk">(3, 100'000, coordinates))));
    // The last step only tests for a win, in tiles of its own.
    if (!std::is_integral_v<decltype(coordinates)>) CHECK(vast.steps.back().tile == "512");
    CHECK(vast.workspace_bytes <
          16'000'000 + (std::size_t{100'000} * 16 * static_cast<int>(coordinates)));

    for (const auto& [own, others, has_ties] :
         std::vector<std::tuple<int, int, bool>>{{70, 150, false},
                                                 {70, 150, true},
                                                 {0, 5, true},
                                                 {1, 1, true},
                                                 {1, 3000, true},
                                                 {1100, 2, true}}) {
      auto p = input<"ik">(own, coordinates);
      auto q = input<"jk">(others, coordinates);
      has_ties ? p.randomise(-1, 1) : p.randomise_reals(-1, 1);
      has_ties ? q.randomise(-1, 1) : q.randomise_reals(-1, 1);
      const oracle::array d = p.values() - q.values();
      const oracle::array squares = oracle::sum(d * d, "k");
      const oracle::array wins = oracle::apply(squares, oracle::amin(squares, "j"),
                                               [](double a, double b) { return a == b; });
      auto gradient = output<"ik">(own, coordinates);
      check_repeatable(gradient, loss(p.view, q.view),
                       oracle::sum(wins * d * 2, "j") / oracle::sum(wins, "j"), 2e-6);
    }
  };
  check_with(3_c);
  for (const int coordinates : {0, 1, 3, 4, 9}) check_with(coordinates);
}

TEST_CASE("grown values: a name does not store a window, and explain notes what does") {
  const auto x = far_view<"hw">(1, 1080, 1920);
  const auto out = far_view<"hw">(2, 1080, 1920);
  const auto window = hd::im2col(x, hd::window(7_c), hd::same);
  const auto r = hd::iota<"r">(7_c) - 3;
  const auto s = hd::iota<"s">(7_c) - 3;
  const auto weight = hd::exp((window - x) * (window - x) * -0.5F - (r * r + s * s) / 8);
  const auto filtered = [&](const auto& w) {
    return hd::explain(device(), hd::assign(out, hd::sum<"rs">(w * window) / hd::sum<"rs">(w)));
  };
  const hd::plan named = filtered(hd::let<"w">(weight));
  CHECK(named.workspace_bytes <= 1080 * 1920 * 4);  // one of the sums
  CHECK(named.notes.empty());
  const hd::plan stored = filtered(hd::let<"w">(hd::materialize(weight)));
  REQUIRE(stored.notes.size() == 1);
  CHECK(stored.notes[0].find("workspace is far larger") != std::string::npos);
}

}  // namespace
}  // namespace test
