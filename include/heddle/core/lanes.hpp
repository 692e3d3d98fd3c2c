// A thread works on several elements at once, its lanes. A value is uniform (a plain scalar,
// computed once for all lanes), a ramp (consecutive integers), or a pack (one value a lane). The
// types thus hoist whatever does not depend on the lanes' axis, and tell a leaf when its loads are
// adjacent.
#pragma once

#include <cstdint>
#include <heddle/core/config.hpp>
#include <heddle/core/constant.hpp>
#include <heddle/core/element.hpp>

namespace heddle::detail {

template <class T, int Lanes>
struct pack {
  T values[Lanes];
};

/// A pack, or for 0 lanes a uniform value.
template <class T, int Lanes>
using lanes_type = std::conditional_t<Lanes == 0, T, pack<T, greater(Lanes, 1)>>;

template <class Index, int Lanes>
struct ramp {
  Index base;
};

/// Integers that are `step` apart.
template <class Index, int Lanes, class Step>
struct spaced_ramp {
  Index base;
  Step step;
};

/// One truth value a lane, as bits. The uniform masks are `bool` and `always`.
template <int Lanes>
struct mask {
  static_assert(Lanes < 64);
  using word = std::conditional_t<(Lanes <= 32), std::uint32_t, std::uint64_t>;

  word bits;

  HEDDLE_DETAIL_INLINE static constexpr word bit(int i) {
    return word{1} << static_cast<unsigned>(i);
  }

  /// The bits below `count`, for `count` from 0 to `Lanes`.
  HEDDLE_DETAIL_INLINE static constexpr word below(int count) {
    using wider = std::conditional_t<(Lanes < 32), std::uint32_t, std::uint64_t>;
    return static_cast<word>((wider{1} << static_cast<unsigned>(count)) - 1);
  }
};

struct always {};

/// How many lanes a value has, or 0 if it is uniform.
template <class T>
inline constexpr int lanes_of = 0;
template <class T, int Lanes>
inline constexpr int lanes_of<pack<T, Lanes>> = Lanes;
template <class Index, int Lanes>
inline constexpr int lanes_of<ramp<Index, Lanes>> = Lanes;
template <class Index, int Lanes, class Step>
inline constexpr int lanes_of<spaced_ramp<Index, Lanes, Step>> = Lanes;
template <int Lanes>
inline constexpr int lanes_of<mask<Lanes>> = Lanes;

template <class T>
inline constexpr bool is_ramp = false;
template <class Index, int Lanes>
inline constexpr bool is_ramp<ramp<Index, Lanes>> = true;

template <class T>
inline constexpr bool is_spaced = false;
template <class Index, int Lanes, class Step>
inline constexpr bool is_spaced<spaced_ramp<Index, Lanes, Step>> = true;

template <int Lanes, class Index, class Step>
HEDDLE_DETAIL_INLINE auto ramp_from(Index base, [[maybe_unused]] Step step) {
  if constexpr (static_value<Step> == 1) {
    return ramp<Index, Lanes>{base};
  } else {
    return spaced_ramp<Index, Lanes, Step>{base, step};
  }
}

/// The lanes of values that are used together, all of which have the same number or none.
template <class... T>
inline constexpr int common_lanes = (0 | ... | lanes_of<T>);

template <class T>
HEDDLE_DETAIL_INLINE auto lane([[maybe_unused]] const T& x, [[maybe_unused]] int i) {
  if constexpr (std::is_same_v<T, always>) {
    return true;
  } else if constexpr (lanes_of<T> == 0) {
    return x;
  } else if constexpr (is_ramp<T>) {
    return x.base + i;
  } else if constexpr (is_spaced<T>) {
    return wrapping_sum(x.base, static_cast<decltype(x.base)>(i * index(x.step)));
  } else if constexpr (std::is_same_v<T, mask<lanes_of<T>>>) {
    return (x.bits & T::bit(i)) != 0;
  } else {
    return x.values[i];
  }
}

template <class T>
using lane_type = decltype(lane(std::declval<const T&>(), 0));

/// `f` of each lane; called once if every operand is uniform.
template <class F, class... T>
HEDDLE_DETAIL_INLINE auto lanewise(const F& f, const T&... x) {
  constexpr int lanes = common_lanes<T...>;
  if constexpr (lanes == 0) {
    return f(lane(x, 0)...);
  } else {
    pack<decltype(f(lane(x, 0)...)), lanes> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes; ++i) result.values[i] = f(lane(x, i)...);
    return result;
  }
}

/// `x` with a value for each of so many lanes, also where it is uniform.
template <int Lanes, class T>
HEDDLE_DETAIL_INLINE auto filled(const T& x) {
  return lanewise([](auto value, bool) { return value; }, x, lanes_type<bool, Lanes>{});
}

template <class To>
struct conversion {
  template <class From>
  HEDDLE_DETAIL_INLINE To operator()(const From& value) const {
    return convert<To>(value);
  }

  bool operator==(const conversion&) const = default;
};

template <class To, class T>
HEDDLE_DETAIL_INLINE auto convert_lanes(const T& x) {
  if constexpr (std::is_same_v<lane_type<T>, To>) {
    return x;
  } else {
    return lanewise(conversion<To>{}, x);
  }
}

