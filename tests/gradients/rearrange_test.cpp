// The gradients of operators that move elements to places that their options fix.
#include <vector>

#include "../support/gradients.hpp"
#include "../support/windows.hpp"

namespace test {
namespace {

TEST_CASE("grad: permute, rename and flip") {
  for (const int width : {1, 6, 35}) {
    auto x = variable<"chw">(2, 5, width);
    check_linear<"hcw">(
        x, hd::permute<"hcw">(hd::flip<"ch">(hd::rename<"hw", "wh">(x.named()))),
        [](const array& v) { return oracle::flip(oracle::rename(v, "hw", "wh"), "ch"); });
  }
}

TEST_CASE("grad: broadcast and select") {
  for (const int copies : {0, 1, 40}) {
    auto x = variable<"chw">(3, 4, 6);
    const int channel = copies % 3;
    check_linear<"nh">(
        x, hd::broadcast<"n">(hd::select<"cw">(x.named(), channel, 5), hd::size(copies)),
        [&](const array& v) {
          return oracle::select(v, "cw", {channel, 5}) + oracle::iota('n', copies) * 0;
        });
  }
}

TEST_CASE("grad: narrow with any step") {
  struct window {
    int start;
    int size;
    int step;
  };
  auto x = variable<"hw">(17, 17);
  const std::vector<window> windows{{0, 17, 1},  {3, 9, 1},   {1, 6, 3}, {16, 17, -1},
                                    {15, 4, -4}, {8, 1, 100}, {5, 0, 2}};
  for (const window& h : windows) {
    for (const window& w : windows) {
      INFO("steps ", h.step, " and ", w.step);
      check_linear<"hw">(x,
                         hd::narrow<"hw">(x.named(), hd::start(h.start, w.start),
                                          hd::size(h.size, w.size), hd::step(h.step, w.step)),
                         [&](const array& v) {
                           return oracle::narrow(v, "hw", {h.start, w.start}, {h.size, w.size},
                                                 {h.step, w.step});
                         });
    }
  }
}

TEST_CASE("grad: narrow with constant steps, and narrow_as") {
  for (const int width : {1, 4, 11}) {
    auto x = variable<"hw">(9, (3 * width) + 2);
    const auto like = input<"hw">(3, width);
    const auto sparse = hd::narrow<"hw">(x.named(), hd::start(8_c, 1), hd::size(4_c, width + 1),
                                         hd::step(-2_c, 3_c));
    check_linear<"hw">(x, hd::narrow_as<"hw">(sparse, like.view), [&](const array& v) {
      return oracle::narrow(v, "hw", {8, 1}, {3, width}, {-2, 3});
    });
  }
}

template <class Border>
void check_pad_gradient(Border border, oracle::border rule) {
  const auto check_widths = [&](auto& x, const oracle::list& before, const oracle::list& after) {
    INFO("before ", before[0], " and ", before[1], ", after ", after[0], " and ", after[1]);
    // A fill value is a constant term, which the oracle leaves out.
    check_linear<"hw">(x,
                       hd::pad<"hw">(x.named(), hd::before(before[0], before[1]),
                                     hd::after(after[0], after[1]), border),
                       [&](const array& v) { return oracle::pad(v, "hw", before, after, rule); });
  };
  for (const int width : {1, 2, 3, 10}) {
    auto x = variable<"hw">(1 + (width % 4), width);
    for (const int before : {0, 1, 4, 23}) {
      for (const int after : {0, 2, 22}) check_widths(x, {after % 7, before}, {before % 6, after});
    }
  }
  auto x = variable<"hw">(6, 15);
  check_widths(x, {-1, -3}, {-2, -4});
  check_widths(x, {2, -5}, {-1, 20});
  check_widths(x, {9, -20}, {-8, 11});  // nothing but border is left
  check_widths(x, {0, -7}, {0, -8});
  auto small = variable<"hw">(2, 3);
  for (int crop = 4; crop < 10; ++crop) check_widths(small, {crop + 1, -crop}, {-crop, crop + 1});
}

TEST_CASE("grad: pad with fill") { check_pad_gradient(hd::fill(3), oracle::border::fill); }
TEST_CASE("grad: pad with edge") { check_pad_gradient(hd::edge, oracle::border::edge); }
TEST_CASE("grad: pad with reflect") { check_pad_gradient(hd::reflect, oracle::border::reflect); }
TEST_CASE("grad: pad with symmetric") {
  check_pad_gradient(hd::symmetric, oracle::border::symmetric);
}
TEST_CASE("grad: pad with wrap") { check_pad_gradient(hd::wrap, oracle::border::wrap); }

TEST_CASE("grad: im2col and col2im, with stride and dilation together") {
  for (const geometry& g : assorted_windows()) {
    CAPTURE(g);
    auto x = variable<"hw">(g.height, g.width);
    const auto unfold = [&](const array& v) { return oracle::im2col(v, g.taps(), g.window()); };
    check_linear<"rshw">(x,
                         hd::im2col(x.named(), hd::window(g.rows, g.columns), g.stride_option(),
                                    g.dilation_option(), g.padding_option()),
                         unfold);

    const array patches = unfold(x.values());
    auto columns = variable<"rshw">(g.rows, g.columns, patches.extent('h'), patches.extent('w'));
    check_linear<"hw">(
        columns,
        hd::col2im(columns.named(), hd::size(g.height, g.width), g.stride_option(),
                   g.dilation_option(), g.padding_option()),
        [&](const array& v) { return oracle::col2im(v, {g.height, g.width}, g.window()); });
  }
}

template <class Coordinates, class Rounding>
void check_resize_gradient(Coordinates coordinates, Rounding rounding, oracle::nearest method) {
  struct sizes {
    oracle::list in;
    oracle::list out;
  };
  for (const sizes& each : {sizes{{4, 4}, {1, 1}}, sizes{{2, 4}, {2, 5}}, sizes{{1, 20}, {7, 6}},
                            sizes{{7, 3}, {3, 41}}, sizes{{6, 50}, {12, 48}}}) {
    INFO(each.in[0], "x", each.in[1], " to ", each.out[0], "x", each.out[1]);
    auto x = variable<"hw">(each.in[0], each.in[1]);
    check_linear<"hw">(x,
                       hd::resize(x.named(), hd::size(each.out[0], each.out[1]), hd::nearest,
                                  coordinates, rounding),
                       [&](const array& v) { return oracle::resize(v, "hw", each.out, method); });
  }
}

template <class Coordinates>
void check_resize_gradients(Coordinates coordinates, oracle::coordinates mapping) {
  CAPTURE(mapping);
  check_resize_gradient(coordinates, hd::ties_up, {mapping, oracle::rounding::ties_up});
  check_resize_gradient(coordinates, hd::ties_down, {mapping, oracle::rounding::ties_down});
  check_resize_gradient(coordinates, hd::round_down, {mapping, oracle::rounding::down});
  check_resize_gradient(coordinates, hd::round_up, {mapping, oracle::rounding::up});
}

TEST_CASE("grad: nearest resize returns dy to the pixels that it read, in every mode") {
  using enum oracle::coordinates;
  check_resize_gradients(hd::half_pixel, half_pixel);
  check_resize_gradients(hd::align_corners, align_corners);
  check_resize_gradients(hd::asymmetric, asymmetric);
  check_resize_gradients(hd::pytorch_half_pixel, pytorch_half_pixel);
  check_resize_gradients(hd::half_pixel_symmetric, half_pixel_symmetric);
}

TEST_CASE("grad: nearest resize by a scale, constant or not") {
  for (const int width : {1, 5, 19}) {
    auto x = variable<"hw">(7, width);
    check_linear<"hw">(x, hd::resize(x.named(), hd::scale(3_c, 2_c), hd::nearest),
                       [](const array& v) { return oracle::rescale(v, "hw", {3, 2}); });
    check_linear<"hw">(x,
                       hd::resize(x.named(), hd::scale(hd::ratio(2, 3), 2.5), hd::nearest,
                                  hd::half_pixel_symmetric),
                       [](const array& v) {
                         return oracle::rescale(v, "hw", {2, 5}, {3, 2},
                                                {oracle::coordinates::half_pixel_symmetric});
                       });
  }
}

TEST_CASE("grad: split and merge") {
  for (const int width : {1, 4, 13}) {
    auto x = variable<"chw">(6, 2, width);
    const auto parts = hd::split<"c", "ab">(x.named(), hd::size(hd::rest, 3));
    check_linear<"ahw">(x, hd::merge<"wb", "w">(parts), [](const array& v) {
      return oracle::merge(oracle::split(v, 'c', {"ab", {2, 3}}), "wb", 'w');
    });
  }
}

}  // namespace
}  // namespace test
