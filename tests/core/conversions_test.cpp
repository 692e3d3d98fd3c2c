// How values change type in a store or a cast, and that moving them keeps their bits.
#include <cmath>
#include <numeric>
#include <vector>

#include "../support/check.hpp"

namespace test {
namespace {

// Ties, and the neighbours of every integer type's limits.
std::vector<double> awkward_numbers() {
  std::vector<double> numbers{oracle::nan};
  for (const double size : {0.0, 0.25, 0.5, 0.75, 1.5, 2.5, 3.5, 1e30, oracle::infinity}) {
    numbers.insert(numbers.end(), {size, -size});
  }
  for (const int bits : {7, 8, 15, 16, 23, 31, 32, 63, 64}) {
    for (const double step : {-1024.0, -128.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0}) {
      numbers.insert(numbers.end(), {std::ldexp(1.0, bits) + step, -std::ldexp(1.0, bits) - step});
    }
  }
  return numbers;
}

template <class To, class From>
void check_store() {
  const auto x = row<From>(awkward_numbers());
  check<"i", To>(x.view, x.values());
}

std::vector<u64> every_16_bit_pattern() {
  std::vector<u64> patterns(65536);
  std::iota(patterns.begin(), patterns.end(), 0);
  return patterns;
}

// Every value of the type, the midpoint to the next one, and the nearest doubles and floats to that
// midpoint.
std::vector<double> rounding_boundaries(element type) {
  std::vector<double> numbers{oracle::nan, 1e300, -1e300, 1e-300, 65519.999, 65520};
  for (u64 bits = 0; bits < 65535; bits += 13) {
    const double middle = (type.decode(bits) + type.decode(bits + 1)) / 2;
    numbers.push_back(type.decode(bits));
    for (const double nudge : {0.0, 0x1p-23, -0x1p-23, 0x1p-50, -0x1p-50})
      numbers.push_back(middle * (1 + nudge));
  }
  return numbers;
}

TEST_CASE("store: to an integer, rounds to nearest even and saturates, and NaN gives 0") {
  const auto x = row({-1, 0.5, 1.5, 2.5, 254.5, 255.5, 300, oracle::nan, oracle::infinity});
  check<"i", u8>(x.view, expected_row({0, 0, 2, 2, 254, 255, 255, 0, 255}));
  check_store<u8, float>();
  check_store<i32, float>();
  check_store<i64, double>();
  check_store<i8, u64>();
}

// Casts one operand to each of the types. Double holds every result.
template <class From, class... To>
void check_casts() {
  const auto x = row<From>(awkward_numbers());
  const auto as = [&](element type) {
    return oracle::apply(x.values(), [&](double value) { return type.decode(type.encode(value)); });
  };
  check<"oi", double>(stacked(hd::cast<double>(hd::cast<To>(x.view))...),
                      oracle::stack('o', {as(describe<To>())...}));
}

TEST_CASE("cast: converts as a store does") {
  check_casts<float, i16, u32, u64, f16, bool>();
  check_casts<i64, u16, i32, u64, bf16, bool>();
}

TEST_CASE("halves: every value converts to float exactly") {
  auto half = input<"i", f16>(65536);
  auto brain = input<"i", bf16>(65536);
  half.store_bits(every_16_bit_pattern());
  brain.store_bits(every_16_bit_pattern());
  check<"oi">(stacked(hd::cast<float>(half.view), brain.view),
              oracle::stack('o', {half.values(), brain.values()}));
}

TEST_CASE("halves: floats and doubles round once, to nearest even") {
  const auto floats = row(rounding_boundaries(describe<f16>()));
  check<"i", f16>(floats.view, floats.values());
  const auto doubles = row<double>(rounding_boundaries(describe<bf16>()));
  check<"i", bf16>(doubles.view, doubles.values());
}

template <class T>
void check_bits_survive(const std::vector<u64>& bits) {
  const int count = static_cast<int>(bits.size());
  auto x = input<"i", T>(count);
  auto out = output<"i", T>(count + 2);
  x.store_bits(bits);
  std::vector<u64> expected{bits.back()};
  expected.insert(expected.end(), bits.rbegin(), bits.rend());
  expected.push_back(bits.front());
  on_each_executor([&](const auto& executor) {
    out.restore();
    hd::run(executor, hd::assign(out.view, hd::pad<"i">(hd::flip<"i">(x.view), hd::before(1),
                                                        hd::after(1), hd::edge)));
    CHECK(out.load_bits() == expected);
  });
}

TEST_CASE("moving data keeps its bits: NaN payloads, signed zeros and 64-bit integers") {
  check_bits_survive<f16>(every_16_bit_pattern());
  check_bits_survive<float>({0x7F800001, 0xFFC12345, 0x80000000, 0x00000001});
  check_bits_survive<i64>({0x7FFFFFFFFFFFFFFF, 0x8000000000000001, 0x0020000000000001});
}

}  // namespace
}  // namespace test
