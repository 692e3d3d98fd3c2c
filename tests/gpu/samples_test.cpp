// The samples schedule: tiles of any size, borders, and images without pixels.
#include <vector>

#include "../support/frames.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

TEST_CASE("samples: interleaved bytes, from inside their image and around it") {
  int skew = 0;
  // The image's sides, and then the result's.
  for (const oracle::list& side : std::vector<oracle::list>{
           {1, 1, 1, 1}, {0, 9, 5, 3}, {9, 0, 2, 70}, {2, 3, 300, 2}, {20, 31, 41, 263}}) {
    const auto x = frames<const u8>(side, 3_c, skew, skew);
    auto ys = input<"hw">(side[2], side[3]);
    auto xs = input<"nw">(2, side[3]);
    ys.randomise(-8, (4 * side[0]) + 4);
    xs.randomise(-8, (4 * side[1]) + 4);
    auto out = frames<u8>({side[2], side[3]}, 3_c, skew % 3, skew);
    const auto e = hd::sample(x.view, ys.view / 4, xs.view / 4, hd::linear, hd::fill(77));
    check_into(out, e,
               oracle::sample(x.values(), ys.values() / 4, xs.values() / 4, oracle::linear_weight,
                              oracle::border::fill, 77));
    CHECK(count_steps(hd::explain(device(), hd::assign(out.view, e)), "samples") == 1);
    skew += 5;
  }
}

TEST_CASE("samples: one channel, and channels that are known only at run time") {
  auto ys = input<"hw">(19, 140);
  auto xs = input<"hw">(19, 140);
  ys.randomise(-2, 22);
  xs.randomise(-2, 33);
  const auto check_with = [&](auto channels, int steps) {
    const auto x = frames<const u8>({20, 31}, channels, 1, 2);
    auto out = frames<u8>({19, 140}, channels, 2, 3);
    const auto e = hd::sample(x.view, ys.view, xs.view, hd::linear, hd::fill(77));
    check_into(out, e,
               oracle::sample(x.values(), ys.values(), xs.values(), oracle::linear_weight,
                              oracle::border::fill, 77));
    CHECK(count_steps(hd::explain(device(), hd::assign(out.view, e)), "samples") == steps);
  };
  check_with(1_c, 1);
  for (const int channels : {2, 3, 4, 5}) check_with(channels, int{channels == 3 || channels == 4});
}

// Its pixels are `step` elements apart.
template <class T, int Channels>
auto spaced_pixels(int width, int step, int offset) {
  const int pitch = width * step;
  return make_operand<"hwc", const T>(
      {9, width, Channels}, {pitch, step, 1}, offset, [&](const T* origin) {
        return hd::view<"hwc">(origin, hd::size(9, width, hd::constant<Channels>{}),
                               hd::strides(pitch, step, 1_c));
      });
}

TEST_CASE("samples: rows that are inside the image, up to the first that is not") {
  // Eighths of a pixel. The rows run out of the image at the bottom, and the columns reach its
  // sides.
  const oracle::array ys = (oracle::iota('h', 24) * 3) + 1;
  auto rows = input<"h">(24);
  rows.store(ys);
  for (const int width : {3, 6, 7, 8, 12}) {
    auto columns = input<"w">((8 * width) - 7);
    columns.store(oracle::iota('w', (8 * width) - 7));
    for (const int offset : {0, 1, 2, 3}) {
      const auto bytes = spaced_pixels<u8, 3>(width, offset == 2 ? 4 : 3, offset);
      check<"chw">(hd::sample(bytes.view, rows.view / 8, columns.view / 8, hd::linear),
                   oracle::sample(bytes.values(), ys / 8, columns.values() / 8,
                                  oracle::linear_weight, oracle::border::fill, 0),
                   {.tolerance = 1e-6});
      const auto shorts = spaced_pixels<i16, 2>(width, 2, offset);
      check<"hwc">(hd::sample(shorts.view, rows.view / 8, columns.view / 8, hd::cubic, hd::reflect),
                   oracle::sample(shorts.values(), ys / 8, columns.values() / 8,
                                  oracle::cubic_weight, oracle::border::reflect, 0),
                   {.tolerance = 3e-5});
    }
  }
}

}  // namespace
}  // namespace test
