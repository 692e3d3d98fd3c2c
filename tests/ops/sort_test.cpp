// `argsort` and `sort`.
#include <algorithm>
#include <cmath>
#include <vector>

#include "../support/gradients.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

TEST_CASE("argsort: ties keep their order, in rows of any length") {
  for (const oracle::list& side :
       {oracle::list{0, 4}, {4, 0}, {1, 1}, {300, 5}, {2, 256}, {1, 700}, {3, 8200}}) {
    INFO(side[0], " x ", side[1]);
    auto x = input<"hw">(side[0], side[1]);
    x.randomise(-50, 50);
    check<"hw", i32>(hd::argsort<"w">(x.view / 4), oracle::argsort(x.values(), 'w'));
  }
}

template <class T>
void check_order(const std::vector<double>& values) {
  const auto x = row<T>(values);
  check<"i", i32>(hd::argsort<"i">(x.view), oracle::argsort(x.values(), 'i'));
}

TEST_CASE("argsort: NaN is last, the zeros are equal, and every bit of every type counts") {
  const std::vector<double> reals{oracle::nan, 0.0, oracle::infinity,  -0.0, -2,     -oracle::nan,
                                  0.0,         1.5, -oracle::infinity, -1,   0x1p-14};
  check_order<float>(reals);
  check_order<f16>(reals);
  check_order<double>(reals);
  check_order<double>({1 + 0x1p-50, 2, 1, -1, -1 - 0x1p-40, 1 + 0x1p-51});
  check_order<i64>({0x1p40 + 1, -0x1p63, 0x1p40, -1, 0x1p31, 0, 0x1p32});
  check_order<u32>({0x1p31, 5, 0x1p32 - 1, 0});
  check_order<i16>({-32768, 32767, -1, 0, 1, -1});
}

TEST_CASE("sort: along a slow axis, of doubles, and the largest few") {
  const auto x = reals<"hw">(9000, 2);
  check<"hw", double>(hd::sort<"h">(x.view), oracle::sort(x.values(), 'h'));
  const auto scores = input<"ni", u8>(3, 500);
  check<"ni", u8>(
      hd::gather<"i">(scores.view, hd::narrow<"i">(hd::argsort<"i">(-scores.view), hd::size(7))),
      oracle::narrow(0 - oracle::sort(0 - scores.values(), 'i'), "i", {0}, {7}));
}

TEST_CASE("sort: a matrix product beneath it and an extreme keeps its own launch") {
  const auto x = input<"nc">(70, 40);
  const auto w = filter<"kc">(90, 40);
  const auto scores = hd::let<"s">(hd::sum<"c">(x.view * w.view));
  const auto y = hd::sort<"k">(scores - hd::amax<"k">(scores));
  const array products = oracle::sum(x.values() * w.values(), "c");
  const array expected = oracle::sort(products - oracle::amax(products, "k"), 'k');
  check<"nk">(y, expected);
  CHECK(plan_of<"nk">(y, expected).steps.at(0).schedule == "product");
}

TEST_CASE("sort: each gradient goes back to its element") {
  auto x = variable<"hw">(3, 11);
  check_gradient<"hw">(x, hd::sort<"w">(x.named() * x.named()),
                       [](const array& v) { return oracle::sort(v * v, 'w'); });
}

}  // namespace
}  // namespace test
