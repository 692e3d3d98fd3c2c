// The checks must be able to fail, and the oracle must give the answers that can be worked out on
// paper.
#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "buffer.hpp"
#include "laws.hpp"
#include "oracle.hpp"
#include "oracle_sums.hpp"

namespace test {
namespace {

using values = std::vector<double>;

constexpr element binary16{element::family::floating, 2, 10};
constexpr element binary32{element::family::floating, 4, 23};
constexpr element signed_byte{element::family::signed_integer, 1};

TEST_CASE("support: elements are encoded as their formats say") {
  CHECK(binary16.encode(1) == 0x3C00);
  CHECK(binary16.encode(-65504) == 0xFBFF);
  CHECK(binary16.encode(65520) == 0x7C00);
  CHECK(binary16.encode(2049) == binary16.encode(2048));
  CHECK(binary16.decode(1) == std::ldexp(1.0, -24));
  CHECK(binary32.decode(binary32.encode(0.1)) == static_cast<double>(0.1F));
  CHECK(signed_byte.decode(signed_byte.encode(-300)) == -128);
  CHECK(signed_byte.encode(2.5) == 2);
}

TEST_CASE("support: a buffer reports a wrong element, an unwritten one and a stray write") {
  buffer out(binary32, {"hw", {2, 3}}, {4, 1}, 1, filler::output);
  out.store_list({1, 2, 3, 4, oracle::nan, 6});
  CHECK(out.difference(out.values()).empty());
  CHECK(out.difference(out.values() + 1e-4, 1e-3).empty());
  CHECK(out.difference({{"hw", {2, 3}}, values{1, 2, 3, 5, oracle::nan, 6}}) ==
        "the element at h=1/2 w=0/3 is 4, not 5");

  static_cast<float*>(out.origin())[3] = 0;
  CHECK(out.difference(out.values()) == "byte 12 belongs to no element, but was written");

  for (const double expected : {0.0, oracle::nan}) {
    out.poison(expected);
    CHECK_FALSE(out.difference(expected).empty());
  }
}

TEST_CASE("support: the oracle's borders are NumPy's") {
  const oracle::array x({"w", {3}}, values{1, 2, 3});
  const auto padded = [&](oracle::border rule) {
    return oracle::pad(x, "w", {4}, {2}, rule, 9).values();
  };
  CHECK(padded(oracle::border::fill) == values{9, 9, 9, 9, 1, 2, 3, 9, 9});
  CHECK(padded(oracle::border::edge) == values{1, 1, 1, 1, 1, 2, 3, 3, 3});
  CHECK(padded(oracle::border::reflect) == values{1, 2, 3, 2, 1, 2, 3, 2, 1});
  CHECK(padded(oracle::border::symmetric) == values{3, 3, 2, 1, 1, 2, 3, 3, 2});
  CHECK(padded(oracle::border::wrap) == values{3, 1, 2, 3, 1, 2, 3, 1, 2});
}

TEST_CASE("support: the oracle's conv equals its im2col form") {
  const buffer x(binary32, {"chw", {2, 6, 7}}, {42, 7, 1}, 0, filler::input);
  const buffer f(binary32, {"kcrs", {3, 2, 2, 3}}, {12, 6, 3, 1}, 0, filler::input);
  const oracle::window options{.stride = {2, 1}, .dilation = {1, 2}, .mode = oracle::padding::same};
  const auto products = oracle::im2col(x.values(), {"rs", {2, 3}}, options) * f.values();
  const auto difference = oracle::conv(x.values(), f.values(), options) -
                          oracle::rename(oracle::sum(products, "crs"), "k", "c");
  CHECK(difference.values() == values(63, 0.0));
}

TEST_CASE("support: the oracle's convolution family gives one inner product") {
  const buffer x(binary32, {"chw", {2, 6, 7}}, {42, 7, 1}, 0, filler::input);
  const buffer f(binary32, {"kcrs", {3, 2, 2, 3}}, {12, 6, 3, 1}, 0, filler::input);
  const buffer dy(binary32, {"chw", {3, 3, 7}}, {21, 7, 1}, 0, filler::input);
  const oracle::window options{.stride = {2, 1}, .dilation = {1, 2}, .mode = oracle::padding::same};
  const oracle::array planes({"kf", {3, 2}}, values{0, 1, 0, 1, 0, 1});
  const double product = dot(oracle::conv(x.values(), f.values(), options), dy.values());
  CHECK(dot(grouped_conv(x.values(), f.values(), 1, options), dy.values()) == product);
  CHECK(dot(conv_table(x.values(), oracle::rename(f.values(), "c", "f"), planes, options),
            dy.values()) == product);
  CHECK(dot(conv_transpose(dy.values(), f.values(), {6, 7}, options), x.values()) == product);
  CHECK(dot(conv_filter_grad(x.values(), dy.values(), f.values().form(), options), f.values()) ==
        product);
}

TEST_CASE("support: the oracle's groups are contiguous") {
  const oracle::array x({"cw", {4, 1}}, values{1, 2, 3, 4});
  const oracle::array f({"kcs", {4, 2, 1}}, values{1, 0, 0, 1, 10, 0, 0, 10});
  CHECK(grouped_conv(x, f, 2).values() == values{1, 2, 30, 40});
}

TEST_CASE("support: the laws pass a right gradient, and fail one with a wrong element") {
  const oracle::array x({"w", {3}}, values{0.5, -0.25, 1});
  const oracle::array dy({"w", {3}}, values{1, 2, 3});
  const auto reversed = [](const oracle::array& v) { return flip(v, "w"); };
  for (const prediction& law :
       {adjoint_law(reversed, x, dy), finite_difference(reversed, x, dy, x + 2)}) {
    CHECK(law.difference(reversed(dy)).empty());
    for (const double wrong : {2.0001, oracle::nan, oracle::infinity}) {
      CHECK_FALSE(law.difference({x.form(), values{3, wrong, 1}}).empty());
    }
  }
}

}  // namespace
}  // namespace test
