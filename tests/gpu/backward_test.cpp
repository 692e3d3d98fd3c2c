// The backward pass of a small filter on each plane, as one launch.
#include "../support/gradients.hpp"

namespace test {
namespace {

array positive(const array& x) {
  return oracle::apply(x, [](double v) { return v > 0 ? 1 : 0; });
}

// The three gradients of relu(conv(x, f) + b). Small whole numbers keep every sum exact.
template <layout Image, layout Filter, class T, class Taps, class... Options>
void check_layer(const oracle::shape& image, const Taps& f, const oracle::window& window,
                 placement where, const Options&... options) {
  const oracle::shape result = oracle::conv_shape(image, f.values().form(), window);
  auto x = pitched<Image.text, const T>(image.ordered(Image.text).extents, where);
  auto dy = pitched<Image.text, const T>(result.ordered(Image.text).extents, where);
  x.randomise(-4, 4);
  dy.randomise(-4, 4);
  const auto b = input<"c">(image.extent('c'));
  auto dx = pitched<Image.text, T>(image.ordered(Image.text).extents, where);
  auto df = pitched<Filter.text, float>(f.values().form().extents, {});
  auto db = output<"c">(image.extent('c'));

  const auto y = hd::let<"y">(hd::relu(
      hd::conv(hd::let<"x">(x.view), hd::let<"f">(f.view), options...) + hd::let<"b">(b.view)));
  const auto of_x = hd::assign(dx.view, hd::grad<"x">(y, dy.view));
  const auto of_f = hd::assign(df.view, hd::grad<"f">(y, dy.view));
  const auto of_b = hd::assign(db.view, hd::grad<"b">(y, dy.view));
  hd::run(device(), of_x, of_f, of_b);
  const hd::plan plan = hd::explain(device(), of_x, of_f, of_b);
  REQUIRE(plan.steps.size() == 1);
  CHECK(plan.steps[0].schedule == "backward");
  CHECK(plan.launches == (image.extent('n') == 0 ? 2 : 3));

  const array passed =
      dy.values() * positive(oracle::conv(x.values(), f.values(), window) + b.values());
  const bool is_line = image.axes.find('h') == std::string::npos;
  dx.require(is_line ? oracle::conv_transpose(passed, f.values(), {image.extent('w')}, window)
                     : oracle::conv_transpose(passed, f.values(),
                                              {image.extent('h'), image.extent('w')}, window));
  df.require(oracle::conv_filter_grad(x.values(), passed, f.values().form(), window));
  db.require(oracle::sum(passed, is_line ? "nw" : "nhw"));
}

TEST_CASE("backward: a depthwise layer's gradients and its slope are one pass") {
  for (const oracle::list& e : std::vector<oracle::list>{
           {2, 3, 70, 19}, {1, 37, 5, 16}, {1, 1, 1, 1}, {9, 2, 20, 41}, {0, 2, 3, 3}}) {
    CAPTURE(e[3]);
    const oracle::shape image{"nchw", e};
    check_layer<"nhwc", "crs", f16>(image, filter<"crs">(e[1], 3_c, 3_c), oracle::same, {},
                                    hd::same);
    check_layer<"nchw", "crs", float>(image.with('h', e[2] + 2), filter<"crs">(e[1], 5_c, 2_c),
                                      {.before = {1}, .after = {1}}, {.offset = e[0] % 2},
                                      hd::padding(1_c));
    check_layer<"ncw", "cs", f16>({"ncw", {e[0], e[1], e[2] * e[3]}}, filter<"cs">(e[1], 4_c),
                                  {.before = {3}, .after = {0}}, {},
                                  hd::padding(hd::before(3_c), hd::after(0_c)));
  }
}

TEST_CASE("backward: gradients that turn out to have their own dy are launched apart") {
  auto x = input<"nhw">(2, 9, 21);
  const auto f = filter<"rs">(3_c, 3_c);
  const auto first = input<"nhw">(2, 7, 19);
  const auto second = input<"nhw">(3, 4, 30);
  auto dx = output<"nhw">(3, 4, 30);
  auto df = output<"rs">(3_c, 3_c);
  std::vector<double> pixels = x.values().values();
  pixels[20] = oracle::infinity;  // the last of its row meets only the last column of taps
  x.store_list(pixels);
  const auto of_x = hd::assign(dx.view, hd::narrow<"hw">(hd::conv_transpose(second.view, f.view),
                                                         hd::start(1, 2), hd::size(4, 30)));
  const auto of_f =
      hd::assign(df.view, hd::conv_filter_grad<"rs">(x.view, first.view, hd::window(3_c, 3_c)));
  hd::run(device(), of_x, of_f);
  CHECK(count_steps(hd::explain(device(), of_x, of_f), "backward") == 1);
  CHECK(hd::explain(device(), of_x, of_f).launches == 3);
  dx.require(oracle::narrow(oracle::conv_transpose(second.values(), f.values(), {6, 32}, {}), "hw",
                            {1, 2}, {4, 30}));
  df.require(oracle::conv_filter_grad(x.values(), first.values(), f.values().form(), {}));
}

}  // namespace
}  // namespace test
