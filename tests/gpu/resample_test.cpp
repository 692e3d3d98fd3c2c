// The resample schedules for narrow pixels, for folds of planes, and for an input that is blended.
#include <cmath>
#include <vector>

#include "../support/frames.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

using oracle::array;
using oracle::kernel;

array resized(const array& x, int height, int width, oracle::interpolation how = {}) {
  return oracle::interpolate(x, "hw", {height, width}, {x.extent('h'), x.extent('w')}, how);
}

// The input's sides and then the output's: from fewer pixels than taps to several tiles each way.
const std::vector<oracle::list> sides{{1, 1, 30, 40},     {3, 2, 33, 47},   {20, 130, 71, 333},
                                      {90, 500, 37, 170}, {64, 64, 64, 64}, {40, 300, 3, 9}};

TEST_CASE("resample: interleaved bytes with few taps, at any pitch and address") {
  int skew = 0;
  for (const oracle::list& side : sides) {
    const auto x = frames<const u8>(side, 3_c, skew, skew);
    auto out = frames<float>({side[2], side[3]}, 3_c, skew % 3, skew);
    check_into(out, hd::resize(x.view, hd::size(side[2], side[3]), hd::cubic),
               resized(x.values(), side[2], side[3], {.shape = kernel::cubic}), 3e-5);
    skew += 5;
  }
}

TEST_CASE("resample: pixels of any number of channels, with a consumer") {
  int channels = 0;
  for (const oracle::list& side : sides) {
    const auto x = frames<const u16>(side, 1 + (++channels % 5), 1, 3);
    const auto gain = filter<"w">(side[3]);
    check<"nhwc">(hd::resize(x.view, hd::size(side[2], side[3]), hd::linear) * gain.view / 3,
                  resized(x.values(), side[2], side[3]) * gain.values() / 3,
                  {.where = {1, 2}, .tolerance = 1e-5});
  }
}

TEST_CASE("resample: a small picture of a large image takes small tiles") {
  const oracle::interpolation how{.shape = kernel::cubic, .antialias = true};
  for (const oracle::list& side :
       std::vector<oracle::list>{{700, 300, 21, 7}, {90, 2100, 5, 6}, {260, 300, 37, 50}}) {
    const auto x = input<"hw">(side[0], side[1]);
    const auto y = hd::resize(x.view, hd::size(side[2], side[3]), hd::cubic, hd::antialias);
    const array expected = resized(x.values(), side[2], side[3], how);
    check<"hw">(y, expected, {.tolerance = 3e-5});
    CHECK(plan_of<"hw">(y, expected).steps.back().tile.find("x16x") == std::string::npos);
  }
}

TEST_CASE("resample: narrow pixels with many taps, up to windows that fit no tile") {
  const oracle::interpolation how{.shape = kernel::cubic, .antialias = true};
  int skew = 0;
  for (const oracle::list& side : std::vector<oracle::list>{{1, 1, 3, 5},
                                                            {90, 500, 19, 104},
                                                            {37, 700, 37, 41},
                                                            {11, 9, 20, 301},
                                                            {80, 150, 20, 300},
                                                            {4, 1, 1, 5},
                                                            {150, 40, 9, 7},
                                                            {200, 300, 3, 2}}) {
    // The consumer takes all channels but the first.
    const auto x = frames<const u8>(side, 2 + (skew % 4), skew % 2 * skew, skew);
    const int channels = 1 + (skew % 4);
    check<"nhwc">(
        hd::narrow<"c">(hd::resize(x.view, hd::size(side[2], side[3]), hd::cubic, hd::antialias),
                        hd::start(1), hd::size(channels)),
        oracle::narrow(resized(x.values(), side[2], side[3], how), "c", {1}, {channels}),
        {.tolerance = 5e-5});
    auto y = pitched<"hw", const f16>({side[0], side[1]}, {skew % 2, skew});
    y.store(y.values() + oracle::apply(oracle::iota('w', side[1]),
                                       [](double w) { return w == 5 ? INFINITY : 0; }));
    check<"hw">(hd::resize<"w">(y.view, hd::size(side[3]), hd::area),
                oracle::interpolate(y.values(), "w", {side[3]}, {side[1]}, {.shape = kernel::area}),
                {.tolerance = 5e-5});
    ++skew;
  }
}

