// `median`, and borders as an option of windows.
#include <algorithm>
#include <cmath>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

using oracle::array;

// Along the last axis, which has so many terms.
array middles(const array& x, const oracle::shape& form, int count) {
  std::vector<double> result;
  for (auto next = x.values().begin(); next != x.values().end(); next += count) {
    std::vector<double> terms(next, next + count);
    const bool lost = std::ranges::any_of(terms, [](double v) { return std::isnan(v); });
    if (!lost) std::ranges::sort(terms);
    result.push_back(lost ? oracle::nan : terms[(count - 1) / 2]);
  }
  return {form, result};
}

// By the 0-1 principle, a network that finds the middle of all zeros and ones finds every middle.
template <int Count>
void check_all_bits() {
  constexpr auto& network = hd::detail::network_for<Count>;
  int wrong = 0;
  for (unsigned start = 0; start < 1U << Count; ++start) {
    unsigned bits = start;
    for (int step = network.size - 1; step >= 0; --step) {
      const unsigned low = 1U << network.places[step][0];
      const unsigned high = 1U << network.places[step][1];
      if ((bits & (low | high)) == low) bits ^= low | high;
    }
    wrong += int{(bits >> network.middle) % 2 != unsigned{std::popcount(start) > Count / 2}};
  }
  CHECK(wrong == 0);
}

TEST_CASE("median: the networks are right for every order") {
  [&]<int... Count>(std::integer_sequence<int, Count...>) {
    (check_all_bits<Count + 1>(), ...);
  }(std::make_integer_sequence<int, 14>{});
}

TEST_CASE("median: the lower of two middles, of up to 81 terms, and NaN from any place") {
  auto even = input<"nc", f16>(50, 6_c);
  const array plain = even.values();
  even.store(array(plain.form(), [&](const oracle::point& at) {
    if (at['n'] == at['c']) return oracle::nan;
    return at['n'] % 7 < at['c'] && at['n'] > 40 ? -oracle::infinity : plain[at];
  }));
  check<"n", f16>(hd::median<"c">(even.view), middles(even.values(), {"n", {50}}, 6));

  auto most = input<"nrs", i16>(200, 9_c, 9_c);
  check<"n", i16>(hd::median<"rs">(most.view), middles(most.values(), {"n", {200}}, 81));
}

TEST_CASE("median: a filter of pixels, on images larger and smaller than its window") {
  for (const oracle::list& side : std::vector<oracle::list>{{1, 1}, {2, 40}, {35, 61}}) {
    const auto x = input<"hwc", u8>(side[0], side[1], 3_c);
    const array padded = oracle::pad(x.values(), "hw", {1}, {1}, oracle::border::edge);
    const array taps = oracle::im2col(padded, {"rs", {3, 3}});
    const array last({"hwcrs", {side[0], side[1], 3, 3, 3}},
                     [&](const oracle::point& at) { return taps[at]; });
    auto out = output<"hwc", u8>(side[0], side[1], 3_c);
    check_into(out, hd::median<"rs">(hd::im2col(x.view, hd::window(3_c), hd::same, hd::edge)),
               middles(last, x.values().form(), 9));
  }
}

TEST_CASE("median: of a mask, whose neighbouring pixels share an instruction") {
  const auto x = input<"hw", i8>(9, 37);
  const array taps = oracle::im2col(oracle::apply(x.values(), [](double v) { return v > 0; }),
                                    {"rs", {3, 3}}, oracle::same);
  const array last({"hwrs", {9, 37, 3, 3}}, [&](const oracle::point& at) { return taps[at]; });
  check<"hw", u8>(hd::median<"rs">(hd::im2col(x.view > 0, hd::window(3_c), hd::same)),
                  middles(last, x.values().form(), 9));
}

TEST_CASE("median: equal elements share its gradient, also where its row uses it again") {
  auto x = input<"nc">(40, 7_c);
  x.randomise(-2, 2);
  const auto dy = input<"nc">(40, 7_c);
  const array middle = middles(x.values(), {"n", {40}}, 7);
  const array wins = oracle::apply(x.values(), middle, [](double a, double b) { return a == b; });
  const auto named = hd::let<"x">(x.view);
  check<"nc">(hd::grad<"x">(named - hd::median<"c">(named), dy.view),
              dy.values() - (wins * oracle::sum(dy.values(), "c") / oracle::sum(wins, "c")),
              {.tolerance = 1e-5});
}

TEST_CASE("borders: they fill the padding of a filter and of the pools, and have their gradient") {
  const auto x = input<"hw">(6, 9);
  const auto f = filter<"rs">(3, 4);
  const array wrapped = oracle::pad(x.values(), "hw", {0, 1}, {1, 2}, oracle::border::wrap);
  check<"hw">(hd::conv(x.view, f.view, hd::same, hd::stride(2), hd::wrap),
              oracle::conv(wrapped, f.values(), {.stride = {2}}));

  const array fives = oracle::pad(x.values(), "hw", {1}, {1}, oracle::border::fill, 5);
  const array taps = oracle::im2col(fives, {"rs", {2, 2}});
  const auto pools = stacked(hd::min_pool(x.view, hd::window(2_c), hd::padding(1), hd::fill(5)),
                             hd::avg_pool(x.view, hd::window(2_c), hd::padding(1), hd::fill(5)));
  check<"ohw">(pools, oracle::stack('o', {oracle::amin(taps, "rs"), oracle::mean(taps, "rs")}));

  auto line = row({3, 1, 1, 7});
  const auto image = hd::let<"x">(hd::rename<"i", "w">(line.view));
  const auto least = hd::min_pool(image, hd::window(2_c), hd::padding(1), hd::edge);
  check<"w">(hd::grad<"x">(hd::sum(least)), array({"w", {4}}, {1, 2, 1, 1}));
}

}  // namespace
}  // namespace test
