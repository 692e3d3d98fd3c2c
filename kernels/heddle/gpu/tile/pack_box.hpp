// Numbers the packs of a box, so that a thread can find its own by one integer.
#pragma once

#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// The points of some axes, in numbered packs along the last.
template <class Axes, int Lanes>
struct pack_box {
  using names = Axes;
  static constexpr char inner = last_letter<Axes>;

  numbered_box<Axes::rank> packs;
  int width;

  template <class Shape>
  static pack_box of(const Shape& shape) {
    auto box = tabulate(Axes{}, [&]<char A>(axis<A>) { return index(at<A>(shape)); });
    const index width =
        std::exchange(box.values[Axes::rank - 1], ceil_div<index>(at<inner>(box), Lanes));
    return {box_of(box), static_cast<int>(width)};
  }

  /// `p` at the start of a pack. A number past the end gives the last.
  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto at_pack(const Point& p, int number) const {
    auto digits = packs.decode(lesser(number, packs.count - 1));
    digits.values[Axes::rank - 1] *= Lanes;
    return with_digits(p, Axes{}, digits);
  }

  /// `p` at an element, where all lanes of all packs are counted. It may lie past the width.
  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto at_element(const Point& p, unsigned number) const {
    auto digits = packs.decode(lesser(static_cast<int>(number / Lanes), packs.count - 1));
    int& x = digits.values[Axes::rank - 1];
    x = (x * Lanes) + static_cast<int>(number % Lanes);
    return with_digits(p, Axes{}, digits);
  }

  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_INLINE bool has_element(const Point& p, unsigned number) const {
    return static_cast<int>(number / Lanes) < packs.count && (Lanes == 1 || get<inner>(p) < width);
  }

  /// The lanes of a pack which exist.
  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_INLINE mask<Lanes> live(const Point& p, int number) const {
    return both(number < packs.count, within(ramp<int, Lanes>{get<inner>(p)}, width));
  }
};

}  // namespace heddle::detail
