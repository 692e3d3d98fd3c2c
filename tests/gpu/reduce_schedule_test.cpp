// The reduce schedule's edges: rows of every length, the fastest axis summed or kept, and sums that
// are split over two launches.
#include <vector>

#include "../support/frames.hpp"

namespace test {
namespace {

TEST_CASE("reduce schedule: along rows of any length, pitch and offset") {
  for (const int width : {0, 1, 2, 3, 5, 16, 17, 31, 32, 33, 127, 129, 512, 1023, 1025, 4099}) {
    for (const int height : {1, 3, width < 200 ? 270 : 9}) {
      const auto x = pitched<"hw", const float>({height, width}, {height % 4, width % 3});
      check<"h">(hd::sum<"w">(x.view), oracle::sum(x.values(), "w"));
    }
  }
}

TEST_CASE("reduce schedule: down columns of any length") {
  for (const int height : {0, 1, 2, 7, 33, 260, 3001}) {
    for (const int width : {1, 3, 32, height < 100 ? 1030 : 37}) {
      const auto x = pitched<"hw", const float>({height, width}, {height % 4, width % 3});
      check<"w">(hd::sum<"h">(x.view), oracle::sum(x.values(), "h"), {.where = {width % 4}});
    }
  }
}

TEST_CASE("reduce schedule: several axes summed, and several kept") {
  for (const oracle::list& extents : std::vector<oracle::list>{{1, 1, 1, 1},
                                                               {2, 3, 4, 5},
                                                               {9, 2, 1, 70},
                                                               {40, 3, 29, 31},
                                                               {3, 70, 2, 1},
                                                               {2, 0, 3, 3}}) {
    const auto x = pitched<"nchw", const float>(extents, {.row_padding = extents[0] % 2});
    check<"c">(hd::sum<"nhw">(x.view), oracle::sum(x.values(), "nhw"));
    check<"wc">(hd::sum<"hn">(x.view), oracle::sum(x.values(), "nh"));
    check<"">(hd::sum(x.view), oracle::sum(x.values(), "nchw"));
  }
}

TEST_CASE("reduce schedule: strides that are negative, zero or not what the type suggests") {
  for (const oracle::list& strides : std::vector<oracle::list>{{1, 6}, {-50, -1}, {3, 0}}) {
    const auto x = strided<"hw", const float>({6, 45}, strides);
    check<"h">(hd::sum<"w">(x.view), oracle::sum(x.values(), "w"));
  }
}

TEST_CASE("reduce schedule: a long sum into few outputs takes two launches, and one consumer") {
  auto x = input<"hw">(2, 300'007);
  x.randomise(-9, 9);
  const auto y = hd::sum<"w">(x.view) * 2 + 1;
  const auto expected = oracle::sum(x.values(), "w") * 2 + 1;
  check<"h">(y, expected);
  const hd::plan plan = plan_of<"h">(y, expected);
  CHECK(plan.launches == 2);
  CHECK(plan.workspace_bytes > 0);
}

TEST_CASE("reduce schedule: a long sum of positive floats is accurate, and repeats bit for bit") {
  // Added one by one in float, 0.1 would be 1% off by the end.
  for (const double spread : {0.0, 0.05}) {
    auto rows = input<"hw">(1, 1'000'003);
    rows.randomise_reals(0.1 - spread, 0.1 + spread);
    auto row_sums = output<"h">(1);
    check_repeatable(row_sums, hd::sum<"w">(rows.view), oracle::sum(rows.values(), "w"), 5e-6);

    auto columns = input<"hw">(300'007, 2);
    columns.randomise_reals(0.1 - spread, 0.1 + spread);
    auto column_sums = output<"w">(2);
    check_repeatable(column_sums, hd::sum<"h">(columns.view), oracle::sum(columns.values(), "h"),
                     5e-6);
  }
}

TEST_CASE("reduce schedule: each channel of interleaved pixels, at any width, pitch and offset") {
  int skew = 0;
  for (const oracle::list& side : std::vector<oracle::list>{
           {40, 64}, {1, 1}, {0, 5}, {3, 7}, {9, 33}, {2, 1031}, {150, 200}}) {
    const auto bytes = frames<const u8>(side, 3_c, skew % 2 * skew, skew);
    const auto reals = frames<const float>(side, 2_c, skew % 3, skew);
    const auto weights = input<"hw">(side[0], side[1]);
    check<"nc">(hd::sum<"hw">(bytes.view), oracle::sum(bytes.values(), "hw"));
    check<"c">(hd::sum<"nhw">(reals.view * weights.view),
               oracle::sum(reals.values() * weights.values(), "nhw"));
    if (side[0] != 0)
      check<"nhc">(hd::amin<"w">(hd::flip<"c">(bytes.view)),
                   oracle::amin(oracle::flip(bytes.values(), "c"), "w"));
    ++skew;
  }
}

TEST_CASE("reduce schedule: all pairs of two clouds, for one value or a few planes of them") {
  for (const oracle::list& counts :
       std::vector<oracle::list>{{1, 1}, {6, 0}, {37, 300}, {1030, 21}, {3, 40'000}}) {
    auto p = input<"ik">(counts[0], 3_c);
    auto q = input<"jk">(counts[1], 3_c);
    p.randomise(-2, 2);
    q.randomise(-2, 2);
    const auto d = hd::let<"d">(p.view - q.view);
    const oracle::array apart = p.values() - q.values();
    const oracle::array squares = oracle::sum(apart * apart, "k");
    check<"i">(hd::sum<"j">(hd::sum<"k">(d * d)), oracle::sum(squares, "j"));
    check<"ik">(hd::sum<"j">(d * hd::sum<"k">(d * d)), oracle::sum(apart * squares, "j"));
  }
}

}  // namespace
}  // namespace test
