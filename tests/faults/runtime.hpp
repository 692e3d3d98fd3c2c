// A stand-in for the calls of the CUDA runtime that heddle makes, which can be told to fail. It
// counts launches and runs none. The linker's --wrap puts it in the place of the real one.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace test {

struct mock_runtime {
  struct block {
    std::size_t bytes;
    int device;
    cudaMemoryType type = cudaMemoryTypeDevice;  // unregistered, if a graph has yet to allocate it
  };

  std::map<std::string, cudaError_t> faults;  // by the name of the call; "*" stands for all
  std::map<char*, block> blocks;
  cudaError_t last_error = cudaSuccess;
  int device = 0;
  bool has_context = true;
  bool is_capturing = false;
  bool has_pools = true;
  bool reaches_pageable = false;
  std::map<cudaMemPool_t, std::uint64_t> kept_bytes;  // the release threshold of each pool
  cudaMemPool_t last_pool = nullptr;                  // that was allocated from
  cudaStream_t last_stream = nullptr;                 // of a launch
  std::array<char, 8> handles{};                      // a place for each device
  int loads = 0;                                      // of kernels
  int lookups = 0;                                    // of pointers
  int writes = 0;                                     // launches and copies
  int needless_failures = 0;  // of calls that heddle could have known would fail
};

inline mock_runtime mock;

}  // namespace test
