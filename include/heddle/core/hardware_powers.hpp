// A GPU's own powers and logarithms of two, which are one instruction each. They are off by about
// 2^-22, and take any number under 2^-126 for 0.
#pragma once

#include <heddle/core/config.hpp>

namespace heddle::detail {

#ifdef __CUDA_ARCH__
HEDDLE_DETAIL_DEVICE float hardware_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

HEDDLE_DETAIL_DEVICE float hardware_log2(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#endif

}  // namespace heddle::detail
