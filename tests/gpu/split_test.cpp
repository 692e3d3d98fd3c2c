// A schedule with more work items than one launch may hold splits its grid. The emulator's limit
// can be lowered, so this runs on the host only.
#include "../support/check.hpp"

namespace test {
namespace {

template <layout Layout, class Expression>
void check_split(const Expression& e, const oracle::array& expected) {
  auto out = pitched<Layout.text, float>(expected.form().ordered(Layout.text).extents,
                                         {.offset = 1, .row_padding = 1});
  const auto statement = hd::assign(out.view, e);
  CHECK(hd::explain(device(), statement).launches == 1);
  for (const int max_items : {1, 3, 7, 500}) {
    CAPTURE(max_items);
    hd::testing::emulator limited;
    limited.max_items = max_items;
    out.poison(expected);
    hd::run(limited, statement);
    out.require(expected);
    if (max_items == 1) CHECK(hd::explain(limited, statement).launches > 1);
  }
}

TEST_CASE("split grids: the map schedule") {
  for (const oracle::list& extents : {oracle::list{3, 5, 21}, oracle::list{1, 1, 2100}}) {
    const auto x = pitched<"chw", const float>(extents, {});
    check_split<"chw">(x.view + hd::iota<"w">(extents[2]),
                       x.values() + oracle::iota('w', extents[2]));
  }
}

TEST_CASE("split grids: the transpose schedule") {
  const auto x = input<"nchw">(2, 70, 2, 67);
  check_split<"nhwc">(x.view, x.values());
}

TEST_CASE("split grids: the stencil schedule") {
  const auto x = input<"chw">(3, 35, 260);
  const auto f = filter<"crs">(3, 2_c, 2_c);
  check_split<"chw">(hd::conv(x.view, f.view, hd::same),
                     oracle::conv(x.values(), f.values(), oracle::same));
}

TEST_CASE("split grids: the reduce schedule") {
  const auto x = input<"chw">(70, 20, 30);
  check_split<"ch">(hd::sum<"w">(x.view), oracle::sum(x.values(), "w"));
  check_split<"cw">(hd::sum<"h">(x.view), oracle::sum(x.values(), "h"));
}

}  // namespace
}  // namespace test
