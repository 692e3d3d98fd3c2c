// Loads and stores of a point's lanes. Coordinates may be 32 bits wide, but offsets are always 64.
#pragma once

#include <cstdint>
#include <heddle/core/dims.hpp>
#include <heddle/core/point.hpp>
#include <heddle/core/view.hpp>
#include <heddle/core/words.hpp>

namespace heddle::detail {

/// A coordinate that is not negative wherever it matters. Unsigned, it widens for free.
template <class Index>
HEDDLE_DETAIL_INLINE index widen(Index coordinate) {
  return static_cast<index>(static_cast<std::make_unsigned_t<Index>>(coordinate));
}

/// The offset of lane i has three parts: one that all lanes share, i times a step that comes from
/// the ramps, and a scattered one that comes from the packs.
template <class Point, char... A, index... Static>
HEDDLE_DETAIL_INLINE index shared_offset(const dims<axes<A...>, Static...>& strides,
                                         const Point& p) {
  [[maybe_unused]] const auto part = [](const auto& x, index stride) -> index {
    using coordinate = std::remove_cvref_t<decltype(x)>;
    if constexpr (is_ramp<coordinate> || is_spaced<coordinate>) {
      return wrapping_product<index>(x.base, stride);
    } else if constexpr (lanes_of<coordinate> == 0) {
      return wrapping_product(widen(x), stride);
    } else {
      return 0;
    }
  };
  index offset = 0;
  ((offset = wrapping_sum(offset, part(get<A>(p), at<A>(strides)))), ...);
  return offset;
}

template <class Point, char... A, index... Static>
HEDDLE_DETAIL_INLINE auto lane_step(const dims<axes<A...>, Static...>& strides,
                                    [[maybe_unused]] const Point& p) {
  [[maybe_unused]] const auto part = []([[maybe_unused]] auto x, [[maybe_unused]] auto stride) {
    if constexpr (is_ramp<decltype(x)>) {
      return stride;
    } else if constexpr (is_spaced<decltype(x)>) {
      return stride * x.step;
    } else {
      return zero{};
    }
  };
  return (zero{} + ... + part(get<A>(p), at<A>(strides)));
}

template <class Coordinate>
inline constexpr bool scatters =
    lanes_of<Coordinate> != 0 && !is_ramp<Coordinate> && !is_spaced<Coordinate>;

/// `pointer` plus lane i's scattered offset. In bytes, each axis is one multiply-add onto the
/// address.
template <class T, class Point, char... A, index... Static>
HEDDLE_DETAIL_INLINE const T* scattered(const T* pointer,
                                        const dims<axes<A...>, Static...>& strides, const Point& p,
                                        [[maybe_unused]] int i) {
  [[maybe_unused]] const auto part = [&](const auto& x, auto stride) -> index {
    if constexpr (scatters<std::remove_cvref_t<decltype(x)>>) {
      const index step = stride * index{sizeof(T)};
      return widen(lane(x, i)) * (fixed<decltype(stride)> ? step : opaque(step));
    } else {
      return 0;
    }
  };
  const index bytes = (index{0} + ... + part(get<A>(p), at<A>(strides)));
  return reinterpret_cast<const T*>(reinterpret_cast<const char*>(pointer) + bytes);
}

/// The whole offset of a lane that is live.
template <class Point, char... A, index... Static>
HEDDLE_DETAIL_INLINE index lane_offset(const dims<axes<A...>, Static...>& strides,
                                       [[maybe_unused]] const Point& p, [[maybe_unused]] int i) {
  return (index{0} + ... + (widen(lane(get<A>(p), i)) * at<A>(strides)));
}

template <class Point, class Axes>
inline constexpr bool is_scattered = false;
template <class Point, char... A>
inline constexpr bool is_scattered<Point, axes<A...>> = (scatters<slot_type<A, Point>> || ...);

/// Whether lanes a `Step` apart may turn out to be adjacent.
template <class Step>
inline constexpr bool may_be_unit = static_value<Step> == 1 || !fixed<Step>;

template <class T, class Step>
HEDDLE_DETAIL_INLINE T* stepped(T* pointer, Step step) {
  return fixed<Step> ? pointer + index(step) : opaque(pointer + index(step));
}

/// One load for each lane that is wanted. `first` has the offset that the lanes share.
template <int Lanes, class T, class Strides, class Point, class Mask>
HEDDLE_DETAIL_INLINE pack<T, Lanes> load_each(const T* first, const Strides& strides,
                                              const Point& p, const Mask& wanted) {
  const auto step = lane_step(strides, p);
  pack<T, Lanes> result{};
  const T* regular = opaque(first);
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < Lanes; ++i) {
    if (i > 0) regular = stepped(regular, step);
#ifndef __CUDA_ARCH__
    if (!lane(wanted, i)) continue;  // its address may not even exist
#endif
    const T* element = scattered(regular, strides, p, i);
    if constexpr (std::is_same_v<slot_type<style_key, Point>, prefetches>) {
      if (lane(wanted, i)) prefetch(element);
    } else {
      result.values[i] = load_if(wanted, i, element);
    }
  }
  return result;
}

