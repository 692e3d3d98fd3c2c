// How a loading thread fills its lines of a tile from one factor of a sum of products.
//
// Both kinds take the `line_place` of the tile's row or column i as `place_of(i)`. `step_at` works
// out a step from its first pack of terms, before the ring has a place for it, and `copy` then
// fills half of the `Slabs` or all.
#pragma once

#include <heddle/gpu/gemm/factor.hpp>

namespace heddle::detail {

template <class Image>
struct line_place {
  typename Image::pixel pixel;  // with 0 along the summed axes
  int unit;                     // that it starts, on a transposed side
  bool exists;                  // else it is 0
};

template <char A, bool Wanted, class Point>
HEDDLE_DETAIL_DEVICE int coordinate_or_zero([[maybe_unused]] const Point& p) {
  if constexpr (Wanted) {
    return get<A>(p);
  } else {
    return 0;
  }
}

/// The coordinates of `p` along these axes, but 0 along those that are not `Among`.
template <class Among, class Point, char... A>
HEDDLE_DETAIL_DEVICE pack<int, sizeof...(A)> pixel_along(const Point& p, axes<A...>) {
  return {coordinate_or_zero<A, has<Among, A>>(p)...};
}

/// A line is a row or a column, whose units hold terms.
template <class Image, class Unit, int Slabs>
class straight_lines {
 public:
  template <class PlaceOf>
  HEDDLE_DETAIL_DEVICE straight_lines(const Image& image, int thread, const PlaceOf& place_of) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < 2 * count; ++i) {
      const auto place = place_of((thread / line_units) + (i * loaded_lines<Unit>));
      halves_[i / count][i % count] = image.row_at(place.pixel, place.exists);
    }
  }

  template <class Terms>
  HEDDLE_DETAIL_DEVICE static auto step_at(const Image& image, const Terms& terms, int thread,
                                           int piece, int first) {
    const int number = first + (thread % line_units);
    const auto p = terms.at_pack(make_point<int>(), number);
    return image.request_for(piece, static_cast<unsigned>(get<Terms::inner>(p)) / stored_channels,
                             number < terms.packs.count ? vector_bytes : 0,
                             pixel_along<typename Terms::names>(p, typename Image::pixels{}));
  }

  HEDDLE_DETAIL_DEVICE void copy(const Image& image, const Unit& unit, int to,
                                 const typename Image::request& step, bool all) {
    image.template with_copier<axes<>>(unit, [&](const auto& copy_half) {
      copy_half(to, halves_[0], step);
      if (all) copy_half(to + (Slabs / 2 * slab_bytes), halves_[1], step);
    });
  }

 private:
  static constexpr int count = Slabs / 2 * slab_rows / loaded_lines<Unit>;

  typename Image::row halves_[2][count];
};

/// A line is a term, whose units hold rows or columns. Such a factor has one piece.
template <class Image, class Unit, int Slabs>
class transposed_lines {
 public:
  static constexpr int count = slab_rows / loaded_lines<Unit>;

  struct step {
    typename Image::row terms[count];
  };

  template <class PlaceOf>
  HEDDLE_DETAIL_DEVICE transposed_lines(const Image& image, int thread, const PlaceOf& place_of) {
    HEDDLE_DETAIL_UNROLL
    for (int slab = 0; slab < Slabs; ++slab) {
      const auto place = place_of((slab * slab_rows) + (thread % line_units * stored_channels));
      wanted_[slab] =
          image.request_for(0, place.unit, place.exists ? vector_bytes : 0, place.pixel);
    }
  }

  template <class Terms>
  HEDDLE_DETAIL_DEVICE static step step_at(const Image& image, const Terms& terms, int thread, int,
                                           int first) {
    step result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < count; ++i) {
      const int line = (thread / line_units) + (i * loaded_lines<Unit>);
      const auto p = terms.at_element(make_point<int>(), (first * stored_channels) + line);
      result.terms[i] =
          image.row_at(pixel_along<typename Terms::names>(p, typename Image::pixels{}),
                       terms.has_element(p, (first * stored_channels) + line));
    }
    return result;
  }

  HEDDLE_DETAIL_DEVICE void copy(const Image& image, const Unit& unit, int to, step& own,
                                 bool all) const {
    image.template with_copier<axes<>>(unit, [&](const auto& copy_slab) {
      HEDDLE_DETAIL_UNROLL
      for (int slab = 0; slab < Slabs; ++slab) {
        if (all || slab < Slabs / 2) copy_slab(to + (slab * slab_bytes), own.terms, wanted_[slab]);
      }
    });
  }

 private:
  typename Image::request wanted_[Slabs];
};

}  // namespace heddle::detail
