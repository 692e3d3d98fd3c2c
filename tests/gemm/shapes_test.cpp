// Tensor cores on f16 channels-last layers of many shapes, forward and in both adjoints.
#include "layers.hpp"

namespace test {
namespace {

constexpr layer layers[] = {
    {1, 1, 1, 8, 8, 1, 1, 1, 1, 1, 0, 0},
    {3, 17, 16, 16, 16, 1, 3, 3, 1, 1, 1, 1},  // more tiles than blocks
    {2, 5, 4, 72, 136, 1, 1, 2, 1, 1, 0, 0},   // units and columns left over
    {2, 7, 9, 21, 90, 1, 3, 2, 2, 1, 1, 0},    // channels that need packing
    {1, 9, 8, 16, 24, 3, 2, 3, 3, 2, 2, 3},    // groups
    {1, 6, 7, 13, 14, 2, 2, 2, 2, 2, 1, 1},    // phases without a tap
    {2, 13, 15, 3, 64, 1, 7, 7, 2, 1, 3, 3},   // a stem
    {1, 16, 25, 3, 40, 1, 8, 8, 8, 1, 0, 0},   // patches
    {1, 5, 12, 2, 40, 1, 2, 7, 2, 1, 2, 1},    // four taps in a unit
    {1, 12, 9, 1, 64, 1, 10, 3, 1, 1, 1, 4},   // and eight
    {1, 6, 11, 4, 40, 2, 2, 5, 1, 2, 0, 1},    // folded, grouped and dilated
    {1, 9, 40, 3, 40, 1, 11, 11, 1, 1, 0, 5},  // folded down the image, in strips
    {1, 11, 30, 16, 16, 1, 3, 3, 1, 1, 1, 1},  // tiles that end where a run of rows does
    {2, 6, 37, 72, 24, 1, 2, 5, 1, 3, 4, 1},   // dilated strips that are not full
    {2, 4, 5, 32, 160, 2, 3, 2, 2, 1, 1, 1},   // whole runs, and a panel that is not full
    {1, 9, 11, 8, 72, 1, 5, 7, 2, 1, 2, 2},    // strips of merged phases
    {1, 4, 5, 16, 32, 1, 3, 3, 1, 1, 2, 2, {.offset = 1}},       // not aligned
    {1, 4, 5, 16, 32, 1, 3, 3, 1, 1, 2, 2, {.offset = 6}},       // but to a word
    {1, 4, 5, 16, 32, 1, 1, 1, 2, 1, 0, 0, {.row_padding = 3}},  // nor are its pixels
    {1, 27, 25, 80, 72, 1, 3, 3, 1, 1, 1, 1},  // sums of several stretches, and many channels
    {2, 7, 6, 128, 136, 2, 2, 1, 2, 1, 1, 1},  // several steps for each tap
    {0, 4, 5, 16, 32, 1, 3, 3, 1, 1, 0, 0}};

TEST_CASE("gemm: conv with bias, residual and activation") {
  for (const layer& l : layers) {
    if (l.n == 0) continue;
    CAPTURE(&l - layers);
    const auto x = small_values<"nhwc", f16>(l.image(), l.where);
    const auto f = small_values<"krsc", f16>(l.filter(), l.where);
    const auto residual = small_values<"nhwc", f16>(l.result(), l.where);
    const auto bias = input<"c">(l.groups * l.outputs);
    const auto y = l.with_options([&](auto... o) { return hd::conv(x.view, f.view, o...); });
    const array sums = oracle::grouped_conv(x.values(), f.values(), l.groups, l.window());
    const int launches = check_gemm<"nhwc", f16>(
        hd::relu(y + bias.view + residual.view),
        oracle::relu(sums + bias.values() + residual.values()), {.where = l.where});
    const bool packs = l.inputs % 8 != 0 || l.where.row_padding != 0;
    CHECK(launches == 1 + int{packs} + int{packs || l.where.offset != 0});
    if (l.s < 3 || l.r * l.inputs <= 8) continue;  // too few terms for strips to pay
    const std::string tile =
        plan_of<"nhwc", f16>(hd::relu(y + bias.view + residual.view), sums).steps.at(0).tile;
    CHECK(tile.ends_with(" in strips") == (l.stride == 1));
  }
}

TEST_CASE("gemm: blocks split a long sum of few outputs") {
  constexpr layer deep[] = {{1, 5, 6, 328, 40, 1, 3, 3, 1, 1, 1, 1},
                            {1, 7, 7, 200, 24, 2, 3, 4, 2, 1, 1, 1},
                            {1, 7, 7, 448, 24, 1, 3, 3, 2, 1, 1, 1},  // splits within a tap
                            {1, 3, 4, 2500, 16, 1, 1, 1, 1, 1, 0, 0}};
  for (const layer& l : deep) {
    CAPTURE(&l - deep);
    const auto x = small_values<"nhwc", f16>(l.image());
    const auto f = small_values<"krsc", f16>(l.filter());
    const auto y = l.with_options([&](auto... o) { return hd::conv(x.view, f.view, o...); });
    const array sums = oracle::grouped_conv(x.values(), f.values(), l.groups, l.window());
    CHECK(check_gemm<"nhwc">(hd::relu(hd::narrow<"wc">(y, hd::start(1, 3), hd::size(2, 11))),
                             oracle::relu(oracle::narrow(sums, "wc", {1, 3}, {2, 11}))) ==
          (l.inputs % 8 == 0 ? 2 : 4));
  }
}

TEST_CASE("gemm: conv and conv_transpose into planes, where threads trade their rows") {
  constexpr layer planar[] = {{1, 1, 1, 32, 32, 1, 1, 1, 1, 1, 0, 0},
                              {3, 11, 13, 32, 96, 1, 3, 3, 1, 1, 0, 0},
                              {2, 4, 5, 32, 160, 2, 3, 2, 2, 1, 1, 1},
                              {1, 5, 21, 64, 64, 1, 2, 5, 1, 2, 4, 1, {.offset = 1}},
                              {1, 5, 9, 40, 40, 1, 2, 2, 1, 1, 0, 0}};  // its runs are not whole
  for (const layer& l : planar) {
    CAPTURE(&l - planar);
    const auto x = small_values<"nhwc", f16>(l.image());
    const auto f = small_values<"krsc", f16>(l.filter());
    const auto y = small_values<"nchw", f16>(l.result());
    check_gemm<"nchw", f16>(
        l.with_options([&](auto... o) { return hd::conv(x.view, f.view, o...); }) + y.view,
        oracle::grouped_conv(x.values(), f.values(), l.groups, l.window()) + y.values(),
        {.where = l.where});
    check_gemm<"nchw">(
        l.with_options([&](auto... o) {
          return hd::conv_transpose(y.view, f.view, hd::size(l.h, l.w), o...);
        }),
        oracle::conv_transpose(y.values(), f.values(), {l.h, l.w}, l.window(), l.groups));
  }
}

// A filter of one row over an image too large for the oracle, of which every seventh pixel is
// checked.
template <layout Layout>
void check_large(int inputs, int outputs, int taps, const std::string& tile) {
  const layer l{1, 130, 131, outputs, inputs, 1, 1, taps, 1, 1, 0, 0};
  const int width = l.w + 1 - taps;
  const auto x = small_values<"nhwc", f16>(l.result());
  const auto f = small_values<"krsc", f16>(l.filter());
  const auto y = l.with_options(
      [&](auto... o) { return hd::conv_transpose(x.view, f.view, hd::size(l.h, l.w), o...); });
  auto out = pitched<Layout.text, float>(l.image().ordered(Layout.text).extents, {});
  hd::run(device(), hd::assign(out.view, y));
  CHECK(hd::explain(device(), hd::assign(out.view, y)).steps.at(0).tile == tile);

  const std::vector<double> pixels = x.values().values();
  const std::vector<double> weights = f.values().values();
  const std::vector<double> results = out.load().values();
  const bool in_planes = Layout.text[1] == 'c';
  int wrong = 0;
  for (int pixel = 0; pixel < l.h * l.w; pixel += 7) {
    for (int c = 0; c < outputs; ++c) {
      double sum = 0;
      for (int term = 0; term < inputs * taps; ++term) {
        const int column = (pixel % l.w) - (term % taps);
        if (column < 0 || column >= width) continue;
        sum += pixels[(((pixel / l.w * width) + column) * inputs) + (term / taps)] *
               weights[(term * outputs) + c];
      }
      const int place = in_planes ? (c * l.h * l.w) + pixel : (pixel * outputs) + c;
      wrong += int{results[place] != sum};
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("gemm: an image with many pixels takes tall tiles, as wide as its channels") {
  check_large<"nhwc">(8, 24, 1, "256x32");
  check_large<"nhwc">(8, 90, 1, "256x96");
  check_large<"nhwc">(8, 128, 1, "256x128");
  check_large<"nhwc">(64, 64, 2, "256x64 in strips");
  check_large<"nhwc">(48, 128, 3, "256x128 in strips");
  check_large<"nchw">(8, 96, 1, "256x96");
  check_large<"nchw">(8, 128, 1, "256x128");
}

TEST_CASE("gemm: conv_transpose") {
  for (const layer& l : layers) {
    if (l.n == 0 || (l.inputs < 8 && l.stride == 1)) continue;
    CAPTURE(&l - layers);
    const auto y = small_values<"nhwc", f16>(l.result(), l.where);
    const auto f = small_values<"krsc", f16>(l.filter());
    check_gemm<"nhwc">(
        l.with_options([&](auto... o) {
          return hd::conv_transpose(y.view, f.view, hd::size(l.h, l.w), o...);
        }),
        oracle::conv_transpose(y.values(), f.values(), {l.h, l.w}, l.window(), l.groups));
  }
}

// Makes a few elements infinite or NaN.
void spoil(buffer& image) {
  std::vector<double> values = image.values().values();
  values[values.size() / 3] = oracle::infinity;
  values[values.size() / 2] = -oracle::infinity;
  values.back() = oracle::nan;
  image.store_list(values);
}

TEST_CASE("gemm: a pixel that is not finite spoils only the outputs that depend on it") {
  constexpr layer strided[] = {
      {2, 13, 15, 3, 64, 1, 7, 7, 2, 1, 3, 3}, {1, 9, 11, 8, 72, 1, 5, 7, 2, 1, 2, 2},
      {1, 7, 8, 13, 24, 2, 3, 2, 2, 1, 1, 0},  {1, 10, 10, 8, 16, 1, 1, 1, 2, 1, 0, 0},
      {1, 9, 8, 16, 24, 3, 2, 3, 3, 2, 2, 3},  {1, 5, 12, 2, 40, 1, 2, 7, 2, 1, 2, 1},
      {1, 12, 20, 3, 64, 1, 11, 5, 1, 1, 0, 1}};
  for (const layer& l : strided) {
    CAPTURE(&l - strided);
    auto x = small_values<"nhwc", f16>(l.image());
    auto y = small_values<"nhwc", f16>(l.result());
    const auto f = small_values<"krsc", f16>(l.filter());
    const auto planes = small_values<"nchw", f16>(l.result());
    spoil(x);
    check<"krsc">(
        l.with_options([&](auto... o) {
          return hd::conv_filter_grad<"krsc">(x.view, y.view, hd::window(l.r, l.s), o...);
        }),
        oracle::conv_filter_grad(x.values(), y.values(), l.filter(), l.window(), l.groups));
    check<"nchw", f16>(
        l.with_options([&](auto... o) { return hd::conv(x.view, f.view, o...); }) + planes.view,
        oracle::grouped_conv(x.values(), f.values(), l.groups, l.window()) + planes.values());
    spoil(y);
    check<"nhwc">(l.with_options([&](auto... o) {
      return hd::conv_transpose(y.view, f.view, hd::size(l.h, l.w), o...);
    }),
                  oracle::conv_transpose(y.values(), f.values(), {l.h, l.w}, l.window(), l.groups));
  }
}

// Outputs are stacked only in an image with more tiles than blocks, so the oracle gets its first
// columns.
TEST_CASE("gemm: few output channels are stacked down the image, in both directions") {
  constexpr layer thin[] = {{1, 37, 1000, 8, 3, 1, 3, 3, 1, 1, 1, 1},
                            {1, 40, 900, 8, 32, 1, 3, 1, 1, 1, 0, 0},
                            {1, 71, 2100, 8, 9, 1, 5, 1, 2, 1, 2, 1}};
  const auto left = [](const array& x, int count) { return oracle::narrow(x, "w", {0}, {count}); };
  for (const layer& l : thin) {
    CAPTURE(&l - thin);
    auto x = small_values<"nhwc", f16>(l.image());
    std::vector<double> values = x.values().values();
    values.at(((std::size_t{9} * l.w) + 2) * l.inputs) = oracle::infinity;
    x.store_list(values);
    const auto check_left = [&](const auto& y, const oracle::shape& form, const array& expected) {
      auto out = pitched<"nhwc", f16>(form.ordered("nhwc").extents, {});
      const auto statement = hd::assign(out.view, y);
      hd::run(device(), statement);
      CHECK(hd::explain(device(), statement).steps.at(0).tile.find(" rows") != std::string::npos);
      auto part = pitched<"nhwc", f16>(form.with('w', 8).ordered("nhwc").extents, {});
      part.store(left(out.load(), 8));
      part.require(left(expected, 8));
    };
    const auto f = small_values<"krsc", f16>(l.filter());
    const auto bias = input<"c">(l.outputs);
    check_left(
        l.with_options([&](auto... o) { return hd::conv(x.view, f.view, o...); }) + bias.view,
        l.result(), oracle::conv(left(x.values(), 24), f.values(), l.window()) + bias.values());
    if (l.stride > 1) continue;
    const auto g = small_values<"krsc", f16>({"kcrs", {l.inputs, l.outputs, l.r, l.s}});
    const int h = l.h + l.r - 1 - l.before - l.after;
    const auto spread = l.with_options(
        [&](auto... o) { return hd::conv_transpose(x.view, g.view, hd::size(h, l.w), o...); });
    check_left(hd::narrow<"h">(spread, hd::start(2), hd::size(h - 2)),
               {"nchw", {1, l.outputs, h - 2, l.w}},
               oracle::narrow(
                   oracle::conv_transpose(left(x.values(), 24), g.values(), {h, 24}, l.window()),
                   "h", {2}, {h - 2}));
  }
}

TEST_CASE("gemm: small groups are bundled, and none spoils another") {
  constexpr layer grouped[] = {{2, 9, 11, 8, 8, 8, 3, 3, 1, 1, 1, 1},
                               {1, 8, 7, 4, 4, 12, 3, 2, 2, 1, 1, 0},
                               {1, 6, 9, 12, 10, 6, 1, 3, 1, 2, 0, 2},
                               {1, 5, 6, 1, 2, 48, 3, 3, 1, 1, 1, 1}};
  for (const layer& l : grouped) {
    CAPTURE(&l - grouped);
    auto x = small_values<"nhwc", f16>(l.image());
    auto y = small_values<"nhwc", f16>(l.result());
    const auto f = small_values<"krsc", f16>(l.filter());
    const auto planes = small_values<"nchw", f16>(l.result());
    spoil(x);
    check_gemm<"krsc">(
        l.with_options([&](auto... o) {
          return hd::conv_filter_grad<"krsc">(x.view, y.view, hd::window(l.r, l.s), o...);
        }),
        oracle::conv_filter_grad(x.values(), y.values(), l.filter(), l.window(), l.groups));
    spoil(y);
    CHECK(
        check_gemm<"nchw", f16>(
            l.with_options([&](auto... o) { return hd::conv(x.view, f.view, o...); }) + planes.view,
            oracle::grouped_conv(x.values(), f.values(), l.groups, l.window()) + planes.values()) ==
        2);
    check<"nhwc">(l.with_options([&](auto... o) {
      return hd::conv_transpose(y.view, f.view, hd::size(l.h, l.w), o...);
    }),
                  oracle::conv_transpose(y.values(), f.values(), {l.h, l.w}, l.window(), l.groups));
  }
}

TEST_CASE("gemm: groups without input channels give zeros") {
  constexpr layer l{2, 5, 6, 0, 8, 4, 3, 3, 1, 1, 1, 1};
  const auto x = small_values<"nhwc", f16>(l.image());
  const auto f = small_values<"krsc", f16>(l.filter());
  const auto planes = small_values<"nchw", f16>(l.result());
  check<"nchw", f16>(
      l.with_options([&](auto... o) { return hd::conv(x.view, f.view, o...); }) + planes.view,
      planes.values());
}

TEST_CASE("gemm: a large filter on each plane, either way, with numbers that are not finite") {
  for (const oracle::list& n :
       std::vector<oracle::list>{{18, 21, 9, 9, 4}, {67, 17, 3, 33, 16}, {17, 70, 6, 14, 0}}) {
    CAPTURE(n[1]);
    const oracle::window options{.before = {n[2] / 2, n[4]},
                                 .after = {(n[2] - 1) / 2, n[3] - 1 - n[4]}};
    const auto padding =
        hd::padding(hd::before(n[2] / 2, n[4]), hd::after((n[2] - 1) / 2, n[3] - 1 - n[4]));
    auto x = small_values<"chw", f16>({"chw", {2, n[0], n[1]}});
    auto f = small_values<"crs", f16>({"crs", {2, n[2], n[3]}});
    if (n[2] == 9) spoil(x);
    check_gemm<"chw">(hd::conv(x.view, f.view, padding),
                      oracle::conv(x.values(), f.values(), options));
    check_gemm<"chw">(hd::conv_transpose(x.view, f.view, padding),
                      oracle::conv_transpose(x.values(), f.values(), {n[0], n[1]}, options));
    // The padding's zeros meet an infinite weight too.
    if (n[2] != 3) continue;
    spoil(f);
    const array padded = oracle::pad(x.values(), "hw", options.before, options.after);
    check_gemm<"chw">(hd::conv(x.view, f.view, padding), oracle::conv(padded, f.values()));
  }
}

TEST_CASE(
    "gemm: conv_transpose of one pixel by a huge filter takes the stencil, which skips taps") {
  const layer l{1, 1, 2000, 8, 8, 1, 1, 2000, 1, 1, 0, 0};
  const auto y = small_values<"nhwc", f16>(l.result());
  const auto f = small_values<"krsc", f16>(l.filter());
  const auto x = l.with_options(
      [&](auto... o) { return hd::conv_transpose(y.view, f.view, hd::size(l.h, l.w), o...); });
  const array expected = oracle::conv_transpose(y.values(), f.values(), {l.h, l.w});
  check<"nhwc">(x, expected);
  CHECK(count_steps(plan_of<"nhwc">(x, expected), "stencil") == 1);
}

TEST_CASE("gemm: conv_filter_grad, which is 0 for an empty batch") {
  for (const layer& l : layers) {
    CAPTURE(&l - layers);
    const auto x = small_values<"nhwc", f16>(l.image(), l.where);
    const auto dy = small_values<"nhwc", f16>(l.result(), l.where);
    check_gemm<"krsc">(
        l.with_options([&](auto... o) {
          return hd::conv_filter_grad<"krsc">(x.view, dy.view, hd::window(l.r, l.s), o...);
        }),
        oracle::conv_filter_grad(x.values(), dy.values(), l.filter(), l.window(), l.groups));
  }
}

}  // namespace
}  // namespace test
