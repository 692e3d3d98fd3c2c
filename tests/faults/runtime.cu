#include <cuda.h>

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

// Each device has one context, and a kernel's handle says in which it was loaded.
CUfunction handle_here() { return reinterpret_cast<CUfunction>(&mock.handles.at(mock.device)); }

CUresult current_context(CUcontext* found) {
  *found = mock.has_context ? reinterpret_cast<CUcontext>(handle_here()) : nullptr;
  return CUDA_SUCCESS;
}

CUresult context_id(CUcontext, unsigned long long* id) {
  *id = mock.device;
  mock.needless_failures += int{!mock.has_context};
  return mock.has_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult launch(const CUlaunchConfig*, CUfunction kernel, void**, void**) {
  if (kernel != handle_here()) return CUDA_ERROR_INVALID_HANDLE;
  if (mock.faults.contains("cuLaunchKernelEx")) return CUDA_ERROR_LAUNCH_FAILED;
  ++mock.writes;
  return CUDA_SUCCESS;
}

CUresult error_string(CUresult status, const char** words) {
  *words = cudaGetErrorString(static_cast<cudaError_t>(status));
  return CUDA_SUCCESS;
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

cudaError_t __wrap_cudaSetDevice(int device) {
  return attempt("cudaSetDevice", [&] {
    mock.device = device;
    mock.has_context = true;
  });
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
      if (block.device == mock.device && mock.has_context)
        found->devicePointer = const_cast<void*>(pointer);
    }
  });
}

cudaError_t __wrap_cudaGetDriverEntryPointByVersion(const char* name, void** found, unsigned,
                                                    unsigned long long,
                                                    cudaDriverEntryPointQueryResult*) {
  const std::map<std::string, void*> calls{
      {"cuCtxGetCurrent", reinterpret_cast<void*>(current_context)},
      {"cuCtxGetId", reinterpret_cast<void*>(context_id)},
      {"cuLaunchKernelEx", reinterpret_cast<void*>(launch)},
      {"cuGetErrorString", reinterpret_cast<void*>(error_string)}};
  return attempt("cudaGetDriverEntryPointByVersion", [&] { *found = calls.at(name); });
}

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes* found, const void*) {
  return attempt("cudaFuncGetAttributes", [&] { *found = {}; });
}

cudaError_t __wrap_cudaGetFuncBySymbol(cudaFunction_t* found, const void*) {
  return attempt("cudaGetFuncBySymbol", [&] {
    *found = handle_here();
    ++mock.loads;
  });
}

cudaError_t __wrap_cudaMemcpyAsync(void*, const void*, std::size_t, cudaMemcpyKind, cudaStream_t) {
  return attempt("cudaMemcpyAsync", [] { ++mock.writes; });
}

cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t) {
  return attempt("cudaStreamSynchronize", [] {});
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
