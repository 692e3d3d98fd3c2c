// Where a node is evaluated: a coordinate for each axis, the lanes that are live, and the values
// that are already known there. On a live lane every coordinate is in range; a dead lane touches no
// memory.
#pragma once

#include <heddle/core/axes.hpp>
#include <heddle/core/lanes.hpp>

namespace heddle::detail {

/// A coordinate's key is its axis. These are the other keys.
inline constexpr int live_key = -1;
inline constexpr int style_key = -2;    // how a leaf should load
inline constexpr int staged_key = -3;   // a value that the schedule computed in an earlier phase
inline constexpr int tiles_key = -4;    // what the earlier stages of a launch left on chip
inline constexpr int sources_key = -5;  // the values of a row launch's sources
inline constexpr int haste_key = -6;    // guards may be left out; see gpu/tile/haste.hpp
inline constexpr int calm_key = -7;     // and beneath here they may not
inline constexpr int first_local_key = 256;
inline constexpr int first_held_key = 1 << 16;

/// One load a lane; or 16 bytes at once where they are aligned; or, for a pack, none at all: its
/// memory is asked into the second-level cache, and its value is 0.
struct scalar_loads {};
struct vector_loads {};
struct prefetches {};

/// `vector_loads` for elements of any size, in a loop along these axes. What depends on none of
/// them is worked out once, before the loop. With `Whole`, all lanes are live, adjacent and
/// aligned.
template <class Axes, bool Whole = false>
struct looping {
  using looped = Axes;
  static constexpr bool whole = Whole;
};

/// `looping` where no extent is 0, so that a filled border can read the nearest element and then
/// drop it. No load needs a predicate then, and those that stay the same leave the loop.
///
/// With `Interior` a sampler has no border. If its taps are not all in its image, and `Margin`
/// columns from the sides, it moves them there and sets `near_border`: the value is then wrong. So
/// may a function that has `usual(near_border, operands...)`, which is faster for want of guards.
template <class Axes, int Margin, bool Interior>
struct clamped_loads : looping<Axes> {
  static constexpr bool clamps = true;
  static constexpr bool interior = Interior;
  static constexpr int margin = Margin;

  bool* near_border;
};

/// `clamped_loads` of packs along `Inner` that are all whole and aligned. With no branch between
/// them, the loads of a window's taps are in flight together.
template <char Inner>
struct whole_clamped_loads : looping<axis<Inner>, true> {
  static constexpr bool clamps = true;
};

template <class Style>
concept loops = requires { typename Style::looped; };

/// One load a lane, which the compiler may merge with an equal one. A dead lane reads `zeros`.
struct mergeable_loads {
  const void* zeros = nullptr;
};
/// The same in a loop along these axes.
template <class Axes>
struct mergeable_in_loop : mergeable_loads {
  using looped = Axes;
};
template <class Style>
concept merges_loads = std::is_base_of_v<mergeable_loads, Style>;

/// Loads and stores are plain loops, which a host compiler vectorises by itself.
struct host_access {};

template <int Key, class Value>
struct slot {
  static constexpr int key = Key;
  Value value;
};

template <int Key, class Value>
HEDDLE_DETAIL_INLINE slot<Key, Value> put(const Value& value) {
  return {value};
}

/// The parent of a point that has none. `Index` is the type of the coordinates.
template <class Index>
struct origin {
  using index_type = Index;
  static constexpr bool hasty = false;
};

/// `parent` with some slots added or hidden. It must not outlive `parent`.
template <class Parent, class... Slots>
struct point : Slots... {
  using parent_type = Parent;
  using index_type = typename Parent::index_type;
  template <int Key>
  static constexpr bool has_key = ((Slots::key == Key) || ...);

  static constexpr bool hasty = !has_key<calm_key> && (has_key<haste_key> || Parent::hasty);

  const Parent* parent;
};

template <class Parent, class... Slots>
HEDDLE_DETAIL_INLINE point<Parent, Slots...> with(const Parent& parent, const Slots&... slots) {
  return {slots..., &parent};
}

template <class Index, class... Slots>
HEDDLE_DETAIL_INLINE point<origin<Index>, Slots...> make_point(const Slots&... slots) {
  return {slots..., nullptr};
}

/// `with` for a point that has no parent, which gives another such point. nvcc follows only so many
/// parents before it leaves the rest in local memory.
template <class Index, class... Own, class... Slots>
HEDDLE_DETAIL_INLINE auto flat_with(const point<origin<Index>, Own...>& p, const Slots&... slots) {
  // Added to the key of a slot that is replaced, which may happen again.
  [[maybe_unused]] constexpr int hidden = -(1 << 20) * int{sizeof...(Own)};
  return make_point<Index>(
      put<Own::key + (point<origin<Index>, Slots...>::template has_key<Own::key> ? hidden : 0)>(
          static_cast<const Own&>(p).value)...,
      slots...);
}

/// The point whose coordinates are these, in the order of the axes.
template <char... A, class Index, int Rank>
HEDDLE_DETAIL_INLINE auto point_at(axes<A...>, const pack<Index, Rank>& coordinates) {
  return make_point<Index>(put<A>(coordinates.values[position<axes<A...>, A>])...);
}

/// A point without a parent, with these coordinates too.
template <class Point, char... A, class Index, int Rank>
HEDDLE_DETAIL_INLINE auto with_digits(const Point& p, axes<A...>,
                                      [[maybe_unused]] const pack<Index, Rank>& coordinates) {
  return flat_with(p, put<A>(coordinates.values[position<axes<A...>, A>])...);
}

template <int Key, class Value>
HEDDLE_DETAIL_INLINE const Value& own(const slot<Key, Value>& from) {
  return from.value;
}

template <int Key, class Point>
HEDDLE_DETAIL_INLINE auto get([[maybe_unused]] const Point& p) {
  if constexpr (Point::template has_key<Key>) {
    return own<Key>(p);
  } else if constexpr (std::is_same_v<typename Point::parent_type,
                                      origin<typename Point::index_type>>) {
    static_assert(Key == live_key || Key == style_key);
    return std::conditional_t<Key == live_key, always, scalar_loads>{};
  } else {
    return get<Key>(*p.parent);
  }
}

template <int Key, class Point>
using slot_type = decltype(get<Key>(std::declval<const Point&>()));

/// The slot that leaves live only those lanes of `p` that are live in `live` too.
template <class Point, class Mask>
HEDDLE_DETAIL_INLINE auto restrict_to(const Point& p, const Mask& live) {
  return put<live_key>(both(get<live_key>(p), live));
}

/// The lanes of a value that depends on these axes.
template <class Point, class Axes>
inline constexpr int lanes_along = 0;
template <class Point, char... A>
inline constexpr int lanes_along<Point, axes<A...>> = common_lanes<slot_type<A, Point>...>;

/// The one axis among these whose coordinate is not uniform, if that coordinate is a ramp; else 0.
template <class Point, class Axes>
inline constexpr char ramp_axis = '\0';
template <class Point, char... A>
  requires((0 + ... + int{lanes_of<slot_type<A, Point>> != 0}) == 1)
inline constexpr char ramp_axis<Point, axes<A...>> =
    (0 + ... + (is_ramp<slot_type<A, Point>> ? A : 0));

}  // namespace heddle::detail
