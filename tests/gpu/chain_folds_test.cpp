// Chains of filters and other folds, in planes and channels-last: fused equals step by step.
#include <algorithm>

#include "../support/chains.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

array medians(const array& x) {
  const array windows = oracle::im2col(x, {"rs", {3, 3}}, oracle::same);
  return {x.form(), [&](const oracle::point& pixel) {
            std::vector<double> terms;
            oracle::shape{"rs", {3, 3}}.for_each(
                [&](const oracle::point& tap) { terms.push_back(windows[tap]); }, pixel);
            std::ranges::sort(terms);
            return terms[4];
          }};
}

const oracle::pooling five_by_five{{"rs", {5, 5}}, {.before = {2}, .after = {2}}};

constexpr int fold_kinds = 8;

template <int Kind, class In>
auto next_fold(const In& in, const stage_operands& f) {
  const auto& [e, x] = in;
  if constexpr (Kind == 0) {
    return staged{hd::relu(hd::conv(e, f.square.view, hd::same)) - 3,
                  oracle::relu(oracle::conv(x, f.square.values(), oracle::same)) - 3};
  } else if constexpr (Kind == 1) {
    return staged{hd::max_pool(e, hd::window(5_c), hd::same), oracle::max_pool(x, five_by_five)};
  } else if constexpr (Kind == 2) {
    return staged{hd::min_pool(e, hd::window(3_c), hd::stride(2_c), hd::padding(1)),
                  0 - oracle::max_pool(
                          0 - x, {{"rs", {3, 3}}, {.stride = {2}, .before = {1}, .after = {1}}})};
  } else if constexpr (Kind == 3) {
    return staged{hd::median<"rs">(hd::im2col(e, hd::window(3_c), hd::same)), medians(x)};
  } else if constexpr (Kind == 4) {
    const auto rises = [](const auto& v) {
      return hd::sum<"rs">(hd::relu(hd::im2col(v, hd::window(4_c, 5_c), hd::same) - v));
    };
    return staged{
        hd::call(rises, e),
        oracle::sum(oracle::relu(oracle::im2col(x, {"rs", {4, 5}}, oracle::same) - x), "rs")};
  } else if constexpr (Kind == 5) {
    const oracle::window apart{.dilation = {2, 1}, .mode = oracle::padding::full};
    return staged{
        hd::sum<"rs">(hd::im2col(e, hd::window(2_c, 3_c), hd::dilation(2_c, 1_c), hd::full)),
        oracle::sum(oracle::im2col(x, {"rs", {2, 3}}, apart), "rs")};
  } else if constexpr (Kind == 6) {
    return staged{hd::max_pool(e, hd::window(3_c), hd::same, hd::reflect),
                  oracle::max_pool(oracle::pad(x, "hw", {1, 1}, {1, 1}, oracle::border::reflect),
                                   {{"rs", {3, 3}}})};
  } else {
    return staged{hd::conv(e, f.column.view, hd::same),
                  oracle::conv(x, f.column.values(), oracle::same)};
  }
}

constexpr unsigned next_seed(unsigned seed) { return (seed * 1664525U) + 1013904223U; }

// The first stage goes by the seed, so that a few seeds have every kind.
template <unsigned Seed, int Count, int Kind, class In>
auto random_folds(const In& in, const stage_operands& f) {
  if constexpr (Count == 0) {
    return in;
  } else {
    return random_folds<next_seed(Seed), Count - 1, (next_seed(Seed) >> 16U) % fold_kinds>(
        next_fold<Kind>(in, f), f);
  }
}

// On images smaller than a window, smaller than a tile, and of several tiles.
template <unsigned Seed, layout Layout>
int launches_of_random_folds(int channels) {
  INFO("seed ", Seed);
  const stage_operands f;
  int launches = 0;
  for (const auto& [h, w] : {std::pair{1, 1}, {2, 3}, {9, 14}, {70, 9}, {7, 150}}) {
    auto x = Layout.text[0] == 'c' ? input<Layout.text>(channels, h, w)
                                   : input<Layout.text>(h, w, channels);
    x.randomise(-9, 9);
    const auto [e, expected] =
        random_folds<Seed, 2 + (Seed % 2), Seed % fold_kinds>(staged{x.view, x.values()}, f);
    check<Layout.text>(e, expected);
    launches = plan_of<Layout.text>(e, expected).launches;
  }
  return launches;
}

