// Launches a kernel through the driver, by a handle that is kept.
//
// A launch through the runtime looks the kernel up each time, at a cost that grows with its name.
// The name spells out the whole expression, and the look-up would take as long as the launch.
#pragma once

#include <cuda.h>

#include <heddle/gpu/grid.hpp>
#include <heddle/gpu/runtime.cuh>

namespace heddle::detail {

/// The runtime finds these, so that a program need not link with the driver.
class driver_calls {
  template <class Function>
  static Function* find(const char* name) {
    constexpr unsigned version = 12000;
    void* found = nullptr;
    check_cuda(
        [&] { return cudaGetDriverEntryPointByVersion(name, &found, version, cudaEnableDefault); },
        "looking for ", name);
    if (found == nullptr) fail("gpu", "the NVIDIA driver has no ", name);
    return reinterpret_cast<Function*>(found);
  }

 public:
  decltype(&cuCtxGetCurrent) context = find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxGetId) context_id = find<decltype(cuCtxGetId)>("cuCtxGetId");
  decltype(&cuLaunchKernelEx) launch = find<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
  decltype(&cuGetErrorString) words = find<decltype(cuGetErrorString)>("cuGetErrorString");

  void check(CUresult status, const char* doing) const {
    if (status == CUDA_SUCCESS) return;
    const char* cause = nullptr;
    static_cast<void>(words(status, &cause));
    fail("gpu", doing, " failed: ", cause == nullptr ? "unknown error" : cause);
  }

  static const driver_calls& get() {
    static const driver_calls only;
    return only;
  }
};

/// Makes the device's own context current, if the thread has none. Returns whether it did.
inline bool enter_context() {
  const driver_calls& driver = driver_calls::get();
  CUcontext handle = nullptr;
  unsigned long long number = 0;
  // Without a handle the second call would fail, and compute-sanitizer reports each failed call.
  if (driver.context(&handle) == CUDA_SUCCESS && handle != nullptr &&
      driver.context_id(handle, &number) == CUDA_SUCCESS) {
    return false;
  }
  check_cuda([] { return cudaSetDevice(current_device()); }, "starting the device");
  return true;
}

/// One kernel's handle, in the context that launched it last. It is for one host thread.
class launcher {
 public:
  /// With no `threads` in the shape, a block has as many as the kernel's bound.
  void launch(const void* symbol, void* parameter, const launch_shape& shape, cudaStream_t stream) {
    const driver_calls& driver = driver_calls::get();
    unsigned long long context = 0;
    if (symbol != symbol_ || driver.context_id(nullptr, &context) != CUDA_SUCCESS ||
        context != context_) {
      load(symbol, shape.shared_limit);
    }
    CUlaunchAttribute early{};
    early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{.gridDimX = shape.blocks,
                                .gridDimY = 1,
                                .gridDimZ = 1,
                                .blockDimX = shape.threads == 0 ? most_threads_ : shape.threads,
                                .blockDimY = 1,
                                .blockDimZ = 1,
                                .sharedMemBytes = static_cast<unsigned>(shape.shared_bytes),
                                .hStream = stream,
                                .attrs = &early,
                                .numAttrs = waits_ ? 1U : 0U};
    driver.check(driver.launch(&config, function_, &parameter, nullptr), "launching a kernel");
  }

 private:
  /// The runtime's calls also make a context current, if the thread has none.
  void load(const void* symbol, int shared_limit) {
    symbol_ = nullptr;
    cudaFuncAttributes compiled{};
    check_cuda([&] { return cudaFuncGetAttributes(&compiled, symbol); }, "loading a kernel");
    check_cuda([&] { return cudaGetFuncBySymbol(&function_, symbol); }, "loading a kernel");
    if (shared_limit != 0) {
      // Always the device's most, so that host threads which launch one kernel agree.
      constexpr auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
      check_cuda([&] { return cudaFuncSetAttribute(symbol, limit, shared_limit); },
                 "reserving shared memory");
    }
    const driver_calls& driver = driver_calls::get();
    driver.check(driver.context_id(nullptr, &context_), "asking for the context");
    most_threads_ = static_cast<unsigned>(compiled.maxThreadsPerBlock);
    // Code for Hopper or later waits for the kernel before it by itself, so its launch can overlap
    // that kernel's end. Code for an older architecture may be running on such a device too.
    waits_ = compiled.ptxVersion >= 90;
    symbol_ = symbol;
  }

  const void* symbol_ = nullptr;  // each source file may have its own copy of a kernel
  unsigned long long context_ = 0;
  CUfunction function_ = nullptr;
  unsigned most_threads_ = 0;
  bool waits_ = false;
};

}  // namespace heddle::detail
