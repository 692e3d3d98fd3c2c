// Loads the few channels of a pack of pixels at once, and gives them by plane.
#pragma once

#include <heddle/core/access.hpp>

namespace heddle::detail {

/// Whether the lanes of `Count` narrow planes that are `Apart` may be one stretch of whole words.
template <class T, int Lanes, int Count, class Step, class Apart>
inline constexpr bool are_pixel_words =
    sizeof(T) < 4 && words<T, Lanes * Count>::possible &&
    (static_value<Apart> == 1 || static_value<Apart> == -1) &&
    (static_value<Step> == Count || static_value<Step> == -Count || !fixed<Step>);

/// Such a stretch. Its channels, its pixels or both may run backwards.
template <class T, int Lanes, int Count, class Step, class Apart>
struct pixel_stretch {
  using vector = words<T, Lanes * Count>;
  using planes = pack<pack<T, Lanes>, Count>;
  static constexpr bool mirrored = static_value<Step> == -Count;
  static constexpr bool reversed = static_value<Apart> < 0;
  static constexpr int step = mirrored ? -Count : Count;
  /// The elements before the first lane's first plane.
  static constexpr int lead = (mirrored ? (Lanes - 1) * Count : 0) + (reversed ? Count - 1 : 0);

  HEDDLE_DETAIL_INLINE static planes parted(vector all) {
    planes result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes * Count; ++i)
      result.values[plane_of(i)].values[lane_of(i)] = all.element_by_product(i);
    return result;
  }

  HEDDLE_DETAIL_INLINE static vector joined(const planes& all) {
    return vector::from(lanewise([&](int i) { return all.values[plane_of(i)].values[lane_of(i)]; },
                                 ramp<int, Lanes * Count>{0}));
  }

  /// Single elements of a long stretch would each touch a cache line for every few threads, so that
  /// is read as words wherever it starts.
  static constexpr bool is_long = vector::size > vector_bytes;

  HEDDLE_DETAIL_INLINE static bool may_start_at(const T* first) {
    return is_long || vector::aligned(first);
  }

  HEDDLE_DETAIL_INLINE static vector load(const T* first) {
    return !is_long || vector::aligned(first) ? vector::load(first) : vector::load_within(first);
  }

 private:
  HEDDLE_DETAIL_INLINE static int plane_of(int i) {
    return reversed ? Count - 1 - (i % Count) : i % Count;
  }
  HEDDLE_DETAIL_INLINE static int lane_of(int i) {
    return mirrored ? Lanes - 1 - (i / Count) : i / Count;
  }
};

/// `load_each` for `Count` planes that are `apart`, and so share each lane's address and predicate.
template <int Lanes, int Count, class T, class Strides, class Point>
HEDDLE_DETAIL_INLINE auto load_each_pixel(const T* regular, const Strides& strides, const Point& p,
                                          index apart) {
  const auto live = get<live_key>(p);
  const auto step = lane_step(strides, p);
  pack<pack<T, Lanes>, Count> result{};
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < Lanes; ++i) {
    if (i > 0) regular = stepped(regular, step);
#ifndef __CUDA_ARCH__
    if (!lane(live, i)) continue;
#endif
    const T* element = scattered(regular, strides, p, i);
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Count; ++k)
      result.values[k].values[i] = load_if(live, i, element + (k * apart));
  }
  return result;
}

/// The same, as words where the pixels lie side by side.
template <int Lanes, int Count, class T, class Strides, class Point, class Apart>
HEDDLE_DETAIL_INLINE auto load_planes(const T* data, const Strides& strides, const Point& p,
                                      Apart apart) {
  [[maybe_unused]] const auto live = get<live_key>(p);
#ifndef __CUDA_ARCH__
  if (!any(live)) return pack<pack<T, Lanes>, Count>{};
#endif
  using step = decltype(lane_step(strides, p));
  const T* regular = opaque(data + shared_offset(strides, p));
  if constexpr (are_pixel_words<T, Lanes, Count, step, Apart> &&
                std::is_same_v<slot_type<style_key, Point>, vector_loads> &&
                !is_scattered<Point, typename Strides::names>) {
    using stretch = pixel_stretch<T, Lanes, Count, step, Apart>;
    const T* first = moved_by(regular, -stretch::lead);
    const bool whole =
        all(live) && index(lane_step(strides, p)) == stretch::step && stretch::may_start_at(first);
    if constexpr (fixed<step>) {
      // The two ways meet as words, since single bytes would each take two more instructions.
      return stretch::parted(whole ? stretch::load(first)
                                   : stretch::joined(load_each_pixel<Lanes, Count>(
                                         regular, strides, p, index(apart))));
    } else {
      return whole ? stretch::parted(stretch::load(first))
                   : load_each_pixel<Lanes, Count>(regular, strides, p, index(apart));
    }
  } else {
    return load_each_pixel<Lanes, Count>(regular, strides, p, index(apart));
  }
}

}  // namespace heddle::detail