/// Loads without a predicate or inline PTX, either of which keeps nvcc from merging them.
template <int Lanes, class T, char... A, index... Static, class Point>
HEDDLE_DETAIL_INLINE auto load_plainly(const T* first, const dims<axes<A...>, Static...>& strides,
                                       const Point& p) {
  const auto step = lane_step(strides, p);
  const auto offset = [&](int i) {
    auto sum = wrapping_product<index>(i, step);
    ((sum = wrapping_sum<index>(
          sum, scatters<slot_type<A, Point>>
                   ? wrapping_product<index>(widen(lane(get<A>(p), i)), at<A>(strides))
                   : 0)),
     ...);
    return sum;
  };
  const auto live = get<live_key>(p);
  const T* zeros = nullptr;
  if constexpr (requires { get<style_key>(p).zeros; })
    zeros = static_cast<const T*>(get<style_key>(p).zeros);
  const auto element = [&](int i) {
    const T* own = first + offset(i);  // within the choice it would make a branch
    const bool wanted = Lanes == 0 ? any(live) : lane(live, i);
    return *(wanted ? own : zeros);
  };
  return lanewise(element, std::conditional_t<Lanes == 0, int, ramp<int, Lanes>>{});
}

/// From device memory, scalar loads of wider elements are as fast, and need no branch. But in a
/// long pack each of them would touch a cache line for every other thread.
template <class T, int Lanes>
inline constexpr bool gains_as_vector = sizeof(T) < 4 || words<T, Lanes>::size > 2 * vector_bytes;

/// The elements of a view at `p`, and 0 on the dead lanes of a pack.
template <class T, class Strides, class Point>
HEDDLE_DETAIL_INLINE auto load(const T* data, const Strides& strides, const Point& p) {
  using names = typename Strides::names;
  constexpr int lanes = lanes_along<Point, names>;
  const auto live = get<live_key>(p);
#ifndef __CUDA_ARCH__
  if (!any(live)) return lanes_type<T, lanes>{};
#endif
  const T* first = data + shared_offset(strides, p);
  using style = slot_type<style_key, Point>;
  // Stores in the loop would keep even plain loads in it, so a whole pack is always one vector.
  constexpr bool is_steady =
      requires { requires !has_any<names, typename style::looped> && !style::whole; };
  constexpr bool may_be_vector = lanes != 0 && words<T, greater(lanes, 1)>::possible &&
                                 may_be_unit<decltype(lane_step(strides, p))> &&
                                 !is_scattered<Point, names>;
  if constexpr (merges_loads<style> || (loops<style> && (!may_be_vector || is_steady) &&
                                        std::is_same_v<decltype(live), const always>)) {
    return load_plainly<lanes>(first, strides, p);
  } else if constexpr (lanes == 0) {
    return load_if(any(live), 0, first);
  } else {
    [[maybe_unused]] const auto step = lane_step(strides, p);
    using vector = words<T, lanes>;
    constexpr bool as_vector =
        loops<style> || (std::is_same_v<style, vector_loads> && gains_as_vector<T, lanes>);
    if constexpr (may_be_vector && requires { requires style::whole; }) {
      return vector::load(first).unpack();
    } else if constexpr (may_be_vector && as_vector) {
      const bool whole = all(live) && index(step) == 1 && vector::aligned(first);
      return (whole ? vector::load(first) : vector::from(load_each<lanes>(first, strides, p, live)))
          .unpack();
    } else if constexpr (lanes >= least_branching_lanes) {
      if (all(live)) return load_each<lanes>(first, strides, p, always{});
      return load_each<lanes>(first, strides, p, live);
    } else {
      return load_each<lanes>(first, strides, p, live);
    }
  }
}

