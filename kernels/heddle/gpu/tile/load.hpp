// Brings packs into shared memory. Copies run in the background and take no registers, so a thread
// can have many on their way. A thread that reads back only its own packs needs no barrier.
#pragma once

#include <cstring>
#include <heddle/gpu/tile/grid.hpp>
#include <heddle/graph/overlap.hpp>
#include <heddle/nodes/leaf.hpp>

namespace heddle::detail {

/// A warp's copies are faster if they start at a multiple of this in shared memory.
inline constexpr int copy_alignment = 128;

/// Both places are aligned to `Bytes`, which is 4, 8 or 16. Unless `is_cached`, a whole vector
/// bypasses the first-level cache.
template <int Bytes>
HEDDLE_DETAIL_INLINE void start_copy(void* shared, const void* global,
                                     [[maybe_unused]] bool is_cached = false) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if (Bytes == vector_bytes && !is_cached) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global), "n"(Bytes)
                 : "memory");
  }
#else
  *static_cast<word_group<Bytes / 4>*>(shared) = *static_cast<const word_group<Bytes / 4>*>(global);
#endif
}

/// So many copies, whose places are evenly spaced.
template <int Bytes, class To, class From>
HEDDLE_DETAIL_INLINE void start_copies(To* shared, int shared_step, const From* global,
                                       index global_step, int count, bool is_cached = false) {
  constexpr int batch = 4;
  const auto copy_next = [&](bool cached) {
    start_copy<Bytes>(shared, global, cached);
    shared = opaque_shared(moved_by(shared, shared_step));
    global = opaque(moved_by(global, global_step));
  };
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (; count >= batch && !is_cached; count -= batch) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < batch; ++i) copy_next(false);
  }
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (; count > 0; --count) copy_next(is_cached);
}

/// Closes the thread's batch of copies, and waits for all batches before it.
HEDDLE_DETAIL_INLINE void await_earlier_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
#endif
}

HEDDLE_DETAIL_INLINE void await_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

template <class T, int Lanes, class Value>
HEDDLE_DETAIL_INLINE void write_shared(unsigned char* place, const Value& x) {
  if constexpr (words<T, Lanes>::possible) {
    words<T, Lanes>::from(x).template store<memory_space::shared>(reinterpret_cast<T*>(place));
  } else {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      const T element = lane(x, i);
      memcpy(place + (i * sizeof(T)), &element, sizeof(T));
    }
  }
}

template <class T, int Lanes>
HEDDLE_DETAIL_INLINE pack<T, Lanes> read_shared(const unsigned char* place) {
  if constexpr (words<T, Lanes>::possible) {
    return words<T, Lanes>::load(reinterpret_cast<const T*>(place)).unpack();
  } else {
    pack<T, Lanes> result;
    memcpy(result.values, place, sizeof(result));
    return result;
  }
}

/// The bytes of a view that has no gaps. A pack at the end of a row may be copied whole if it lies
/// within them, for its dead lanes are then other elements of the view.
struct dense_span {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;

  template <class Node>
  static dense_span of([[maybe_unused]] const Node& n) {
    if constexpr (in_memory<Node>) {
      const auto view = leaf_view(n);
      const region memory(view);
      if (is_dense(memory)) return {memory.low, memory.high};
    }
    return {};
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool contains(std::uintptr_t address, int bytes) const {
    return address >= low && address + bytes <= high;
  }

 private:
  static bool is_dense(const region& memory) {
    index step = 1;
    for (int axis = memory.rank - 1; axis >= 0; step *= memory.extents[axis--]) {
      if (memory.extents[axis] != 1 && memory.strides[axis] != step) return false;
    }
    return true;
  }
};

/// Puts a node's values at `p` into `place`, by the next wait for them. Dead lanes get anything.
/// With `Whole`, all lanes are live, and in a view they are adjacent and aligned.
template <int Lanes, bool Whole, class Node, class Point>
HEDDLE_DETAIL_INLINE void start_load(unsigned char* place, const Node& n,
                                     [[maybe_unused]] const dense_span& span, const Point& p) {
  using value = typename Node::value_type;
  constexpr int size = sizeof(value);
  if constexpr (in_memory<Node> && Whole && words<value, Lanes>::possible) {
    start_copy<Lanes * size>(place, n.policy.data + shared_offset(n.policy.strides, p));
  } else if constexpr (in_memory<Node>) {
    const auto live = get<live_key>(p);
    if (!any(live)) return;
    const value* first = n.policy.data + shared_offset(n.policy.strides, p);
    const index step = lane_step(n.policy.strides, p);
    if constexpr (words<value, Lanes>::possible) {
      if (step == 1 && words<value, Lanes>::aligned(first) &&
          (all(live) || span.contains(reinterpret_cast<std::uintptr_t>(first), Lanes * size))) {
        return start_copy<Lanes * size>(place, first);
      }
    }
    if constexpr (size >= 4) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Lanes; ++i) {
        if (lane(live, i)) start_copy<size>(place + (index{i} * size), first + (i * step));
      }
    } else {
      write_shared<value, Lanes>(place, evaluate(n, with(p, put<style_key>(scalar_loads{}))));
    }
  } else {
    write_shared<value, Lanes>(place, evaluate(n, p));
  }
}

}  // namespace heddle::detail
