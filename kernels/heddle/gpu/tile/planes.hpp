// How a tile in shared memory holds a few planes of an image, and how threads move its rows.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// `Count` may be `dynamic`. Planes are `Interleaved` as channels, or else are layers of rows.
template <index Count, bool Interleaved>
struct tile_planes {
  static constexpr bool interleaved = Interleaved;

  divisor<Count> planes;

  explicit tile_planes(index count) : planes(Count == dynamic ? count : Count) {}

  [[nodiscard]] HEDDLE_DETAIL_INLINE int count() const {
    return static_cast<int>(Count == dynamic ? planes.value : Count);
  }
  /// The elements from one pixel to the next.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int step() const { return Interleaved ? count() : 1; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int layers() const { return Interleaved ? 1 : count(); }

  /// A row's element as its column and its channel.
  [[nodiscard]] HEDDLE_DETAIL_INLINE division<int> pixel_of(int element) const {
    return Interleaved ? planes.divide(element) : division<int>{element, 0};
  }
  /// A number among the rows of all layers as its row and its layer.
  [[nodiscard]] HEDDLE_DETAIL_INLINE division<int> row_of(int line) const {
    return Interleaved ? division<int>{line, 0} : planes.divide(line);
  }

  /// Whether a view's rows lie as the tile's do.
  [[nodiscard]] HEDDLE_DETAIL_INLINE bool match(index pixel_stride, index plane_stride) const {
    return pixel_stride == step() && (step() == 1 || plane_stride == 1);
  }
};

/// Groups of threads that lie side by side in a warp, and so many rows apart in a tile.
struct row_groups {
  int rows = 0;
  int columns = 0;  // that the threads of one span

  /// A pitch of whole vectors more than this one, at which a group starts in the bank where the one
  /// before it ends.
  [[nodiscard]] int pitch_from(int least, int step, int bytes) const {
    constexpr int line = warp_size * 4;
    const auto miss = [&](int pitch) {
      const int off = (((pitch * rows) - (columns * step)) * bytes) & (line - 1);
      return lesser(off, line - off);
    };
    int best = least;
    for (int pitch = least; rows != 0 && (pitch - least) * bytes < line;
         pitch += vector_bytes / bytes)
      best = miss(pitch) + 4 < miss(best) ? pitch : best;
    return best;
  }
};

/// How a block's threads go through rows of vectors. Each keeps to one column, if they are enough.
class vector_columns {
 public:
  vector_columns() = default;
  /// A thread's rows are a multiple of `period` apart, if that leaves most threads at work.
  vector_columns(int count, int threads, int period)
      : count_(count),
        width_(lesser(count, threads)),
        rows_(rows_for(threads / lesser(count, threads), period)) {}

  /// The rows that a thread has of one column: so many, `step` apart.
  struct run {
    int layer;
    int column;
    int first;
    int step;
    int count;
  };

  /// `f(run)` for the rows from `first` to before `end`.
  template <class F>
  HEDDLE_DETAIL_DEVICE void for_each_run(int thread, int layers, int first, int end,
                                         const F& f) const {
    auto [row, column] = width_.divide(thread);
    const auto step = static_cast<int>(rows_.value);
    if (row >= lesser(step, end - first)) return;
    const int count = rows_.divide(end - first - row - 1).quotient + 1;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (; column < count_; column += static_cast<int>(width_.value)) {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int layer = 0; layer < layers; ++layer) f(run{layer, column, first + row, step, count});
    }
  }

 private:
  static int rows_for(int most, int period) {
    return most < period ? most : most / period * period;
  }

  int count_ = 0;
  divisor<> width_;
  divisor<> rows_;  // at a time
};

}  // namespace heddle::detail
