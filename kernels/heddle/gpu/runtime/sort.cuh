// CUB's radix sort. Every sort has the same types, so a file compiles its kernels once.
#pragma once

#ifndef HEDDLE_NO_SORT
#include <cub/device/device_radix_sort.cuh>
#endif
#include <heddle/gpu/runtime/calls.cuh>

namespace heddle::detail {

/// `Sort` is a `radix_sort`. Without CUB no schedule that asks for one compiles.
template <class Sort>
static void sort_with_cub([[maybe_unused]] const Sort& sort, [[maybe_unused]] cudaStream_t stream) {
#ifndef HEDDLE_NO_SORT
  // CUB returns an error if this is too little, and then has launched nothing.
  auto bytes = static_cast<std::size_t>(sort.spare_bytes());
  check_cuda(
      [&] {
        return cub::DeviceRadixSort::SortKeys(sort.spare, bytes, sort.from, sort.to,
                                              sort.rows * sort.length, sort.first_bit, sort.end_bit,
                                              stream);
      },
      "sorting");
#endif
}

}  // namespace heddle::detail
