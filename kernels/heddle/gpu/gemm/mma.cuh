// Products of tiles by mma.sync, from fragments that each warp loads with ldmatrix.
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/gemm/tile.hpp>

namespace heddle::detail {

struct tile_multiplier {
  static constexpr matrix_path path = matrix_path::mma;
  static constexpr bool overlaps = false;
  /// All threads have the same number of registers, and more threads would leave too few.
  static constexpr int loaders = group_threads;
  /// The arrivals that free a stage. If one lane arrived for its warp, racecheck would report the
  /// other lanes' reads.
  static constexpr int releases = multiplying_threads;

  HEDDLE_DETAIL_DEVICE static void start_loading() {}
  HEDDLE_DETAIL_DEVICE static void start_multiplying() {}
  HEDDLE_DETAIL_DEVICE static void order_with_async_proxy() {}

  HEDDLE_DETAIL_DEVICE static void start(tile_sums& sums) { sums = {}; }

  template <matrix_type Type, class Shape>
  HEDDLE_DETAIL_DEVICE static void multiply(int strips, int warp, const step_operands& step, bool,
                                            tile_sums& sums) {
    const auto thread = static_cast<int>(threadIdx.x);
    const int row = tile_sums::row_of(warp * warp_size, 0);
    // Each eight lanes name one of four squares. The first factor wants the next rows first, and
    // the second the next terms.
    const int second = thread / 8 % 2;
    const int third = thread / 16 % 2;
    const auto rows = [&](int slab, int part) {
      return squares<Shape::transposes_rows, 2 * Shape::slabs * slab_rows>(
          strips + step.strip,
          row + (slab * 2 * slab_rows) + (8 * second) +
              (Shape::transposes_rows ? 0 : step.shift / line_bytes),
          part + third);
    };
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int part = 0; part < Shape::width; part += 2) {
      const word_group<4> a[] = {rows(0, part), rows(Shape::slabs - 1, part)};
      HEDDLE_DETAIL_UNROLL
      for (int column = 0; column < Shape::columns; column += 16) {
        const word_group<4> b = squares<Shape::transposes_columns, most_tile_columns>(
            strips + step.stage, column + (8 * third), part + second);
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < 2 * Shape::slabs; ++i) {
          add<Type>(&sums.slabs[i / 2][(column / 2) + (i % 2 * 4)], a[i / 2],
                    &b.values[index{i % 2} * 2]);
        }
      }
    }
  }

 private:
  /// A square is eight rows or columns from `first` on, by one unit's worth of terms. A halo's rows
  /// go round to the first of the `Lines`, which no thread is writing.
  template <bool Transposed, unsigned Lines>
  HEDDLE_DETAIL_DEVICE static word_group<4> squares(int lines, unsigned first, int terms) {
    const unsigned own = threadIdx.x % 8;
    const auto slab = static_cast<int>(first / slab_rows);
    const auto unit = static_cast<int>(first % slab_rows / 8);
    const int address =
        lines + (Transposed
                     ? (slab * slab_bytes) + unit_offset((8 * terms) + static_cast<int>(own), unit)
                     : unit_offset(static_cast<int>((first + own) % Lines), terms));
    word_group<4> w;
#define HEDDLE_DETAIL_LDMATRIX(layout)                                                      \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" layout ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(w.values[0]), "=r"(w.values[1]), "=r"(w.values[2]), "=r"(w.values[3]) \
               : "r"(address)                                                               \
               : "memory")
    if constexpr (Transposed) HEDDLE_DETAIL_LDMATRIX(".trans");
    if constexpr (!Transposed) HEDDLE_DETAIL_LDMATRIX("");
#undef HEDDLE_DETAIL_LDMATRIX
    return w;
  }

  template <matrix_type Type>
  // NOLINTNEXTLINE(readability-non-const-parameter): the instruction writes the sums
  HEDDLE_DETAIL_DEVICE static void add(float* d, const word_group<4>& a, const std::uint32_t* b) {
#define HEDDLE_DETAIL_MMA(types)                                                         \
  asm volatile("mma.sync.aligned.m16n8" types                                            \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"    \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                          \
               : "r"(a.values[0]), "r"(a.values[1]), "r"(a.values[2]), "r"(a.values[3]), \
                 "r"(b[0]), "r"(b[1]))
    if constexpr (Type == matrix_type::f16) HEDDLE_DETAIL_MMA("k16.row.col.f32.f16.f16");
    if constexpr (Type == matrix_type::bf16) HEDDLE_DETAIL_MMA("k16.row.col.f32.bf16.bf16");
    if constexpr (Type == matrix_type::tf32) HEDDLE_DETAIL_MMA("k8.row.col.f32.tf32.tf32");
#undef HEDDLE_DETAIL_MMA
  }
};

}  // namespace heddle::detail
