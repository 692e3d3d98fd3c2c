// The map schedule's edges: the ends of rows, alignment, folded axes and odd strides.
#include <array>
#include <vector>

#include "../support/check.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

// Input and output are aligned alike, differently, and each with padded rows.
template <class T>
void check_rows() {
  std::vector<int> widths{63, 64, 65, 255, 333, 1030};
  for (int width = 1; width <= 40; ++width) widths.push_back(width);
  for (const int width : widths) {
    const int odd = 1 + (width % 15);
    const std::vector<std::array<placement, 2>> placements{{{{0, 0}, {0, 0}}},
                                                           {{{odd, 0}, {odd, 0}}},
                                                           {{{1, 0}, {0, odd}}},
                                                           {{{0, odd}, {odd + 1, 0}}}};
    for (const auto& pair : placements) {
      INFO("offsets ", pair[0].offset, " and ", pair[1].offset, ", paddings ", pair[0].row_padding,
           " and ", pair[1].row_padding);
      const auto x = pitched<"chw", const T>({2, 1 + (width % 3), width}, pair[0]);
      check<"chw", T>(x.view, x.values(), {.where = pair[1]});
    }
  }
}

TEST_CASE("map schedule: rows of 1-byte elements") { check_rows<u8>(); }
TEST_CASE("map schedule: rows of 2-byte elements") { check_rows<bf16>(); }
TEST_CASE("map schedule: rows of 4-byte elements") { check_rows<float>(); }
TEST_CASE("map schedule: rows of 8-byte elements") { check_rows<double>(); }

TEST_CASE("map schedule: short odd rows, in planes that share their places or are few") {
  const auto check_planes = [](auto planes) {
    const auto x = input<"chw", f16>(planes, 9, 12);
    const auto y =
        hd::narrow<"w">(hd::roll<"w">(x.view, hd::shift(6)), hd::start(4), hd::size(7_c));
    const auto expected = oracle::narrow(oracle::roll(x.values(), 'w', 6), "w", {4}, {7});
    auto out = output<"chw", f16>(planes, 9, 7_c);
    check_into(out, y, expected);
    return hd::explain(device(), hd::assign(out.view, y)).steps.at(0).tile;
  };
  CHECK(check_planes(19_c) == "1024");
  CHECK(check_planes(5) == "512");
}

TEST_CASE("map schedule: operands of other widths than the output, each with its own alignment") {
  for (int width = 1; width <= 40; ++width) {
    const auto bytes = pitched<"hw", const u8>({3, width}, {.offset = width % 16});
    const auto doubles =
        pitched<"hw", const double>({3, width}, {.offset = width % 2, .row_padding = width % 3});
    const auto per_row = input<"h", bf16>(3);
    check<"hw", i16>(bytes.view + doubles.view * per_row.view,
                     bytes.values() + doubles.values() * per_row.values(),
                     {.where = {.offset = width % 7}});
  }
}

TEST_CASE("map schedule: strides that are negative, zero or not 1, and no wrong folding") {
  const oracle::list extents{2, 3, 4, 9};
  const std::vector<oracle::list> writable{{108, 36, 9, 1},  {-108, -36, -9, -1}, {108, 36, 9, -1},
                                           {216, 72, 18, 2}, {109, 36, 9, 1},     {120, 40, 9, 1},
                                           {36, 72, 9, 1},   {1, 2, 6, 24}};
  std::vector<oracle::list> readable{
      {0, 0, 0, 0}, {0, 36, 9, 1}, {12, 4, 1, 0}, {27, 9, 0, 1}, {1, 1, 1, 1}};
  readable.insert(readable.end(), writable.begin(), writable.end());
  for (const oracle::list& to : writable) {
    auto out = strided<"nchw", float>(extents, to, 1);
    for (const oracle::list& from : readable) {
      const auto x = strided<"nchw", const float>(extents, from);
      check_into(out, x.view, x.values());
    }
  }
}

TEST_CASE(
    "map schedule: the stride of an axis of extent 1 means nothing, and an empty axis writes "
    "nothing") {
  const auto check_strides = [](const oracle::list& extents, const oracle::list& strides) {
    const auto x = strided<"nchw", const float>(extents, strides);
    auto packed_out = strided<"nchw", float>(extents, strides_of(extents));
    auto same_out = strided<"nchw", float>(extents, strides);
    check_into(packed_out, x.view, x.values());
    check_into(same_out, x.view, x.values());
  };
  check_strides({2, 1, 3, 3}, {9, 1, 3, 1});
  check_strides({1, 5, 1, 7}, {0, 7, -1000, 1});
  check_strides({2, 3, 5, 1}, {15, 5, 1, 77});
  check_strides({1, 1, 1, 1}, {0, 0, 0, 0});
  check_strides({2, 0, 3, 3}, {0, 9, 3, 1});
  check_strides({2, 2, 3, 0}, {6, 3, 1, 1});
}

TEST_CASE("map schedule: a thread has all of a few planes that have much in common") {
  for (const int width : {1, 16, 131}) {
    const auto x = input<"nchw", f16>(2, 3_c, 5, width);
    const auto red = hd::select<"c">(x.view, 0_c);
    const auto blue = hd::select<"c">(x.view, 2_c);
    const oracle::array r = oracle::select(x.values(), "c", {0});
    const oracle::array b = oracle::select(x.values(), "c", {2});
    auto out = output<"nchw">(2, 3_c, 5, width);
    check_into(out, x.view - hd::relu((red * blue) - red + 2),
               x.values() - oracle::relu((r * b) - r + 2));
  }
}

TEST_CASE("map schedule: a table of all pairs, whose rows share their columns' loads") {
  for (const int rows : {1, 7, 8, 9, 50}) {
    for (const int columns : {1, 5, 16, 131}) {
      const auto a = input<"nic">(2, rows, 2_c);
      const auto b = input<"jc", f16>(columns, 2_c);
      const auto table = hd::maximum(hd::select<"c">(a.view, 0_c), hd::select<"c">(b.view, 1_c)) -
                         hd::sum<"c">(a.view * hd::flip<"j">(b.view + 1));
      check<"nij">(
          table,
          oracle::apply(oracle::select(a.values(), "c", {0}), oracle::select(b.values(), "c", {1}),
                        [](double x, double y) { return std::max(x, y); }) -
              oracle::sum(a.values() * oracle::flip(b.values() + 1, "j"), "c"),
          {.where = {1, 2}});
      check<"nij">(hd::select<"c">(a.view, 0_c) - hd::flip<"j">(hd::select<"c">(b.view, 1_c) + 1),
                   oracle::select(a.values(), "c", {0}) -
                       oracle::flip(oracle::select(b.values(), "c", {1}) + 1, "j"),
                   {.where = {1, 2}});
    }
  }
}

TEST_CASE("map schedule: a constant row shorter than a pack, with an operand for each axis") {
  for (const int width : {1, 2, 5, 16, 1500}) {
    const auto x = input<"hwc", u8>(2, width, 3_c);
    const auto gain = input<"c">(3_c);
    const auto ramp = input<"w">(width);
    auto out = output<"nhwc">(2, 2, width, 3_c);
    check_into(out, hd::flip<"c">(x.view) * gain.view + ramp.view,
               oracle::flip(x.values(), "c") * gain.values() + ramp.values());
  }
}

}  // namespace
}  // namespace test
