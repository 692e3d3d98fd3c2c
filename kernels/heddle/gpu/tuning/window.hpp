// Which tasks take the window kernel, and what its threads and blocks own. The numbers suit an
// H100.
#pragma once

#include <bit>
#include <heddle/core/long_sum.hpp>
#include <heddle/core/window.hpp>
#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tile/grid.hpp>
#include <heddle/nodes/reach.hpp>

namespace heddle::detail {

/// A reduction in place with fewer taps is as fast in the map kernel.
inline constexpr int least_tiled_taps = 9;

constexpr bool are_few_channels(index count) { return count > 1 && count <= most_channels; }

/// A thread loads a column of a tile in strips of equal length, so the tile may get a few more
/// rows.
inline constexpr int most_loaded_lanes = 12;
constexpr int loaded_strips(int rows) { return ceil_div(rows, most_loaded_lanes); }
constexpr int loaded_rows(int rows) { return next_multiple(rows, loaded_strips(rows)); }

/// The last of these axes that some view with h and w lacks, so that its loads can serve several
/// planes.
template <class Node, class Axes>
constexpr char sharing_axis() {
  if constexpr (in_memory<Node>) {
    return has_all<typename Node::names, plane_axes>
               ? last_letter<without<Axes, typename Node::names>>
               : '\0';
  } else {
    return with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
      return std::max({'\0', sharing_axis<child_type<Node, I>, Axes>()...});
    });
  }
}

/// A warp has 32 columns. A thread has `rows` of one, for `bundled` coordinates of the axis
/// `bundle`. The warps have further rows, or if the taps are kept as axes, a column of taps each.
template <class Roles, char Inner>
struct window_blocking {
  using body = typename Roles::body;
  using shape = typename body::shape_type;
  using others = without<typename Roles::names, joined<plane_axes, taps_for<plane_axes>>>;
  static constexpr bool is_interleaved = Inner != 'w' && are_few_channels(static_at<shape, Inner>);
  /// A thread then stores some of a pixel's many channels at once.
  static constexpr bool has_channels_last = Inner != 'w' && !is_interleaved;
  static constexpr char bundle = [] {
    if (Roles::keeps_taps) return 'r';
    if (Inner != 'w') return Inner;
    const char shared =
        Roles::depth == no_axis && Roles::phases == 1 ? sharing_axis<body, others>() : '\0';
    return shared == '\0' ? no_plane : shared;
  }();
  /// The axis along which a tile has several planes.
  static constexpr char plane =
      Roles::depth != no_axis || Roles::keeps_taps ? Roles::depth : bundle;

  static constexpr int wide = sizeof(typename body::value_type) > 4 ? 2 : 1;
  static constexpr int usual_tile_rows =
      (plane == no_plane || is_interleaved) &&
              (is_interleaved ? static_at<shape, Inner> : 1) * Roles::plane_bytes(32, warp_size) <=
                  int{most_shared_bytes}
          ? 32
          : 16;
  static constexpr int most_phased_totals = 32;
  static constexpr int rows = [] {
    if (Roles::keeps_taps) return (static_at<shape, 'r'> <= 9 ? 8 : 4) / wide;
    if (Roles::phases > 1) {
      const index channels = is_interleaved ? static_at<shape, Inner> : 1;
      return static_cast<int>(std::bit_floor(static_cast<unsigned>(
          bounded<index>(most_phased_totals / (Roles::phases * channels * wide), 1, 8))));
    }
    if (Roles::folded_taps > 49) return 2;
    return Roles::folds || bundle != no_plane || Roles::folded_taps > 16 || usual_tile_rows < 32
               ? 4
               : 8;
  }();
  static constexpr int warps = [] {
    if (Roles::keeps_taps) return static_cast<int>(static_at<shape, 's'>);
    return lesser(usual_tile_rows / rows, 8);
  }();
  static constexpr int tile_rows = Roles::keeps_taps ? rows : warps * rows;

  /// The next planes of a summed axis are loaded while these are folded.
  static constexpr int buffers = Roles::depth == no_axis ? 1 : 2;
  static constexpr int planes = [] {
    if (plane == no_plane || plane == no_axis) return 1;
    if (is_interleaved) return static_cast<int>(static_at<shape, Inner>);
    const int fitting = int{most_shared_bytes} / buffers / Roles::plane_bytes(tile_rows, warp_size);
    constexpr bool sums_taps = Roles::depth != no_axis && !Roles::keeps_taps;
    const index taps = sums_taps ? static_at<shape, 'r'> * static_at<shape, 's'> : 1;
    const index count = static_at<shape, plane>;
    // A stage is at most one run of terms.
    const index most = std::min({index{8 / wide}, most_run_terms / greater<index>(taps, 1),
                                 count == dynamic ? INT64_MAX : count});
    const int found = greater(lesser(fitting, static_cast<int>(most)), 1);
    return has_channels_last ? static_cast<int>(std::bit_floor(static_cast<unsigned>(found)))
                             : found;
  }();
  static constexpr int bundled = [] {
    if (Roles::keeps_taps) return static_cast<int>(static_at<shape, 'r'>);
    return plane == bundle ? planes : 1;
  }();
  static constexpr bool fits =
      buffers * planes * Roles::plane_bytes(tile_rows, warp_size) <= int{most_shared_bytes};

  /// Most of a tile must be outputs, and the tiles must be enough to use the card.
  static bool repays(index height, index width, double tiles, double depth) {
    const auto whole = [](index count, int side) {
      return static_cast<double>(next_multiple<index>(count, side));
    };
    return height >= rows && (tiles >= 32 || depth <= 256) &&
           5 * static_cast<double>(height) * static_cast<double>(width) >=
               2 * whole(height, tile_rows) * whole(width, warp_size);
  }
};

}  // namespace heddle::detail
