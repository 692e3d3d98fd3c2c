// Products of tiles by Hopper's wgmma, which reads shared memory by itself and runs on while the
// next step's are issued.
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>

namespace heddle::detail {

// The operands 0 and 1 are the two descriptors, so that narrower sums are a prefix of wider ones.
#define HEDDLE_DETAIL_NAMES_32 \
  "%2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17"
#define HEDDLE_DETAIL_NAMES_64 \
  HEDDLE_DETAIL_NAMES_32       \
  ", %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33"
#define HEDDLE_DETAIL_NAMES_96 \
  HEDDLE_DETAIL_NAMES_64       \
  ", %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49"
#define HEDDLE_DETAIL_NAMES_128 \
  HEDDLE_DETAIL_NAMES_96        \
  ", %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65"
#define HEDDLE_DETAIL_FOUR(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define HEDDLE_DETAIL_SIXTEEN(i)                                                   \
  HEDDLE_DETAIL_FOUR(i), HEDDLE_DETAIL_FOUR((i) + 4), HEDDLE_DETAIL_FOUR((i) + 8), \
      HEDDLE_DETAIL_FOUR((i) + 12)
#define HEDDLE_DETAIL_SUMS_32 HEDDLE_DETAIL_SIXTEEN(0)
#define HEDDLE_DETAIL_SUMS_64 HEDDLE_DETAIL_SUMS_32, HEDDLE_DETAIL_SIXTEEN(16)
#define HEDDLE_DETAIL_SUMS_96 HEDDLE_DETAIL_SUMS_64, HEDDLE_DETAIL_SIXTEEN(32)
#define HEDDLE_DETAIL_SUMS_128 HEDDLE_DETAIL_SUMS_96, HEDDLE_DETAIL_SIXTEEN(48)
#define HEDDLE_DETAIL_WGMMA(width, types, layouts)                                               \
  if constexpr (Columns == (width))                                                              \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #width types " {" HEDDLE_DETAIL_NAMES_##width \
               "}, %0, %1, 1, 1, 1" layouts ";"                                                  \
               : "+l"(a), "+l"(b), HEDDLE_DETAIL_SUMS_##width)
#define HEDDLE_DETAIL_ANY_WGMMA(types, layouts) \
  HEDDLE_DETAIL_WGMMA(32, types, layouts);      \
  HEDDLE_DETAIL_WGMMA(64, types, layouts);      \
  HEDDLE_DETAIL_WGMMA(96, types, layouts);      \
  HEDDLE_DETAIL_WGMMA(128, types, layouts)

struct tile_multiplier {
  static constexpr matrix_path path = matrix_path::wgmma;
  static constexpr bool overlaps = true;
  /// A warp alone issues about every fourth cycle, so one group cannot keep up with narrow tiles.
  static constexpr int loaders = 2 * group_threads;

  // The block starts with 128 registers for each thread.
  HEDDLE_DETAIL_DEVICE static void start_loading() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 80;");
  }
  HEDDLE_DETAIL_DEVICE static void start_multiplying() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 176;");
  }

  /// Makes ordinary writes to shared memory visible to wgmma and to bulk copies.
  HEDDLE_DETAIL_DEVICE static void order_with_async_proxy() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  /// Starts to add one step's products to the sums.
  template <matrix_type Type, int Slabs, int Columns, bool Transposed>
  HEDDLE_DETAIL_DEVICE static void multiply(const step_operands& step, tile_sums& sums) {
    // Broadcast, so that the compiler keeps the descriptors in uniform registers.
    const int group = __shfl_sync(~0U, static_cast<int>(threadIdx.x / group_threads), 0);
    const std::uint64_t a =
        descriptor(step.strip + (step.shift * line_bytes) + (group * slab_bytes));
    const std::uint64_t b = descriptor(step.stage);
    if (step.shift == 0) order_with_async_proxy();
    // A branch between two products would make each wait for the one before.
    if (Transposed || step.width == line_units) {
      add_parts<Type, Slabs, Columns, Transposed, line_units / 2>(a, b, sums);
    } else {
      add_parts<Type, Slabs, Columns, Transposed, narrow_units / 2>(a, b, sums);
    }
  }

  /// Waits for all but the last `Pending` steps.
  template <int Pending>
  HEDDLE_DETAIL_DEVICE static void finish([[maybe_unused]] tile_sums& sums) {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
    // No use of a sum may move above the wait.
    if constexpr (Pending == 0)
      sums.for_each([](int, float& sum) { asm volatile("" : "+f"(sum)::"memory"); });
  }

 private:
  /// Lines of 128 bytes, shuffled as in `unit_offset`. Distances count in units: from eight lines
  /// to the next eight, and in a transposed tile from 64 columns to the next. The shuffle goes by
  /// address, so the first line may be any.
  HEDDLE_DETAIL_DEVICE static std::uint64_t descriptor(int address) {
    constexpr std::uint64_t layout = (std::uint64_t{1} << 62U) |
                                     (std::uint64_t{stage_alignment / 16} << 32U) |
                                     (std::uint64_t{slab_bytes / 16} << 16U);
    return layout | ((static_cast<unsigned>(address) & 0x3ffffU) / 16);
  }

  template <matrix_type Type, int Slabs, int Columns, bool Transposed, int Parts>
  HEDDLE_DETAIL_DEVICE static void add_parts(std::uint64_t a, std::uint64_t b, tile_sums& sums) {
    constexpr int part_bytes = Transposed ? slab_bytes / 4 : line_bytes / 4;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Parts * Slabs; ++i) {
      const int part = i / Slabs * part_bytes;
      add<Type, Columns, Transposed>(
          sums.slabs[i % Slabs], a + (((i % Slabs * 2 * slab_bytes) + part) / 16), b + (part / 16));
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  template <matrix_type Type, int Columns, bool Transposed>
  HEDDLE_DETAIL_DEVICE static void add(float (&d)[64], std::uint64_t a, std::uint64_t b) {
    if constexpr (Type == matrix_type::tf32) {
      HEDDLE_DETAIL_ANY_WGMMA("k8.f32.tf32.tf32", "");
    } else if constexpr (Type == matrix_type::f16 && Transposed) {
      HEDDLE_DETAIL_ANY_WGMMA("k16.f32.f16.f16", ", 1, 1");
    } else if constexpr (Type == matrix_type::f16) {
      HEDDLE_DETAIL_ANY_WGMMA("k16.f32.f16.f16", ", 0, 0");
    } else if constexpr (Transposed) {
      HEDDLE_DETAIL_ANY_WGMMA("k16.f32.bf16.bf16", ", 1, 1");
    } else {
      HEDDLE_DETAIL_ANY_WGMMA("k16.f32.bf16.bf16", ", 0, 0");
    }
  }
};

#undef HEDDLE_DETAIL_NAMES_32
#undef HEDDLE_DETAIL_NAMES_64
#undef HEDDLE_DETAIL_NAMES_96
#undef HEDDLE_DETAIL_NAMES_128
#undef HEDDLE_DETAIL_FOUR
#undef HEDDLE_DETAIL_SIXTEEN
#undef HEDDLE_DETAIL_SUMS_32
#undef HEDDLE_DETAIL_SUMS_64
#undef HEDDLE_DETAIL_SUMS_96
#undef HEDDLE_DETAIL_SUMS_128
#undef HEDDLE_DETAIL_WGMMA
#undef HEDDLE_DETAIL_ANY_WGMMA

}  // namespace heddle::detail
