// What one thread of the map kernel owns, and the tile of the transpose kernel. The numbers suit an
// H100.
#pragma once

#include <bit>
#include <heddle/core/words.hpp>
#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tile/grid.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail {

/// The last of these axes whose extent is a constant from 2 to 4, as that of colours is.
template <class Shape, class Axes>
consteval char find_few_planes() {
  char found = no_plane;
  for_each_axis(Axes{}, [&]<char A>(axis<A>) {
    if (static_at<Shape, A> > 1 && static_at<Shape, A> <= most_channels) found = A;
  });
  return found;
}

template <class Shape, class Axes>
inline constexpr char few_planes = find_few_planes<Shape, Axes>();

/// Whether an output is planes of pixels whose few narrow channels lie side by side in the input.
template <class Task>
constexpr bool deinterleaves() {
  using out = typename Task::out_type;
  constexpr char inner = inner_axis<out>;
  constexpr char few =
      few_planes<typename out::shape_type, without<typename out::shape_type::names, axis<inner>>>;
  constexpr preference wishes = prefers<typename Task::tree_type, inner>;
  return wishes.across == few && wishes.pixels_across == '\0' && wishes.widest < 4;
}

/// Whether a tree loads anything that varies along `A`, and with `Both` along `B` too, or else not.
template <char A, char B, bool Both, class Node>
inline constexpr bool loads_along = false;
template <char A, char B, bool Both, class Policy, class Value, class Shape, class... Children>
inline constexpr bool loads_along<A, B, Both, node<Policy, Value, Shape, Children...>> =
    in_memory<node<Policy, Value, Shape, Children...>> || Policy::what == kind::index_map
        ? has<typename Shape::names, A> && has<typename Shape::names, B> == Both
        : (loads_along<A, B, Both, Children> || ...);

/// Whether a tree has a part of some size that varies along `Inner`, and is the same in all planes.
template <char Plane, char Inner, class Node>
inline constexpr bool has_common_work = false;
template <char Plane, char Inner, class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_common_work<Plane, Inner, node<Policy, Value, Shape, Children...>> =
    Policy::what == kind::elementwise && has<typename Shape::names, Inner> &&
    (has<typename Shape::names, Plane> ? (has_common_work<Plane, Inner, Children> || ...)
                                       : node<Policy, Value, Shape, Children...>::size >= 10);

template <class Task>
struct map_blocking {
  using out_type = typename Task::out_type;
  using tree_type = typename Task::tree_type;
  using value_type = typename out_type::value_type;
  static constexpr char inner = inner_axis<out_type>;
  static constexpr preference wishes = prefers<tree_type, inner>;
  using others = without<typename out_type::shape_type::names, axis<inner>>;
  static constexpr char few = few_planes<typename out_type::shape_type, others>;
  static constexpr char plane =
      wishes.blends || deinterleaves<Task>() || has_common_work<few, inner, tree_type> ? few
                                                                                       : no_plane;
  static constexpr int planes =
      plane == no_plane ? 1 : static_cast<int>(static_at<typename out_type::shape_type, plane>);
  using outer = without<others, axis<plane>>;
  using order = joined<outer, axis<inner>>;

  // Wide coordinates lift the limit on extents, and cost next to nothing in these two cases.
  using index_type = std::conditional_t<is_pointwise<tree_type> || outer::rank == 0, index, int>;

  static constexpr bool may_be_flat =
      outer::rank == 0 || may_fold<tree_type, inner, last_letter<outer>>();

  /// A pack of a short row that is no vector would be stored an element at a time, each far from
  /// the next thread's. So a thread that only moves elements has one of each row.
  static constexpr bool has_odd_rows = [] {
    constexpr index width = static_at<typename out_type::shape_type, inner>;
    return !may_be_flat && !wishes.blends && !wishes.loops && planes == 1 &&
           width > most_channels && width < 8 && width % 2 != 0;
  }();
  /// Such a thread has its element in several planes along this axis, if many planes share their
  /// places.
  static constexpr char alike = [] {
    char found = '\0';
    if constexpr (has_odd_rows) {
      for_each_axis(outer{}, [&]<char A>(axis<A>) {
        if (static_at<typename out_type::shape_type, A> >= 16 && keeps_axis<A, tree_type>)
          found = A;
      });
    }
    return found;
  }();