/// `sum` plus `x`, in the type of the sum.
template <class Sum, class T>
HEDDLE_DETAIL_INLINE Sum added(const Sum& sum, const T& x) {
  using value = lane_type<Sum>;
  return lanewise([](value a, auto b) { return wrapping_sum(a, convert<value>(b)); }, sum, x);
}

template <class Mask>
HEDDLE_DETAIL_INLINE bool all(const Mask& live) {
  if constexpr (lanes_of<Mask> == 0) {
    return lane(live, 0);
  } else {
    return live.bits == Mask::below(lanes_of<Mask>);
  }
}

template <class Mask>
HEDDLE_DETAIL_INLINE bool any(const Mask& live) {
  if constexpr (lanes_of<Mask> == 0) {
    return lane(live, 0);
  } else {
    return live.bits != 0;
  }
}

/// The lanes that are live in all of the masks.
HEDDLE_DETAIL_INLINE always both() { return {}; }

template <class First, class... Rest>
HEDDLE_DETAIL_INLINE auto both([[maybe_unused]] const First& first, const Rest&... rest) {
  [[maybe_unused]] auto second = both(rest...);
  using other = decltype(second);
  if constexpr (std::is_same_v<other, always>) {
    return first;
  } else if constexpr (std::is_same_v<First, always>) {
    return second;
  } else if constexpr (common_lanes<First, other> == 0) {
    return first && second;
  } else if constexpr (lanes_of<First> == 0) {
    return other{first ? second.bits : 0U};
  } else if constexpr (lanes_of<other> == 0) {
    return First{second ? first.bits : 0U};
  } else {
    return First{first.bits & second.bits};
  }
}

/// From this many lanes on, one test for whether all are live costs less than a predicate for each.
inline constexpr int least_branching_lanes = 9;

/// `x` on the live lanes, and `otherwise` on the rest.
template <class Mask, class T, class Scalar>
HEDDLE_DETAIL_INLINE auto keep([[maybe_unused]] const Mask& live, const T& x,
                               [[maybe_unused]] Scalar otherwise) {
  if constexpr (std::is_same_v<Mask, always>) {
    return x;
  } else {
    if constexpr (lanes_of<T> >= least_branching_lanes) {
      if (all(live)) return x;
    }
    return lanewise([&](bool on, Scalar value) { return on ? value : otherwise; }, live, x);
  }
}

/// Coordinate arithmetic. It wraps, because a dead lane may hold anything.
template <class Coordinate, class Offset>
HEDDLE_DETAIL_INLINE auto shifted(const Coordinate& x, [[maybe_unused]] const Offset& by) {
  using index_type = lane_type<Coordinate>;
  if constexpr (static_value<Offset> == 0) {
    return x;
  } else if constexpr ((is_ramp<Coordinate> || is_spaced<Coordinate>) && lanes_of<Offset> == 0) {
    Coordinate result = x;
    result.base = wrapping_sum(x.base, static_cast<index_type>(by));
    return result;
  } else if constexpr (is_ramp<Offset> && lanes_of<Coordinate> == 0) {
    return shifted(by, x);
  } else {
    return lanewise(
        [](index_type a, auto b) { return wrapping_sum(a, static_cast<index_type>(b)); }, x, by);
  }
}

template <class Coordinate, class Factor>
HEDDLE_DETAIL_INLINE auto scaled(const Coordinate& x, [[maybe_unused]] Factor by) {
  using index_type = lane_type<Coordinate>;
  if constexpr (static_value<Factor> == 1) {
    return x;
  } else {
    const auto factor = static_cast<index_type>(by);
    return lanewise([&](index_type a) { return wrapping_product(a, factor); }, x);
  }
}

/// The lanes where `x` is true.
template <class T>
HEDDLE_DETAIL_INLINE auto mask_of(const T& x) {
  if constexpr (constexpr int lanes = lanes_of<T>; lanes == 0) {
    return x;
  } else {
    mask<lanes> result{0};
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes; ++i) result.bits |= x.values[i] ? mask<lanes>::bit(i) : 0;
    return result;
  }
}

/// The lanes where 0 <= x < extent.
template <class Coordinate>
HEDDLE_DETAIL_INLINE auto within(const Coordinate& x, index extent) {
  using index_type = lane_type<Coordinate>;
  using natural = std::make_unsigned_t<index_type>;
  constexpr int lanes = lanes_of<Coordinate>;
  if constexpr (lanes == 0) {
    return static_cast<natural>(x) < static_cast<natural>(extent);
  } else if constexpr (is_ramp<Coordinate>) {
    const auto back = wrapping_product<index_type>(x.base, -1);
    const auto dead = static_cast<int>(bounded<index_type>(back, 0, lanes));
    const auto reach = static_cast<int>(
        bounded<index_type>(wrapping_sum(back, static_cast<index_type>(extent)), 0, lanes));
    return mask<lanes>{mask<lanes>::below(reach) & ~mask<lanes>::below(dead)};
  } else {
    if constexpr (is_spaced<Coordinate>) {
      if (within(x.base, extent) && within(lane(x, lanes - 1), extent)) {
        return mask<lanes>{mask<lanes>::below(lanes)};
      }
    }
    mask<lanes> result{0};
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes; ++i) {
      if (within(lane(x, i), extent)) result.bits |= mask<lanes>::bit(i);
    }
    return result;
  }
}

}  // namespace heddle::detail
