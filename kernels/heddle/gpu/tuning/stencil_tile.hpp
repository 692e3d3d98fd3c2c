// The part of a stencil kernel's shape that is chosen at run time, to fit the image and shared
// memory.
#pragma once

#include <heddle/gpu/tuning/stencil_blocking.hpp>

namespace heddle::detail {

/// Shared memory holds the input as groups of rows x planes x columns, each column with its own
/// halo, and after it the weights as one slot for each pair of an input plane and a plane of
/// threads.
struct stencil_tile {
  tap_walk down;
  tap_walk along;

  // The block's threads are planes x groups of rows x columns.
  int planes;
  int groups;
  int columns;

  int input_planes;
  int input_columns;  // odd, so that banks do not conflict
  int weights_start;
  int filter_planes;
  int slot_pitch;
  int size;

  /// The outputs that it spans along an axis.
  template <class Blocking, char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == Blocking::plane) return planes * Blocking::planes;
    if (A == Blocking::row) return groups * Blocking::rows;
    return A == Blocking::column ? columns : 1;
  }
};

/// The columns of input that `outputs` neighbours need for a run of `count` taps.
template <class Stencil>
HEDDLE_DETAIL_INLINE int input_width([[maybe_unused]] const Stencil& s, const tap_walk& along,
                                     int outputs, int count) {
  const int span = along.entries(outputs, count);
  if constexpr (Stencil::template phased<Stencil::column>) {
    return s.template solver<Stencil::column>().stride.divide(span - 1).quotient + 1;
  } else {
    return span;
  }
}

template <class Blocking>
class stencil_tiler {
  using stencil_type = typename Blocking::stencil_type;
  static constexpr char plane = stencil_type::plane;
  static constexpr char row = stencil_type::row;
  static constexpr char column = stencil_type::column;
  static constexpr int threads = Blocking::working_threads;

 public:
  static stencil_tile choose(const stencil_type& s) {
    stencil_tile t{};
    t.down = s.template walk<row>(
        Blocking::row_halo, 1,
        Blocking::template longest_run<row> == INT32_MAX ? INT32_MAX : Blocking::row_taps);
    // The registers of a column are laid out for one gap. With another, each tap is a run.
    if (t.down.gap != Blocking::row_gap) t.down.run = 1;
    t.along = column_walk(s);
    arrange_threads(s, t);
    const int channels = even_share(greater<index>(s.channels(), 1), Blocking::most_pass_channels);
    for (int held = channels;;) {
      lay_out(s, t, stencil_type::dense ? held : t.planes);
      if (Blocking::buffers * t.size * sizeof(typename stencil_type::sum_type) <= most_shared_bytes)
        return t;
      shrink(t, held);
      held = even_share(channels, held);
    }
  }

  /// The input planes of one split, for so many warps with all of them. Combining the splits takes
  /// as long as some thousand products of a thread.
  static index channels_in_split(const stencil_type& s, const stencil_tile& t, double warps) {
    constexpr double wanted_warps = planned_multiprocessors * 12;
    constexpr double least_products = 6000;
    constexpr double least_share = 500;
    const auto channels = greater<index>(s.channels(), 1);
    const double products = static_cast<double>(channels) * Blocking::rows * Blocking::planes *
                            static_cast<double>(s.template taps<'d'>()) *
                            static_cast<double>(s.template taps<row>()) *
                            static_cast<double>(s.template taps<column>());
    const double splits = lesser(wanted_warps / greater(warps, 1.0), products / least_share);
    if (splits < 2 || products < least_products) return channels;
    return next_multiple<index>(ceil_div(channels, static_cast<index>(splits)), t.input_planes);
  }

 private:
  static tap_walk column_walk(const stencil_type& s) {
    if constexpr (Blocking::phased_columns) {
      const auto& window = s.window();
      const auto thinning = lesser<index>(at<column>(window.stride), at<column>(window.dilation));
      return make_tap_walk(at<column>(window.taps), 1, at<column>(window.dilation),
                           static_cast<int>(Blocking::column_halo * thinning));
    } else {
      return s.template walk<column>(Blocking::column_halo, Blocking::dense_stride,
                                     Blocking::template longest_run<column>);
    }
  }

  static void arrange_threads(const stencil_type& s, stencil_tile& t) {
    const auto planes = ceil_div<index>(s.tiled_planes(), Blocking::planes);
    const auto groups =
        ceil_div<index>(s.template count<row>(), Blocking::rows * index(s.template spacing<row>()));
    // Where planes are adjacent in memory, a tile spans a 32-byte sector of them.
    constexpr int sector = sector_bytes / sizeof(typename stencil_type::out_type::value_type);
    const int sharing = stencil_type::dense ? Blocking::sharing_planes : 1;
    t.planes = even_share(planes, Blocking::planes_first ? sector : sharing);
    t.columns =
        even_share(s.template count<column>(), threads / t.planes, t.planes == 1 ? warp_size : 1);
    t.groups = even_share(groups, threads / (t.planes * t.columns));
    t.planes = even_share(planes, threads / (t.groups * t.columns));
  }

  static void lay_out(const stencil_type& s, stencil_tile& t, int input_planes) {
    t.input_planes = input_planes;
    t.input_columns = input_width(s, t.along, t.columns, t.along.run) | 1;
    t.weights_start = t.groups * t.input_planes * t.input_columns * Blocking::pitch;
    t.filter_planes = stencil_type::planes_share_filter ? 1 : t.planes;
    t.slot_pitch = ((t.along.run * Blocking::held_weights / Blocking::quad) | 1) * Blocking::quad;
    const int slots = t.filter_planes * (stencil_type::dense ? input_planes : 1);
    t.size = t.weights_start + (slots * t.slot_pitch);
  }

  /// Gives up first what saves only barriers, and last the width that keeps loads coalesced. One
  /// thread's share always fits, since the halos are bounded.
  static void shrink(stencil_tile& t, int& channels) {
    constexpr bool planes_first = Blocking::planes_first;
    if (channels > 1) {
      --channels;
    } else if (t.groups > 1 && (planes_first || t.planes == 1)) {
      --t.groups;
    } else if (t.planes > 1 && (!planes_first || t.planes > t.columns)) {
      t.planes = ceil_div(t.planes, 2);
    } else {
      t.columns = ceil_div(t.columns, 2);
    }
  }
};

/// At this height a strip's halo is a quarter of its rows, if each takes `depth` steps of a sweep.
constexpr index least_strip_height(int depth) { return greater(4 * (depth - 1), 3); }

/// The height of a sweep's strips, where strips of all `rows` would make so many `threads`. They
/// are cut shorter if an H100 runs more threads at once, but below `least_strip_height` only if
/// some of its schedulers would otherwise have no warp.
inline int strip_height(index rows, index threads, int depth) {
  constexpr index wanted_threads = 65536;
  constexpr index least_threads = index{planned_multiprocessors} * 4 * warp_size;
  const index pieces = lesser(rows / least_strip_height(depth), ceil_div(wanted_threads, threads));
  return static_cast<int>(
      ceil_div(rows, greater<index>(greater(pieces, least_threads / threads), 1)));
}

}  // namespace heddle::detail
