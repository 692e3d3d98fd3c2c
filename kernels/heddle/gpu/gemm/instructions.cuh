// The instructions of the matrix kernel: barriers in shared memory, asynchronous copies, and
// products of tiles. Code for sm_90a takes wgmma and bulk copies, and other code from sm_80 on
// mma.sync. Places in shared memory are addresses in its own space.
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
#include <heddle/gpu/gemm/wgmma.cuh>
#else
#include <heddle/gpu/gemm/mma.cuh>
#endif

namespace heddle::detail {

struct cuda_matrix_unit : tile_multiplier {
  /// The arrivals that free a stage: one for each multiplying warp.
  static constexpr int releases = multiplying_threads / warp_size;

  template <class Block>
  // NOLINTNEXTLINE(google-explicit-constructor): the kernel knows only the block
  HEDDLE_DETAIL_DEVICE cuda_matrix_unit(const Block& block)
      : shared_(static_cast<int>(__cvta_generic_to_shared(block.shared()))) {}

  [[nodiscard]] HEDDLE_DETAIL_DEVICE int shared() const { return shared_; }

  HEDDLE_DETAIL_DEVICE static void prepare(int barrier, int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
  }

  /// Waits until the barrier has ended a lap of this parity. A new one has just ended an odd lap.
  HEDDLE_DETAIL_DEVICE static void await(int barrier, unsigned parity) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define HEDDLE_DETAIL_WAIT "try_wait"
#else
#define HEDDLE_DETAIL_WAIT "test_wait"
#endif
    asm volatile("{ .reg .pred open; again: mbarrier." HEDDLE_DETAIL_WAIT
                 ".parity.shared.b64 open, [%0], %1; @!open bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
#undef HEDDLE_DETAIL_WAIT
  }

  /// Arrives once the thread's copies are in place. If no thread has `copied` units, one arrives
  /// for its whole warp.
  HEDDLE_DETAIL_DEVICE static void publish(int barrier, [[maybe_unused]] bool copied) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
    if (!copied) {
      __syncwarp();
      if (threadIdx.x % warp_size != 0) return;
      asm volatile("mbarrier.arrive.shared.b64 _, [%0], 32;" ::"r"(barrier) : "memory");
      return;
    }
#endif
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
  }

  HEDDLE_DETAIL_DEVICE static void release(int barrier) {
    __syncwarp();
    if (threadIdx.x % warp_size != 0) return;
    asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(barrier)
                 : "memory");
  }

  /// Starts to copy an aligned unit, or if it is not `found` to write zeros.
  HEDDLE_DETAIL_DEVICE static void copy_unit(int to, std::uintptr_t from, bool found) {
    asm volatile(
        "{ .reg .pred none; setp.eq.s32 none, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, "
        "none; }" ::"r"(to),
        "l"(from), "r"(int{found}));
  }

  /// The same with zeros after the first `bytes`, which costs more. Its callers read each unit many
  /// times, so it goes through the first-level cache.
  HEDDLE_DETAIL_DEVICE static void copy_part(int to, std::uintptr_t from, int bytes) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes));
  }

  HEDDLE_DETAIL_DEVICE static void store_unit(int to, const word_group<4>& unit) {
    store_words<memory_space::shared>(__cvta_shared_to_generic(to), unit);
  }

  /// After `store_unit`, since `publish` waits only for copies.
  HEDDLE_DETAIL_DEVICE static void finish_stores() { __threadfence_block(); }

  /// All loading threads call this, before they `publish` on the barrier. Returns whether they copy
  /// units.
  HEDDLE_DETAIL_DEVICE static bool copy_lines(int to, std::uintptr_t from, int lines, int thread,
                                              [[maybe_unused]] int barrier) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
    if (thread != 0) return false;
    asm volatile(
        "mbarrier.expect_tx.shared.b64 [%3], %2;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(to),
        "l"(from), "r"(lines * line_bytes), "r"(barrier)
        : "memory");
    return false;
#else
    for (int i = thread * vector_bytes; i < lines * line_bytes; i += loaders * vector_bytes)
      copy_unit(to + i, from + i, true);
    return true;
#endif
  }

  HEDDLE_DETAIL_DEVICE static void stop_loading() {
    asm volatile("cp.async.wait_all;" ::: "memory");
  }

 private:
  int shared_;
};

}  // namespace heddle::detail
