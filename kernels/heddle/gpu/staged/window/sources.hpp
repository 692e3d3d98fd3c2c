// The images of a task's windows, and their tiles in shared memory.
#pragma once

#include <heddle/gpu/staged/window/tiles.hpp>
#include <heddle/gpu/tile/source.hpp>
#include <heddle/gpu/tuning/window.hpp>

namespace heddle::detail {

template <class Task, class Numbers = std::make_integer_sequence<int, window_axes<Task>::windows>>
struct window_roles;

template <class Task, int... N>
struct window_roles<Task, std::integer_sequence<int, N...>> : window_axes<Task> {
  using axes = window_axes<Task>;
  static constexpr int folded_taps = most_folded_taps<typename axes::body>();

  template <int Number, char A>
  using line = tiled_line<decltype(axes::template window<Number>::policy_type::window), A>;
  /// Where a product reads each element for many taps, halves are widened once, as they are loaded.
  static constexpr bool widens = [] {
    using body = typename axes::body;
    if constexpr (axes::keeps_taps && means<body, meaning::product>)
      return is_tiled_window<child_type<body, 0>> && is_tiled_window<child_type<body, 1>>;
    return false;
  }();
  template <int Number, class T = typename axes::template window<Number>::value_type>
  using value = std::conditional_t<widens && half_type<T>, float, T>;

  template <char A>
  static constexpr bool any_lacks = (!has<typename axes::template window<N>::names, A> || ...);

  /// Whether an image has many channels side by side.
  template <int Number>
  static constexpr bool lies_across =
      prefers<child_type<typename axes::template window<Number>, 0>, 'w'>.pixels_across != '\0';

  /// With a whole number of strides in a row, a thread's neighbouring taps are one aligned load.
  template <int Number>
  static constexpr int pitch(int columns) {
    return next_multiple<int>(line<Number, 'w'>::inputs(columns), line<Number, 'w'>::stride);
  }

  /// The elements from one plane of a tile to the next. Where a warp loads eight planes of four
  /// pixels, it meets each bank once.
  template <int Number>
  static constexpr int layer_size(int rows, int columns) {
    const int size = loaded_rows(line<Number, 'h'>::inputs(rows)) * pitch<Number>(columns);
    return lies_across<Number> ? next_multiple(size - 4, 8) + 4 : size;
  }

  template <int Number>
  static constexpr int tile_bytes(int rows, int columns) {
    return next_multiple(layer_size<Number>(rows, columns) * int{sizeof(value<Number>)},
                         vector_bytes);
  }

  /// The bytes of one plane of all tiles.
  static constexpr int plane_bytes(int rows, int columns) {
    return (0 + ... + tile_bytes<N>(rows, columns));
  }
};

/// The image of one window, and its tile for a block with this `Blocking`.
template <class Roles, class Blocking, int Number>
struct window_tile {
  using window = typename Roles::template window<Number>;
  using value = typename Roles::template value<Number>;
  using down = typename Roles::template line<Number, 'h'>;
  using along = typename Roles::template line<Number, 'w'>;
  static constexpr char plane = Blocking::plane;
  static constexpr int strips = loaded_strips(down::inputs(Blocking::tile_rows));
  static constexpr int height = loaded_rows(down::inputs(Blocking::tile_rows));
  static constexpr int width = along::inputs(warp_size);
  static constexpr int pitch = Roles::template pitch<Number>(warp_size);
  static constexpr int layer_size =
      Roles::template layer_size<Number>(Blocking::tile_rows, warp_size);
  static constexpr int layers = has<typename window::names, plane> ? Blocking::planes : 1;
  static constexpr int bytes =
      layers * Roles::template tile_bytes<Number>(Blocking::tile_rows, warp_size);

  window_source<child_type<window, 0>, 'h', value> source;
  int top;  // the padding
  int left;
  int start = 0;      // in vectors
  bool loads = true;  // else an equal window's tile serves it
  int used_height;    // for a run-time size
  int used_width;

  explicit window_tile(const window& n)
      : source{nth<0>(n.children), convert<value>(outside_of(n))},
        top(static_cast<int>(at<'h'>(n.policy.window.before))),
        left(static_cast<int>(at<'w'>(n.policy.window.before))),
        used_height(down::inputs(Blocking::tile_rows, at<'h'>(n.policy.window.taps))),
        used_width(along::inputs(warp_size, at<'w'>(n.policy.window.taps))) {}

  static bool has_room(const window& n) {
    const auto& taps = n.policy.window.taps;
    return index(at<'h'>(taps)) <= down::taps && index(at<'w'>(taps)) <= along::taps;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE value* place(unsigned char* shared, int layer, int y,
                                                  int x) const {
    return reinterpret_cast<value*>(shared + (Number == 0 ? 0 : start * vector_bytes)) +
           ((layer * layer_size) + (y * pitch) + x);
  }

  /// The tile is there after the next wait for copies, and a barrier.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void start_load(const Corner& corner, int first_plane, int thread,
                                       unsigned char* shared) const {
    if (Number > 0 && !loads) return;
    constexpr int lanes = height / strips;
    // Neighbouring threads take neighbours in memory.
    constexpr int side_by_side =
        Blocking::is_interleaved || Roles::template lies_across<Number> ? layers : 1;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (unsigned item = thread; item < layers * strips * width;
         item += Blocking::warps * warp_size) {
      const unsigned line = item / side_by_side / width;
      const auto x = static_cast<int>(item / side_by_side % width);
      const int y = static_cast<int>(line % strips) * lanes;
      if ((!down::is_fixed && y >= used_height) || (!along::is_fixed && x >= used_width)) continue;
      const auto layer = static_cast<int>(side_by_side > 1 ? item % side_by_side : line / strips);
      const auto p =
          with(corner, put<plane>(first_plane + layer),
               put<'h'>(ramp<int, lanes>{(get<'h'>(corner) * int{down::stride}) - top + y}),
               put<'w'>((get<'w'>(corner) * int{along::stride}) - left + x));
      source.template start_load<lanes, pitch>(
          place(shared, layer, y, x), p,
          within(first_plane + layer, at_or<plane>(source.image.shape, INT32_MAX)));
    }
  }
};

template <class Tiles>
struct laid_out_tiles {
  Tiles all;
  int bytes;
};

/// Types cannot show that two windows are the same, so those that turn out to be share a tile.
template <class Roles, class Blocking, class Body, int... N>
auto lay_out_tiles(const Body& body, std::integer_sequence<int, N...>) {
  auto tiles = tuple_of(window_tile<Roles, Blocking, N>(tap_search::found<N>(body))...);
  int bytes = 0;
  for_each_ordinal<sizeof...(N)>([&]<int I>(ordinal<I>) {
    auto& own = nth<I>(tiles);
    own.start = bytes / vector_bytes;
    for_each_ordinal<I>([&]<int J>(ordinal<J>) {
      if (are_same_trees(tap_search::found<I>(body), tap_search::found<J>(body)))
        own.start = nth<J>(tiles).start;
    });
    own.loads = own.start == bytes / vector_bytes;
    if (own.loads) bytes += own.bytes;
  });
  return laid_out_tiles<decltype(tiles)>{tiles, bytes};
}

}  // namespace heddle::detail
