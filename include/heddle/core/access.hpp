// Loads and stores of a point's lanes. Coordinates may be 32 bits wide, but offsets are always 64.
#pragma once

#include <cstdint>
#include <heddle/core/dims.hpp>
#include <heddle/core/point.hpp>

namespace heddle::detail {

/// The widest load or store that a thread can make.
inline constexpr int vector_bytes = 16;

/// Adjacent elements in aligned words, which move in as few instructions as possible. Narrow
/// elements are packed by hand, since a byte-wise copy stays byte-wise in device code.
template <class T, int Lanes>
struct words {
  static constexpr int size = Lanes * static_cast<int>(sizeof(T));
  static constexpr int alignment = size % 16 == 0 ? 16 : (size % 8 == 0 ? 8 : 4);
  static constexpr bool possible = Lanes > 1 && size % 4 == 0;
  static constexpr int per_word = sizeof(T) < 4 ? 4 / sizeof(T) : 1;
  using word = std::conditional_t<(per_word > 1), std::uint32_t, T>;
  using narrow = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;

  struct [[gnu::may_alias]] alignas(alignment) unit {
    word values[alignment / sizeof(word)];
  };
  static constexpr int per_unit = alignment / sizeof(T);
  static constexpr int count = ceil_div(size, alignment);

  unit units[count];

  HEDDLE_DETAIL_INLINE static bool aligned(const T* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0;
  }

  template <class Value>
  HEDDLE_DETAIL_INLINE static words from(const Value& x) {
    words result{};
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      word& target = result.units[i / per_unit].values[i % per_unit / per_word];
      if constexpr (per_word == 1) {
        target = lane(x, i);
      } else {
        target |= word{same_bits<narrow>(lane(x, i))} << (i % per_word * 8 * sizeof(T));
      }
    }
    return result;
  }

  HEDDLE_DETAIL_INLINE static words load(const T* pointer) {
    words result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < count; ++i) result.units[i] = reinterpret_cast<const unit*>(pointer)[i];
    return result;
  }

  HEDDLE_DETAIL_INLINE void store(T* pointer) const {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < count; ++i) reinterpret_cast<unit*>(pointer)[i] = units[i];
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<T, Lanes> unpack() const {
    pack<T, Lanes> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      const word source = units[i / per_unit].values[i % per_unit / per_word];
      if constexpr (per_word == 1) {
        result.values[i] = source;
      } else {
        result.values[i] =
            same_bits<T>(static_cast<narrow>(source >> (i % per_word * 8 * sizeof(T))));
      }
    }
    return result;
  }
};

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
    if constexpr (is_ramp<coordinate>) {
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
HEDDLE_DETAIL_INLINE auto lane_step(const dims<axes<A...>, Static...>& strides, const Point&) {
  [[maybe_unused]] const auto part = [](auto ramps, [[maybe_unused]] auto stride) {
    if constexpr (decltype(ramps)::value) {
      return stride;
    } else {
      return zero{};
    }
  };
  return (zero{} + ... + part(std::bool_constant<is_ramp<slot_type<A, Point>>>{}, at<A>(strides)));
}

template <class Coordinate>
inline constexpr bool scatters = lanes_of<Coordinate> != 0 && !is_ramp<Coordinate>;

template <class Point, char... A, index... Static>
HEDDLE_DETAIL_INLINE index scattered_offset(const dims<axes<A...>, Static...>& strides,
                                            const Point& p, [[maybe_unused]] int i) {
  return (index{0} + ... +
          (scatters<slot_type<A, Point>> ? widen(lane(get<A>(p), i)) * at<A>(strides) : 0));
}

template <class Point, class Axes>
inline constexpr bool is_scattered = false;
template <class Point, char... A>
inline constexpr bool is_scattered<Point, axes<A...>> = (scatters<slot_type<A, Point>> || ...);

/// Whether lanes a `Step` apart may turn out to be adjacent.
template <class Step>
inline constexpr bool may_be_unit = static_value<Step> == 1 || !fixed<Step>;

/// The elements at `p`, and 0 on the dead lanes of a pack.
template <class T, class Strides, class Point>
HEDDLE_DETAIL_INLINE auto load(const T* data, const Strides& strides, const Point& p) {
  using names = typename Strides::names;
  constexpr int lanes = lanes_along<Point, names>;
  const auto live = get<live_key>(p);
  if constexpr (lanes == 0) {
    return any(live) ? data[shared_offset(strides, p)] : T{};
  } else {
#ifndef __CUDA_ARCH__
    if (!any(live)) return pack<T, lanes>{};
#endif
    const T* first = data + shared_offset(strides, p);
    const auto step = lane_step(strides, p);
    const auto one_by_one = [&](const auto& wanted) {
      pack<T, lanes> result;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes; ++i) {
        const T* regular = first + (i * index(step));
        result.values[i] = lane(wanted, i) ? regular[scattered_offset(strides, p, i)] : T{};
      }
      return result;
    };
    using vector = words<T, lanes>;
    if constexpr (slot_type<vector_key, Point>::value && vector::possible && sizeof(T) < 4 &&
                  may_be_unit<decltype(step)> && !is_scattered<Point, names>) {
      // Scalar loads of wider elements are as fast, and need no branch.
      const bool whole = all(live) && index(step) == 1 && vector::aligned(first);
      return (whole ? vector::load(first) : vector::from(one_by_one(live))).unpack();
    } else {
#ifndef __CUDA_ARCH__
      if (all(live)) return one_by_one(always{});
#endif
      return one_by_one(live);
    }
  }
}

/// Where a point's lanes are stored.
template <class T, int Lanes, class Step>
struct destination {
  T* first;
  Step step;
  mask<Lanes> live;

  template <class Value>
  HEDDLE_DETAIL_INLINE void store(const Value& x) const {
    using vector = words<T, Lanes>;
    if constexpr (vector::possible && may_be_unit<Step>) {
      if (all(live) && index(step) == 1 && vector::aligned(first)) {
        vector::from(x).store(first);
        return;
      }
    }
    if (Lanes > vector_bytes / 2 && all(live)) {
      one_by_one(x, always{});
    } else {
      one_by_one(x, live);
    }
  }

  template <class Value, class Mask>
  HEDDLE_DETAIL_INLINE void one_by_one(const Value& x, const Mask& wanted) const {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      if (lane(wanted, i)) first[i * index(step)] = lane(x, i);
    }
  }
};

/// The place of `p` in a view. Its coordinates are uniform, but for one ramp.
template <class View, class Point>
HEDDLE_DETAIL_INLINE auto destination_at(const View& out, const Point& p) {
  const auto live = get<live_key>(p);
  const auto step = lane_step(out.strides, p);
  return destination<typename View::value_type, lanes_of<slot_type<live_key, Point>>,
                     std::remove_const_t<decltype(step)>>{
      out.pointer + shared_offset(out.strides, p), step, live};
}

}  // namespace heddle::detail
