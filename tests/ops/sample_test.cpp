// `sample`, `warp_affine` and `crop_resize`, and their gradients.
#include "../support/gradients.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

using oracle::border;

TEST_CASE("sample: cubic under a folded border, in the image and in the coordinates") {
  auto x = variable<"nchw">(2, 2, 4, 5);
  auto ys = variable<"ni">(2, 9);
  const auto xs = reals<"i">(9);
  const auto f = [&](const array& image, const array& rows) {
    return oracle::sample(image, rows * 7, xs.values() * 8, oracle::cubic_weight, border::reflect);
  };
  const auto y = hd::sample(x.named(), ys.view * 7, xs.view * 8, hd::cubic, hd::reflect);
  check<"nci", double>(y, f(x.values(), ys.values()), {.tolerance = 1e-12});
  check_linear<"nci">(x, y, [&](const array& v) { return f(v, ys.values()); });
  check_gradient<"nci">(ys, hd::sample(x.view, ys.named() * 7, xs.view * 8, hd::cubic, hd::reflect),
                        [&](const array& v) { return f(x.values(), v); });
}

TEST_CASE("sample: under a short reduction, which shares a coordinate's weights") {
  const auto x = reals<"hw">(6, 7);
  const auto ys = reals<"i">(3_c);
  const auto xs = reals<"j">(9);
  const array values = oracle::sample(x.values(), ys.values() * 5, xs.values() * 6,
                                      oracle::cubic_weight, border::reflect);
  const auto y = hd::sample(x.view, ys.view * 5, xs.view * 6, hd::cubic, hd::reflect);
  check<"j", double>(hd::sum<"i">(y), oracle::sum(values, "i"), {.tolerance = 1e-12});
}

TEST_CASE("sample: nearest keeps the type, breaks ties as asked, and fills what is far outside") {
  auto x = input<"hw", u8>(1, 3);
  x.store_list({10, 20, 30});
  const auto xs = row({0.49999997, 0.5, 1.5, -0.5, -0.6, 1e30, -oracle::infinity});
  check<"i", u8>(hd::sample(x.view, 0, xs.view, hd::nearest, hd::fill(7)),
                 expected_row({10, 20, 30, 10, 7, 7, 7}));
  check<"i", u8>(hd::sample(x.view, 0, xs.view, hd::nearest, hd::ties_down, hd::edge),
                 expected_row({10, 10, 20, 10, 10, 30, 10}));
}

TEST_CASE("warp_affine: a matrix for each sample, in one launch") {
  const auto x = reals<"nhwc">(2, 6, 7, 3_c);
  auto matrix = variable<"nij">(2, 2, 3);
  const auto f = [&](const array& m) {
    return oracle::sample(x.values(), oracle::warped(m, 'h', 4, 5), oracle::warped(m, 'w', 4, 5),
                          oracle::linear_weight, border::fill, 0.5);
  };
  const auto y = hd::warp_affine(x.view, matrix.named(), hd::size(4, 5), hd::linear, hd::fill(0.5));
  check<"nhwc", double>(y, f(matrix.values()), {.tolerance = 1e-12});
  CHECK(plan_of<"nhwc", double>(y, f(matrix.values())).launches == 1);
  check_gradient<"nhwc">(matrix, y, f);
}

TEST_CASE("crop_resize: a box of whole pixels is a narrow and a resize") {
  const auto x = input<"chw", u8>(3, 20, 30);
  auto boxes = input<"nb", i32>(2, 4);
  boxes.store_list({0, 0, 20, 30, 3, 5, 15, 26});
  const auto part = [&](const oracle::list& start, const oracle::list& size) {
    return oracle::interpolate(oracle::narrow(x.values(), "hw", start, size), "hw", {8, 9}, size);
  };
  check<"nchw">(hd::crop_resize(x.view, boxes.view, hd::size(8, 9), hd::linear, hd::edge),
                oracle::stack('n', {part({0, 0}, {20, 30}), part({3, 5}, {12, 21})}),
                {.tolerance = 1e-3});
}

TEST_CASE("crop_resize: its gradients in the image and in the box") {
  auto x = variable<"hw">(6, 7);
  auto box = variable<"b">(4);
  const auto f = [&](const array& image, const array& corners) {
    return oracle::sample(image, oracle::cropped(corners * 5, 'h', 4),
                          oracle::cropped(corners * 5, 'w', 5), oracle::linear_weight,
                          border::wrap);
  };
  const auto crop = [](const auto& image, const auto& corners) {
    return hd::crop_resize(image, corners * 5, hd::size(4, 5), hd::linear, hd::wrap);
  };
  check_linear<"hw">(x, crop(x.named(), box.view),
                     [&](const array& v) { return f(v, box.values()); });
  check_gradient<"hw">(box, crop(x.view, box.named()),
                       [&](const array& v) { return f(x.values(), v); });
}

TEST_CASE("warp_affine and crop_resize: a matrix or a box of the wrong size is refused") {
  const auto x = input<"hw">(4, 4);
  const auto matrix = input<"ij">(3, 3);
  const auto box = input<"b">(5);
  check_refused([&] { return hd::warp_affine(x.view, matrix.view, hd::size(2), hd::linear); },
                "warp_affine", {"'i'", "2", "3"});
  check_refused([&] { return hd::crop_resize(x.view, box.view, hd::size(2), hd::linear); },
                "crop_resize", {"'b'", "4", "5"});
}

}  // namespace
}  // namespace test
