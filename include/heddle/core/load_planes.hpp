// Loads the few channels of a pack of pixels at once, and gives them by plane.
#pragma once

#include <heddle/core/access.hpp>

namespace heddle::detail {

/// Whether the lanes of `Count` narrow planes that are `Apart` may be one stretch of whole words.
template <class T, int Lanes, int Count, class Step, class Apart>
inline constexpr bool are_pixel_words = sizeof(T) < 4 && words<T, Lanes * Count>::possible &&
                                        (static_value<Apart> == 1 || static_value<Apart> == -1) &&
                                        (static_value<Step> == Count || !fixed<Step>);

/// The plane of element `i` of such a stretch.
template <int Count, bool Reversed>
HEDDLE_DETAIL_INLINE int plane_of_element(int i) {
  return Reversed ? Count - 1 - (i % Count) : i % Count;
}

/// Such a stretch, by plane.
template <int Lanes, int Count, bool Reversed, class T>
HEDDLE_DETAIL_INLINE auto planes_of_words(words<T, Lanes * Count> all) {
  pack<pack<T, Lanes>, Count> result;
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < Lanes * Count; ++i)
    result.values[plane_of_element<Count, Reversed>(i)].values[i / Count] = all.element(i);
  return result;
}

template <bool Reversed, class T, int Lanes, int Count>
HEDDLE_DETAIL_INLINE auto words_of_planes(const pack<pack<T, Lanes>, Count>& planes) {
  return words<T, Lanes * Count>::from(lanewise(
      [&](int i) { return planes.values[plane_of_element<Count, Reversed>(i)].values[i / Count]; },
      ramp<int, Lanes * Count>{0}));
}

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

/// The same, as vectors where the pixels are aligned and side by side.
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
    using vector = words<T, Lanes * Count>;
    constexpr bool reversed = static_value<Apart> < 0;
    const T* first = regular - (reversed ? Count - 1 : 0);
    const bool whole = all(live) && index(lane_step(strides, p)) == Count && vector::aligned(first);
    if constexpr (fixed<step>) {
      // The two ways meet as words, since single bytes would each take two more instructions.
      return planes_of_words<Lanes, Count, reversed>(
          whole ? vector::load(first)
                : words_of_planes<reversed>(
                      load_each_pixel<Lanes, Count>(regular, strides, p, index(apart))));
    } else {
      return whole ? planes_of_words<Lanes, Count, reversed>(vector::load(first))
                   : load_each_pixel<Lanes, Count>(regular, strides, p, index(apart));
    }
  } else {
    return load_each_pixel<Lanes, Count>(regular, strides, p, index(apart));
  }
}

}  // namespace heddle::detail
