// Owning tensors, and copy and eval, which fill them.
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

std::vector<float> counting(int count) {
  std::vector<float> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

TEST_CASE("tensor: it is move-only, and keeps its contents when moved") {
  on_each_executor([](const auto& executor) {
    auto first = hd::empty<float, "hw">(executor, 3, 4);
    static_assert(!std::is_copy_constructible_v<decltype(first)>);
    static_assert(std::is_nothrow_move_constructible_v<decltype(first)>);
    const std::vector<float> sent = counting(12);
    hd::copy(executor, first, sent);

    const float* const address = first.data();
    auto second = hd::empty<float, "hw">(executor, 1, 1);
    second = std::move(first);
    CHECK(second.data() == address);
    CHECK(second.size() == 12);

    std::vector<float> received(12);
    hd::copy(executor, received, second);
    CHECK(received == sent);
  });
}

TEST_CASE("tensor: empty and impossible extents") {
  on_each_executor([](const auto& executor) {
    CHECK(hd::empty<float, "hw">(executor, 0, 4).size() == 0);
    check_refused([&] { return hd::empty<float, "hw">(executor, 2, -4); }, "empty", {"'w'", "-4"});
    check_refused([&] { return hd::empty<float, "hw">(executor, i64{1} << 31, i64{1} << 31); },
                  "empty", {"overflow"});
  });
}

TEST_CASE("tensor: it serves as an operand and as an output") {
  const auto x = input<"hw">(5, 7);
  auto out = output<"hw">(5, 7);
  on_each_executor([&](const auto& executor) {
    auto middle = hd::empty<float, "hw">(executor, 5, 7);
    hd::run(executor, hd::assign(middle, x.view + 1));
    hd::run(executor, hd::assign(out.view, std::as_const(middle) + 1));
    out.require(x.values() + 2);
    out.restore();
  });
}

TEST_CASE(
    "eval: the result is ordered like the operand with the most axes, with the others appended") {
  const auto a = input<"c", i16>(2);
  const auto b = input<"wh", u8>(3, 4);
  const auto c = input<"hw", u8>(4, 3);
  const oracle::array expected = b.values() + a.values() + c.values();  // ordered w, h, c
  on_each_executor([&](const auto& executor) {
    const auto result = hd::eval(executor, a.view + (b.view + c.view));
    static_assert(std::is_same_v<decltype(result.data()), const i32*>);
    std::vector<i32> received(24);
    hd::copy(executor, received, result);
    CHECK(std::vector<double>(received.begin(), received.end()) == expected.values());
  });
}

TEST_CASE("copy: between the host and strided memory, in another layout") {
  const std::vector<float> sent = counting(3 * 5 * 4);
  const oracle::array expected({"hwc", {5, 4, 3}}, std::vector<double>(sent.begin(), sent.end()));
  for (const oracle::list& strides :
       std::vector<oracle::list>{{20, 4, 1}, {40, 7, 1}, {1, 12, 3}, {-60, 11, -2}}) {
    auto stored = strided<"chw", float>({3, 5, 4}, strides, 1);
    on_each_executor([&](const auto& executor) {
      stored.poison(expected);
      hd::copy(executor, stored.view, hd::view<"hwc">(sent, 5, 4, 3));
      stored.require(expected);

      std::vector<float> received(sent.size());
      hd::copy(executor, hd::view<"hwc">(received, 5, 4, 3), stored.view);
      CHECK(received == sent);
    });
  }
}

TEST_CASE("copy: into a window of a host image, and nowhere else") {
  const auto x = pitched<"hw", const float>({2, 3}, {.row_padding = 2});
  const oracle::array expected =
      oracle::pad(x.values(), "hw", {1, 2}, {1, 1}, oracle::border::fill, -1);
  on_each_executor([&](const auto& executor) {
    std::vector<float> canvas(24, -1.0F);
    hd::copy(executor,
             hd::narrow<"hw">(hd::view<"hw">(canvas, 4, 6), hd::start(1, 2), hd::size(2, 3)),
             x.view);
    CHECK(std::vector<double>(canvas.begin(), canvas.end()) == expected.values());
  });
}

TEST_CASE("copy: within the executor's memory") {
  for (const int height : {0, 1, 6}) {
    const auto x = pitched<"hw", const float>({height, 9}, {.offset = 1, .row_padding = 2});
    auto out = pitched<"hw", float>({height, 9}, {.offset = 3, .row_padding = 5});
    on_each_executor([&](const auto& executor) {
      out.poison(x.values());
      hd::copy(executor, out.view, x.view);
      out.require(x.values());
    });
  }
}

TEST_CASE("copy: lengths and extents must agree") {
  auto out = output<"hw">(3, 4);
  const auto turned = input<"hw">(4, 3);
  const std::vector<float> too_short = counting(11);
  on_each_executor([&](const auto& executor) {
    check_refused([&] { hd::copy(executor, out.view, too_short); }, "copy", {"11", "12"});
    check_refused([&] { hd::copy(executor, out.view, turned.view); }, "copy", {"'h'", "3", "4"});
    out.require(out.values());
  });
}

}  // namespace
}  // namespace test