TEST_CASE("chain folds: seeded filters, pools and medians equal the oracle's") {
  []<unsigned... Seed>(std::integer_sequence<unsigned, Seed...>) {
    const int launches = (launches_of_random_folds<Seed, "chw">(2) + ...);
    CHECK(launches <= 10);  // of 20 stages
  }(std::make_integer_sequence<unsigned, fold_kinds>{});
}

TEST_CASE("chain folds: the same channels-last, with few channels or many") {
  for (const int channels : {3, 19}) {
    launches_of_random_folds<8, "hwc">(channels);
    launches_of_random_folds<15, "hwc">(channels);
  }
}

TEST_CASE("chain folds: an opening, and a pool after a filter, are one launch") {
  const stage_operands f;
  const auto x = input<"nhwc">(2, 21, 45, 16_c);
  const auto opened = [](const auto& v) {
    return hd::max_pool(hd::min_pool(v, hd::window(5_c), hd::same), hd::window(5_c), hd::same);
  };
  const array expected =
      oracle::max_pool(0 - oracle::max_pool(0 - x.values(), five_by_five), five_by_five);
  check<"nhwc">(opened(x.view), expected);
  CHECK(plan_of<"nhwc">(opened(x.view), expected).launches == 1);

  const auto halves = input<"hw", f16>(21, 45);
  const array narrow =
      oracle::max_pool(0 - oracle::max_pool(0 - halves.values(), five_by_five), five_by_five);
  check<"hw", f16>(opened(halves.view), narrow);
  CHECK(plan_of<"hw", f16>(opened(halves.view), narrow).launches == 1);

  const auto pooled = hd::max_pool(hd::conv(hd::permute<"nchw">(x.view), f.square.view, hd::same),
                                   hd::window(2_c), hd::stride(2_c));
  const array halved = oracle::max_pool(oracle::conv(x.values(), f.square.values(), oracle::same),
                                        {{"rs", {2, 2}}, {.stride = {2}}});
  check<"nchw">(pooled, halved);
  CHECK(plan_of<"nchw">(pooled, halved).workspace_bytes == 0);
}

TEST_CASE("chain folds: a reduction of channels-last filters keeps the channels apart or not") {
  const stage_operands f;
  const auto x = input<"hwc", i16>(20, 37, 11);
  const auto twice = hd::conv(hd::conv(x.view, f.column.view, hd::same), f.square.view, hd::same);
  const array expected = oracle::conv(oracle::conv(x.values(), f.column.values(), oracle::same),
                                      f.square.values(), oracle::same);
  check<"">(hd::amax(twice), oracle::amax(expected, "hwc"));
  check<"c">(hd::amax<"hw">(twice), oracle::amax(expected, "hw"));
}

TEST_CASE("chain folds: the best of many filtered planes stores no volume") {
  for (const oracle::list& side : {oracle::list{0, 3, 4}, {1, 2, 3}, {40, 35, 130}, {300, 4, 9}}) {
    const auto x = input<"ehw", u8>(side[0], side[1], side[2]);
    const auto costs = hd::let<"costs">(hd::conv(x.view, hd::box(hd::size(9_c)), hd::same));
    const array expected =
        oracle::sum(oracle::im2col(x.values(), {"rs", {9, 9}}, oracle::same), "rs");
    check<"hw">(
        hd::sum<"e">(hd::minimum(costs, 99.0F)) + 1,
        oracle::sum(oracle::apply(expected, [](double v) { return std::min(v, 99.0); }), "e") + 1);
    if (side[0] == 0) continue;
    auto least = output<"hw">(side[1], side[2]);
    auto best = output<"hw", i32>(side[1], side[2]);
    on_each_executor([&](const auto& executor) {
      hd::run(executor, hd::assign(least.view, hd::amin<"e">(costs)),
              hd::assign(best.view, hd::argmin<"e">(costs)));
      least.require(oracle::amin(expected, "e"));
      best.require(oracle::argmin(expected, "e"));
    });
  }
  const auto image = input<"hw", u8>(1440, 1280);
  const auto out = output<"hw", i32>(1440, 1280);
  const auto boxed = hd::conv(hd::permute<"ehw">(hd::abs(image.view - hd::iota<"e">(64))),
                              hd::box(hd::size(9_c)), hd::same);
  CHECK(hd::explain(device(), hd::assign(out.view, hd::argmin<"e">(boxed))).workspace_bytes <
        32U << 20U);
}

}  // namespace
}  // namespace test
