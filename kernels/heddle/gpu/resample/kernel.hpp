// The resample kernel, for a banded centre.
//
// A block owns some rows and columns of the output. First a thread takes one input column, reads it
// straight from memory, and blends it into the block's output rows, a quad of them at a time, with
// weights from a table. Those columns meet in shared memory. Then a thread takes one output column,
// and blends the columns under it, for all the rows at once. Weights are thus worked out once for
// each row and column. A window of any size is taken in parts.
#pragma once

#include <heddle/gpu/grid.hpp>
#include <heddle/plan/layout.hpp>
#include <heddle/plan/resample.hpp>

namespace heddle::detail {

template <class Resampling>
struct resample_kernel {
  using real = typename Resampling::real;
  static constexpr char plane = Resampling::plane;
  static constexpr char row = Resampling::row;
  static constexpr char column = Resampling::column;

  /// Whether neighbouring threads take neighbouring planes, rather than columns.
  static constexpr bool planes_first = prefers<typename Resampling::producer_type, plane>.along;
  using order =
      joined<typename Resampling::outer,
             std::conditional_t<planes_first, axes<row, column, plane>, axes<plane, row, column>>>;

  static constexpr int quad = vector_bytes / sizeof(real);
  static constexpr int quads = row == no_row ? 1 : 4;
  static constexpr int rows = quads * quad;
  static constexpr int pitch = (quads | 1) * quad;  // odd in quads, so that banks do not conflict
  static constexpr int batch = 12;  // input rows whose loads overlap; 8 were 15% slower
  static constexpr int table_rows = 6 * batch;
  static constexpr int helpers = 4;  // threads that work out the weights of one row
  static constexpr int least_threads = helpers * rows;
  /// Four blocks of the usual size fit a multiprocessor. A larger one pays only if it spares a row
  /// from being split.
  static constexpr int usual_threads = 256;
  static constexpr int most_threads = 320;
  static constexpr int least_blocks = 3;

  using sums = pack<real, rows>;

  struct memory {
    real columns[most_threads][pitch];
    real table[quads][table_rows][quad];
    stretch covers[quads];
  };

  Resampling s;
  grid<int, order::rank> tiles;
  divisor<planes_first ? dynamic : 1> planes;
  int columns;       // of the output
  int part_columns;  // of the input, at a time

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto corner = tile_corner(*this, tiles.locate(static_cast<int>(block.index())), order{});
    auto& shared = *reinterpret_cast<memory*>(block.shared());
    const auto thread = static_cast<int>(block.thread());
    const auto [place, planes_on] = planes.divide(thread);
    const auto base = with(corner, put<plane>(get<plane>(corner) + planes_on));
    const bool has_plane = get<plane>(base) < s.template end<plane>() && place < part_columns;
    const int end = lesser(get<column>(corner) + columns, s.template end<column>());
    const int x = get<column>(corner) + place;
    const stretch needed = s.template cover<column>(get<column>(corner), end);

    sums totals{};
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int left = needed.first; left < needed.end; left += part_columns) {
      blend_rows(block, with(base, put<column>(left + place)),
                 has_plane && left + place < needed.end, shared);
      if (has_plane && x < end) blend_columns(x, left, planes_on, shared, totals);
      if (left + part_columns < needed.end) block.barrier();
    }
    if (!has_plane || x >= end) return;
    const ramp<int, rows> y{get<row>(corner)};
    s.store(with(base, put<row>(y), put<column>(x)), within(y, s.template end<row>()), totals);
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == plane) return static_cast<int>(planes.value);
    if (A == row) return rows;
    return A == column ? columns : 1;
  }

  /// Fills the table with the weights of each quad's inputs, from the one after `skipped` others
  /// on.
  HEDDLE_DETAIL_DEVICE void fill_table(int top, int skipped, int thread, memory& shared) const {
    if (thread >= least_threads) return;
    const int q = thread % rows / quad;
    const int first = top + (q * quad);
    const int y = first + (thread % quad);
    const int end = lesser(first + quad, s.template end<row>());
    const stretch inputs = first < end ? s.template cover<row>(first, end) : stretch{0, 0};
    if (thread == q * quad) shared.covers[q] = inputs;
    const auto& band = s.template band<row>();
    const auto weight = band.weights(lesser(y, s.template end<row>() - 1));
    const int count = inputs.end - inputs.first - skipped;
    for (int i = thread / rows; i < lesser(next_multiple(greater(count, 0), batch), table_rows);
         i += helpers) {
      shared.table[q][i][thread % quad] = i < count ? weight(inputs.first + skipped + i) : 0;
    }
  }

  /// Leaves in shared memory the thread's input column, blended into the block's rows.
  template <class Block, class Column>
  HEDDLE_DETAIL_DEVICE void blend_rows(const Block& block, const Column& p, bool wanted,
                                       memory& shared) const {
    const auto thread = static_cast<int>(block.thread());
    bool more = true;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int skipped = 0; more; skipped += table_rows) {
      fill_table(get<row>(p), skipped, thread, shared);
      block.barrier();
      more = false;
      HEDDLE_DETAIL_UNROLL_BY(2)
      for (int q = 0; q < quads; ++q) {
        const int first = shared.covers[q].first + skipped;
        const int count = shared.covers[q].end - first;
        more = more || count > table_rows;
        if (!wanted) continue;
        real* kept = shared.columns[thread] + (index{q} * quad);
        auto sum = skipped == 0 ? pack<real, quad>{} : words<real, quad>::load(kept).unpack();
        add_rows(p, first, lesser(count, table_rows), shared.table[q][0], sum);
        words<real, quad>::from(sum).template store<memory_space::shared>(kept);
      }
      block.barrier();
    }
  }

  /// A weight of 0 is skipped, since that input may lie outside the row's window, and be NaN.
  template <class Column>
  HEDDLE_DETAIL_DEVICE void add_rows(const Column& p, int first, int count, const real* table,
                                     pack<real, quad>& sum) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < count; i += batch) {
      const auto values = s.input(with(p, put<row>(ramp<int, batch>{first + i})),
                                  within(ramp<int, batch>{0}, count - i));
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) {
        const auto weights = words<real, quad>::load(table + (index{i + k} * quad)).unpack();
        HEDDLE_DETAIL_UNROLL
        for (int j = 0; j < quad; ++j) {
          if (weights.values[j] != 0) sum.values[j] += weights.values[j] * lane(values, k);
        }
      }
    }
  }

  /// Adds those of an output's columns that are in shared memory, where the first is `left`.
  HEDDLE_DETAIL_DEVICE void blend_columns(int x, int left, int planes_on, const memory& shared,
                                          sums& totals) const {
    const auto& band = s.template band<column>();
    const stretch inputs = band.cover(x);
    const int end = lesser(inputs.end, left + part_columns);
    if (greater(inputs.first, left) >= end) return;
    const auto weights = band.weights(x);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = greater(inputs.first, left); i < end; ++i) {
      const real weight = weights(i);
      if (weight == 0) continue;
      const auto values =
          words<real, rows>::load(shared.columns[((i - left) * extent<plane>()) + planes_on])
              .unpack();
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < rows; ++j) totals.values[j] += weight * values.values[j];
    }
  }
};

}  // namespace heddle::detail
