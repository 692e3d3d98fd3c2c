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

}  // namespace
}  // namespace test
