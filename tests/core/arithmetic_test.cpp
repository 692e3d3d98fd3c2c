// The types that arithmetic works in, and what follows from them.
#include <cmath>
#include <type_traits>
#include <utility>

#include "../support/check.hpp"

namespace test {
namespace {

template <class T>
using image_of = decltype(hd::view<"hw">(std::declval<const T*>(), 1, 1));

template <class Expression, class T>
constexpr bool gives = std::is_same_v<typename Expression::value_type, T>;

template <class A, class B>
using sum_of = decltype(std::declval<image_of<A>>() + std::declval<image_of<B>>());

static_assert(gives<sum_of<f16, f16>, float>);
static_assert(gives<sum_of<bf16, f16>, float>);
static_assert(gives<sum_of<float, double>, double>);
static_assert(gives<sum_of<i64, float>, float>);
static_assert(gives<sum_of<u8, u8>, i32>);
static_assert(gives<sum_of<i16, i64>, i64>);

template <class T>
image_of<T> some_image();

static_assert(gives<decltype(0.299 * some_image<float>()), float>);
static_assert(gives<decltype(0.299 * some_image<f16>()), float>);
static_assert(gives<decltype(0.299 * some_image<u8>()), float>);
static_assert(gives<decltype(0.299F * some_image<double>()), double>);
static_assert(gives<decltype(some_image<i32>() / some_image<i32>()), float>);
static_assert(gives<decltype(hd::floor_div(some_image<u8>(), 2)), i32>);
static_assert(gives<decltype(some_image<float>() < 1), bool>);
static_assert(gives<decltype(hd::cast<bf16>(some_image<float>())), bf16>);
static_assert(
    gives<decltype(hd::pad<"w">(some_image<f16>(), hd::before(1), hd::after(1), hd::fill(0.5))),
          f16>);
static_assert(gives<decltype(hd::resize(some_image<u8>(), hd::scale(2), hd::nearest)), u8>);
static_assert(
    gives<decltype(hd::conv(some_image<u8>(), hd::rename<"hw", "rs">(some_image<i8>()))), float>);
static_assert(
    gives<decltype(hd::conv(some_image<f16>(), hd::rename<"hw", "rs">(some_image<f16>()))), float>);
static_assert(
    gives<decltype(hd::conv(some_image<float>(), hd::taps<"s">(hd::size(2_c), {0.5, 0.5}))),
          float>);
static_assert(
    gives<decltype(hd::col2im(hd::im2col(some_image<f16>(), hd::window(2, 2)), hd::size(4, 4))),
          float>);
static_assert(
    gives<decltype(hd::col2im(hd::im2col(some_image<u8>(), hd::window(2, 2)), hd::size(4, 4))),
          i64>);

TEST_CASE("numbers: arithmetic on halves works in float") {
  const auto x = row<f16>({2048, 60000, -60000});
  check<"i", f16>((x.view + x.view + 1) - x.view - x.view, expected_row({1, 1, 1}));
}

TEST_CASE("numbers: arithmetic on bytes neither wraps nor truncates") {
  const auto a = row<u8>({255, 0, 7, 200});
  const auto b = row<u8>({255, 255, 2, 16});
  check<"oi">(stacked(a.view * b.view, a.view - b.view, -a.view, a.view / b.view, 0.5 * a.view),
              oracle::stack('o', {a.values() * b.values(), a.values() - b.values(), 0 - a.values(),
                                  a.values() / b.values(), 0.5 * a.values()}),
              {.tolerance = 1e-7});
}

TEST_CASE("numbers: a double operand keeps double precision, for plain numbers too") {
  auto x = input<"i", double>(50);
  x.randomise_reals(1, 2);
  check<"i", double>(
      hd::sqrt(x.view) * 0.1 + hd::exp(x.view),
      oracle::apply(x.values(), [](double v) { return (std::sqrt(v) * 0.1) + std::exp(v); }),
      {.tolerance = 1e-14});
}

TEST_CASE("numbers: floor_div and % floor, and give 0 for a zero divisor") {
  const auto a = row<i32>({7, -7, 7, -7, 6, -6, 0, 5, -2147483648.0, 2147483647});
  const auto b = row<i32>({2, 2, -2, -2, 3, 3, -4, 0, 3, -1});
  check<"oi", i32>(
      stacked(hd::floor_div(a.view, b.view), a.view % b.view),
      oracle::stack('o', {expected_row({3, -4, -4, 3, 2, -2, 0, 0, -715827883, -2147483647}),
                          expected_row({1, 1, -1, -1, 0, 0, 0, 0, 1, 0})}));

  const auto x = row({7.5, -7.5, 7.5, -7.5, 6});
  const auto y = row({2, 2, -2, -2, -3});
  check<"oi">(stacked(hd::floor_div(x.view, y.view), x.view % y.view),
              oracle::stack('o', {expected_row({3, -4, -4, 3, -2}),
                                  expected_row({1.5, 0.5, -0.5, -1.5, 0})}));
}

TEST_CASE("numbers: NaN passes through relu, clamp, minimum and maximum") {
  const auto x = row({oracle::nan, 5});
  const auto nan_then = [](double value) { return expected_row({oracle::nan, value}); };
  check<"oi">(stacked(hd::relu(x.view), hd::leaky_relu(x.view), hd::clamp(x.view, 0, 1),
                      hd::minimum(x.view, 2), hd::minimum(2, x.view), hd::maximum(x.view, 7),
                      hd::maximum(7, x.view)),
              oracle::stack('o', {nan_then(5), nan_then(5), nan_then(1), nan_then(2), nan_then(2),
                                  nan_then(7), nan_then(7)}));
}

}  // namespace
}  // namespace test