TEST_CASE("resample: the last tile of a frame stores no rows past it") {
  for (const int height : {1, 15, 16, 24, 33}) {
    const auto x = frames<const u8>({height, 480}, 3_c, 0, 0);
    auto out = frames<u8>({height, 96}, 3_c, 0, 0);
    const array means = oracle::interpolate(x.values(), "w", {96}, {480}, {.shape = kernel::area});
    check_into(out, hd::round(hd::resize<"w">(x.view, hd::size(96), hd::area)),
               oracle::apply(means, [](double mean) { return std::round(mean); }));
  }
}

TEST_CASE("resample: a fold over few planes of a resized image, or over many") {
  const oracle::list planes{1, 8, 19, 3, 0, 300};
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const oracle::list& side = sides[i];
    const auto x = input<"chw">(planes[i], side[0], side[1]);
    const auto level = input<"hw">(side[2], side[3]);
    const auto e = hd::sum<"c">(
        hd::relu(hd::resize(x.view, hd::size(side[2], side[3]), hd::linear) - level.view));
    const array expected =
        oracle::sum(oracle::relu(resized(x.values(), side[2], side[3]) - level.values()), "c");
    check<"hw">(e, expected, {.tolerance = 1e-4});
    CHECK(count_steps(plan_of<"hw">(e, expected), "resample") ==
          int{planes[i] > 0 && planes[i] < 300});
  }
}

TEST_CASE("resample: the best class of enlarged logits, one of which is infinite") {
  auto x = input<"chw">(19_c, 9, 11);
  x.store(x.values() + oracle::apply(oracle::iota('c', 19) + (oracle::iota('h', 9) * 19) +
                                         (oracle::iota('w', 11) * 171),
                                     [](double i) { return i == 500 ? INFINITY : 0; }));
  const auto e =
      hd::argmax<"c">(hd::resize(x.view, hd::size(33, 41), hd::linear, hd::align_corners));
  const array expected = oracle::argmax(
      resized(x.values(), 33, 41, {.mapping = oracle::coordinates::align_corners}), "c");
  check<"hw", u8>(e, expected);
  CHECK(count_steps(plan_of<"hw", u8>(e, expected), "resample") == 1);
}

TEST_CASE("resample: a large job takes its weights from tables") {
  const auto x = frames<const u8>({170, 220}, 3_c, 1, 1);
  const array expected = resized(x.values(), 40, 50, {.shape = kernel::area});
  for (const int copies : {1, 560}) {
    auto out = output<"mnhwc">(copies, 2, 40, 50, 3_c);
    const auto statement = hd::assign(
        out.view,
        hd::resize(hd::broadcast<"m">(x.view, hd::size(copies)), hd::size(40, 50), hd::area));
    CHECK(hd::explain(device(), statement).launches == (copies == 1 ? 1 : 2));
#ifndef __CUDACC__
    if (copies > 1) continue;  // it would take a minute; the presets' cases have tables too
#endif
    hd::run(device(), statement);
    out.require(expected + (oracle::iota('m', copies) * 0), 1e-5);
  }
}

TEST_CASE("resample: planes share the taps of an input that is resized too") {
  const auto check_with = [](auto planes) {
    const auto x = input<"chw">(planes, 9, 21);
    const auto large = hd::resize(x.view, hd::size(31, 70), hd::linear);
    check<"chw">(
        hd::resize(hd::relu(large), hd::size(11, 17), hd::area),
        resized(oracle::relu(resized(x.values(), 31, 70)), 11, 17, {.shape = kernel::area}),
        {.tolerance = 1e-5});
  };
  for (const int planes : {1, 4, 7}) check_with(planes);
  check_with(9_c);
}

}  // namespace
}  // namespace test
