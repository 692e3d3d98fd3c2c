// The resample kernel, for a banded anchor.
//
// A block owns some rows and columns of the output. First a thread takes one input column, reads it
// straight from memory, and blends it into the block's output rows, a quad of them at a time, with
// weights from a table. Those columns meet in shared memory. Then a thread takes one output column,
// and blends the columns under it, for all the rows at once. Weights are thus worked out once for
// each row and column. A window of any size is taken in parts. Where a pixel has a few interleaved
// channels, a thread of the first phase holds them all, and they share the weights and the
// addresses. For a `Long` window, each part is a run of core/long_sum.hpp, whose other halves are
// in shared memory.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/gpu/staged/resample/sweep_parts.hpp>
#include <heddle/gpu/tile/haste.hpp>
#include <heddle/gpu/tuning/resample.hpp>

namespace heddle::detail {

template <class Resampling, bool Long>
struct resample_kernel {
  using blocking = resample_blocking<Resampling>;
  using real = typename blocking::real;
  using order = typename blocking::order;
  static constexpr char plane = blocking::plane;
  static constexpr char row = blocking::row;
  static constexpr char column = blocking::column;
  static constexpr bool planes_first = blocking::planes_first;
  static constexpr int held = blocking::held;
  static constexpr int quad = blocking::quad;
  static constexpr int quads = blocking::quads;
  static constexpr int rows = blocking::rows;
  static constexpr int pitch = blocking::pitch;
  static constexpr int batch = blocking::batch;
  static constexpr int table_rows = blocking::table_rows;
  static constexpr int helpers = blocking::helpers;
  static constexpr int least_threads = blocking::least_threads;
  static constexpr int usual_threads = blocking::usual_threads;
  static constexpr int most_threads = blocking::most_threads;
  static constexpr int least_blocks = blocking::least_blocks;

  static constexpr bool sweeps =
      blocking::bundles && is_swept<typename Resampling::producer_type, row, column>();

  using sums = pack<pack<real, rows>, held>;
  using quad_sums = pack<pack<real, quad>, held>;

  /// With a long window a thread has three columns: its own, a run for that, and its totals.
  static constexpr int long_threads = [] {
    constexpr int room = int{most_shared_bytes} - (quads * (table_rows + 3) * vector_bytes);
    return lesser(room / (3 * pitch * int{sizeof(real)}) / warp_size * warp_size, usual_threads);
  }();

  struct memory {
    real columns[Long ? 3 * long_threads : most_threads][pitch];
    real table[quads][table_rows][quad];
    stretch covers[quads];
  };

  Resampling s;
  grid<int, order::rank> tiles;
  divisor<planes_first ? dynamic : 1> planes;
  int columns;       // of the output
  int part_columns;  // of the input, at a time
  int used_rows = rows;
  swept_input<typename Resampling::producer_type, column, sweeps> swept{nth<0>(s.anchor.children)};

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto corner =
        tile_corner(*this, s, tiles.locate(static_cast<int>(block.index())), order{});
    auto& shared = *reinterpret_cast<memory*>(block.shared());
    const auto thread = static_cast<int>(block.thread());
    const auto [place, planes_on] = planes.divide(thread);
    const auto base = with(corner, put<plane>(get<plane>(corner) + planes_on));
    const bool has_plane = get<plane>(base) < s.template end<plane>() && place < part_columns;
    const int end = lesser(get<column>(corner) + columns, s.template end<column>());
    const stretch needed = s.template cover<column>(get<column>(corner), end);

    if constexpr (blocking::prefetches) prefetch_inputs(corner, needed, thread);

