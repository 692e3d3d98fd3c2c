// The tile of a matrix product, as it lies in shared memory and in registers.
//
// A block multiplies 256 rows by up to 128 columns, or where those tiles are too few 128 by 128.
// Each *step* of the sum reads a line for each row from a *strip* of shared memory, and a line for
// each column from a *stage*. A line is 8 units. As a rule it holds a row's or a column's terms of
// that step. On a *transposed* side each 64 lines are the step's 64 terms, and a line holds 64 rows
// or columns.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/gpu/tuning/gemm.hpp>

namespace heddle::detail {

inline constexpr int tile_rows = 256;
inline constexpr int most_tile_columns = 128;
inline constexpr int line_units = 8;
/// A line may leave its last units empty, and then has so many.
inline constexpr int narrow_units = 6;
inline constexpr int line_bytes = line_units * vector_bytes;

inline constexpr int slab_bytes = slab_rows * line_bytes;

/// Two groups of four warps multiply, each two slabs. One or two more load, as the matrix unit
/// says.
inline constexpr int group_threads = 4 * warp_size;
inline constexpr int multiplying_threads = 2 * group_threads;
/// A loading thread has one unit of every so many lines.
template <class Unit>
inline constexpr int loaded_lines = Unit::loaders / line_units;

/// Where a unit lies. The units of a line are shuffled so that a column of them has every bank.
HEDDLE_DETAIL_INLINE constexpr int unit_offset(int line, int unit) {
  return (line * line_bytes) +
         static_cast<int>((static_cast<unsigned>(unit) ^ (line & 7U)) * vector_bytes);
}
/// The shuffle goes by address, and repeats after this many bytes.
inline constexpr int stage_alignment = 8 * line_bytes;

/// A thread stores runs of this many columns.
inline constexpr int stored_channels = 8;

/// A stage has its columns in the order that gives each multiplying thread such runs.
HEDDLE_DETAIL_INLINE constexpr int column_in_line(int line) {
  return (line / 32 * 32) + (line % 8 / 2 * stored_channels) + (line % 32 / 8 * 2) + (line % 2);
}

/// Shared memory starts with two barriers for each stage. The strips follow, at the next boundary.
inline constexpr int most_ring_stages = 8;
inline constexpr int stage_barrier_bytes = 2 * sizeof(std::uint64_t);
inline constexpr int ring_barrier_bytes = most_ring_stages * stage_barrier_bytes;

HEDDLE_DETAIL_INLINE constexpr int first_strip(int shared) {
  return static_cast<int>(next_multiple<unsigned>(shared + ring_barrier_bytes, stage_alignment));
}

/// What one step multiplies. Places count from the first strip.
struct step_operands {
  int strip;
  int shift;  // the bytes from there to the first row's line
  int stage;
  int last_copied;  // the last shift at which threads copy, and not only a bulk copy
};

/// Which sides of a tile are transposed.
template <bool Rows, bool Columns>
struct tile_layout {
  static constexpr bool transposes_rows = Rows;
  static constexpr bool transposes_columns = Columns;
};

/// How many slabs each group multiplies, by how many columns, over how many units of a line.
template <int Slabs, int Columns, int Width, class Layout>
struct step_shape : Layout {
  static constexpr int slabs = Slabs;
  static constexpr int columns = Columns;
  static constexpr int width = Width;
};

/// A multiplying thread's sums, in the places where the instructions leave them.
struct tile_sums {
  static constexpr int rows = 4;
  static constexpr int most_columns = most_tile_columns / 4;

  float slabs[2][2 * most_columns];

  [[nodiscard]] HEDDLE_DETAIL_INLINE float& at(int row, int column) {
    return slabs[row / 2][(column / 2 * 4) + (row % 2 * 2) + (column % 2)];
  }

  /// The place in the tile of a thread's row or column.
  HEDDLE_DETAIL_INLINE static int row_of(int thread, int row) {
    const auto t = static_cast<unsigned>(thread);
    const unsigned first = (t / group_threads * slab_rows) + (t / warp_size % 4 * 16);
    return static_cast<int>(first + (t % warp_size / 4)) + (row / 2 * 2 * slab_rows) +
           (row % 2 * 8);
  }
  HEDDLE_DETAIL_INLINE static int column_of(int thread, int column) {
    return (column / 2 * 8) + static_cast<int>((thread & 3U) * 2) + (column % 2);
  }

  template <class F>
  HEDDLE_DETAIL_INLINE void for_each(const F& f) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < rows * most_columns; ++i)
      f(i, slabs[i / (2 * most_columns)][i % (2 * most_columns)]);
  }

  /// `f(sum, spare)` for each sum of a tile of half the width, or if `is_short` of half the height,
  /// and for one that such a tile leaves free.
  template <class F>
  HEDDLE_DETAIL_INLINE void for_each_pair(bool is_short, const F& f) {
    if (is_short) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < 2 * most_columns; ++i) f(slabs[0][i], slabs[1][i]);
    } else {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < 2 * most_columns; ++i)
        f(at(i % rows, i / rows), at(i % rows, (i / rows) + (most_columns / 2)));
    }
  }

  /// Among the first `Count` columns, row by row, each sum takes the next one's place and the last
  /// takes `value`: a loop over single sums needs no unrolling.
  template <int Count>
  HEDDLE_DETAIL_INLINE void push_back(float value) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 1; i < rows * Count; ++i)
      at((i - 1) / Count, (i - 1) % Count) = at(i / Count, i % Count);
    at(rows - 1, Count - 1) = value;
  }

  /// The first columns take the next ones' sums, and so on: a loop over them needs no unrolling.
  template <int Count>
  HEDDLE_DETAIL_INLINE void shift_columns() {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < rows * (most_columns - Count); ++i)
      at(i % rows, i / rows) = at(i % rows, (i / rows) + Count);
  }
};

enum class matrix_path : std::uint8_t { none, mma, wgmma, unknown };

/// What a schedule knows of the device. No sum's order and no size of workspace depends on it.
struct matrix_hardware {
  matrix_path path = matrix_path::none;
  int multiprocessors = 1;
  int shared_bytes = 0;  // that one block may have
};

}  // namespace heddle::detail
