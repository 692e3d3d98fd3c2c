#include <utility>

#include "runtime.hpp"

using test::mock;

namespace {

// As in CUDA, a failure replaces the thread's last error, and a success leaves it.
template <class Effect>
cudaError_t attempt(const char* call, const Effect& effect) {
  for (const char* name : {"*", call}) {
    if (mock.faults.contains(name)) return mock.last_error = mock.faults.at(name);
  }
  effect();
  return cudaSuccess;
}

cudaError_t allocate(const char* call, void** pointer, std::size_t bytes) {
  return attempt(call, [&] {
    char* const first = new char[bytes];
    mock.blocks[first] = {bytes, mock.device};
    *pointer = first;
  });
}

cudaError_t release(void* pointer) {
  if (mock.blocks.erase(static_cast<char*>(pointer)) == 0) {
    return mock.last_error = cudaErrorInvalidValue;
  }
  delete[] static_cast<char*>(pointer);
  return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {

cudaError_t __wrap_cudaPeekAtLastError() { return mock.last_error; }
cudaError_t __wrap_cudaGetLastError() { return std::exchange(mock.last_error, cudaSuccess); }
cudaError_t __wrap_cudaFree(void* pointer) { return release(pointer); }
cudaError_t __wrap_cudaFreeAsync(void* pointer, cudaStream_t) { return release(pointer); }

cudaError_t __wrap_cudaMalloc(void** pointer, std::size_t bytes) {
  return allocate("cudaMalloc", pointer, bytes);
}

cudaError_t __wrap_cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t) {
  return allocate("cudaMallocAsync", pointer, bytes);
}

cudaError_t __wrap_cudaGetDevice(int* device) {
  return attempt("cudaGetDevice", [&] { *device = mock.device; });
}

// Its devices have compute capability 8.6.
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  return attempt("cudaDeviceGetAttribute",
                 [&] { *value = which == cudaDevAttrComputeCapabilityMajor ? 8 : 6; });
}

cudaError_t __wrap_cudaPointerGetAttributes(cudaPointerAttributes* found, const void* pointer) {
  return attempt("cudaPointerGetAttributes", [&] {
    *found = {};
    for (const auto& [first, block] : mock.blocks) {
      if (pointer < first || pointer >= first + block.bytes) continue;
      found->type = cudaMemoryTypeDevice;
      found->device = block.device;
      if (block.device == mock.device) found->devicePointer = const_cast<void*>(pointer);
    }
  });
}

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t*, const void*, void**) {
  return attempt("cudaLaunchKernelExC", [] { ++mock.writes; });
}

cudaError_t __wrap_cudaMemcpyAsync(void*, const void*, std::size_t, cudaMemcpyKind, cudaStream_t) {
  return attempt("cudaMemcpyAsync", [] { ++mock.writes; });
}

cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t) {
  return attempt("cudaStreamSynchronize", [] {});
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
