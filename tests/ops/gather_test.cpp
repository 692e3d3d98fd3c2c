// gather and check_indices.
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

TEST_CASE("gather: whole planes along the slowest axis, with repeats and indices outside") {
  for (const int width : {1, 3, 7, 8, 50}) {
    for (const int count : {0, 1, 9}) {
      const auto x = input<"nhw">(5, 3, width);
      auto index = input<"n", i32>(count);
      index.randomise(-1, 5);
      check<"nhw">(hd::gather<"n">(x.view, index.view),
                   oracle::gather(x.values(), 'n', index.values()));
    }
  }
}

TEST_CASE("gather: from nothing, every index is outside") {
  const auto x = input<"nhw">(0, 2, 5);
  auto index = input<"n", i32>(3);
  index.store_list({0, -1, 1});
  check<"nhw">(hd::gather<"n">(x.view, index.view),
               oracle::gather(x.values(), 'n', index.values()));
}

TEST_CASE("gather: a 64-bit index outside is not cut to 32 bits, and integers give 0") {
  auto table = input<"w", i16>(4);
  table.store_list({10, 20, 30, 40});
  const auto index = row<i64>({3, 0x1p32, 0x1p32 + 1, -0x1p32 + 2, -1, 4, 0x1p63, -0x1p63, 0});
  check<"i", i16>(hd::gather<"w">(table.view, index.view),
                  expected_row({40, 0, 0, 0, 0, 0, 0, 0, 10}));
}

TEST_CASE("gather: the index's axes take the place of the one gathered, as in a colour table") {
  for (const int width : {1, 6, 35}) {
    const auto table = input<"ic", f16>(90, 3_c);
    const auto picture = input<"hw", u8>(4, width);
    check<"hwc", f16>(hd::gather<"i">(table.view, picture.view),
                      oracle::gather(table.values(), 'i', picture.values()));
  }
}

TEST_CASE("gather: axes that the operand keeps are matched by name") {
  const auto x = input<"hw">(6, 11);
  auto index = input<"hi", i32>(6, 14);
  index.randomise(0, 10);
  check<"hi">(hd::gather<"w">(x.view, index.view), oracle::gather(x.values(), 'w', index.values()));

  const auto too_few = input<"hi", i32>(5, 14);
  check_refused([&] { return hd::gather<"w">(x.view, too_few.view); }, "gather", {"'h'", "5", "6"});
}

TEST_CASE("gather: a border says what an index outside reads") {
  for (const int extent : {1, 2, 5}) {
    const auto x = input<"w">(extent);
    const auto index = hd::iota<"i">(41) - 20;
    const auto expected = [&](oracle::border rule) {
      return oracle::gather(x.values(), 'w', oracle::iota('i', 41) - 20, rule, 7);
    };
    using enum oracle::border;
    check<"oi">(stacked(hd::gather<"w">(x.view, index, hd::fill(7)),
                        hd::gather<"w">(x.view, index, hd::edge),
                        hd::gather<"w">(x.view, index, hd::reflect),
                        hd::gather<"w">(x.view, index, hd::symmetric),
                        hd::gather<"w">(x.view, index, hd::wrap)),
                oracle::stack('o', {expected(fill), expected(edge), expected(reflect),
                                    expected(symmetric), expected(wrap)}));
  }
}

TEST_CASE("gather: the operand and the index may both be expressions, gathers included") {
  const auto x = input<"nw">(6, 9);
  auto order = input<"n", i32>(6);
  order.store_list({2, 0, 5, 1, 1, 4});
  const auto twice = oracle::gather(order.values(), 'n', order.values());
  check<"nw">(hd::gather<"n">(hd::relu(x.view) + hd::iota<"n">(6),
                              hd::gather<"n">(order.view, order.view) + 1),
              oracle::gather(oracle::relu(x.values()) + oracle::iota('n', 6), 'n', twice + 1));
}

TEST_CASE("check_indices: throws on one index outside, wherever it is") {
  for (const int width : {1, 70, 3000}) {
    auto index = input<"hw", i64>(2, width);
    on_each_executor([&](const auto& executor) {
      index.randomise(0, 9);
      CHECK_NOTHROW(hd::check_indices(executor, index.view, 10));
      for (const i64 bad : {i64{10}, i64{-1}, (i64{1} << 32) + 3}) {
        std::vector<double> values(2 * static_cast<std::size_t>(width), 9);
        values[bad == 10 ? values.size() - 1 : values.size() / 3] = static_cast<double>(bad);
        index.store_list(values);
        check_refused([&] { hd::check_indices(executor, index.view, 10); }, "check_indices",
                      {std::to_string(bad).c_str(), "10"});
      }
    });
  }
}

TEST_CASE("check_indices: no indices are all inside") {
  const auto none = input<"hw", i64>(0, 4);
  on_each_executor(
      [&](const auto& executor) { CHECK_NOTHROW(hd::check_indices(executor, none.view, 0)); });
}

}  // namespace
}  // namespace test
