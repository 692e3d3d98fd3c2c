// The calls of the CUDA driver for which the runtime has no match, or only one that is slower or
// would replace the user's last error.
#pragma once

#include <cuda.h>

#include <heddle/gpu/runtime/calls.cuh>

#pragma GCC visibility push(hidden)
namespace heddle::detail {

/// The runtime finds these, so that a program need not link with the driver. A stream that is
/// given to them is never 0, so it does not matter for which default stream they were found.
struct driver_calls {
  [[gnu::cold, gnu::noinline]] static void* address_of(const char* name) {
    constexpr unsigned version = 12000;
    void* found = nullptr;
    check_cuda(
        [&] { return cudaGetDriverEntryPointByVersion(name, &found, version, cudaEnableDefault); },
        "looking for ", name);
    if (found == nullptr) fail("gpu", "the NVIDIA driver has no ", name);
    return found;
  }

  template <class Function>
  static Function* find(const char* name) {
    return reinterpret_cast<Function*>(address_of(name));
  }

  decltype(&cuCtxGetCurrent) context = find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxGetId) context_id = find<decltype(cuCtxGetId)>("cuCtxGetId");
  decltype(&cuLaunchKernelEx) launch = find<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
  decltype(&cuGraphCreate) make_graph = find<decltype(cuGraphCreate)>("cuGraphCreate");
  decltype(&cuGraphDestroy) destroy_graph = find<decltype(cuGraphDestroy)>("cuGraphDestroy");
  decltype(&cuGraphAddMemsetNode) add_memset =
      find<decltype(cuGraphAddMemsetNode)>("cuGraphAddMemsetNode");
  decltype(&cuPointerGetAttributes) look_up =
      find<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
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

/// Makes the device's own context current, if the thread has none. Returns the number of the
/// thread's context, which no other ever has, not even after `cudaDeviceReset`.
inline unsigned long long enter_context() {
  const driver_calls& driver = driver_calls::get();
  CUcontext handle = nullptr;
  unsigned long long number = 0;
  // Without a handle the second call would fail, and compute-sanitizer reports each failed call.
  if (driver.context(&handle) != CUDA_SUCCESS || handle == nullptr ||
      driver.context_id(handle, &number) != CUDA_SUCCESS) {
    check_cuda([] { return cudaSetDevice(current_device()); }, "starting the device");
    driver.check(driver.context_id(nullptr, &number), "asking for the context");
  }
  return number;
}

}  // namespace heddle::detail
#pragma GCC visibility pop
