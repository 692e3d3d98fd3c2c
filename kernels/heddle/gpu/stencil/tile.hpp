// The part of a stencil kernel's shape that is chosen at run time, to fit the image and shared
// memory.
#pragma once

#include <heddle/gpu/stencil/blocking.hpp>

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
};

/// `count` in equal parts of at most `most`, each a multiple of `unit` unless there is only one.
inline int even_share(index count, int most, int unit = 1) {
  if (count <= most) return static_cast<int>(count);
  return lesser(next_multiple(static_cast<int>(ceil_div(count, ceil_div(count, most))), unit),
                most);
}

template <class Stencil>
class stencil_tiler {
  using blocking = stencil_blocking<Stencil>;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  static constexpr int threads = blocking::working_threads;

 public:
  static stencil_tile choose(const Stencil& s) {
    stencil_tile t{};
    t.down = s.template walk<row>(blocking::row_halo);
    // The registers of a column are laid out for one gap. With another, each tap is a run.
    if (t.down.gap != blocking::row_gap) t.down.run = 1;
    t.along = s.template walk<column>(blocking::column_halo, blocking::dense_stride);
    arrange_threads(s, t);
    const int channels = even_share(greater<index>(s.channels(), 1), most_channels);
    for (int held = channels;;) {
      lay_out(t, Stencil::dense ? held : t.planes);
      if (t.size * sizeof(typename Stencil::sum_type) <= most_shared_bytes) return t;
      shrink(t, held);
      held = even_share(channels, held);
    }
  }

 private:
  /// A dense filter takes up to this many input planes between two barriers.
  static constexpr int most_channels = blocking::is_thin ? 1 : 8;

  static void arrange_threads(const Stencil& s, stencil_tile& t) {
    const auto planes = ceil_div<index>(s.template count<plane>(), blocking::planes);
    const auto groups = ceil_div<index>(s.template count<row>(), blocking::rows);
    // Where planes are adjacent in memory, a tile spans a 32-byte sector of them.
    constexpr int sector = 32 / sizeof(typename Stencil::out_type::value_type);
    int first_planes = Stencil::dense ? 4 : 1;
    if (blocking::loads_planes_first || blocking::stores_planes_first) {
      first_planes = sector;
    }
    t.planes = even_share(planes, first_planes);
    t.columns =
        even_share(s.template count<column>(), threads / t.planes, t.planes == 1 ? warp_size : 1);
    t.groups = even_share(groups, threads / (t.planes * t.columns));
    t.planes = even_share(planes, threads / (t.groups * t.columns));
  }

  static void lay_out(stencil_tile& t, int input_planes) {
    t.input_planes = input_planes;
    t.input_columns = t.along.entries(t.columns, t.along.run) | 1;
    t.weights_start = t.groups * t.input_planes * t.input_columns * blocking::pitch;
    t.filter_planes = Stencil::planes_share_filter ? 1 : t.planes;
    t.slot_pitch = ((t.along.run * blocking::held_weights / blocking::quad) | 1) * blocking::quad;
    const int slots = t.filter_planes * (Stencil::dense ? input_planes : 1);
    t.size = t.weights_start + (slots * t.slot_pitch);
  }

  /// Gives up first what saves only barriers, and last the width that keeps loads coalesced. One
  /// thread's share always fits, since the halos are bounded.
  static void shrink(stencil_tile& t, int& channels) {
    const bool planes_first = blocking::loads_planes_first || blocking::stores_planes_first;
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

}  // namespace heddle::detail
