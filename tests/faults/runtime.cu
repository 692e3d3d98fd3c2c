#include <cuda.h>

#include <bit>
#include <cstring>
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

const test::mock_runtime::block* block_at(const void* pointer) {
  for (const auto& [first, block] : mock.blocks) {
    if (pointer >= first && pointer < first + block.bytes) return &block;
  }
  return nullptr;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as the driver has it
CUresult look_up(unsigned count, CUpointer_attribute* asked, void** answers, CUdeviceptr address) {
  ++mock.lookups;
  for (const auto& [first, block] : mock.blocks) {
    const auto start = std::bit_cast<CUdeviceptr>(first);
    if (address - start >= block.bytes || block.type == cudaMemoryTypeUnregistered) continue;
    const std::map<CUpointer_attribute, CUdeviceptr> known{
        {CU_POINTER_ATTRIBUTE_DEVICE_POINTER, block.device == mock.device ? address : 0},
        {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, start},
        {CU_POINTER_ATTRIBUTE_RANGE_SIZE, block.bytes}};
    for (unsigned i = 0; i < count; ++i)
      std::memcpy(answers[i], &known.at(asked[i]), sizeof(start));
  }
  return CUDA_SUCCESS;
}

CUresult make_graph(CUgraph*, unsigned) { return CUDA_SUCCESS; }
CUresult destroy_graph(CUgraph) { return CUDA_SUCCESS; }

CUresult add_memset(CUgraphNode*, CUgraph, const CUgraphNode*, std::size_t,
                    const CUDA_MEMSET_NODE_PARAMS* wanted, CUcontext) {
  if (block_at(std::bit_cast<const void*>(wanted->dst)) != nullptr) return CUDA_SUCCESS;
  mock.needless_failures += int{!mock.is_capturing};
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult launch(const CUlaunchConfig* config, CUfunction kernel, void**, void**) {
  if (kernel != handle_here()) return CUDA_ERROR_INVALID_HANDLE;
  if (mock.faults.contains("cuLaunchKernelEx")) return CUDA_ERROR_LAUNCH_FAILED;
  ++mock.writes;
  mock.last_stream = config->hStream;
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

cudaError_t __wrap_cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool,
                                           cudaStream_t) {
  mock.last_pool = pool;
  return allocate("cudaMallocFromPoolAsync", pointer, bytes);
}

cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* wanted) {
  if (!mock.has_pools) return mock.last_error = cudaErrorNotSupported;
  return attempt("cudaMemPoolCreate", [&] {
    *pool = reinterpret_cast<cudaMemPool_t>(&mock.handles.at(wanted->location.id));
    mock.kept_bytes[*pool] = 0;
  });
}

cudaError_t __wrap_cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return attempt("cudaMemPoolSetAttribute", [&] {
    if (which == cudaMemPoolAttrReleaseThreshold)
      mock.kept_bytes.at(pool) = *static_cast<std::uint64_t*>(value);
  });
}

cudaError_t __wrap_cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) {
  return attempt("cudaThreadExchangeStreamCaptureMode", [] {});
}

cudaError_t __wrap_cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus* status,
                                            unsigned long long*, cudaGraph_t*,
                                            const cudaGraphNode_t**, const cudaGraphEdgeData**,
                                            std::size_t*) {
  return attempt("cudaStreamGetCaptureInfo", [&] {
    *status = mock.is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  });
}

cudaError_t __wrap_cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return attempt("cudaStreamGetId", [&] { *id = reinterpret_cast<std::uintptr_t>(stream); });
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
  const std::map<cudaDeviceAttr, int> values{
      {cudaDevAttrComputeCapabilityMajor, 8},
      {cudaDevAttrComputeCapabilityMinor, 6},
      {cudaDevAttrMemoryPoolsSupported, int{mock.has_pools}},
      {cudaDevAttrPageableMemoryAccess, int{mock.reaches_pageable}}};
  return attempt("cudaDeviceGetAttribute", [&] { *value = values.at(which); });
}

cudaError_t __wrap_cudaPointerGetAttributes(cudaPointerAttributes* found, const void* pointer) {
  return attempt("cudaPointerGetAttributes", [&] {
    ++mock.lookups;
    *found = {};
    const auto* const block = block_at(pointer);
    if (block == nullptr || block->type == cudaMemoryTypeUnregistered) return;
    found->type = block->type;
    found->device = block->device;
    if (block->device == mock.device && mock.has_context)
      found->devicePointer = const_cast<void*>(pointer);
  });
}

cudaError_t __wrap_cudaGetDriverEntryPointByVersion(const char* name, void** found, unsigned,
                                                    unsigned long long,
                                                    cudaDriverEntryPointQueryResult*) {
  const std::map<std::string, void*> calls{
      {"cuCtxGetCurrent", reinterpret_cast<void*>(current_context)},
      {"cuCtxGetId", reinterpret_cast<void*>(context_id)},
      {"cuLaunchKernelEx", reinterpret_cast<void*>(launch)},
      {"cuGraphCreate", reinterpret_cast<void*>(make_graph)},
      {"cuGraphDestroy", reinterpret_cast<void*>(destroy_graph)},
      {"cuGraphAddMemsetNode", reinterpret_cast<void*>(add_memset)},
      {"cuPointerGetAttributes", reinterpret_cast<void*>(look_up)},
      {"cuGetErrorString", reinterpret_cast<void*>(error_string)}};
  return attempt("cudaGetDriverEntryPointByVersion", [&] { *found = calls.at(name); });
}

// Its name in a file whose default stream is the thread's.
cudaError_t __wrap_cudaGetDriverEntryPointByVersion_ptsz(const char* name, void** found,
                                                         unsigned version, unsigned long long flags,
                                                         cudaDriverEntryPointQueryResult* result) {
  return __wrap_cudaGetDriverEntryPointByVersion(name, found, version, flags, result);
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
