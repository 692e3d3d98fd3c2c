// Conversions between `float` and the two 16-bit floating types. Those are only declared here, and
// handled as bits, so that heddle needs neither CUDA's headers nor their operators.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <heddle/core/config.hpp>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are CUDA's
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace heddle::detail {

template <class T>
concept half_type = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class To, class From>
HEDDLE_DETAIL_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

HEDDLE_DETAIL_INLINE float binary16_to_float(std::uint16_t bits) {
#ifdef __CUDA_ARCH__
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(bits));
  return result;
#else
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const std::uint32_t magnitude = bits & 0x7fffU;
  if (magnitude >= 0x7c00U) return same_bits<float>(sign | 0x7f800000U | (magnitude << 13U));
  const float value = magnitude < 0x400U ? static_cast<float>(magnitude) * 0x1p-24F
                                         : same_bits<float>((magnitude << 13U) + (112U << 23U));
  return sign != 0 ? -value : value;
#endif
}

/// `bits` without its `count` lowest bits, rounded to nearest with ties to even.
HEDDLE_DETAIL_INLINE std::uint32_t drop_bits(std::uint32_t bits, unsigned count) {
  return (bits + ((1U << (count - 1)) - 1) + ((bits >> count) & 1U)) >> count;
}

HEDDLE_DETAIL_INLINE std::uint16_t float_to_binary16(float value) {
#ifdef __CUDA_ARCH__
  std::uint16_t result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(value));
  return result;
#else
  const auto bits = same_bits<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffffU;
  const std::uint32_t exponent = magnitude >> 23U;
  if (magnitude > 0x7f800000U) return 0x7fff;
  std::uint32_t result = 0;
  if (exponent > 142) {
    result = 0x7c00;
  } else if (exponent > 112) {
    result = drop_bits(magnitude - (112U << 23U), 13);
  } else if (exponent > 101) {  // subnormal
    result = drop_bits((magnitude & 0x7fffffU) | 0x800000U, 126 - exponent);
  }
  return static_cast<std::uint16_t>(((bits >> 16U) & 0x8000U) | result);
#endif
}

HEDDLE_DETAIL_INLINE std::uint16_t float_to_bfloat16(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint16_t result;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result) : "f"(value));
  return result;
#else
  const auto bits = same_bits<std::uint32_t>(value);
  const bool nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return static_cast<std::uint16_t>(nan ? 0x7fffU : drop_bits(bits, 16));
#endif
}

template <half_type Half>
HEDDLE_DETAIL_INLINE float half_to_float(const Half& value) {
  const auto bits = same_bits<std::uint16_t>(value);
  if constexpr (std::is_same_v<Half, __half>) {
    return binary16_to_float(bits);
  } else {
    return same_bits<float>(std::uint32_t{bits} << 16U);
  }
}

template <half_type Half>
HEDDLE_DETAIL_INLINE Half float_to_half(float value) {
  if constexpr (std::is_same_v<Half, __half>) {
    return same_bits<Half>(float_to_binary16(value));
  } else {
    return same_bits<Half>(float_to_bfloat16(value));
  }
}

/// `value` as a float whose last bit is set if anything was lost, so that rounding the result to a
/// half type equals rounding `value` once.
HEDDLE_DETAIL_INLINE float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto back = static_cast<double>(nearest);
  if (back == value || std::isnan(value)) return nearest;
  const bool away_from_zero = (back > value) == (value > 0);
  return same_bits<float>((same_bits<std::uint32_t>(nearest) - (away_from_zero ? 1U : 0U)) | 1U);
}

}  // namespace heddle::detail
