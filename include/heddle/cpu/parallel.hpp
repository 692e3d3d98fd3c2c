// The cpu executor's one loop: over every point of a box, on all cores where OpenMP is on.
#pragma once

#include <atomic>
#include <exception>
#include <heddle/core/dims.hpp>
#include <heddle/core/lanes.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace heddle::detail {

/// Lanes of one evaluation on the host: a 64-byte line of floats.
inline constexpr int host_lanes = 16;

/// A thread takes about this many elements at a time, which is worth waking it for.
inline constexpr index batch_elements = 1 << 15;

inline index most_threads() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

/// `f(coordinates)` for `count` points of `box` in order, from the one numbered `first`.
template <class Box, class F>
void for_each_point(const Box& box, index first, index count, const F& f) {
  pack<index, Box::rank> here{};
  for (int i = Box::rank - 1; i >= 0 && count > 0; --i) {
    here.values[i] = first % box.values[i];
    first /= box.values[i];
  }
  for (; count > 0; --count) {
    f(here);
    for (int i = Box::rank - 1; i >= 0 && ++here.values[i] == box.values[i]; --i)
      here.values[i] = 0;
  }
}

/// `f(b)` for each `b` below `batches`. An exception may not leave a parallel loop, so
/// it is thrown afterwards: that of the first batch to have one, as in a plain loop.
template <class F>
void for_each_batch(index batches, const F& f) {
#ifdef _OPENMP
  std::atomic<index> failed = batches;
  std::exception_ptr failure;
#pragma omp parallel for schedule(static) if (batches > 1)
  for (index b = 0; b < batches; ++b) {
    try {
      if (b < failed) f(b);
    } catch (...) {
#pragma omp critical(heddle_failure)
      if (b < failed) {
        failed = b;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
#else
  for (index b = 0; b < batches; ++b) f(b);
#endif
}

/// `f(coordinates)` for each point of `box`, each of which stands for about `elements` of work.
template <class Box, class F>
void for_each_in_parallel(const Box& box, index elements, const F& f) {
  const index count = element_count("run", box);
  const index batch = ceil_div(batch_elements, greater<index>(elements, 1));
  for_each_batch(ceil_div(count, batch), [&](index b) {
    for_each_point(box, b * batch, lesser(batch, count - (b * batch)), f);
  });
}

}  // namespace heddle::detail
