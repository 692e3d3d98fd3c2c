// CUB's radix sort. Every sort has the same types, so a file compiles its kernels once.
#pragma once

#ifndef HEDDLE_NO_SORT
#include <cub/device/device_radix_sort.cuh>
#include <thread>
#endif
#include <heddle/gpu/runtime/driver.cuh>

namespace heddle::detail {

/// `Sort` is a `radix_sort`. Without CUB no schedule that asks for one compiles.
template <class Sort>
static void sort_with_cub([[maybe_unused]] const Sort& sort, [[maybe_unused]] cudaStream_t stream) {
#ifndef HEDDLE_NO_SORT
  const auto start = [&] {
    // CUB returns an error if this is too little, and then has launched nothing.
    auto bytes = static_cast<std::size_t>(sort.spare_bytes());
    return cub::DeviceRadixSort::SortKeys(sort.spare, bytes, sort.from, sort.to,
                                          sort.rows * sort.length, sort.first_bit, sort.end_bit,
                                          stream);
  };
  if (cudaPeekAtLastError() == cudaSuccess) return check_cuda(start, "sorting");

  // CUB would take the caller's pending error, and fail with it. Another thread has none. But it
  // has its own per-thread stream, so that one is waited for on both sides.
  const auto settle = [&] {
    return stream == cudaStreamPerThread ? cudaStreamSynchronize(stream) : cudaSuccess;
  };
  check_cuda(settle, "sorting");
  const driver_calls& driver = driver_calls::get();
  auto* const enter = driver_calls::find<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  CUcontext context = nullptr;
  driver.check(driver.context(&context), "asking for the context");
  CUresult entered = CUDA_SUCCESS;
  cudaError_t status = cudaSuccess;
  std::thread([&] {
    entered = enter(context);
    if (entered == CUDA_SUCCESS) status = start();
    if (status == cudaSuccess) status = settle();
  }).join();
  driver.check(entered, "sorting");
  check_cuda([&] { return status; }, "sorting");
#endif
}

}  // namespace heddle::detail
