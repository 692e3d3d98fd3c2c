// The resample kernel for a view of 8-bit or 16-bit pixels, with many taps.
//
// Two warps load the inputs of a few output rows into an image tile, while one works out the
// weights of the rows and one those of the columns. The others help where columns are many.
//
// First a thread blends a word of each input row into two output rows, whatever pixels and channels
// that word holds. Then it takes one column and channel of the output, and blends the sums under it
// for all the rows. Where the rows are not resampled, it reads those from the image tile.
#pragma once

#include <heddle/gpu/staged/resample/tables.hpp>
#include <heddle/gpu/tile/image.hpp>
#include <heddle/gpu/tuning/resample.hpp>

namespace heddle::detail {

/// Multiplies narrow pixels by weights. On the device, the bits of an unsigned one are taken for a
/// subnormal `float`, which needs no conversion. Two powers of 2 make up for that exactly.
template <class Input, class Real>
struct pixel_products {
#ifdef __CUDA_ARCH__
  static constexpr bool is_scaled = std::is_unsigned_v<Input> && std::is_same_v<Real, float>;
#else
  static constexpr bool is_scaled = false;
#endif
  static constexpr Real weight_scale = is_scaled ? 0x1p100 : 1;
  static constexpr Real sum_scale = is_scaled ? 0x1p49 : 1;

  HEDDLE_DETAIL_INLINE static Real added(Real sum, Real weight, Input x) {
#ifdef __CUDA_ARCH__
    if constexpr (is_scaled) {
      // Written out, so that no flag flushes it to 0.
      asm("fma.rn.f32 %0, %1, %2, %0;" : "+f"(sum) : "f"(weight), "f"(__uint_as_float(x)));
      return sum;
    } else
#endif
    {
      return with_tap<Input>(sum, weight, convert<Real>(x));
    }
  }
};

template <class Resampling>
struct narrow_resample_kernel {
  using real = typename Resampling::real;
  using image = typename Resampling::producer_type;
  using input = typename image::value_type;
  static constexpr char plane = prefers<image, 'c'>.along ? 'c' : no_plane;
  using order = joined<without<typename Resampling::names, axes<plane, 'h', 'w'>>, plane_axes>;
  static constexpr bool blends_rows = has<typename Resampling::resized, 'h'>;
  static constexpr int rows = narrow_resample_rows(blends_rows);
  static constexpr int word_lanes = 4 / sizeof(input);
  static constexpr int most_threads = narrow_resample_threads;
  static constexpr int least_blocks = least_narrow_resample_blocks;

  static constexpr int loaders = most_threads - (2 * warp_size);
  static constexpr int most_columns = 128;
  using products = pixel_products<input, real>;

  /// For two rows of the output.
  struct alignas(2 * sizeof(real)) pair {
    real values[2];
  };
  static constexpr int pairs = rows / 2;

  /// The inputs that have weights, counted from the tile's corner. This starts shared memory.
  struct alignas(vector_bytes) windows {
    stretch of_pairs[pairs];
    stretch of_columns[most_columns];
  };

  /// Places in shared memory, in bytes, and the entries that each pair or column has there.
  struct layout {
    int sums;
    int sum_pitch;
    int row_weights;
    int row_pitch;
    int column_weights;
    int column_pitch;
  };

  Resampling s;
  image_tile<image, plane> inputs;
  grid<int, order::rank> tiles;
  divisor<> columns;  // of the output
  divisor<> planes;   // of the output
  layout memory;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto tile = tile_corner(*this, s, tiles.locate(static_cast<int>(block.index())), order{});
    const int top = get<'h'>(tile);
    const int left = get<'w'>(tile);
    const image_box own{top, left, lesser(rows, s.template end<'h'>() - top),
                        lesser(extent<'w'>(), s.template end<'w'>() - left)};
    const stretch down = s.template cover<'h'>(top, top + own.rows);
    const stretch along = s.template cover<'w'>(left, left + own.columns);
    const image_box box{down.first, along.first, down.end - down.first, along.end - along.first};
    const auto thread = static_cast<int>(block.thread());
    if (thread < loaders) {
      inputs.start_load(block.shared(), tile, box, {thread, loaders});
    } else if constexpr (blends_rows) {
      if (thread >= loaders + warp_size) weigh_rows(block.shared(), own, box, thread % warp_size);
    }
    weigh_columns(block.shared(), own, box, (thread + most_threads - loaders) % most_threads);
    await_copies();
    block.barrier();

