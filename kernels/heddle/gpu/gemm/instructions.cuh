// The instructions of the matrix kernel: barriers in shared memory, asynchronous copies, and
// products of tiles. Code for sm_90a takes wgmma and bulk copies, and other code from sm_80 on
// mma.sync. Places in shared memory are addresses in its own space.
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include <heddle/gpu/gemm/wgmma.cuh>
#else
#include <heddle/gpu/gemm/mma.cuh>
#endif

namespace heddle::detail {

// Opens a scope in which the whole warp has arrived, and the predicate `one` holds for one lane.
#define HEDDLE_DETAIL_ONE_LANE "{ .reg .pred one; elect.sync _|one, -1;"

struct cuda_matrix_unit : tile_multiplier {
  template <class Block>
  // NOLINTNEXTLINE(google-explicit-constructor): the kernel knows only the block
  HEDDLE_DETAIL_DEVICE cuda_matrix_unit(const Block& block)
      : shared_(opaque(static_cast<int>(__cvta_generic_to_shared(block.shared())))),
        strips_(first_strip(shared_)),
        // Broadcast, so that the compiler keeps what follows from it in uniform registers.
        warp_(__shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_size), 0)) {}

  [[nodiscard]] HEDDLE_DETAIL_DEVICE int shared() const { return shared_; }
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int strips() const { return strips_; }

  /// Adds a step's products to the sums, or starts to. Sums that are `fresh` have been through
  /// `start`.
  template <matrix_type Type, class Shape>
  HEDDLE_DETAIL_DEVICE void multiply(const step_operands& step, bool fresh, tile_sums& sums) const {
    tile_multiplier::multiply<Type, Shape>(strips_, warp_, step, fresh, sums);
  }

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
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (!copied) {
      asm volatile(HEDDLE_DETAIL_ONE_LANE
                   "@one mbarrier.arrive.shared.b64 _, [%0], 32; }" ::"r"(barrier)
                   : "memory");
      return;
    }
#endif
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
  }

  /// All multiplying threads call this. It does nothing if the barrier is 0, which it is only where
  /// products overlap.
  HEDDLE_DETAIL_DEVICE static void release(int barrier) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile(HEDDLE_DETAIL_ONE_LANE
                 ".reg .b64 state; setp.ne.and.s32 one, %0, 0, one;"
                 "@one mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(barrier)
                 : "memory");
#else
    asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(barrier)
                 : "memory");
#endif
  }

  /// Gives values to the other thread of a pair that is 1 or 2 apart, and returns that one's. The
  /// whole warp calls this.
  template <int Count>
  HEDDLE_DETAIL_DEVICE static pack<float, Count> trade(const pack<float, Count>& given,
                                                       int distance) {
    return lanewise([&](float value) { return __shfl_xor_sync(~0U, value, distance); }, given);
  }

  /// The values of one of the threads that load a line. The whole warp calls this.
  template <class T, int Count>
  HEDDLE_DETAIL_DEVICE static pack<T, Count> taken_from(int unit, const pack<T, Count>& given) {
    return lanewise([&](T value) { return __shfl_sync(~0U, value, unit, line_units); }, given);
  }

  /// Starts to copy an aligned unit, or if it is not `found` to write zeros.
  HEDDLE_DETAIL_DEVICE static void copy_unit(int to, std::uintptr_t from, bool found) {
    asm volatile(
        "{ .reg .pred none; setp.eq.s32 none, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, "
        "none; }" ::"r"(to),
        "l"(from), "r"(int{found})
        : "memory");
  }

  /// The same with zeros after the first `bytes`, which costs more. Its callers read each unit many
  /// times, so it goes through the first-level cache.
  HEDDLE_DETAIL_DEVICE static void copy_part(int to, std::uintptr_t from, int bytes) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes)
                 : "memory");
  }

  HEDDLE_DETAIL_DEVICE static void store_unit(int to, const word_group<4>& unit) {
    store_words<memory_space::shared>(__cvta_shared_to_generic(to), unit);
  }

  /// After `store_unit`, since `publish` waits only for copies.
  HEDDLE_DETAIL_DEVICE static void finish_stores() { __threadfence_block(); }

  /// All loading threads call this, before they `publish` on the barrier. Returns whether they copy
  /// units.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): not on Hopper
  HEDDLE_DETAIL_DEVICE bool copy_lines(int to, std::uintptr_t from, int lines,
                                       [[maybe_unused]] int thread,
                                       [[maybe_unused]] int barrier) const {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (warp_ != multiplying_threads / warp_size) return false;
    asm volatile(HEDDLE_DETAIL_ONE_LANE
                 "@one mbarrier.expect_tx.shared.b64 [%3], %2;"
                 "@one cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                 "[%1], %2, [%3]; }" ::"r"(to),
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
  int strips_;
  int warp_;
};

#undef HEDDLE_DETAIL_ONE_LANE

}  // namespace heddle::detail
