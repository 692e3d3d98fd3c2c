// Convolutions that connect only some channels, by groups or by a table, and the option specialize.
#include <string>
#include <vector>

#include "../support/check.hpp"
#include "../support/windows.hpp"

namespace test {
namespace {

TEST_CASE("groups: any number of them, with any number of channels in each") {
  for (const int groups : {1, 2, 5}) {
    for (const int inputs : {1, 3}) {
      for (const int outputs : {1, 3, 4, 9}) {
        const auto x = input<"nchw">(2, groups * inputs, 5, 11);
        const auto f = filter<"kcrs">(groups * outputs, inputs, 3_c, 3_c);
        check<"nchw">(hd::conv(x.view, f.view, hd::groups(groups), hd::same),
                      oracle::grouped_conv(x.values(), f.values(), groups, oracle::same));
      }
    }
  }
}

TEST_CASE("groups: constant ones, under a narrow of c that starts inside a group") {
  const auto x = input<"hwc">(6, 9, 6_c);
  const auto f = filter<"krsc">(12_c, 2_c, 2_c, 2_c);
  const auto whole = oracle::grouped_conv(x.values(), f.values(), 3);
  for (const int start : {0, 1, 4, 7}) {
    for (const int size : {1, 5}) {
      check<"hwc">(hd::narrow<"c">(hd::conv(x.view, f.view, hd::groups(3_c)), hd::start(start),
                                   hd::size(size)),
                   oracle::narrow(whole, "c", {start}, {size}));
    }
  }
}

TEST_CASE("groups: an infinity stays in its own") {
  auto x = input<"nchw">(1, 4, 4, 5);
  x.store({x.values().form(), [&](const oracle::point& at) {
             return at['c'] == 2 && at['w'] == 0 ? oracle::infinity : x.values()[at];
           }});
  const auto f = filter<"kcrs">(6, 2, 3_c, 3_c);
  check<"nchw">(hd::conv(x.view, f.view, hd::groups(2), hd::same),
                oracle::grouped_conv(x.values(), f.values(), 2, oracle::same));
}

TEST_CASE("groups: those that do not fit the channels are refused") {
  const auto x = input<"chw">(6, 4, 4);
  const auto refused = [&](int outputs, int inputs, int groups,
                           std::initializer_list<const char*> fragments) {
    const auto f = filter<"kcrs">(outputs, inputs, 2, 2);
    check_refused([&] { return hd::conv(x.view, f.view, hd::groups(groups)); }, "conv", fragments);
  };
  refused(4, 6, 0, {"group", "0"});
  refused(4, 3, -2, {"group", "-2"});
  refused(4, 1, 4, {"'c'", "6", "4"});
  refused(4, 6, 2, {"'c'", "6"});
  refused(5, 3, 2, {"'k'", "5", "2"});
}

TEST_CASE("conv_table: any window at run time") {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    const auto x = input<"chw">(5, g.height, g.width);
    const auto f = filter<"kfrs">(1 + g.rows, g.columns - 1, g.rows, g.columns);
    auto planes = input<"kf", u8>(1 + g.rows, g.columns - 1);
    planes.randomise(0, 4);
    check<"chw">(hd::conv_table(x.view, f.view, planes.view, g.stride_option(), g.dilation_option(),
                                g.padding_option()),
                 oracle::conv_table(x.values(), f.values(), planes.values(), g.window()));
  }
}

TEST_CASE("conv_table: fuses like conv, and a plane outside the range gives NaN in its channel") {
  for (const int width : {3, 270}) {
    const auto x = input<"nchw">(2, 4, 3 + (width % 37), width);
    const auto f = filter<"kfrs">(6, 2_c, 3_c, 3_c);
    const auto bias = input<"c">(6);
    auto planes = input<"kf", i64>(6, 2_c);
    planes.store_list({0, 3, 1, 4, 2, 2, -1, 0, 0x1p32 + 1, 1, 3, 1});
    const auto y = hd::relu(hd::conv_table(x.view + 1, f.view, planes.view) + bias.view);
    const auto expected = oracle::relu(
        oracle::conv_table(x.values() + 1, f.values(), planes.values()) + bias.values());
    check<"nchw">(y, expected);
    const hd::plan plan = plan_of<"nchw">(y, expected);
    CHECK(plan.launches == 1);
    CHECK(plan.steps.at(0).unrolled == "3x3");
  }
}

TEST_CASE("conv_table: a table that does not fit the filter is refused") {
  const auto x = input<"chw">(4, 5, 5);
  const auto f = filter<"kfrs">(3, 2, 2, 2);
  const auto too_long = input<"kf", i32>(5, 2);
  const auto too_wide = input<"kf", i32>(3, 7);
  check_refused([&] { return hd::conv_table(x.view, f.view, too_long.view); }, "conv_table",
                {"'k'", "3", "5"});
  check_refused([&] { return hd::conv_table(x.view, f.view, too_wide.view); }, "conv_table",
                {"'f'", "2", "7"});
}

TEST_CASE("specialize: a listed square size is unrolled, and any other takes the general kernel") {
  struct choice {
    int rows;
    int columns;
    std::string unrolled;
  };
  for (const choice& each : {choice{3, 3, "3x3"}, choice{4, 4, "4x4"}, choice{1, 1, ""},
                             choice{3, 4, ""}, choice{4, 3, ""}, choice{5, 5, ""}}) {
    const auto x = input<"chw">(2, 35, 19);
    const auto f = filter<"crs">(2, each.rows, each.columns);
    const auto y = hd::relu(hd::conv(x.view, f.view, hd::specialize<3, 4>, hd::same));
    const auto expected = oracle::relu(oracle::conv(x.values(), f.values(), oracle::same));
    check<"chw">(y, expected);
    const hd::plan plan = plan_of<"chw">(y, expected);
    CHECK(plan.launches == 1);
    CHECK(plan.steps.at(0).unrolled == each.unrolled);
  }
}

}  // namespace
}  // namespace test
