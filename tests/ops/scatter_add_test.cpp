// scatter_add.
#include <cmath>
#include <type_traits>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

// Rows of `x` go to the rows of a table with `size` of them.
template <class T = float, class X, class Index>
void check_rows(const X& x, const Index& index, int size) {
  INFO(index.values().extent('i'), " indices into ", size);
  check<"nw", T>(hd::scatter_add<"n">(x.view, index.view, hd::size(size)),
                 oracle::scatter_add(x.values(), 'n', index.values(), size));
}

TEST_CASE("scatter_add: any number of indices, with repeats and some outside") {
  for (const int count : {0, 1, 2, 100, 1023, 1024, 1025, 3000, 12'007}) {
    for (const int size : {0, 1, 7, 2500}) {
      const auto x = input<"iw">(count, 1 + (count % 5));
      auto index = input<"i", i32>(count);
      index.randomise(-2, size + 1);
      check_rows(x, index, size);
    }
  }
}

TEST_CASE("scatter_add: all indices equal, all outside, in order, and in reverse") {
  for (const int count : {5, 1025, 90'007}) {
    const auto x = input<"iw">(count, 2);
    auto index = input<"i", i32>(count);
    const auto positions = oracle::iota('i', count);
    for (const oracle::array& indices : {oracle::array(3), oracle::array(-1), oracle::array(count),
                                         positions, count - 1 - positions}) {
      index.store(indices);
      check_rows(x, index, count);
    }
  }
}

TEST_CASE("scatter_add: runs of equal indices of every length, and wide rows") {
  std::vector<double> indices;
  int size = 0;
  for (const int length : {1, 31, 32, 33, 0, 63, 64, 65, 255, 256, 257, 2, 1024, 1500, 1}) {
    indices.insert(indices.begin(), static_cast<std::size_t>(length), size++);
  }
  const auto index = row<i32>(indices);
  for (const int width : {0, 1, 37}) {
    check_rows(input<"iw">(static_cast<int>(indices.size()), width), index, size);
  }
  check_rows(input<"iw">(4, 1100), row<i32>({2, 0, 2, 2}), 3);
}

TEST_CASE("scatter_add: lone numbers, in lists of several keys that are short and long") {
  for (const oracle::list& n : std::vector<oracle::list>{
           {5, 3, 4}, {13'001, 300, 301}, {30'002, 4000, 4001}, {40'003, 2500, 19}}) {
    const auto x = input<"i">(n[0]);
    auto index = input<"i", i32>(n[0]);
    index.randomise(-2, n[2]);
    check<"n">(hd::scatter_add<"n">(x.view, index.view, hd::size(n[1])),
               oracle::scatter_add(x.values(), 'n', index.values(), n[1]));
  }
}

TEST_CASE("scatter_add: sums repeat bit for bit") {
  auto x = input<"iw">(5000, 3);
  auto index = input<"i", i32>(5000);
  x.randomise_reals(-1, 1);
  index.randomise(0, 3);
  auto out = output<"nw">(4, 3);
  check_repeatable(out, hd::scatter_add<"n">(x.view, index.view, hd::size(4)),
                   oracle::scatter_add(x.values(), 'n', index.values(), 4), 1e-4);
}

TEST_CASE("scatter_add: a NaN or an infinity reaches only its own row, or none") {
  auto x = input<"iw">(5, 1);
  x.store_list({oracle::nan, 1, oracle::infinity, 2, oracle::nan});
  check_rows(x, row<i32>({0, 1, 3, 1, 4}), 4);
}

TEST_CASE("scatter_add: a 64-bit index is not cut to 32 bits, and integers add up in 64") {
  const auto index = row<i64>({3, 0x1p32, 0x1p32 + 1, -0x1p32 + 2, -1, 4, 0x1p63, -0x1p63, 0, 3});
  auto x = input<"iw", i32>(10, 2);
  x.randomise(2'000'000'000, 2'100'000'000);
  static_assert(
      std::is_same_v<decltype(hd::scatter_add<"n">(x.view, index.view, hd::size(4)))::value_type,
                     i64>);
  check_rows<i64>(x, index, 4);
}

TEST_CASE("scatter_add: halves add up in float, and an unsigned index may be past 2^31") {
  auto x = input<"iw", f16>(4098, 2);
  x.store(1);
  std::vector<double> indices(4098, 1);
  indices[7] = 0x1p31 + 1;
  indices[2000] = 0x1p32 - 1;
  const auto index = row<u32>(indices);
  check<"nw", f16>(hd::scatter_add<"n">(x.view, index.view, hd::size(2)),
                   {{"nw", {2, 2}}, std::vector<double>{0, 0, 4096, 4096}});
}

TEST_CASE("scatter_add: an index that has the axis keeps its others, as in PyTorch") {
  for (const int width : {1, 9, 1100}) {
    const auto x = input<"chw">(2, 3, width);
    auto index = input<"hw", i32>(3, width);
    index.randomise(-1, 6);
    check<"chw">(hd::scatter_add<"w">(x.view, index.view, hd::size(6)),
                 oracle::scatter_add(x.values(), 'w', index.values(), 6));
  }
}

TEST_CASE("scatter_add: a histogram, whose operand, index and consumer are expressions") {
  const auto picture = input<"hw", u8>(30, 41);
  const auto ones = hd::broadcast<"hw">(1, hd::size(30, 41));
  const auto bins = oracle::apply(picture.values(), [](double v) { return std::floor(v / 8); });
  check<"i", i32>(hd::scatter_add<"i">(ones, picture.view >> 3, hd::size(12_c)) * 2 + 1,
                  oracle::scatter_add(picture.values() * 0 + 1, 'i', bins, 12) * 2 + 1);
}

TEST_CASE("scatter_add: mistakes are refused") {
  const auto x = input<"iw">(5, 2);
  const auto index = input<"i", i32>(5);
  const auto too_few = input<"i", i32>(4);
  check_refused([&] { return hd::scatter_add<"n">(x.view, too_few.view, hd::size(3)); },
                "scatter_add", {"'i'", "4", "5"});
  check_refused([&] { return hd::scatter_add<"n">(x.view, index.view, hd::size(-3)); },
                "scatter_add", {"'n'", "-3"});
}

}  // namespace
}  // namespace test
