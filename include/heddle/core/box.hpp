// Boxes whose points are numbered, so that one integer can stand for a point.
#pragma once

#include <heddle/core/dims.hpp>
#include <heddle/core/divisor.hpp>
#include <heddle/core/lanes.hpp>

namespace heddle::detail {

/// The points of a box, numbered with the last axis fastest. There are fewer than 2^31.
template <int Rank>
struct numbered_box {
  int count = 1;
  divisor<> extents[greater(Rank, 1)];

  /// A number past the end gives a first digit past its extent.
  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<int, greater(Rank, 1)> decode(int item) const {
    pack<int, greater(Rank, 1)> digits;
    HEDDLE_DETAIL_UNROLL
    for (int i = Rank - 1; i > 0; --i) {
      const division<int> parts = extents[i].divide(item);
      digits.values[i] = parts.remainder;
      item = parts.quotient;
    }
    digits.values[0] = item;
    return digits;
  }
};

template <std::integral... Extents>
numbered_box<sizeof...(Extents)> box_of(Extents... extents) {
  return {(extents * ...), {divisor<>(extents)...}};
}

/// The box of a shape that has fewer than 2^31 points.
template <class Axes, index... Static>
numbered_box<Axes::rank> box_of(const dims<Axes, Static...>& shape) {
  numbered_box<Axes::rank> box;
  box.count = static_cast<int>(element_count("run", shape));
  for (int i = 0; i < Axes::rank && box.count != 0; ++i)
    box.extents[i] = divisor<>(shape.values[i]);
  return box;
}

}  // namespace heddle::detail
