// Device memory, for the gpu executor.
#include <cuda_runtime.h>

#include <stdexcept>

#include "memory.hpp"

namespace test::memory {
namespace {

void require_success(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

std::string why_missing() {
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaSuccess && devices > 0) return {};
  return std::string("no GPU (") + cudaGetErrorString(status) + ")";
}

void* allocate(std::size_t bytes) {
  void* block = nullptr;
  require_success(cudaMalloc(&block, bytes));
  return block;
}

void release(void* block) { cudaFree(block); }

void* reserve(std::size_t bytes) {
  void* block = allocate(bytes);
  require_success(cudaMemset(block, 0, bytes));
  return block;
}

void unreserve(void* block, std::size_t /*bytes*/) { release(block); }

stream make_stream() {
  cudaStream_t made = nullptr;
  require_success(cudaStreamCreate(&made));
  return {made, [](void* used) {
            cudaStreamSynchronize(static_cast<cudaStream_t>(used));
            cudaStreamDestroy(static_cast<cudaStream_t>(used));
          }};
}

void upload(void* to, const void* from, std::size_t bytes) {
  require_success(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
}

void download(void* to, const void* from, std::size_t bytes) {
  require_success(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
}

void fence(const void* /*first*/, std::size_t /*bytes*/) {}
void unfence(const void* /*first*/, std::size_t /*bytes*/) {}

}  // namespace test::memory
