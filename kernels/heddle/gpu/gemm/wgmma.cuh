// Products of tiles by Hopper's wgmma, which reads shared memory by itself and runs on while the
// next step's are issued.
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>

namespace heddle::detail {

// The other operands come first, so that narrower sums are a prefix of wider ones.
#define HEDDLE_DETAIL_NAMES_32 \
  "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18"
#define HEDDLE_DETAIL_NAMES_64 \
  HEDDLE_DETAIL_NAMES_32       \
  ", %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define HEDDLE_DETAIL_NAMES_96 \
  HEDDLE_DETAIL_NAMES_64       \
  ", %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50"
#define HEDDLE_DETAIL_NAMES_128 \
  HEDDLE_DETAIL_NAMES_96        \
  ", %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define HEDDLE_DETAIL_FOUR(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define HEDDLE_DETAIL_SIXTEEN(i)                                                   \
  HEDDLE_DETAIL_FOUR(i), HEDDLE_DETAIL_FOUR((i) + 4), HEDDLE_DETAIL_FOUR((i) + 8), \
      HEDDLE_DETAIL_FOUR((i) + 12)
#define HEDDLE_DETAIL_SUMS_32 HEDDLE_DETAIL_SIXTEEN(0)
#define HEDDLE_DETAIL_SUMS_64 HEDDLE_DETAIL_SUMS_32, HEDDLE_DETAIL_SIXTEEN(16)
#define HEDDLE_DETAIL_SUMS_96 HEDDLE_DETAIL_SUMS_64, HEDDLE_DETAIL_SIXTEEN(32)
#define HEDDLE_DETAIL_SUMS_128 HEDDLE_DETAIL_SUMS_96, HEDDLE_DETAIL_SIXTEEN(48)
// Whether each side is transposed follows the sums.
#define HEDDLE_DETAIL_SIDES_32 ", %19, %20"
#define HEDDLE_DETAIL_SIDES_64 ", %35, %36"
#define HEDDLE_DETAIL_SIDES_96 ", %51, %52"
#define HEDDLE_DETAIL_SIDES_128 ", %67, %68"
#define HEDDLE_DETAIL_SIDES(width) HEDDLE_DETAIL_SIDES_##width
#define HEDDLE_DETAIL_NO_SIDES(width) ""
// A descriptor's upper half says that lines have 128 bytes and are shuffled as in `unit_offset`,
// and that eight of them take 64 units.
#define HEDDLE_DETAIL_WGMMA(width, types, layouts)                                      \
  if constexpr (Shape::columns == (width))                                              \
  asm volatile(                                                                         \
      "{ .reg .b64 a, b; .reg .pred keep; setp.ne.u32 keep, %2, 0;"                     \
      "mov.b64 a, {%0, 0x40000040}; mov.b64 b, {%1, 0x40000040};"                       \
      "wgmma.mma_async.sync.aligned.m64n" #width types " {" HEDDLE_DETAIL_NAMES_##width \
      "}, a, b, keep, 1, 1" layouts(width) "; }"                                        \
      : "+r"(a), "+r"(b), "+r"(keep), HEDDLE_DETAIL_SUMS_##width                        \
      : "n"(int{Shape::transposes_rows}), "n"(int{Shape::transposes_columns})           \
      : "memory")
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
  /// The arrivals that free a stage: one for each multiplying warp.
  static constexpr int releases = multiplying_threads / warp_size;

  // The block starts with 128 registers for each thread.
  HEDDLE_DETAIL_DEVICE static void start_loading() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 72;");
  }
  HEDDLE_DETAIL_DEVICE static void start_multiplying() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 184;");
  }

  /// Makes ordinary writes to shared memory visible to wgmma and to bulk copies.
  HEDDLE_DETAIL_DEVICE static void order_with_async_proxy() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  /// The first product does not read the sums, so they need no zeros.
  HEDDLE_DETAIL_DEVICE static void start(tile_sums& sums) {
    sums.for_each([](int, float& sum) { asm volatile("" : "=f"(sum)); });
  }

  template <matrix_type Type, class Shape>
  HEDDLE_DETAIL_DEVICE static void multiply(int strips, unsigned warp, const step_operands& step,
                                            bool fresh, tile_sums& sums) {
    constexpr int row_part = (Shape::transposes_rows ? slab_bytes : line_bytes) / 4;
    constexpr int column_part = (Shape::transposes_columns ? slab_bytes : line_bytes) / 4;
    const unsigned first = descriptor(strips);
    const unsigned a = first + (warp / 4 * (slab_bytes / 16)) +
                       (static_cast<unsigned>(step.strip + step.shift) / 16);
    const unsigned b = first + (static_cast<unsigned>(step.stage) / 16);
    if (step.shift <= step.last_copied) order_with_async_proxy();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Shape::width / 2 * Shape::slabs; ++i) {
      const int slab = i % Shape::slabs;
      const int part = i / Shape::slabs;
      add<Type, Shape>(sums.slabs[slab], a + (((slab * 2 * slab_bytes) + (part * row_part)) / 16),
                       b + (part * column_part / 16), unsigned{part > 0 || !fresh});
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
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
  /// The lower half, in units: the address, and on a transposed side the distance from 64 columns
  /// to the next. The shuffle goes by address, so the first line may be any.
  HEDDLE_DETAIL_DEVICE static unsigned descriptor(unsigned address) {
    return (unsigned{slab_bytes / 16} << 16U) | ((address & 0x3ffffU) / 16);
  }

  template <matrix_type Type, class Shape>
  HEDDLE_DETAIL_DEVICE static void add(float (&d)[64], unsigned a, unsigned b, unsigned keep) {
    if constexpr (Type == matrix_type::tf32) {
      HEDDLE_DETAIL_ANY_WGMMA("k8.f32.tf32.tf32", HEDDLE_DETAIL_NO_SIDES);
    } else if constexpr (Type == matrix_type::f16) {
      HEDDLE_DETAIL_ANY_WGMMA("k16.f32.f16.f16", HEDDLE_DETAIL_SIDES);
    } else {
      HEDDLE_DETAIL_ANY_WGMMA("k16.f32.bf16.bf16", HEDDLE_DETAIL_SIDES);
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
#undef HEDDLE_DETAIL_SIDES_32
#undef HEDDLE_DETAIL_SIDES_64
#undef HEDDLE_DETAIL_SIDES_96
#undef HEDDLE_DETAIL_SIDES_128
#undef HEDDLE_DETAIL_SIDES
#undef HEDDLE_DETAIL_NO_SIDES
#undef HEDDLE_DETAIL_WGMMA
#undef HEDDLE_DETAIL_ANY_WGMMA

}  // namespace heddle::detail