    const input* const first = inputs.first_of(block.shared(), tile, box);
    if constexpr (blends_rows) {
      // Where all rows start alike in a word, the sums start with that word.
      const int lead = inputs.pitch % word_lanes == 0 ? lead_in_word(first) : 0;
      blend_rows(block.shared(), first - lead, box, lead, thread);
      block.barrier();
      const pair* const sums = part_at<pair>(block.shared(), memory.sums) + lead;
      blend_columns(block.shared(), tile, own, thread, sums, [&](const pair* sum, int y) {
        return (sum + (y / 2 * memory.sum_pitch))->values[y % 2];
      });
    } else {
      blend_columns(block.shared(), tile, own, thread, first, [&](const input* cell, int y) {
        return convert<real>(*(cell + (y * inputs.pitch)));
      });
    }
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == 'h') return rows;
    return A == 'w' ? static_cast<int>(columns.value) : 1;
  }

 private:
  template <class T>
  HEDDLE_DETAIL_INLINE static T* part_at(unsigned char* shared, int byte) {
    return reinterpret_cast<T*>(shared + byte);
  }

  HEDDLE_DETAIL_INLINE static int lead_in_word(const input* place) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(place) % 4 / sizeof(input));
  }

  /// A cover has room for any fraction, so its ends often have no weight.
  template <class Weight>
  HEDDLE_DETAIL_INLINE static stretch trimmed(stretch inputs, const Weight& weight) {
    if (inputs.end <= inputs.first + 1) return inputs;
    return {inputs.first + int{weight(inputs.first) == 0},
            inputs.end - int{weight(inputs.end - 1) == 0}};
  }

  /// Each pair's weights, for the tile's rows that it covers.
  HEDDLE_DETAIL_DEVICE void weigh_rows(unsigned char* shared, const image_box& own,
                                       const image_box& box, int thread) const {
    const int y = thread % rows;
    const int top = own.top + (y / 2 * 2);
    const int end = lesser(top + 2, own.top + own.rows);
    const stretch covered = top < end ? s.template cover<'h'>(top, end) : stretch{box.top, box.top};
    const auto weight =
        weights_of<false>(s.template band<'h'>(), own.top + lesser(y, own.rows - 1));
    pair* const table = part_at<pair>(shared, memory.row_weights) + (y / 2 * memory.row_pitch);
    HEDDLE_DETAIL_UNROLL_BY(2)
    for (int i = covered.first + (thread / rows); i < covered.end; i += warp_size / rows)
      table[i - box.top].values[y % 2] = weight(i) * products::weight_scale;
    if (thread == y && y % 2 == 0)
      part_at<windows>(shared, 0)->of_pairs[y / 2] = {covered.first - box.top,
                                                      covered.end - box.top};
  }

  HEDDLE_DETAIL_DEVICE void weigh_columns(unsigned char* shared, const image_box& own,
                                          const image_box& box, int thread) const {
    const auto& band = s.template band<'w'>();
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int x = thread; x < own.columns; x += most_threads) {
      const auto weight = weights_of<false>(band, own.left + x);
      const stretch used = trimmed(band.cover(own.left + x), weight);
      real* const table =
          opaque_shared(part_at<real>(shared, memory.column_weights) + (x * memory.column_pitch));
      with_listed(weight, [&](const auto& of_input) {
        HEDDLE_DETAIL_UNROLL_BY(4)
        for (int i = 0; i < used.end - used.first; ++i)
          table[i] = of_input(used.first + i) * (blends_rows ? products::sum_scale : 1);
      });
      part_at<windows>(shared, 0)->of_columns[x] = {used.first - box.left, used.end - box.left};
    }
  }

  /// A warp has one pair at a time.
  HEDDLE_DETAIL_DEVICE void blend_rows(unsigned char* shared, const input* first,
                                       const image_box& box, int lead, int thread) const {
    const int count = ceil_div(lead + (box.columns * inputs.step()), word_lanes);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int number = thread / warp_size; number < pairs; number += most_threads / warp_size) {
      const pair* const weights =
          part_at<pair>(shared, memory.row_weights) + (number * memory.row_pitch);
      const stretch used = trimmed(part_at<windows>(shared, 0)->of_pairs[number], [&](int i) {
        return int{weights[i].values[0] != 0 || weights[i].values[1] != 0};
      });
      const input* const top = first + (used.first * inputs.pitch);
      pair* const sums = part_at<pair>(shared, memory.sums) + (number * memory.sum_pitch);
      constexpr int fewer = narrow_resample_words / 2;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int word = 0; word < count; word += narrow_resample_words * warp_size) {
        const int place = (word + (thread % warp_size)) * word_lanes;
        const word_column column{top + place, weights + used.first, used.end - used.first,
                                 sums + place};
        count - word > (fewer * warp_size) ? blend_words<narrow_resample_words>(column)
                                           : blend_words<fewer>(column);
      }
    }
  }

  struct word_column {
    const input* top;
    const pair* weights;
    int taps;
    pair* sums;
  };

  template <int Words>
  HEDDLE_DETAIL_DEVICE void blend_words(const word_column& column) const {
    inputs.pitch % word_lanes == 0 ? blend_words<Words, true>(column)
                                   : blend_words<Words, false>(column);
  }

  /// Its words lie a warp's apart. The tile and the sums have room for those past a row's end.
  template <int Words, bool Aligned>
  HEDDLE_DETAIL_DEVICE void blend_words(const word_column& column) const {
    using word = words<input, word_lanes>;
    constexpr int apart = warp_size * word_lanes;
    pack<real, 2 * word_lanes> totals[Words] = {};
    const input* row = opaque_shared(column.top);
    const pair* const weights = opaque_shared(column.weights);
    HEDDLE_DETAIL_UNROLL_BY(2)
    for (int i = 0; i < column.taps; ++i, row = moved_by(row, inputs.pitch)) {
      const pair weight = weights[i];
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < Words; ++k) {
        word all = Aligned ? word::load(row + (k * apart)) : word::load_around(row + (k * apart));
        HEDDLE_DETAIL_UNROLL
        for (int j = 0; j < word_lanes; ++j) {
          const input x = all.element(j);
          real* const own = totals[k].values + (2 * j);
          own[0] = products::added(own[0], weight.values[0], x);
          own[1] = products::added(own[1], weight.values[1], x);
        }
      }
    }
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Words; ++k)
      words<real, 2 * word_lanes>::from(totals[k]).template store<memory_space::shared>(
          (column.sums + (k * apart))->values);
  }

  /// `read(cell, y)` gives a row of the column whose top is `cell`.
  template <class Tile, class Cell, class Read>
  HEDDLE_DETAIL_DEVICE void blend_columns(unsigned char* shared, const Tile& tile,
                                          const image_box& own, int thread, const Cell* first,
                                          const Read& read) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = thread; item < own.columns * static_cast<int>(planes.value);
         item += most_threads) {
      const auto [x, number] = planes.divide(item);
      const int channel = static_cast<int>(s.template first<plane>()) + number;
      const stretch covered = part_at<windows>(shared, 0)->of_columns[x];
      const real* const weights =
          opaque_shared(part_at<real>(shared, memory.column_weights) + (x * memory.column_pitch));
      const Cell* cell = opaque_shared(first + inputs.place_of(channel, 0, covered.first));
      pack<real, rows> totals{};
      HEDDLE_DETAIL_UNROLL_BY(4)
      for (int i = 0; i < covered.end - covered.first; ++i, cell = moved_by(cell, inputs.step())) {
        HEDDLE_DETAIL_UNROLL
        for (int y = 0; y < rows; ++y)
          totals.values[y] = with_tap<input>(totals.values[y], weights[i], read(cell, y));
      }
      const ramp<int, rows> ys{own.top};
      s.store(flat_with(tile, put<plane>(channel), put<'h'>(ys), put<'w'>(own.left + x)),
              within(ys, s.template end<'h'>()), totals);
    }
  }
};

}  // namespace heddle::detail
