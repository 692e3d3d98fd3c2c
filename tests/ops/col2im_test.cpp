// col2im, the adjoint of im2col.
#include "../support/check.hpp"
#include "../support/windows.hpp"

namespace test {
namespace {

// The extents that columns have for an image of this size.
oracle::shape columns_for(int height, int width, const oracle::shape& taps,
                          const oracle::window& options) {
  return oracle::im2col(oracle::iota('h', height) + oracle::iota('w', width), taps, options).form();
}

TEST_CASE("col2im: any window, stride, dilation and padding") {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    const oracle::shape form = columns_for(g.height, g.width, g.taps(), g.window());
    const auto columns = input<"crshw">(2, g.rows, g.columns, form.extent('h'), form.extent('w'));
    check<"chw">(hd::col2im(columns.view, hd::size(g.height, g.width), g.stride_option(),
                            g.dilation_option(), g.padding_option()),
                 oracle::col2im(columns.values(), {g.height, g.width}, g.window()));
  }
}

TEST_CASE("col2im: dot(im2col(x), y) equals dot(x, col2im(y))") {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    const oracle::shape form = columns_for(g.height, g.width, g.taps(), g.window());
    const auto x = input<"chw">(1, g.height, g.width);
    const auto y = input<"crshw">(1, g.rows, g.columns, form.extent('h'), form.extent('w'));
    auto forward = output<"crshw">(1, g.rows, g.columns, form.extent('h'), form.extent('w'));
    auto backward = output<"chw">(1, g.height, g.width);
    on_each_executor([&](const auto& executor) {
      forward.restore();
      backward.restore();
      hd::run(executor, hd::assign(forward.view, hd::im2col(x.view, hd::window(g.rows, g.columns),
                                                            g.stride_option(), g.dilation_option(),
                                                            g.padding_option())));
      hd::run(executor, hd::assign(backward.view, hd::col2im(y.view, hd::size(g.height, g.width),
                                                             g.stride_option(), g.dilation_option(),
                                                             g.padding_option())));
      CHECK(oracle::dot(forward.load(), y.values()) == oracle::dot(x.values(), backward.load()));
    });
  }
}

// A constant window, stride, dilation and padding, whose phases the compiler resolves.
template <class T, int Taps, int Stride, int Dilation, int Padding>
void check_constant_col2im() {
  const oracle::window options{
      .stride = {Stride}, .dilation = {Dilation}, .before = {Padding}, .after = {Padding}};
  for (const int width : {5, 6, 7, 8, 9, 16, 33, 70}) {
    for (const int offset : {0, 1}) {
      const int height = 5 + (width % 3);
      const oracle::shape form = columns_for(height, width, {"rs", {Taps, Taps}}, options);
      const auto columns = input<"crshw", T>(2, hd::constant<Taps>{}, hd::constant<Taps>{},
                                             form.extent('h'), form.extent('w'));
      check<"chw", T>(
          hd::col2im(columns.view, hd::size(height, width), hd::stride(hd::constant<Stride>{}),
                     hd::dilation(hd::constant<Dilation>{}), hd::padding(hd::constant<Padding>{})),
          oracle::col2im(columns.values(), {height, width}, options),
          {.where = {.offset = offset}});
    }
  }
}

TEST_CASE("col2im: constant 3x3, padding 1") { check_constant_col2im<float, 3, 1, 1, 1>(); }
TEST_CASE("col2im: constant 4x4, stride 2, padding 1, in halves") {
  check_constant_col2im<f16, 4, 2, 1, 1>();
}
TEST_CASE("col2im: constant 3x3, stride 3, dilation 2") {
  check_constant_col2im<float, 3, 3, 2, 0>();
}

TEST_CASE("col2im: integers add up in 64 bits, here with channels last") {
  auto columns = input<"hwrsc", i32>(4, 5, 2, 3, 3);
  columns.randomise(2'000'000'000, 2'100'000'000);
  check<"hwc", i64>(
      hd::col2im(columns.view, hd::size(4, 5), hd::same_lower),
      oracle::col2im(columns.values(), {4, 5}, {.mode = oracle::padding::same_lower}));
}

TEST_CASE("col2im: overlap-add of an im2col, times a window, over the window's own sum") {
  const auto x = input<"hw">(12, 20);
  auto weights = input<"rs">(4_c, 4_c);
  weights.randomise(1, 4);
  const auto patches = hd::im2col(x.view, hd::window(4_c, 4_c), hd::stride(2_c));
  const auto add_up = [](const auto& columns) {
    return hd::col2im(columns, hd::size(12, 20), hd::stride(2_c));
  };
  check<"hw">(
      add_up(patches * weights.view) / add_up(hd::broadcast<"hw">(weights.view, hd::size(5, 9))),
      x.values(), {.tolerance = 2e-7});
}

TEST_CASE("col2im: columns that do not belong to the size are refused") {
  // 4 - 8 and 5 - 8 outputs would multiply to these 12 positions.
  const auto columns = input<"rshw">(2, 2, 4, 3);
  check_refused([&] { return hd::col2im(columns.view, hd::size(4, 5), hd::dilation(8)); }, "col2im",
                {"'h'"});
  check_refused([&] { return hd::col2im(columns.view, hd::size(5, 6)); }, "col2im",
                {"'w'", "3", "5"});
}

}  // namespace
}  // namespace test
