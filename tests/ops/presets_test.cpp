// The presets of `resize`. The listed pixels and weights are those that PyTorch 2.13, OpenCV 5.1
// and Pillow 13 gave; scripts/presets compares whole photographs with the libraries themselves.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "../support/gradients.hpp"

namespace test {
namespace {

// The pixels that each library's loop picks along w: PyTorch's two, OpenCV's, and Pillow's.
std::vector<array> picked_pixels(int in, int out) {
  const float short_step = static_cast<float>(in) / static_cast<float>(out);
  const double step = static_cast<double>(in) / out;
  std::vector<std::vector<double>> picks(4);
  double sum = step / 2;
  for (int j = 0; j < out; ++j) {
    picks[0].push_back(static_cast<float>(j) * short_step);
    picks[1].push_back((static_cast<float>(j) + 0.5F) * short_step);
    picks[2].push_back(j * (1 / (static_cast<double>(out) / in)));
    picks[3].push_back(std::exchange(sum, sum + step));
  }
  std::vector<array> result;
  result.reserve(picks.size());
  for (const auto& each : picks) {
    result.push_back(oracle::apply(array({"w", {out}}, each),
                                   [&](double x) { return std::min(std::floor(x), in - 1.0); }));
  }
  return result;
}

TEST_CASE("presets: nearest picks the library's pixel where the exact coordinate is a tie") {
  for (const int in : {1, 2, 6, 640, 1920}) {
    for (const int out : {1, 7, 34, 41, 82, 224, 3001}) {
      INFO(in, " pixels to ", out);
      const auto resized = [&](auto preset) {
        const auto x = hd::broadcast<"h">(hd::iota<"w">(in), hd::size(1));
        return hd::select<"h">(hd::resize(x, hd::size(1, out), preset), 0);
      };
      check<"ow", i32>(stacked(resized(hd::pytorch::nearest), resized(hd::pytorch::nearest_exact),
                               resized(hd::opencv::nearest), resized(hd::pillow::nearest)),
                       oracle::stack('o', picked_pixels(in, out)));
    }
  }
}

TEST_CASE("presets: the gradient of nearest goes to the pixels that were picked") {
  for (const auto& sizes : {std::pair{2, 7}, {2, 82}, {90, 21}}) {
    auto x = variable<"hw">(2, sizes.first);
    const array picks = picked_pixels(sizes.first, sizes.second)[3];
    check_linear<"hw">(x, hd::resize(x.named(), hd::size(2, sizes.second), hd::pillow::nearest),
                       [&](const array& v) { return oracle::gather(v, 'w', picks); });
  }
}

template <class Preset>
void check_bytes(Preset preset, int height, int width, const std::vector<double>& expected) {
  auto x = input<"hw", u8>(4, 6);
  x.store_list({0,   255, 255, 0, 17, 250, 3,   90,  255, 0,   0, 201,
                128, 64,  255, 9, 77, 0,   255, 130, 31,  240, 5, 180});
  // Into floats, so that the rounding is the preset's own.
  check<"hw">(hd::resize(x.view, hd::size(height, width), preset),
              array({"hw", {height, width}}, expected));
}

TEST_CASE("presets: 8-bit pixels are rounded and clipped after each pass, in the library's order") {
  check_bytes(hd::pytorch::bicubic, 3, 4, {51, 254, 0, 194, 47, 255, 0, 73, 214, 57, 174, 114});
  check_bytes(hd::pillow::bicubic, 2, 3, {110, 121, 88, 137, 118, 69});
  check_bytes(hd::pillow::bicubic, 3, 7, {0, 174, 255, 129, 0,   52, 255, 61,  55, 214, 137,
                                          0, 52,  94,  235, 135, 82, 143, 136, 34, 127});
  check_bytes(hd::pillow::lanczos, 3, 7, {0, 162, 255, 131, 0,   65, 255, 60,  38, 226, 145,
                                          0, 62,  87,  242, 146, 65, 154, 139, 32, 123});
  check_bytes(hd::pillow12::bicubic, 3, 7, {0, 173, 248, 129, 0,   52, 255, 61,  55, 221, 139,
                                            3, 52,  95,  232, 135, 83, 143, 134, 34, 128});
}

TEST_CASE("presets: Pillow's takes a broadcast image, and computes a filtered one once") {
  auto line = input<"w", u8>(20);
  line.store(77);
  const auto image = hd::broadcast<"h">(line.view, hd::size(20));
  const array grey({"hw", {9, 9}}, [](const oracle::point&) { return 77; });
  check<"hw">(hd::resize(image, hd::size(9, 9), hd::pillow::bilinear), grey);

  const auto f = filter<"rs">(3, 3);
  const auto filtered =
      hd::resize(hd::cast<u8>(hd::conv(image, f.view)), hd::size(9, 9), hd::pillow::bilinear);
  CHECK(count_steps(plan_of<"hw">(filtered, grey), "stencil") == 1);
}

TEST_CASE("presets: OpenCV's 8-bit linear truncates, and its halving rounds ties up") {
  check_bytes(hd::opencv::linear, 3, 7, {0,  179, 245, 127, 5,   63, 242, 66,  74, 191, 130,
                                         17, 52,  101, 234, 143, 86, 135, 136, 45, 150});
  check_bytes(hd::opencv::area, 3, 4, {72, 241, 4, 163, 69, 196, 16, 80, 187, 96, 129, 98});

  auto x = input<"hw", u8>(2, 2);
  x.store_list({1, 1, 0, 0});
  check<"hw">(hd::resize(x.view, hd::size(1, 1), hd::opencv::area), array({"hw", {1, 1}}, {1.0}));
}

TEST_CASE("presets: OpenCV's area reads the pixel before where its coordinate falls just short") {
  auto x = input<"hw", u8>(1, 6);
  x.store_list({0, 0, 0, 255, 255, 255});
  std::vector<double> expected(34, 255);
  std::fill_n(expected.begin(), 18, 0);  // and not 17
  check<"hw">(hd::resize(x.view, hd::size(1, 34), hd::opencv::area),
              array({"hw", {1, 34}}, expected));
}

// `weights` has a row for each output.
array weighted(const array& x, const std::vector<double>& weights) {
  const int in = x.extent('w');
  const array matrix({"ow", {static_cast<int>(weights.size()) / in, in}}, weights);
  return oracle::rename(oracle::sum(x * matrix, "w"), "o", "w");
}

TEST_CASE("presets: the three means under an output differ") {
  auto x = variable<"hw">(2, 5);
  const auto check_weights = [&](auto preset, const std::vector<double>& weights) {
    check<"hw", double>(hd::resize(x.view, hd::size(2, 3), preset), weighted(x.values(), weights),
                        {.tolerance = 1e-14});
  };
  const double third = 1.0 / 3;
  const std::vector touched{0.5,   0.5, 0., 0., 0., 0.,  third, third,
                            third, 0.,  0., 0., 0., 0.5, 0.5};
  check_weights(hd::pytorch::area, touched);
  check_weights(hd::pillow::box, {0.5, 0.5, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0.5, 0.5});
  check_weights(hd::opencv::area, {0.6, 0.4, 0, 0, 0, 0, 0.2, 0.6, 0.2, 0, 0, 0, 0, 0.4, 0.6});
  check_linear<"hw">(x, hd::resize(x.named(), hd::size(2, 3), hd::pytorch::area),
                     [&](const array& v) { return weighted(v, touched); });
}

TEST_CASE("presets: on floats they are options, and align_corners goes by the extents") {
  const auto x = reals<"hw">(9, 7);
  const oracle::interpolation smooth{
      .shape = oracle::kernel::cubic, .antialias = true, .exclude_outside = true, .a = -0.5};
  check<"hw", double>(hd::resize(x.view, hd::size(4, 10), hd::pillow::bicubic),
                      oracle::interpolate(x.values(), "hw", {4, 10}, {9, 7}, smooth),
                      {.tolerance = 1e-12});
  check<"hw", double>(hd::resize(x.view, hd::scale(1.5), hd::pytorch::bilinear, hd::align_corners),
                      oracle::interpolate(x.values(), "hw", {13, 10}, {9, 7},
                                          {.mapping = oracle::coordinates::align_corners}),
                      {.tolerance = 1e-12});
}

}  // namespace
}  // namespace test
