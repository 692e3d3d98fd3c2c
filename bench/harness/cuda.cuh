// The CUDA runtime as the harness uses it: errors as exceptions, owned memory, and flat loops.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace bench {

inline void require(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
  }
}

// `count` uninitialised elements of device memory.
template <class T>
std::shared_ptr<T> allocate(std::int64_t count) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), [](T* owned) { cudaFree(owned); }};
}

// The harness's kernels stride over their elements with this grid, which fills any current GPU.
constexpr int grid_blocks = 2048;
constexpr int block_threads = 256;
constexpr int grid_threads = grid_blocks * block_threads;

__device__ inline std::int64_t thread_in_grid() {
  return std::int64_t{blockIdx.x} * block_threads + threadIdx.x;
}

// The number in this place of the SplitMix64 sequence that `seed` starts.
__host__ __device__ inline std::uint64_t mixed(std::uint64_t seed, std::int64_t place) {
  std::uint64_t bits = seed + static_cast<std::uint64_t>(place) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  return (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
}

}  // namespace bench
