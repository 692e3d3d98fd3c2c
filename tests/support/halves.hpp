// CUDA's half types. The library handles them as 16 bits, so stand-ins serve without CUDA.
#pragma once

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half {
  std::uint16_t bits;
};
struct __nv_bfloat16 {
  std::uint16_t bits;
};
// NOLINTEND(bugprone-reserved-identifier)
#endif
