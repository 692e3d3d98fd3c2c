// narrow and narrow_as.
#include "../support/check.hpp"

namespace test {
namespace {

TEST_CASE("narrow: every window of a row, of a view and of an expression") {
  const auto x = input<"hw">(4, 13);
  const auto check_window = [&](int start, int size, int step) {
    INFO("start ", start, ", size ", size, ", step ", step);
    const auto expected = oracle::narrow(x.values(), "wh", {start, 1}, {size, 2}, {step, 2});
    const auto window = [&](const auto& of) {
      return hd::narrow<"wh">(of, hd::start(start, 1), hd::size(size, 2), hd::step(step, 2));
    };
    check<"hw">(window(x.view) + window(x.view + hd::iota<"w">(13)),
                2 * expected + start + step * oracle::iota('w', size));
  };
  check_window(12, 13, -1);
  check_window(10, 4, -3);
  for (int start = 0; start <= 13; ++start) {
    for (int step = 1; step <= 3; ++step) {
      for (int size = 0; start + ((size - 1) * step) < 13; size += 1 + (size / 4)) {
        check_window(start, size, step);
      }
    }
  }
}

TEST_CASE("narrow: constants give what run-time values give, and a single value serves all axes") {
  const auto x = input<"chw">(2_c, 9_c, 12_c);
  auto out = output<"chw">(2_c, 5_c, 5_c);
  check_into(out, hd::narrow<"hw">(x.view * 2, hd::start(3_c), hd::size(5_c)),
             oracle::narrow(x.values() * 2, "hw", {3}, {5}));
}

TEST_CASE("narrow: a window of a view can be written to, and its surroundings stay") {
  auto canvas = output<"hw">(7, 30);
  for (const int start : {0, 1, 4, 7}) {
    for (const int width : {1, 4, 17, 23}) {
      const auto x = input<"hw">(3, width);
      const auto placed = [&](const oracle::array& patch) {
        return oracle::pad(patch, "hw", {2, start}, {2, 30 - start - width});
      };
      on_each_executor([&](const auto& executor) {
        canvas.restore();
        hd::run(executor,
                hd::assign(hd::narrow<"hw">(canvas.view, hd::start(2, start), hd::size(3, width)),
                           x.view));
        canvas.require(placed(x.values()) + canvas.values() * (1 - placed(x.values() * 0 + 1)));
      });
    }
  }
}

TEST_CASE("narrow: a window that does not fit is refused") {
  const auto x = input<"hw">(200, 10);
  CHECK_THROWS_WITH_AS(static_cast<void>(hd::narrow<"h">(x.view, hd::start(8), hd::size(240))),
                       "heddle::narrow: axis 'h' has extent 200, but start 8 + size 240 needs 248",
                       hd::error);
  const auto window = [&](i64 start, i64 size, i64 step) {
    return hd::narrow<"w">(x.view + 1, hd::start(start), hd::size(size), hd::step(step));
  };
  check_refused([&] { return window(-1, 2, 1); }, "narrow", {"'w'", "-1"});
  check_refused([&] { return window(0, -2, 1); }, "narrow", {"'w'", "-2"});
  check_refused([&] { return window(0, 2, 0); }, "narrow", {"'w'", "step"});
  check_refused([&] { return window(1, 4, 3); }, "narrow", {"'w'", "10"});
  check_refused([&] { return window(1, (i64{1} << 32) + 1, i64{1} << 32); }, "narrow");
}

TEST_CASE("narrow_as: takes the extents of an operand that it never reads") {
  const auto x = input<"chw">(2, 8, 11);
  auto like = output<"chw">(2, 5, 6);
  // Were `like` an input, its flipped self would be refused as an overlap.
  check_into(like, hd::narrow_as<"hw">(x.view, hd::flip<"w">(like.view)),
             oracle::narrow(x.values(), "hw", {0}, {5, 6}));
  check_refused([&] { return hd::narrow_as<"w">(like.view, x.view); }, "narrow_as",
                {"'w'", "6", "11"});
}

}  // namespace
}  // namespace test
