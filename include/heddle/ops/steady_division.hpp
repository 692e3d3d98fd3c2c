// Divisions in a loop whose divisor stays the same, as products with its reciprocal.
#pragma once

#include <cmath>
#include <heddle/core/rounded.hpp>
#include <heddle/nodes/elementwise.hpp>

namespace heddle::detail {

/// For a number whose reciprocal is normal. The GPU's own division has a branch, which keeps it
/// from being taken out of a loop.
HEDDLE_DETAIL_INLINE float reciprocal_of(float x) {
#ifdef __CUDA_ARCH__
  const float rough = __fdividef(1, x);
  const float refined = std::fma(std::fma(-x, rough, 1.0F), rough, rough);
  return is_nan(refined) ? rough : refined;  // for 0 and infinity
#else
  return 1 / x;
#endif
}

/// What a division needs of its divisor alone. The scale keeps the reciprocal within range.
struct steady_divisor {
  float scale;
  float scaled;
  float reciprocal;

  HEDDLE_DETAIL_INLINE explicit steady_divisor(float b)
      : scale(scale_for(std::fabs(b))), scaled(b * scale), reciprocal(reciprocal_of(scaled)) {}

 private:
  HEDDLE_DETAIL_INLINE static float scale_for(float magnitude) {
    const float shrink = magnitude > 0x1p100F ? 0x1p-32F : 1;
    return magnitude < 0x1p-100F ? 0x1p32F : shrink;
  }
};

/// The product with the reciprocal, corrected by its exact remainder as in the GPU's own division.
HEDDLE_DETAIL_INLINE float corrected_quotient(float a, float b, float reciprocal) {
  const float rough = a * reciprocal;
  const float corrected = std::fma(std::fma(-rough, b, a), reciprocal, rough);
  // The test fails for 0 and for what is not finite, where the product is right as it is.
  return std::fabs(corrected) > 0 ? corrected : rough;
}

/// a / b in six instructions. Its last bit can differ if `a` or the quotient is under 1e-30.
struct steady_divide {
  HEDDLE_DETAIL_INLINE float operator()(float a, float b) const {
    const steady_divisor by(b);
    return corrected_quotient(a * by.scale, by.scaled, by.reciprocal);
  }
};

/// A gradient is not rounded exactly in any case, so this leaves out the correction.
struct steady_quotient {
  HEDDLE_DETAIL_INLINE float operator()(float a, float b) const {
    const steady_divisor by(b);
    return a * by.scale * by.reciprocal;
  }
};

struct steady_sparing_quotient {
  HEDDLE_DETAIL_INLINE float operator()(float a, float b) const {
    const float quotient = steady_quotient{}(a, b);
    return a == 0 ? a : quotient;
  }
};

/// For lanes that share their divisor. The correction keeps it equal to what single lanes give.
struct shared_sparing_quotient {
  HEDDLE_DETAIL_INLINE float operator()(float a, float b) const {
    const float quotient = steady_divide{}(a, b);
    return a == 0 ? 0 : quotient;
  }
};

template <>
struct in_haste<steady_sparing_quotient> : std::type_identity<steady_quotient> {};

}  // namespace heddle::detail
