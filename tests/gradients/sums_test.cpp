// The gradients of gather, scatter_add and the reductions.
#include <vector>

#include "../support/gradients.hpp"

namespace test {
namespace {

// In the oracle an index outside reads 0, which like NaN is a constant.
template <class... Border>
void check_gather_gradient(oracle::border rule, Border... border) {
  for (const int extent : {1, 2, 7}) {
    for (const int count : {0, 1, 30}) {
      auto x = variable<"nw">(extent, 5);
      auto index = input<"n", i32>(count);
      index.randomise(-16, 16);
      check_linear<"nw">(x, hd::gather<"n">(x.named(), index.view, border...), [&](const array& v) {
        return oracle::gather(v, 'n', index.values(), rule, 0);
      });
    }
  }
}

TEST_CASE("grad: gather, with repeats, indices outside, and each border") {
  check_gather_gradient(oracle::border::fill);
  check_gather_gradient(oracle::border::fill, hd::fill(7));
  check_gather_gradient(oracle::border::edge, hd::edge);
  check_gather_gradient(oracle::border::reflect, hd::reflect);
  check_gather_gradient(oracle::border::symmetric, hd::symmetric);
  check_gather_gradient(oracle::border::wrap, hd::wrap);
}

TEST_CASE("grad: gather by an index that has a kept axis and two new ones") {
  auto x = variable<"hw">(3, 6);
  auto index = input<"ihj", u8>(4, 3, 5);
  index.randomise(0, 6);
  check_linear<"hij">(x, hd::gather<"w">(x.named(), index.view), [&](const array& v) {
    return oracle::gather(v, 'w', index.values(), oracle::border::fill, 0);
  });
}

TEST_CASE("grad: scatter_add, where an index outside gets 0") {
  auto x = variable<"hw">(4, 13);
  auto index = input<"hw", i32>(4, 13);
  index.randomise(-1, 5);
  check_linear<"hw">(
      x, hd::scatter_add<"w">(x.named(), index.view, hd::size(5)),
      [&](const array& v) { return oracle::scatter_add(v, 'w', index.values(), 5); });
  check_linear<"i">(x, hd::scatter_add<"i">(x.named(), index.view, hd::size(5)),
                    [&](const array& v) { return oracle::scatter_add(v, 'i', index.values(), 5); });
}

TEST_CASE("grad: sum and mean") {
  for (const int width : {1, 9, 70}) {
    auto x = variable<"chw">(3, 4, width);
    check_linear<"ch">(x, hd::sum<"w">(x.named()) + hd::mean<"cw">(x.named()),
                       [](const array& v) { return oracle::sum(v, "w") + oracle::mean(v, "cw"); });
  }
}

TEST_CASE("grad: amax and amin, which split ties equally") {
  for (const int width : {1, 9, 70}) {
    auto x = variable<"hw">(5, width);
    check_gradient<"h">(
        x, hd::amax<"w">(x.named()) - 2 * hd::amin<"w">(x.named()),
        [](const array& v) { return oracle::amax(v, "w") - 2 * oracle::amin(v, "w"); });
  }
  auto x = variable<"hw">(3, 4);
  auto dy = input<"h", double>(3);
  x.store_list({5, 1, 5, 5, 0, 7, 0, 3, 2, 2, 2, 2});
  dy.store(12);
  check_into(
      x.gradient, hd::grad<"x">(hd::amax<"w">(x.named()) - 2 * hd::amin<"w">(x.named()), dy.view),
      {{"hw", {3, 4}}, std::vector<double>{4, -24, 4, 4, -12, 12, -12, 0, -3, -3, -3, -3}}, 1e-15);
}

TEST_CASE("grad: reductions over a few constant channels stay in one launch") {
  auto x = variable<"hc">(21, 3_c);
  const auto y = hd::amax<"c">(x.named()) * hd::mean<"c">(x.named());
  check_gradient<"h">(x, y,
                      [](const array& v) { return oracle::amax(v, "c") * oracle::mean(v, "c"); });
  CHECK(hd::explain(device(), hd::assign(x.gradient.view, hd::grad<"x">(y, 1))).launches == 1);
}

TEST_CASE("grad: a scalar needs no dy") {
  auto x = variable<"hw">(4, 6);
  const auto target = reals<"hw">(4, 6);
  const auto error = hd::let<"error">(x.named() - target.view);
  const auto gradient = hd::grad<"x">(hd::mean(error * error));
  check_into(x.gradient, gradient, (x.values() - target.values()) / 12, 1e-15);
  CHECK(hd::explain(device(), hd::assign(x.gradient.view, gradient)).launches == 1);
}

}  // namespace
}  // namespace test