  /// With several planes, two lanes were 15% slower, and eight 50% slower at odd widths.
  static constexpr int most_bundled_lanes = 4;
  static constexpr int lanes = [] {
    if (has_odd_rows) return 1;
    const int widest = greater<int>(sizeof(value_type), wishes.widest);
    // A loop keeps the loads of several packs from overlapping, so there one pack is longer. For
    // the lists of a scatter it is longer again, unless a warp would then have several lists.
    const index width = static_at<typename out_type::shape_type, inner>;
    const bool is_long = wishes.waits && (width == dynamic || width >= 512);
    const int vectors = (wishes.loops ? 2 : 1) * (is_long ? 2 : 1);
    int most = lesser(vectors * vector_bytes / widest, wishes.most_lanes);
    while (most > most_bundled_lanes && most * wishes.step > most_abutting_lanes) most /= 2;
    // Many loads of single channels are bound by the cache lines that each of a warp's touches.
    if ((planes > 1 && wishes.blends) || (wishes.skips && wishes.loads > most_channels))
      most = lesser(most, most_bundled_lanes);
    return static_cast<int>(width == dynamic || may_be_flat ? most
                                                            : bounded<index>(width, 1, most));
  }();

  /// The axis along which a thread's packs lie: down the rows, unless those may be folded away.
  static constexpr char spread =
      may_be_flat ? inner : last_letter<joined<outer, axes_if<alike != '\0', axis<alike>>>>;

  /// Enough loads in flight to cover the latency of device memory; more were slower.
  static constexpr int loads_in_flight = 8;

  /// Whether the output is a table of all pairs of rows and columns, such as the overlaps of boxes.
  /// A thread's packs then share all that depends on the column alone.
  static constexpr bool shares_columns =
      spread != inner && !wishes.blends && !wishes.loops && tree_type::size <= 200 &&
      !loads_along<inner, spread, true, tree_type> && loads_along<inner, spread, false, tree_type>;

  /// Short packs need company to repay their thread's index arithmetic.
  static constexpr int items = [] {
    if (planes > 1) return 1;
    if (alike != '\0') return greater(loads_in_flight / greater(wishes.loads, 1), 1);
    if (wishes.most_lanes < any_lanes) return 2;
    if (constexpr index rows = static_at<typename out_type::shape_type, spread>; shares_columns)
      return static_cast<int>(bounded<index>(rows == dynamic ? 8 : rows, 1, lesser(32 / lanes, 8)));
    return bounded(loads_in_flight / (lanes * greater(wishes.loads, 1)), 1, 4);
  }();
  static constexpr int most_threads = 128;

  /// A vector of narrow elements is loaded behind a test of its alignment, so that of several each
  /// waits for the one before. They get a second kernel, for packs that are known to be whole.
  static constexpr bool has_whole_form =
      items == 1 && planes == 1 && wishes.blends && !wishes.loops && wishes.loads >= 4 &&
      wishes.widest < 4 && keeps_axis<inner, tree_type> && !has_users_functor<tree_type>;
  static constexpr int least_blocks = 1;

  /// Aligning a row takes one more pack, which rows of fewer packs than this do not repay.
  static constexpr int least_aligned_packs = 4;
};

/// An output whose rows are constants this short, such as pixels of three channels, is written a
/// row to a thread or two. Neighbouring threads then read neighbours along the next axis.
inline constexpr index most_interleaved = 8;

/// The parts of a concatenation along rows get launches of their own if each has so many elements.
inline constexpr index least_concat_part_width = 32;

inline constexpr int transpose_threads = 256;
inline constexpr int transpose_items = 4;  // packs a thread

/// A tile's sides are powers of two.
struct transpose_tile {
  int across_bits;
  int pack_bits;  // of the packs along `inner`
  int skew;       // 1 or 0 packs

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool is_single() const { return across_bits + pack_bits == 0; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int stored_packs() const { return (1 << pack_bits) - skew; }

  /// The packs from one `across` to the next in shared memory: odd, so that banks do not conflict.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int pitch() const { return (1 << pack_bits) | 1; }
};

/// About square, unless one axis is shorter than that; then the other gets the rest. If both
/// are short, it is a single pack.
inline transpose_tile choose_transpose(index across, index width, int lanes, bool is_aligned) {
  constexpr int tile_bits = std::bit_width(unsigned{transpose_threads * transpose_items}) - 1;
  if (bits_for(across) + bits_for(ceil_div(width, lanes)) <= tile_bits - 2) return {};
  const int skew = width > index{2} * lanes && !is_aligned ? 1 : 0;
  const int square = (tile_bits + bits_for(lanes)) / 2;
  const int needed_packs = bits_for(ceil_div(width + (skew * index{lanes - 1}), lanes) + skew);
  const int across_bits = lesser(greater(square, tile_bits - needed_packs), bits_for(across));
  return {across_bits, tile_bits - across_bits, skew};
}

}  // namespace heddle::detail