    // A batch of loads needs many registers to be in flight together. So the totals wait in local
    // memory between the parts of a wide window, and the output's row and column are opaque below,
    // or their weights would be worked out before the loops.
    volatile real waiting[held * rows];
    sums totals;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int left = needed.first;; left += part_columns) {
      const auto own = with(base, put<column>(left + place));
      if constexpr (has<typename Resampling::resized, row>) {
        blend_rows(block, own, has_plane && left + place < needed.end, shared);
      } else {
        if (has_plane && left + place < needed.end) copy_rows(own, shared.columns[thread]);
        block.barrier();
      }
      totals = {};
      if (left != needed.first) {
        HEDDLE_DETAIL_UNROLL
        for (int j = 0; j < held * rows; ++j) totals.values[j / rows].values[j % rows] = waiting[j];
      }
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < held; ++k) {
        const auto [x, c] = output_of(corner, thread, k);
        if (x < end && get<plane>(corner) + c < s.template end<plane>())
          blend_columns(opaque(x), left, c, shared, totals.values[k]);
      }
      if constexpr (Long) {
        end_run(totals, shared.columns[thread + (2 * long_threads)], left == needed.first,
                left + part_columns >= needed.end);
      }
      if (left + part_columns >= needed.end) break;
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < held * rows; ++j) waiting[j] = totals.values[j / rows].values[j % rows];
      block.barrier();
    }
    store_totals(corner, thread, end, totals);
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store_totals(const Corner& corner, int thread, int end,
                                         const sums& totals) const {
    const ramp<int, rows> y{get<row>(corner)};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < held; ++k) {
      const auto [x, c] = output_of(corner, thread, k);
      if (x >= end || get<plane>(corner) + c >= s.template end<plane>()) continue;
      s.store(with(corner, put<plane>(get<plane>(corner) + c), put<row>(y), put<column>(x)),
              within(y, rows_end(y.base)), totals.values[k]);
    }
  }

  /// The column of one of a thread's outputs, and its plane in the tile. Planes that a thread held
  /// together go to several, since a tile that shrinks has fewer outputs than threads.
  template <class Corner>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE division<int> output_of(const Corner& corner, int thread,
                                                             int k) const {
    const unsigned item = thread + (k * part_columns);
    const division<int> found =
        held == 1 ? planes.divide(thread)
                  : division<int>{static_cast<int>(item / held), static_cast<int>(item % held)};
    return {get<column>(corner) + found.quotient, found.remainder};
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == plane) return held * static_cast<int>(planes.value);
    if (A == row) return used_rows;
    return A == column ? columns : 1;
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE int rows_end(int top) const {
    return lesser(top + used_rows, s.template end<row>());
  }

  /// After the last run, `run` is the whole sum.
  HEDDLE_DETAIL_DEVICE static void end_run(sums& run, real* totals, bool first, bool last) {
    HEDDLE_DETAIL_UNROLL
    for (int j = 0; j < held * rows; ++j) {
      real total = first ? 0 : totals[j];
      real& rest = run.values[j / rows].values[j % rows];
      carry_over(total, rest);
      totals[j] = total;
      if (last) rest = total;
    }
  }

  /// Fills the table with the weights of each quad's inputs, from the one after `skipped` others
  /// on.
  HEDDLE_DETAIL_DEVICE void fill_table(int top, int skipped, int thread, memory& shared) const {
    if (thread >= least_threads) return;
    const int q = thread % rows / quad;
    const int first = top + (q * quad);
    const int y = first + (thread % quad);
    const int end = lesser(first + quad, rows_end(top));
    const auto& band = s.template band<row>();
    const int own = lesser(y, s.template end<row>() - 1);
    const stretch inputs = first < end ? s.template cover<row>(first, end) : stretch{0, 0};
    const auto weight = weights_of<Long>(band, own);
    if (thread == q * quad) shared.covers[q] = inputs;
    const int count = inputs.end - inputs.first - skipped;
    for (int i = thread / rows; i < lesser(next_multiple(greater(count, 0), batch), table_rows);
         i += helpers) {
      shared.table[q][i][thread % quad] = i < count && inputs.first + skipped + i < band.inputs()
                                              ? weight(inputs.first + skipped + i)
                                              : 0;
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
      fill_table(opaque(get<row>(p)), skipped, thread, shared);
      block.barrier();
      more = false;
      HEDDLE_DETAIL_UNROLL_BY(blocking::bundles ? 1 : 2)
      for (int q = 0; q < quads; ++q) {
        const int first = shared.covers[q].first + skipped;
        const int count = shared.covers[q].end - first;
        more = more || count > table_rows;
        if (!wanted) continue;
        real* kept = shared.columns[thread + (Long ? long_threads : 0)] + (index{q} * quad);
        quad_sums sum = sums_so_far(kept, skipped != 0);
        if constexpr (sweeps) {
          sweep_inputs(p, first, lesser(count, table_rows), shared.table[q][0], sum);
        } else {
          add_rows(p, first, lesser(count, table_rows), shared.table[q][0], sum);
        }
        HEDDLE_DETAIL_UNROLL
        for (int c = 0; c < held; ++c) {
          words<real, quad>::from(sum.values[c])
              .template store<memory_space::shared>(kept + (c * rows));
        }
      }
      if (Long && wanted) carry_column(thread, skipped == 0, shared);
      block.barrier();
    }
  }

  HEDDLE_DETAIL_DEVICE static quad_sums sums_so_far(const real* kept, bool any_yet) {
    quad_sums sum{};
    HEDDLE_DETAIL_UNROLL
    for (int c = 0; c < held; ++c) {
      if (any_yet) sum.values[c] = words<real, quad>::load(kept + (c * rows)).unpack();
    }
    return sum;
  }

  /// As `blend_rows`, for rows that are not resampled.
  template <class Column>
  HEDDLE_DETAIL_DEVICE void copy_rows(const Column& p, real* kept) const {
    const auto inputs = load_rows<rows, false>(p, get<row>(p), rows_end(get<row>(p)) - get<row>(p));
    HEDDLE_DETAIL_UNROLL
    for (int c = 0; c < held; ++c) {
      words<real, rows>::from(lanewise([&](const auto& pixel) { return pixel.values[c]; }, inputs))
          .template store<memory_space::shared>(kept + (c * rows));
    }
  }

  /// Moves the sums of one table of rows into the column's totals.
  HEDDLE_DETAIL_DEVICE static void carry_column(int thread, bool is_first, memory& shared) {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int j = 0; j < held * rows; ++j) {
      if (is_first) shared.columns[thread][j] = 0;
      carry_over(shared.columns[thread][j], shared.columns[thread + long_threads][j]);
    }
  }

  HEDDLE_DETAIL_DEVICE auto live_planes([[maybe_unused]] ramp<int, held> own) const {
    if constexpr (blocking::bundles) {
      return within(own, s.template end<plane>());
    } else {
      return always{};
    }
  }

  /// Asks for the tile's input, a cache line at a time. Its loads would else wait for device memory
  /// batch after batch.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void prefetch_inputs(const Corner& corner, stretch needed,
                                            int thread) const {
    if (needed.first >= needed.end) return;
    constexpr int apart =
        cache_line_bytes / (held * sizeof(typename Resampling::producer_type::value_type));
    const stretch lines = s.template cover<row>(get<row>(corner), rows_end(get<row>(corner)));
    const int width = lesser(needed.end - needed.first, part_columns);
    const int x = lesser(thread % (warp_size / 4) * apart, width - 1);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int y = lines.first + (thread / (warp_size / 4));
         y < lesser(lines.end, lines.first + table_rows); y += part_columns / (warp_size / 4))
      s.raw_input(with(corner, put<row>(y), put<column>(ramp<int, 1>{needed.first + x}),
                       put<style_key>(prefetches{})),
                  always{});
  }

  /// A batch of input rows, of which the first `count` exist.
  template <int Count, bool Whole, class Column>
  HEDDLE_DETAIL_DEVICE auto load_rows(const Column& p, int first, int count) const {
    pack<pack<real, held>, Count> result;
    if constexpr (held == 1) {
      const auto values =
          s.input(with(p, put<row>(ramp<int, Count>{first})), within(ramp<int, Count>{0}, count));
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < Count; ++k) result.values[k].values[0] = lane(values, k);
    } else {
      const auto q = with(p, put<plane>(ramp<int, held>{get<plane>(p)}));
      const auto live = live_planes(get<plane>(q));
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < Count; ++k) {
        const auto pixel = hastily<typename Resampling::producer_type>(
            with(q, put<row>(first + (Whole ? k : lesser(k, count - 1)))),
            [&](const auto& at) { return s.input(at, live); });
        HEDDLE_DETAIL_UNROLL
        for (int c = 0; c < held; ++c) result.values[k].values[c] = lane(pixel, c);
      }
    }
    return result;
  }

  template <class Column>
  HEDDLE_DETAIL_DEVICE void add_rows(const Column& p, int first, int count, const real* table,
                                     quad_sums& sum) const {
    using input = typename Resampling::producer_type::value_type;
    // Rows past the last have weights of 0, so any that exist will do.
    const int whole = s.template band<row>().inputs() - first - batch;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < count; i += batch) {
      const auto inputs = held > 1 && !blocking::bundles && i <= whole
                              ? load_rows<batch, true>(p, first + i, batch)
                              : load_rows<batch, false>(p, first + i, count - i);
      sum = with_batch<input>(sum, inputs, table + (index{i} * quad));
    }
  }

  /// As `add_rows`. The input is made from an image that is resampled with few taps, whose rows are
  /// blended along the thread's column only once.
  template <class Column>
  HEDDLE_DETAIL_DEVICE void sweep_inputs(const Column& p, int first, int count, const real* table,
                                         quad_sums& sum) const {
    if (count <= 0) return;
    using input = typename Resampling::producer_type::value_type;
    const ramp<int, held> own{get<plane>(p)};
    const auto q = with(p, put<plane>(own), put<live_key>(live_planes(own)));
    sweep_planes<row, column>(swept.image, q, first, first + count, [&](int y, const auto& values) {
      const auto pixel = convert_lanes<real>(hastily<decltype(swept.consumer)>(
          with(q, put<row>(y), put<staged_key>(values), put<style_key>(looping<axis<row>>{})),
          [&](const auto& at) { return evaluate(swept.consumer, at); }));
      sum = with_batch<input>(sum, pack<pack<real, held>, 1>{{filled<held>(pixel)}},
                              table + (index{y - first} * quad));
    });
  }

  template <class Input, class Inputs>
  HEDDLE_DETAIL_DEVICE static quad_sums with_batch(quad_sums sum, const Inputs& inputs,
                                                   const real* table) {
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < lanes_of<Inputs>; ++k) {
      const auto weights = words<real, quad>::load(table + (index{k} * quad)).unpack();
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < quad * held; ++j) {
        real& so_far = sum.values[j % held].values[j / held];
        so_far =
            with_tap<Input>(so_far, weights.values[j / held], inputs.values[k].values[j % held]);
      }
    }
    return sum;
  }

  /// Adds those of an output's columns that are in shared memory, where the first is `left`.
  HEDDLE_DETAIL_DEVICE void blend_columns(int x, int left, int own_plane, const memory& shared,
                                          pack<real, rows>& totals) const {
    const auto& band = s.template band<column>();
    const stretch inputs = band.cover(x);
    const int end = lesser(inputs.end, left + part_columns);
    if (greater(inputs.first, left) >= end) return;
    const auto weights = weights_of<Long>(band, x);
    const int first = greater(inputs.first, left);
    if constexpr (requires { weights.listed; }) {
      if (weights.listed != nullptr)
        return add_columns<4>({first, end}, left, own_plane, shared, totals,
                              [&](int i) { return weights.listed[i - inputs.first]; });
    }
    add_columns<1>({first, end}, left, own_plane, shared, totals, weights);
  }

  template <int Unrolled, class Weights>
  HEDDLE_DETAIL_DEVICE void add_columns(stretch inputs, int left, int own_plane,
                                        const memory& shared, pack<real, rows>& totals,
                                        const Weights& weights) const {
    using input = typename Resampling::producer_type::value_type;
    HEDDLE_DETAIL_UNROLL_BY(Unrolled)
    for (int i = inputs.first; i < inputs.end; ++i) {
      const real weight = weights(i);
      const real* kept =
          held == 1 ? shared.columns[((i - left) * static_cast<int>(planes.value)) + own_plane]
                    : shared.columns[i - left] + (own_plane * rows);
      totals =
          lanewise([&](real so_far, real value) { return with_tap<input>(so_far, weight, value); },
                   totals, words<real, rows>::load(kept).unpack());
    }
  }
};

}  // namespace heddle::detail
