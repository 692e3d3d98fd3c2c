// `histogram`, and other scatters of integers.
#include "../support/check.hpp"

namespace test {
namespace {

using oracle::array;

// For each n.
array counts_of(const array& x, int bins) {
  array counts({"ni", {x.extent('n'), bins}}, [](const oracle::point&) { return 0.0; });
  x.form().for_each([&](oracle::point at) {
    const double value = x[at];
    at['i'] = static_cast<int>(value);
    if (value >= 0 && value < bins) ++counts[at];
  });
  return counts;
}

TEST_CASE("histogram: few bins or many, of images that are empty, small or large") {
  for (const oracle::list& job : {oracle::list{0, 3, 4},
                                  {5, 3, 0},
                                  {2, 3, 7},
                                  {61, 67, 200},
                                  {300, 171, 13'000},
                                  {40, 50, 300'000}}) {
    INFO(job[0], " x ", job[1], " into ", job[2]);
    auto x = input<"nhw", i32>(2, job[0], job[1]);
    x.randomise(-2, job[2] + 1);
    check<"ni", i32>(hd::histogram<"hw", "i">(x.view, hd::size(job[2])),
                     counts_of(x.values(), job[2]));
  }
}

TEST_CASE("histogram: bytes over all axes, all equal or not, and one for each channel") {
  auto x = input<"hwn", u8>(150, 131, 3_c);
  for (const int most : {0, 255}) {
    x.randomise(0, most);
    const array each = counts_of(x.values(), 256);
    check<"i">(hd::histogram<"", "i">(x.view, hd::size(256_c)) * 0.5F,
               oracle::sum(each, "n") * 0.5);
    check<"ni", i64>(hd::histogram<"hw", "i">(x.view, hd::size(256)), each);
  }
}

TEST_CASE("histogram: a packed output of 64 bits takes the counts itself, with no workspace") {
  auto x = input<"nw", u8>(3, 5000);
  x.randomise(0, 9);
  const auto counts = hd::histogram<"w", "i">(x.view, hd::size(8));
  for (const int padding : {0, 1}) {
    auto out = pitched<"ni", i64>({3, 8}, {0, padding});
    check_into(out, counts, counts_of(x.values(), 8));
    const hd::plan plan = hd::explain(device(), hd::assign(out.view, counts));
    CHECK(plan.launches == 2 + padding);
    CHECK((plan.workspace_bytes == 0) == (padding == 0));
  }
}

TEST_CASE("scatter_add: integers of either sign carry past 32 bits, in shared bins or not") {
  for (const int count : {50, 9000}) {
    auto x = input<"iw", i32>(count, 2);
    auto index = input<"i", i32>(count);
    x.randomise(-1'000'000'000, 2'100'000'000);
    index.randomise(-1, 5);
    check<"nw", i64>(hd::scatter_add<"n">(x.view, index.view, hd::size(5)),
                     oracle::scatter_add(x.values(), 'n', index.values(), 5));
    check<"n", i32>(hd::scatter_add<"n">(-3, index.view, hd::size(5)),
                    oracle::scatter_add((index.values() * 0) - 3, 'n', index.values(), 5));
  }
}

}  // namespace
}  // namespace test
