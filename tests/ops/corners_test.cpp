// Inputs at the corners of the language: unusual names, signs, lists and empty axes.
#include <array>
#include <cmath>

#include "../support/check.hpp"
#include "../support/watchful.hpp"

namespace test {
namespace {

TEST_CASE("conv: the input may have an axis with the name of one of the filter's taps") {
  const auto x = input<"sw">(5, 9);
  const auto f = filter<"s">(2);
  const auto expected = oracle::conv(oracle::rename(x.values(), "s", "n"), f.values());
  check<"sw">(hd::conv(x.view, f.view), oracle::rename(expected, "n", "s"));
}

TEST_CASE("numbers: a negative number keeps its meaning beside an unsigned operand") {
  auto x = row<u32>({10, 300, 1000});
  const int minus_one = -1;
  check<"oi", i64>(
      stacked(hd::cast<i64>(x.view & ~0xFF), hd::cast<i64>(x.view + minus_one),
              hd::minimum(x.view, minus_one), x.view % -7,
              hd::cast<i64>(x.view) & ~std::size_t{0xFF}),
      {{"oi", {5, 3}}, {0, 256, 768, 9, 299, 999, -1, -1, -1, -4, -1, -1, 0, 256, 768}});

  auto total = output<"i", u32>(3);
  on_each_executor([&](const auto& executor) {
    total.store_list({20, 300, 5});
    hd::run(executor, hd::accumulate(total.view, x.view, -1, 1));
    total.require(expected_row({10, 0, 0}));
  });
}

TEST_CASE("taps: lists of mixed numbers and arrays serve, and keep double precision") {
  const auto x = row<double>({3, 6, 12});
  enum { count = 3 };
  const auto mixed = hd::taps<"i">(hd::size(count), {-0.5, 0, 0.1});
  const auto thirds = hd::taps<"i">(hd::size(3_c), std::array{1, 2, 3}) / 3;
  check<"i", double>((mixed + thirds) * x.view * 2.0L, expected_row({-1, 8, 26.4}),
                     {.tolerance = 1e-14});
}

TEST_CASE("resize: corners stay exactly aligned on an axis of millions of pixels") {
  const auto sources = hd::resize<"i">(hd::iota<"i">(2000001), hd::size(6000001), hd::nearest,
                                       hd::align_corners, hd::round_up);
  for (const int first : {1152900, 5999950}) {
    check<"i", i32>(
        hd::narrow<"i">(sources, hd::start(first), hd::size(51)),
        oracle::apply(oracle::iota('i', 51), [&](double j) { return std::ceil((first + j) / 3); }));
  }
}

TEST_CASE("pad: an empty axis that wraps can be padded again") {
  const auto x = input<"i">(0);
  check<"i">(
      hd::pad<"i">(hd::pad<"i">(x.view, hd::before(0), hd::wrap), hd::before(2), hd::fill(7)),
      expected_row({7, 7}));
}

TEST_CASE("map: a functor sees only real elements, also where later tiles are prefetched") {
  auto x = input<"chw">(410, 6, 33);
  x.randomise(1, 9);
  const auto f = filter<"rs">(5_c, 1_c);
  auto flag = output<"i", i32>(1);
  flag.store_list({0});
  check<"chw">(hd::conv(hd::map(watchful{1, static_cast<int*>(flag.origin())}, x.view), f.view),
               oracle::conv(x.values(), f.values()));
  flag.require(expected_row({0}));
}

// These names are also those of helpers inside the library.
template <class X>
auto magnitude(X x) {
  return hd::sqrt(x * x);
}

template <class X, class Factor>
auto scaled(const X& x, Factor by) {
  return x * by;
}

TEST_CASE("lookup: a user's generic functions do not clash with the library's own") {
  const auto x = row({-3, 4});
  check<"i">(scaled(magnitude(x.view), 2.0f) + magnitude(scaled(x.view, 1)), expected_row({9, 12}));
}

TEST_CASE("corners: an output whose extents are all the constant 1") {
  const auto x = input<"qc">(2_c, 2_c);
  auto out = output<"qc">(1_c, 1_c);
  check_into(out, hd::narrow<"qc">(x.view * 2, hd::start(1_c), hd::size(1_c)),
             oracle::narrow(x.values() * 2, "qc", {1, 1}, {1, 1}));
}

}  // namespace
}  // namespace test
