// The lines schedule: rectangles and separable filters of any size.
#include <cmath>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

using oracle::array;

struct extents {
  int height, width, rows, columns;
};

// Windows under and over a batch, two batches and a tile, on images smaller and larger than those.
const std::vector<extents> cases{{1, 1, 5, 5},     {40, 70, 3, 2},    {33, 300, 15, 16},
                                 {70, 45, 17, 31}, {35, 280, 32, 33}, {9, 20, 61, 49},
                                 {3, 700, 2, 420}, {420, 4, 401, 3}};

// The oracle takes one axis at a time too, which is exact for these whole numbers.
template <class Fold>
array by_lines(const array& x, const extents& e, int stride, double outside, const Fold& fold) {
  const auto line = [&](const array& image, const char* axis, const char* tap, int taps) {
    const int count = image.extent(axis[0]);
    const int total = std::max(taps - 1 - ((count - 1) % stride), 0);
    const array padded =
        oracle::pad(image, axis, {total / 2}, {total - (total / 2)}, oracle::border::fill, outside);
    return fold(oracle::im2col(padded, {tap, {taps}}, {.stride = {stride}}), tap);
  };
  return line(line(x, "h", "r", e.rows), "w", "s", e.columns);
}

// The cpu executor takes each tap of a rectangle, which for a large one is slow.
template <layout Layout, class T, class Expression>
int check_on_device(const Expression& e, const array& expected) {
  auto out = pitched<Layout.text, T>(expected.form().ordered(Layout.text).extents, {});
  out.poison(expected);
  hd::run(device(), hd::assign(out.view, e));
  out.require(expected);
  return count_steps(hd::explain(device(), hd::assign(out.view, e)), "lines");
}

array largest(const array& x, const char* axes) { return oracle::amax(x, axes); }
array total(const array& x, const char* axes) { return oracle::sum(x, axes); }

TEST_CASE("lines: the largest of a rectangle, at any size and stride") {
  int taken = 0;
  for (const extents& e : cases) {
    for (const int stride : {1, 3}) {
      CAPTURE(e.columns);
      const auto x = pitched<"nhw", const i8>({2, e.height, e.width}, {1, 3});
      const auto pooled =
          hd::max_pool(x.view, hd::window(e.rows, e.columns), hd::stride(stride), hd::same);
      const array expected = by_lines(x.values(), e, stride, -128, largest);
      taken += check_on_device<"nhw", i8>(pooled, expected);
    }
  }
  CHECK(taken >= 12);
}

TEST_CASE("lines: the sums of bytes in interleaved channels, few or many") {
  for (const extents& e : cases) {
    for (const int channels : {3, 11}) {
      CAPTURE(e.columns);
      const auto x = input<"hwc", u8>(e.height, e.width, channels);
      const auto window = hd::let<"w">(hd::im2col(x.view, hd::window(e.rows, e.columns), hd::same));
      check_on_device<"hwc", i32>(hd::sum<"rs">(window) - x.view,
                                  by_lines(x.values(), e, 1, 0, total) - x.values());
    }
  }
}

TEST_CASE("lines: one constant window as wide as its image, in many channels of wide totals") {
  for (int channels = 1; channels <= 17; ++channels) {
    const auto x = input<"hwc", i16>(33, 31, channels);
    check_on_device<"hwc", i32>(hd::sum<"rs">(hd::im2col(x.view, hd::window(31_c))),
                                oracle::sum(oracle::im2col(x.values(), {"rs", {31, 31}}), "rs"));
  }
}

TEST_CASE("lines: a product of filters of run-time sizes is one launch, and so is its gradient") {
  for (const extents& e : cases) {
    CAPTURE(e.columns);
    auto x = input<"chw">(2, e.height + 1, e.width + 1);
    x.randomise(-3, 3);
    const auto down = filter<"cr">(2, e.rows);
    const auto along = filter<"s">(e.columns);
    const auto padded = hd::pad<"hw">(x.view, hd::before(2), hd::after(1), hd::reflect);
    const auto y = hd::conv(hd::let<"x">(padded), down.view * along.view, hd::same);
    const array border = oracle::pad(x.values(), "hw", {2}, {1}, oracle::border::reflect);
    const auto both = [&](const array& image, const array& f, const array& g,
                          const oracle::window& how) {
      return oracle::conv(oracle::conv(image, f, how), g, how);
    };
    const array expected = both(border, down.values(), along.values(), oracle::same);
    check<"chw">(y, expected);
    CHECK(plan_of<"chw">(y, expected).launches == 1);

    const auto dx = hd::grad<"x">(y, padded);
    const array slopes =
        both(border, oracle::flip(down.values(), "r"), oracle::flip(along.values(), "s"),
             {.mode = oracle::padding::same_lower});
    check<"chw">(dx, slopes);
    CHECK(plan_of<"chw">(dx, slopes).launches == 1);
  }
}

