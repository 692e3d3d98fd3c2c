// The stencil schedule's edges: tiles that are partial, many or mostly halo, for each way of taking
// the taps.
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

struct picture {
  int planes;
  int height;
  int width;
};

// Smaller than a filter, around a tile's height and width, and with more planes than a tile holds.
std::vector<picture> pictures() {
  return {{1, 1, 1},   {2, 2, 3},  {37, 4, 5},  {3, 8, 32},
          {1, 33, 17}, {1, 67, 7}, {2, 3, 129}, {1, 9, 261}};
}

// `rows` and `columns` are ints or constants.
template <class Rows, class Columns>
void check_filter_size(Rows rows, Columns columns, const std::vector<picture>& sizes = pictures()) {
  INFO("filter ", static_cast<int>(rows), "x", static_cast<int>(columns));
  const auto f = filter<"rs">(rows, columns);
  for (const picture& size : sizes) {
    const auto x = pitched<"chw", const float>({size.planes, size.height, size.width},
                                               {size.height % 4, size.planes % 2});
    check<"chw">(hd::conv(x.view, f.view, hd::same),
                 oracle::conv(x.values(), f.values(), oracle::same),
                 {.where = {size.height % 3, size.width % 3}});
  }
}

TEST_CASE("stencil schedule: unrolled 1x1") { check_filter_size(1_c, 1_c); }
TEST_CASE("stencil schedule: unrolled 3x3") { check_filter_size(3_c, 3_c); }
TEST_CASE("stencil schedule: unrolled 2x7") { check_filter_size(2_c, 7_c); }
TEST_CASE("stencil schedule: unrolled 13x13") { check_filter_size(13_c, 13_c); }
TEST_CASE("stencil schedule: a constant 40x37") {
  check_filter_size(40_c, 37_c, {{2, 3, 4}, {1, 35, 41}});
}

TEST_CASE("stencil schedule: tiles with no border at all") {
  check_filter_size(3_c, 3_c, {{1, 100, 780}});
  check_filter_size(3, 2, {{1, 100, 780}});
}

TEST_CASE("stencil schedule: run-time sizes") {
  for (int size = 1; size <= 13; ++size) {
    check_filter_size(size, size, {{2, 3, 4}, {1, 34, 19}});
    check_filter_size(14 - size, size, {{1, 5, 259}});
  }
  check_filter_size(4, 5);
}

TEST_CASE("stencil schedule: a high run-time filter has tall tiles on a high image only") {
  check_filter_size(7, 4, {{2, 131, 37}, {1, 200, 140}});
  check_filter_size(15, 3, {{1, 128, 9}});
  const auto tile_for = [](int height) {
    const auto x = input<"hw">(height, 128);
    const auto f = filter<"rs">(7, 7);
    auto y = output<"hw">(height, 128);
    return hd::explain(device(), hd::assign(y.view, hd::conv(x.view, f.view, hd::same)))
        .steps[0]
        .tile;
  };
  CHECK(tile_for(16) == "1x16x128");
  CHECK(tile_for(256) == "1x32x128");
}

TEST_CASE("stencil schedule: run-time sizes that take several passes") {
  check_filter_size(40, 37, {{2, 3, 4}, {1, 35, 41}});
  check_filter_size(1, 700, {{1, 2, 400}});
  check_filter_size(300, 2, {{1, 170, 5}});
}

TEST_CASE("stencil schedule: an infinity reaches only its own windows") {
  auto x = input<"chw">(2, 12, 40);
  const oracle::array finite = x.values();
  for (const int column : {0, 15, 16, 39}) {
    oracle::array spiked = finite;
    oracle::point at;
    at['h'] = column % 12;
    at['w'] = column;
    spiked[at] = oracle::infinity;
    x.store(spiked);
    const auto check_reach = [&](const auto& f) {
      check<"chw">(hd::conv(x.view, f.view, hd::same),
                   oracle::conv(spiked, f.values(), oracle::same));
    };
    check_reach(filter<"rs">(2_c, 7_c));
    for (const int size : {1, 3, 5, 6, 9}) check_reach(filter<"rs">(size, size));
  }
}

}  // namespace
}  // namespace test
