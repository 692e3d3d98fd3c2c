// Calls of the CUDA runtime, and how their failures are reported.
#pragma once

#include <cuda_runtime.h>

#include <heddle/core/error.hpp>

// Each shared library may have a CUDA runtime of its own, which alone knows that library's kernels.
// So no function that calls the runtime is exported, here or in the files that include this one.
#pragma GCC visibility push(hidden)
namespace heddle::detail {

/// What the user can do about an error, if CUDA's own words do not say.
[[gnu::cold]] inline std::string advice_for(cudaError_t status) {
  if (status == cudaErrorInsufficientDriver) return "; the NVIDIA driver is missing or too old";
  int device = 0;
  int major = 0;
  int minor = 0;
  if ((status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction) ||
      cudaGetDevice(&device) != cudaSuccess ||
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) != cudaSuccess ||
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device) != cudaSuccess) {
    return {};
  }
  return text("; this device needs a build with -arch=sm_", major, minor);
}

struct cuda_outcome {
  cudaError_t status;
  cudaError_t earlier;  // what the caller had not yet taken with cudaGetLastError
};

/// CUDA keeps one error for each thread, the latest. A failure of `call` is taken off the thread,
/// unless it has replaced one of the caller's: the caller's own check must then still fail.
template <class Call>
cuda_outcome try_cuda(const Call& call) {
  const cudaError_t earlier = cudaPeekAtLastError();
  const cudaError_t status = call();
  if (status != cudaSuccess && earlier == cudaSuccess) static_cast<void>(cudaGetLastError());
  return {status, earlier};
}

[[noreturn, gnu::cold]] inline void fail_cuda(cuda_outcome outcome,
                                              std::initializer_list<text_part> doing) {
  std::string cause = cudaGetErrorString(outcome.status) + advice_for(outcome.status);
  if (outcome.earlier != cudaSuccess && outcome.earlier != outcome.status) {
    cause += text("; an earlier CUDA call of this thread had failed too: ",
                  cudaGetErrorString(outcome.earlier));
  }
  fail("gpu", join(doing), " failed: ", cause);
}

template <class Call, class... Parts>
void check_cuda(const Call& call, const Parts&... doing) {
  const cuda_outcome outcome = try_cuda(call);
  if (outcome.status != cudaSuccess) fail_cuda(outcome, {part_of(doing)...});
}

inline int current_device() {
  int device = 0;
  check_cuda([&] { return cudaGetDevice(&device); }, "asking for the device");
  return device;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  const int device = current_device();
  int value = 0;
  check_cuda([&] { return cudaDeviceGetAttribute(&value, attribute, device); },
             "asking about the device");
  return value;
}

}  // namespace heddle::detail
#pragma GCC visibility pop
