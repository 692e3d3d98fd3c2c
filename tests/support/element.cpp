// Conversions between double and each element type, from the formats' definitions.
#include "element.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace test {
namespace {

constexpr std::uint64_t ones(int count) { return ~std::uint64_t{0} >> (64 - count); }

// An IEEE 754 binary format narrower than double.
struct format {
  int width;
  int fraction_bits;

  int exponent_bits() const { return width - 1 - fraction_bits; }
  int least_exponent() const { return 2 - (1 << (exponent_bits() - 1)); }
  std::uint64_t infinity() const { return ones(exponent_bits()) << fraction_bits; }

  std::uint64_t encode(double value) const {
    if (std::isnan(value)) return ones(width);
    const std::uint64_t sign = std::signbit(value) ? std::uint64_t{1} << (width - 1) : 0;
    if (std::isinf(value)) return sign | infinity();
    const int exponent = std::max(std::ilogb(value), least_exponent());
    const double steps = std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent));
    const auto below = static_cast<std::uint64_t>(exponent - least_exponent()) << fraction_bits;
    return sign | std::min(below + static_cast<std::uint64_t>(steps), infinity());
  }

  double decode(std::uint64_t bits) const {
    const double sign = (bits >> (width - 1)) != 0 ? -1 : 1;
    const std::uint64_t magnitude = bits & ones(width - 1);
    if (magnitude > infinity()) return std::numeric_limits<double>::quiet_NaN();
    if (magnitude == infinity()) return sign * std::numeric_limits<double>::infinity();
    const int binade = std::max(static_cast<int>(magnitude >> fraction_bits) - 1, 0);
    const std::uint64_t steps = magnitude - (static_cast<std::uint64_t>(binade) << fraction_bits);
    return sign * std::ldexp(static_cast<double>(steps), binade + least_exponent() - fraction_bits);
  }
};

}  // namespace

std::uint64_t element::encode(double value) const {
  const int width = 8 * bytes;
  if (kind == family::boolean) return value != 0 ? 1 : 0;
  if (kind == family::floating) {
    return bytes == 8 ? std::bit_cast<std::uint64_t>(value)
                      : format{width, fraction_bits}.encode(value);
  }
  const double whole = std::isnan(value) ? 0 : std::nearbyint(value);
  const int value_bits = kind == family::signed_integer ? width - 1 : width;
  const double limit = std::ldexp(1.0, value_bits);
  if (whole >= limit) return ones(value_bits);
  if (kind == family::unsigned_integer) return static_cast<std::uint64_t>(std::max(whole, 0.0));
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::max(whole, -limit))) &
         ones(width);
}

double element::decode(std::uint64_t bits) const {
  const int width = 8 * bytes;
  if (kind == family::floating) {
    return bytes == 8 ? std::bit_cast<double>(bits) : format{width, fraction_bits}.decode(bits);
  }
  if (kind != family::signed_integer) return static_cast<double>(bits);
  return static_cast<double>(static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width));
}

}  // namespace test