/// Where a point's lanes are stored. `Adjacent` says that a vector store is worth trying.
template <class T, int Lanes, class Step, bool Adjacent = may_be_unit<Step>>
struct destination {
  T* first;
  Step step;
  mask<Lanes> live;

  template <class Value>
  HEDDLE_DETAIL_INLINE void store(const Value& x) const {
    using vector = words<T, Lanes>;
    if constexpr (vector::possible && Adjacent) {
      if (all(live) && index(step) == 1 && vector::aligned(first)) {
        vector::from(x).store(first);
        return;
      }
    }
    if (Lanes >= least_branching_lanes && all(live)) {
      one_by_one(x, always{});
    } else {
      one_by_one(x, live);
    }
  }

  /// For a caller who knows that all lanes are live and, if `Adjacent`, that they are adjacent and
  /// aligned.
  template <class Value>
  HEDDLE_DETAIL_INLINE void store_whole(const Value& x) const {
    if constexpr (words<T, Lanes>::possible && Adjacent) {
      words<T, Lanes>::from(x).store(first);
    } else {
      one_by_one(x, always{});
    }
  }

  template <class Value, class Mask>
  HEDDLE_DETAIL_INLINE void one_by_one(const Value& x, const Mask& wanted) const {
    T* target = first;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      if (i > 0) target = stepped(target, step);
      if (lane(wanted, i)) *target = lane(x, i);
    }
  }
};

/// How many elements the point `row`, with 0 along `Inner`, lies past a boundary of mask + 1
/// elements.
template <char Inner, class View, class Row>
HEDDLE_DETAIL_INLINE int misalignment(const View& v, const Row& row, unsigned mask) {
  const index offset = shared_offset(v.strides, with(row, put<Inner>(typename Row::index_type{0})));
  const auto start = reinterpret_cast<std::uintptr_t>(v.pointer) / sizeof(*v.pointer);
  return static_cast<int>((static_cast<unsigned>(start) + static_cast<unsigned>(offset)) & mask);
}

/// The place of `p` in a view. Its coordinates are uniform, but for one ramp.
template <class View, class Point>
HEDDLE_DETAIL_INLINE auto destination_at(const View& out, const Point& p) {
  const auto live = get<live_key>(p);
  const auto step = lane_step(out.strides, p);
  using step_type = std::remove_const_t<decltype(step)>;
  constexpr bool fastest = ramp_axis<Point, typename View::shape_type::names> == fastest_axis<View>;
  constexpr bool on_host = std::is_same_v<slot_type<style_key, Point>, host_access>;
  return destination<typename View::value_type, lanes_of<slot_type<live_key, Point>>, step_type,
                     (fastest && !on_host && may_be_unit<step_type>)>{
      out.pointer + shared_offset(out.strides, p), step, live};
}

}  // namespace heddle::detail
