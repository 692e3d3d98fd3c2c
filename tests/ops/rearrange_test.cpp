// permute, rename, flip, select and broadcast. Each takes an expression here, since of a view it is
// only another view.
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

auto window_from_locals(const float* pixels, int height, int width) {
  const auto whole = hd::view<"hw">(pixels, height, width);
  const auto turned = hd::permute<"wh">(whole);
  const float gain = 2;
  return hd::narrow<"w">(turned, hd::start(1), hd::size(width - 2)) * gain;
}

TEST_CASE("permute: changes the order that eval gives, and no value") {
  const auto x = input<"chw">(2, 3, 5);
  const oracle::array expected(x.values().form().ordered("wch"),
                               [&](const oracle::point& at) { return -x.values()[at]; });
  on_each_executor([&](const auto& executor) {
    const auto result = hd::eval(executor, hd::permute<"wch">(-x.view));
    std::vector<float> received(30);
    hd::copy(executor, received, result);
    CHECK(std::vector<double>(received.begin(), received.end()) == expected.values());
  });
}

TEST_CASE("rename: swaps and rotates names") {
  for (const int width : {1, 5, 34}) {
    const auto x = input<"chw">(3, 4, width);
    const auto bias = input<"w">(width);
    const auto sum = x.values() + bias.values();
    check<"chw">(hd::rename<"hw", "wh">(x.view + bias.view), oracle::rename(sum, "hw", "wh"));
    check<"hwx">(hd::rename<"chw", "hwx">(x.view + bias.view), oracle::rename(sum, "chw", "hwx"));
  }
}

// [case]
TEST_CASE("flip: reverses the axes named") {
  for (int width = 0; width <= 18; ++width) {
    const auto x = input<"chw">(2, 3, width);
    const auto bias = input<"w">(width);
    check<"chw">(hd::flip<"wc">(x.view + bias.view) - hd::flip<"h">(x.view),
                 oracle::flip(x.values() + bias.values(), "wc") - oracle::flip(x.values(), "h"));
  }
}
// [/case]

TEST_CASE("flip, select and rename: their views can be written to") {
  const auto x = input<"hw">(3, 10);
  auto out = output<"cyw">(2, 3, 10);
  on_each_executor([&](const auto& executor) {
    out.restore();
    hd::run(executor,
            hd::assign(hd::flip<"w">(hd::rename<"y", "h">(hd::select<"c">(out.view, 1))), x.view));
    out.require(oracle::stack('c', {oracle::select(out.values(), "c", {0}),
                                    oracle::rename(oracle::flip(x.values(), "w"), "h", "y")}));
  });
}

TEST_CASE("select: drops axes, the fastest one and all of them included") {
  const auto x = input<"chw">(3, 9, 4);
  const auto bias = input<"c">(3);
  const auto sum = x.values() + bias.values();
  for (int column = 0; column < 4; ++column) {
    check<"h">(hd::select<"wc">(x.view + bias.view, column, 2_c),
               oracle::select(sum, "wc", {column, 2}));
  }
  check<"">(hd::select<"chw">(x.view + bias.view, 1, 8, 2), oracle::select(sum, "chw", {1, 8, 2}));
  check_refused([&] { return hd::select<"h">(x.view, 9); }, "select", {"'h'", "9"});
  check_refused([&] { return hd::select<"w">(x.view + 1, -1); }, "select", {"'w'", "-1"});
}

TEST_CASE("broadcast: gives an operand or a number new axes, which other operators can act on") {
  const auto x = input<"h">(3);
  for (const int width : {1, 7}) {
    const auto ones = oracle::iota('w', width) * 0 + 1;
    check<"chw">(
        hd::pad<"w">(hd::broadcast<"cw">(x.view, hd::size(2_c, width)), hd::before(1),
                     hd::after(2)) +
            hd::pad<"w">(hd::broadcast<"w">(0.5, hd::size(width)), hd::before(3), hd::after(0)),
        oracle::pad(x.values() * ones, "w", {1}, {2}) + oracle::pad(0.5 * ones, "w", {3}, {0}) +
            oracle::iota('c', 2) * 0);
  }
  check_refused([&] { return hd::broadcast<"w">(x.view, hd::size(-3)); }, "broadcast",
                {"'w'", "-3"});
}

TEST_CASE("an expression built from a function's locals is valid after it returns") {
  const auto x = input<"hw">(4, 9);
  const auto e = window_from_locals(x.view.data(), 4, 9);
  check<"hw">(e, oracle::narrow(x.values(), "w", {1}, {7}) * 2);
}

}  // namespace
}  // namespace test