TEST_CASE("lines: filters that are specialised keep their unrolled kernels") {
  const auto x = input<"hw">(20, 37);
  for (const int taps : {3, 4}) {
    const auto down = filter<"r">(taps);
    const auto along = filter<"s">(taps);
    const auto y =
        hd::conv(hd::conv(x.view, down.view, hd::same), along.view, hd::same, hd::specialize<3>);
    const array expected = oracle::conv(oracle::conv(x.values(), down.values(), oracle::same),
                                        along.values(), oracle::same);
    check<"hw">(y, expected);
    CHECK(count_steps(plan_of<"hw">(y, expected), "lines") == 0);
  }
}

TEST_CASE("lines: a filter along a few long signals, or many short ones") {
  for (const oracle::list& sizes :
       std::vector<oracle::list>{{1, 9000, 127}, {2, 1000, 3}, {70, 50, 20}, {1, 1500, 1000}}) {
    CAPTURE(sizes[2]);
    auto x = input<"nw">(sizes[0], sizes[1]);
    const auto f = filter<"s">(sizes[2]);
    const array expected = oracle::conv(x.values(), f.values(), oracle::full);
    check<"nw">(hd::conv(x.view, f.view, hd::full), expected);
    CHECK(count_steps(plan_of<"nw">(hd::conv(x.view, f.view, hd::full), expected), "lines") == 1);
  }
}

TEST_CASE("lines: a large mean neither drifts nor cancels, and a NaN spoils only its windows") {
  auto x = input<"hw">(90, 3000);
  x.store(array(x.values().form(), [](const oracle::point& at) {
    if (at['h'] == 0 && at['w'] == 0) return 1e30;
    return at['h'] == 89 && at['w'] == 2999 ? oracle::nan : 0.1;
  }));
  for (const int columns : {40, 2900}) {
    const array expected({"hw", {11, 3001 - columns}}, [&](const oracle::point& at) {
      if (at['h'] == 0 && at['w'] == 0) return 1e30 / 80 / columns;
      return at['h'] == 10 && at['w'] == 3000 - columns ? oracle::nan : 0.1;
    });
    check<"hw">(hd::avg_pool(x.view, hd::window(80, columns)), expected, {.tolerance = 1e-6});
  }
}

TEST_CASE("lines: a product of three lines goes through a volume's planes first") {
  auto x = input<"cdhw">(2, 9, 11, 14);
  x.randomise(-3, 3);
  auto through = filter<"ct">(2, 5);
  auto down = filter<"r">(3_c);
  auto along = filter<"s">(4_c);
  for (buffer* line : std::initializer_list<buffer*>{&through, &down, &along})
    line->randomise(-2, 2);
  const auto y =
      hd::conv(x.view, along.view * (through.view * down.view), hd::stride(2, 1_c, 1_c), hd::same);
  const oracle::array expected =
      oracle::conv(x.values(), through.values() * down.values() * along.values(),
                   {.stride = {2, 1, 1}, .mode = oracle::padding::same});
  check<"cdhw">(y, expected);
  CHECK(plan_of<"cdhw">(y, expected).launches == 2);
}

TEST_CASE("lines: a separable filter with a stride and a run-time size is one launch, both ways") {
  for (const extents& e : {extents{41, 300, 12, 7}, extents{9, 20, 2, 1}, extents{5, 6, 7, 280}}) {
    for (const int stride : {2, 3}) {
      CAPTURE(e.columns);
      const oracle::window window{.stride = {stride}, .mode = oracle::padding::same};
      const auto x = input<"chw">(2, e.height, e.width);
      const auto down = filter<"r">(e.rows);
      const auto along = filter<"s">(e.columns);
      const array f = down.values() * along.values();
      const auto y =
          hd::conv(hd::let<"x">(x.view), down.view * along.view, hd::stride(stride), hd::same);
      const array expected = oracle::conv(x.values(), f, window);
      check<"chw">(y, expected);
      CHECK(plan_of<"chw">(y, expected).launches == 1);

      const auto dy = input<"chw">(2, expected.extent('h'), expected.extent('w'));
      const array spread = oracle::conv_transpose(dy.values(), f, {e.height, e.width}, window);
      check<"chw">(hd::grad<"x">(y, dy.view), spread);
      CHECK(plan_of<"chw">(hd::grad<"x">(y, dy.view), spread).launches == 1);
    }
  }
}

TEST_CASE("lines: a constant window in a volume, and a Gaussian of a run-time size") {
  const auto x = input<"dhw">(4, 9, 35);
  const array padded =
      oracle::pad(x.values(), "dhw", {1, 2, 1}, {1, 2, 1}, oracle::border::fill, -1000);
  check<"dhw">(hd::max_pool(x.view, hd::window(3_c, 5_c, 3_c), hd::same),
               oracle::amax(oracle::im2col(padded, {"trs", {3, 5, 3}}), "trs"));

  for (const int size : {1, 4, 21}) {
    const array bell = oracle::apply(oracle::iota('r', size) - ((size - 1) / 2.0),
                                     [](double d) { return std::exp(-d * d / 18); });
    const array line = bell / oracle::sum(bell, "r");
    check<"dhw">(hd::conv(x.view, hd::gaussian(hd::size(size), 3.0), hd::same),
                 oracle::conv(x.values(), line * oracle::rename(line, "r", "s"), oracle::same),
                 {.tolerance = 1e-5});
  }
}

}  // namespace
}  // namespace test
