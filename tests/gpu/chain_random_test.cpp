// Seeded chains of two to four stages: fused equals step by step.
#include "../support/chains.hpp"

namespace test {
namespace {

constexpr int stage_kinds = 10;

// Every kind has a filter, and takes an image "chw" with two channels and at least one pixel.
template <int Kind, class In>
auto next_stage(const In& in, const stage_operands& f) {
  const auto& [e, x] = in;
  const int h = x.extent('h');
  const int w = x.extent('w');
  const array& square = f.square.values();
  if constexpr (Kind == 0) {
    return staged{hd::relu(hd::conv(e, f.column.view, hd::same) + f.bias.view),
                  oracle::relu(oracle::conv(x, f.column.values(), oracle::same) + f.bias.values())};
  } else if constexpr (Kind == 1) {
    return staged{hd::conv(e + 1, f.row.view, hd::full),
                  oracle::conv(x + 1, f.row.values(), oracle::full)};
  } else if constexpr (Kind == 2) {
    return staged{hd::conv(e, f.square.view, hd::stride(2_c), hd::same),
                  oracle::conv(x, square, {.stride = {2}, .mode = oracle::padding::same})};
  } else if constexpr (Kind == 3) {
    return staged{hd::conv_transpose(e, f.square.view, hd::stride(2_c), hd::padding(1)),
                  oracle::conv_transpose(x, square, {(2 * h) - 1, (2 * w) - 1},
                                         {.stride = {2}, .before = {1}, .after = {1}})};
  } else if constexpr (Kind == 4) {
    return staged{
        hd::conv(hd::pad<"hw">(e, hd::before(3, 1), hd::after(1, 2), hd::reflect), f.column.view),
        oracle::conv(oracle::pad(x, "hw", {3, 1}, {1, 2}, oracle::border::reflect),
                     f.column.values())};
  } else if constexpr (Kind == 5) {
    return staged{hd::conv(hd::resize(e, hd::scale(2_c, 3_c), hd::nearest), f.row.view, hd::same),
                  oracle::conv(oracle::rescale(x, "hw", {2, 3}), f.row.values(), oracle::same)};
  } else if constexpr (Kind == 6) {
    const auto residual = [&](const auto& v) {
      return v - hd::conv(v, f.square.view, hd::dilation(2_c, 1_c), hd::same);
    };
    return staged{hd::call(residual, e),
                  x - oracle::conv(x, square, {.dilation = {2, 1}, .mode = oracle::padding::same})};
  } else if constexpr (Kind == 7) {
    return staged{
        hd::narrow<"hw">(hd::conv(e, f.square.view, hd::full), hd::start(1, 2), hd::size(h, w)),
        oracle::narrow(oracle::conv(x, square, oracle::full), "hw", {1, 2}, {h, w})};
  } else if constexpr (Kind == 8) {
    const auto padded =
        hd::pad<"w">(hd::flip<"h">(e), hd::before(2_c), hd::after(1_c), hd::fill(3));
    return staged{
        hd::conv(padded, f.row.view),
        oracle::conv(oracle::pad(oracle::flip(x, "h"), "w", {2}, {1}, oracle::border::fill, 3),
                     f.row.values())};
  } else {
    return staged{hd::conv_transpose(e, f.row.view, hd::stride(3_c)),
                  oracle::conv_transpose(x, f.row.values(), {(3 * w) + 1}, {.stride = {3}})};
  }
}

constexpr unsigned next_seed(unsigned seed) { return (seed * 1664525U) + 1013904223U; }

template <unsigned Seed, int Count, class In>
auto random_stages(const In& in, const stage_operands& f) {
  if constexpr (Count == 0) {
    return in;
  } else {
    return random_stages<next_seed(Seed), Count - 1>(
        next_stage<(next_seed(Seed) >> 16U) % stage_kinds>(in, f), f);
  }
}

// On images smaller than a halo, smaller than a tile, and of several tiles.
template <unsigned Seed>
void check_random_chain() {
  constexpr int count = 2 + (Seed % 3);
  INFO("seed ", Seed);
  const stage_operands f;
  for (const auto& [h, w] : {std::pair{1, 1}, {2, 3}, {9, 14}, {70, 9}, {7, 270}}) {
    auto x = input<"chw">(2, h, w);
    x.randomise(-9, 9);
    const auto [e, expected] = random_stages<Seed, count>(staged{x.view, x.values()}, f);
    check<"chw">(e, expected);
    CHECK(plan_of<"chw">(e, expected).launches < count);
  }
}

TEST_CASE("chain: seeded stages equal the oracle's, at borders and on tiny images") {
  []<unsigned... Seed>(std::integer_sequence<unsigned, Seed...>) {
    (check_random_chain<Seed + 1>(), ...);
  }(std::make_integer_sequence<unsigned, 9>{});
}

}  // namespace
}  // namespace test
