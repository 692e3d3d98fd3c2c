// split and merge.
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

TEST_CASE("split: of a view is a view, with the slowest part first") {
  std::vector<float> memory(24);
  const auto parts =
      hd::split<"w", "abw">(hd::view<"hw">(memory, 2, 12), hd::size(2, hd::rest, 3_c));
  CHECK(hd::extent<"b">(parts) == 2);
  static_assert(decltype(hd::extent<"w">(parts))::value == 3);
  parts(1, 1, 0, 2) = 5;
  CHECK(memory[12 + 6 + 2] == 5);
}

TEST_CASE("split: an output can be split, and so can an expression") {
  for (const int width : {0, 1, 4, 11}) {
    const auto x = input<"hw">(3, 3 * width);
    check<"hab">(hd::split<"w", "ab">(x.view + 1, hd::size(3, hd::rest)),
                 oracle::split(x.values() + 1, 'w', {"ab", {3, width}}));

    const auto parts = input<"hab">(3, 3, width);
    auto out = output<"hw">(3, 3 * width);
    const auto expected = oracle::merge(parts.values(), "ab", 'w');
    on_each_executor([&](const auto& executor) {
      out.poison(expected);
      hd::run(executor, hd::assign(hd::split<"w", "ab">(out.view, hd::size(3, width)), parts.view));
      out.require(expected);
    });
  }
}

TEST_CASE("merge: the parts need not be adjacent, and the axis takes the first one's place") {
  for (const int width : {0, 1, 5, 18}) {
    const auto x = pitched<"nchw", const i16>({2, 3, 4, width}, {.row_padding = 1});
    const auto merged = hd::merge<"cwn", "i">(x.view);
    check<"ih", i16>(merged, oracle::merge(x.values(), "cwn", 'i'));
  }
  std::vector<float> memory(24);
  const auto flat = hd::eval(hd::cpu{}, hd::merge<"wc", "i">(hd::view<"chw">(memory, 2, 3, 4)));
  CHECK_NOTHROW(flat(2, 7));  // laid out as "hi"
}

TEST_CASE("split and merge: a pixel shuffle is one launch") {
  for (const int width : {1, 7, 16}) {
    const auto x = input<"chw">(8, 3, width);
    const auto parts = hd::split<"c", "cab">(x.view, hd::size(hd::rest, 2_c, 2_c));
    const auto y = hd::merge<"wb", "w">(hd::merge<"ha", "h">(parts));
    const auto expected = oracle::merge(
        oracle::merge(oracle::split(x.values(), 'c', {"cab", {2, 2, 2}}), "ha", 'h'), "wb", 'w');
    check<"chw">(y, expected);
    CHECK(plan_of<"chw">(y, expected).launches == 1);
  }
}

TEST_CASE("split and merge: pooling over blocks of a conv's result") {
  const auto x = input<"hw">(7, 11);
  const auto f = filter<"rs">(2_c, 2_c);
  const auto rows = hd::split<"h", "ha">(hd::conv(x.view, f.view), hd::size(hd::rest, 2_c));
  const auto blocks = hd::split<"w", "wb">(rows, hd::size(hd::rest, 2_c));
  const auto expected =
      oracle::split(oracle::split(oracle::conv(x.values(), f.values()), 'h', {"ha", {3, 2}}), 'w',
                    {"wb", {5, 2}});
  check<"i">(hd::merge<"hw", "i">(hd::amax<"ab">(blocks)),
             oracle::merge(oracle::amax(expected, "ab"), "hw", 'i'));
}

TEST_CASE("split: sizes that do not make up the extent are refused") {
  const auto x = input<"hw">(2, 12);
  const auto halves = [&](auto first, auto second) {
    return hd::split<"w", "ab">(x.view, hd::size(first, second));
  };
  check_refused([&] { return halves(5, 2); }, "split", {"'w'", "12"});
  check_refused([&] { return halves(5, hd::rest); }, "split", {"'w'", "12", "5"});
  check_refused([&] { return halves(0, hd::rest); }, "split", {"0"});
  check_refused([&] { return halves(-3, -4); }, "split", {"-3"});
  check_refused([&] { return halves(-1, 12); }, "split", {"-1"});
  check_refused([&] { return halves((i64{1} << 62) + 3, 4); }, "split");  // wraps to 12
}

}  // namespace
}  // namespace test
