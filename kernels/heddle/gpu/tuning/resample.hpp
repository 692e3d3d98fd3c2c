// What a thread and a block of the resample kernel own. The numbers suit an H100.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tuning/strips.hpp>

namespace heddle::detail {

template <class Resampling>
struct resample_blocking {
  using real = typename Resampling::real;
  static constexpr char plane = Resampling::plane;
  static constexpr char row = Resampling::row;
  static constexpr char column = Resampling::column;

  using producer = typename Resampling::producer_type;
  static constexpr index count =
      static_value<decltype(std::declval<Resampling>().template count<plane>())>;

  /// Whether the input is itself blended, so that planes can share the work on its taps. Of a
  /// channels-last image that pays while a warp's loads of one pixel meet few cache lines.
  static constexpr bool bundles = plane != no_plane && has<typename Resampling::resized, row> &&
                                  prefers<producer, row>.blends &&
                                  (!prefers<producer, plane>.along || (count > 4 && count <= 32));
  /// Many planes do not count as such only because of a bias.
  static constexpr bool interleaved =
      prefers<producer, plane>.along && !bundles &&
      ((count >= 1 && count <= 4) || !prefers<producer, column>.along);
  /// The planes that one thread holds.
  static constexpr int held = [] {
    if (count >= 1 && count <= 4) return interleaved || bundles ? static_cast<int>(count) : 1;
    if (!bundles) return 1;
    // Five share more of the work, unless more of them would lie past the last plane.
    return count > 0 && ceil_div(count, index{5}) * 5 <= ceil_div(count, index{4}) * 4 ? 5 : 4;
  }();
  /// Whether neighbouring threads take neighbouring planes, rather than columns.
  static constexpr bool planes_first = interleaved && held == 1;
  using order = typename Resampling::template order<interleaved>;

  static constexpr int quad = vector_bytes / sizeof(real);
  static constexpr int quads = row == no_row ? 1 : 4 / lesser(held, 2);
  static constexpr int rows = quads * quad;
  /// Odd in quads, so that banks do not conflict.
  static constexpr int pitch = ((held * quads) | 1) * quad;
  /// Input rows whose loads overlap; 8 were 15% slower.
  static constexpr int batch = held == 1 ? 12 : 6 - (4 * int{bundles});
  /// A batch of narrow pixels is too few bytes to hide the latency of device memory.
  static constexpr bool prefetches = !planes_first && has<typename Resampling::resized, row> &&
                                     in_memory<producer> &&
                                     sizeof(typename producer::value_type) < 4;
  static constexpr int table_rows = 72;
  static constexpr int helpers = 4;  // threads that work out the weights of one row
  static constexpr int least_threads = helpers * rows;
  /// Four blocks of the usual size fit a multiprocessor. A larger one pays only if it spares a row
  /// from being split.
  static constexpr int usual_threads = 256;
  static constexpr int most_threads = held > 1 ? usual_threads : 320;
  static constexpr int least_blocks = held > 1 && !bundles ? 4 : 3;

  /// Where planes are adjacent in memory, a tile spans up to this many.
  static constexpr int most_planes = 8;
  /// Fewer output columns would have most of their inputs read again by the next tile.
  static constexpr int least_columns = 4;
};

/// A small picture of a large image has too few tiles for the card. The inputs are all that it has.
constexpr bool has_few_large_tiles(double tiles, double inputs) {
  return tiles < planned_multiprocessors * 3 && inputs > 16384 * tiles;
}

/// For narrow pixels. The rows of a tile's input are so many bytes, or fewer if the tile would be
/// too large, and a thread has a few words of one at a time.
inline constexpr int narrow_resample_threads = 128;
inline constexpr int least_narrow_resample_blocks = 4;
inline constexpr int narrow_resample_words = 4;
constexpr int narrow_resample_rows(bool blends_rows) { return blends_rows ? 8 : 16; }
inline constexpr int narrow_resample_bytes = 512;
inline constexpr int least_narrow_resample_bytes = 256;
/// Four such blocks fit a multiprocessor.
inline constexpr std::size_t narrow_resample_room = 55 << 10U;

/// One axis must shrink this much. The kernel gains at a shrink of 4, and seems to lose up to 3.
constexpr bool narrow_resample_pays(index inputs, index outputs) {
  return static_cast<double>(inputs) >= 3.5 * static_cast<double>(outputs);
}

/// Whether a launch for a table of weights pays, in a job of so many outputs.
inline bool repays_table(double outputs, int along_band, int taps) {
  return outputs * taps >= 1 << 25 && outputs >= 64.0 * along_band * taps;
}

/// In a sweep, a row's inputs and their weights take 64 bytes of registers each. The rows repay the
/// work on the columns' taps; 64 were no faster.
constexpr int sweep_columns(int bytes) { return 64 / bytes; }
inline constexpr int swept_rows = 32;
/// An enlarged image whose rows start within a sector is written a sixth faster in short strips.
inline constexpr int swept_odd_rows = 8;
inline constexpr int sweep_threads = 128;
inline constexpr int least_sweep_blocks = 5;

inline constexpr int tiled_sweep_threads = strip_threads;

/// A thread's columns, each of which holds so many bytes of weights.
constexpr int tiled_sweep_lanes(int bytes) { return bounded(sweep_columns(bytes), 2, 4); }

/// A tile of inputs pays if most of it is read, and if the threads have enough outputs.
inline bool repays_tiled_sweep(double down, double along, int taps, index height, index width) {
  return down <= taps + 1 && along <= taps + 3 && height * width >= 1024;
}

template <class Bytes>
strip_config choose_tiled_sweep(index height, index width, int lanes, int planes,
                                const Bytes& bytes_for) {
  constexpr int sweep_groups = 1;
  constexpr int group_rows = 48;
  constexpr int sweep_bytes = 37 << 10U;
  return fit_strips(height, width, lanes, 1, planes, {sweep_groups, group_rows, sweep_bytes},
                    bytes_for);
}

/// For a reduction over the planes of a resampled image. More planes are shared among threads.
inline constexpr index most_folded_planes = 256;
inline constexpr int folded_rows = 16;
inline constexpr int folding_threads = 128;
inline constexpr int least_folding_blocks = 4;

/// The planes of one sweep, each of which holds so many bytes of rows.
constexpr int folded_lanes(index planes, int bytes) {
  const int most = 192 / bytes;
  return planes <= 0 ? most / 2 : static_cast<int>(ceil_div(planes, ceil_div(planes, most)));
}

}  // namespace heddle::detail
