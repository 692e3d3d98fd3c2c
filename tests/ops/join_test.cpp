// `roll`, `concat`, `stack` and `softmax`, and their gradients.
#include <type_traits>

#include "../support/gradients.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

TEST_CASE("roll: any shift, either way") {
  for (const int by : {0, 1, -3, 37, -80}) {
    auto x = variable<"hw">(5, 37);
    const auto y = hd::roll<"hw">(x.named(), hd::shift(2_c, by));
    const auto f = [&](const array& v) { return oracle::roll(oracle::roll(v, 'h', 2), 'w', by); };
    check<"hw", double>(y, f(x.values()));
    check_linear<"hw">(x, y, f);
  }
}

TEST_CASE("concat: operands of any width and layout, and one that is broadcast") {
  for (const int width : {0, 1, 21}) {
    auto x = variable<"hw">(3, width);
    const auto middle = reals<"wh">(2, 3);
    const auto last = reals<"w">(6);
    const auto y = hd::concat<"w">(x.named(), middle.view, last.view, x.named() * 2);
    const auto f = [&](const array& v) {
      return oracle::concat(
          'w', oracle::concat('w', oracle::concat('w', v, middle.values()), last.values()), v * 2);
    };
    check<"hw", double>(y, f(x.values()));
    if (width > 0) check_gradient<"hw">(x, y, f);
  }
}

TEST_CASE("stack: keeps the type, takes numbers, and its extent is a constant") {
  const auto a = input<"hw", u8>(4, 19);
  const auto b = input<"hw", u8>(4, 19);
  const auto pair = hd::stack<"c">(a.view, b.view);
  static_assert(std::is_same_v<decltype(pair)::value_type, u8>);
  CHECK(hd::extent<"c">(pair).value == 2);
  check<"hwc", u8>(hd::stack<"c">(a.view, b.view, 255),
                   oracle::stack('c', {a.values(), b.values(), a.values() * 0 + 255}));
}

TEST_CASE("concat: parts that are worked out are stored in one launch, alike or not") {
  const auto x = input<"hw", f16>(5, 64_c);
  const auto a = hd::narrow<"w">(x.view, hd::size(32_c));
  const auto b = hd::narrow<"w">(x.view, hd::start(32_c), hd::size(32_c));
  const array first = oracle::narrow(x.values(), "w", {0}, {32});
  const array second = oracle::narrow(x.values(), "w", {32}, {32});
  const array turned = oracle::concat('w', first - second, first + second);
  check<"hw", f16>(hd::concat<"w">(a - b, a + b), turned);
  CHECK(plan_of<"hw", f16>(hd::concat<"w">(a - b, a + b), turned).launches == 1);

  for (const int rows : {0, 3}) {
    const auto bytes = input<"h", u8>(rows);
    const array expected =
        oracle::concat('h', bytes.values() + (oracle::iota('w', 32) * 0), first * 2);
    check<"hw">(hd::concat<"h">(bytes.view, a * 2), expected);
    CHECK(plan_of<"hw">(hd::concat<"h">(bytes.view, a * 2), expected).launches == 1);
  }
}

TEST_CASE("stack: its gradient") {
  auto x = variable<"w">(19);
  check_linear<"cw">(x, hd::stack<"c">(x.named(), x.named() * 3),
                     [](const array& v) { return oracle::stack('c', {v, v * 3}); });
}

TEST_CASE("concat and stack: extents that do not meet are refused") {
  const auto a = input<"hw">(4, 5);
  const auto b = input<"hw">(3, 5);
  check_refused([&] { return hd::concat<"w">(a.view, b.view); }, "concat", {"'h'", "4", "3"});
  check_refused([&] { return hd::stack<"c">(a.view, b.view); }, "stack", {"'h'", "4", "3"});
}

TEST_CASE("softmax: does not overflow, and can be used twice") {
  auto x = variable<"hw">(3, 70);
  const auto y = hd::softmax<"h">(hd::softmax<"w">(x.named() + 1000) * 50);
  const auto f = [](const array& v) { return oracle::softmax(oracle::softmax(v, "w") * 50, "h"); };
  check<"hw", double>(y, f(x.values()), {.tolerance = 1e-11});
  check_gradient<"hw">(x, hd::softmax<"w">(x.named()),
                       [](const array& v) { return oracle::softmax(v, "w"); });
}

}  // namespace
}  // namespace test
