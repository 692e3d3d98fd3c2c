// CUB's radix sort. All scatters have the same types, and so have all orderings, so a file compiles
// the kernels for each once.
#pragma once

#ifndef HEDDLE_NO_SORT
#include <cub/device/device_radix_sort.cuh>
#include <thread>
#endif
#include <heddle/gpu/runtime/driver.cuh>

namespace heddle::detail {

#ifndef HEDDLE_NO_SORT
template <class Sort>
static cudaError_t start_sort(const Sort& sort, cudaStream_t stream) {
  // CUB returns an error if this is too little, and then has launched nothing.
  auto bytes = static_cast<std::size_t>(sort.spare_bytes());
  if constexpr (Sort::has_pairs) {
    return cub::DeviceRadixSort::SortPairs(sort.spare, bytes, sort.from.keys, sort.to.keys,
                                           sort.from.payloads, sort.to.payloads, sort.length,
                                           sort.first_bit, sort.end_bit(), stream);
  } else {
    return cub::DeviceRadixSort::SortKeys(sort.spare, bytes, sort.from, sort.to,
                                          sort.rows * sort.length, sort.first_bit, sort.end_bit(),
                                          stream);
  }
}
#endif

/// `Sort` is a `radix_sort`. Without CUB no schedule that asks for one compiles.
template <class Sort>
static void sort_with_cub([[maybe_unused]] const Sort& sort, [[maybe_unused]] cudaStream_t stream) {
#ifndef HEDDLE_NO_SORT
  const auto start = [&] { return start_sort(sort, stream); };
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
