// The executor of a program that has one source for both: gpu under nvcc, and else cpu.
#pragma once

#include <heddle/heddle.hpp>

#ifdef __CUDACC__
#include <heddle/gpu.cuh>
#endif

namespace examples {

#ifdef __CUDACC__
using executor = heddle::gpu;
#else
using executor = heddle::cpu;
#endif

}  // namespace examples
