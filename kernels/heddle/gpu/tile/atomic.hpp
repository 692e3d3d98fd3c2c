// Integer atomics for kernels, in device or shared memory. The emulator runs one thread at a time.
#pragma once

#include <cstdint>
#include <heddle/core/config.hpp>
#include <type_traits>

namespace heddle::detail {

/// Returns what was there before.
template <class T>
HEDDLE_DETAIL_INLINE T atomic_add(T* place, T value) {
#ifdef __CUDA_ARCH__
  using word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  return static_cast<T>(atomicAdd(reinterpret_cast<word*>(place), static_cast<word>(value)));
#else
  const T before = *place;
  *place = before + value;
  return before;
#endif
}

/// Stores `value` if the place has 0, and returns what it has then.
HEDDLE_DETAIL_INLINE std::uint64_t claim(std::uint64_t* place, std::uint64_t value) {
#ifdef __CUDA_ARCH__
  const std::uint64_t before = atomicCAS(reinterpret_cast<unsigned long long*>(place), 0, value);
  return before == 0 ? value : before;
#else
  if (*place == 0) *place = value;
  return *place;
#endif
}

}  // namespace heddle::detail
