// A gather of pixels by their row and their column. Its adjoint is one scatter into the whole
// image.
#pragma once

#include <heddle/core/window.hpp>
#include <heddle/nodes/annotation.hpp>
#include <heddle/ops/scatter_add.hpp>
#include <heddle/ops/split.hpp>

namespace heddle::detail {

/// The operands are the rows and the columns, of so many `Taps` each, or 0 if that varies. `Added`
/// are their axes that take the place of h and w.
template <class Added, class Border, int Taps>
struct pixel_map : Border {
  using sets = axes<'h', 'w'>;
  using uses = axes<>;
  static constexpr bool samples = Taps != 0;
  static constexpr int taps = Taps;

  static constexpr char moves(char letter) {
    if (letter == last_letter<without<Added, axes<row_tap_axis, column_tap_axis>>>) return 'w';
    return find_letter(Added::letters, letter) >= 0 ? 'h' : letter;
  }

  template <char A, class Point, class Rows, class Columns>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, index extent, const Rows& rows,
                                   const Columns& columns) const {
    using index_type = typename Point::index_type;
    const auto place = [&](int i) -> index_type {
      return place_at<A>(p, i, static_cast<int>(extent));
    };
    if constexpr (A == 'h') {
      return lanewise(place, rows);
    } else {
      return lanewise(place, columns);
    }
  }

  /// Which of its taps a point is.
  template <char A, class Point>
  HEDDLE_DETAIL_INLINE static int tap_at([[maybe_unused]] const Point& p) {
    if constexpr (Taps == 1) {
      return 0;
    } else {
      return static_cast<int>(get<(A == 'h' ? row_tap_axis : column_tap_axis)>(p));
    }
  }

  /// The interior goes by the first tap, so that all taps share the work.
  template <char A, class Point>
  HEDDLE_DETAIL_INLINE static int place_at([[maybe_unused]] const Point& p, int i, int extent) {
    if constexpr (reads_interior<pixel_map, Point>) {
      using style = slot_type<style_key, Point>;
      constexpr int margin = A == 'w' ? style::margin : 0;
      const int before = tap_at<A>(p) + margin;
      const unsigned first = static_cast<unsigned>(i) - before;
      // The mask shows the compiler that adding a tap cannot wrap.
      const unsigned last = static_cast<unsigned>(extent - Taps - (2 * margin)) & (most_reach - 1);
      if (tap_at<'h'>(p) == 0 && tap_at<'w'>(p) == 0)
        *get<style_key>(p).near_border |= first > last;
      return static_cast<int>(lesser(first, last) + before);
    } else {
      return placed(i, extent);
    }
  }

  HEDDLE_DETAIL_INLINE static int placed(int i, [[maybe_unused]] int extent) {
    if constexpr (folds<Border>) return Border::fold(i, extent);
    return i;
  }

  bool operator==(const pixel_map&) const = default;
};

/// The row or the column of a NaN coordinate: so far below all others that its taps are too. A
/// border still gives it a pixel to read, but no gradient goes there.
inline constexpr int lost_pixel = -(3 << 29);

/// A pixel's number in its image, or -1.
template <class Map>
struct pixel_number {
  int height;
  int width;

  HEDDLE_DETAIL_INLINE index operator()(int row, int column) const {
    const int y = Map::placed(row, height);
    const int x = Map::placed(column, width);
    const bool lost = lesser(row, column) < lost_pixel + (1 << 28);
    return !lost && within(y, height) && within(x, width) ? (index{y} * width) + x : -1;
  }

  bool operator==(const pixel_number&) const = default;
};

template <class Border, class Image, class Rows, class Columns>
auto pixel_node(const char* operation, const Border& given, const Image& x, const Rows& rows,
                const Columns& columns) {
  using plane = axes<'h', 'w'>;
  using taps = axes<row_tap_axis, column_tap_axis>;
  using kept = without<typename Image::names, plane>;
  using chosen = united<typename Rows::names, typename Columns::names>;
  using added = joined<without<chosen, joined<kept, taps>>, common<chosen, taps>>;
  const auto shape = meet<replaced<without<typename Image::names, axis<'w'>>, 'h', added>>(
      operation, arrange<kept>(x.shape), meet<chosen>(operation, rows.shape, columns.shape));
  auto border = border_for<typename Image::value_type>(operation, given, shape);
  check_range<0>(operation, "extent", arrange<plane>(x.shape), most_reach);
  check_border<decltype(border)>(operation, arrange<plane>(x.shape), shape);
  constexpr index count = has_all<chosen, taps> ? static_at<decltype(shape), row_tap_axis> : 1;
  return index_map_node(pixel_map<added, decltype(border), count>{border}, shape, x, rows, columns);
}

template <class Added, class Border, int Taps, class Image>
auto adjoint(const pixel_map<Added, Border, Taps>&, auto, const auto& dy, const auto&,
             const Image& x, const auto& rows, const auto& columns) {
  const auto plane = arrange<axes<'h', 'w'>>(x.shape);
  const pixel_number<pixel_map<Added, Border, Taps>> number{static_cast<int>(at<'h'>(plane)),
                                                            static_cast<int>(at<'w'>(plane))};
  const auto pixels = make_dims<axis<group_axis>>(at<'h'>(plane) * at<'w'>(plane));
  using names = replaced<without<typename Image::names, axis<'w'>>, 'h', axis<group_axis>>;
  return split_node<group_axis>(
      plane, scatter_node<group_axis, Added>(
                 filled_border<zero>{}, arrange<names>(pixels, x.shape), dy,
                 elementwise_node<index>("grad", number, annotated<note::exact>(rows),
                                         annotated<note::exact>(columns))));
}

}  // namespace heddle::detail
