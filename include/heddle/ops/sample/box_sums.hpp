// The weighted sums of `crop_resize` with `antialias`, and their adjoint: windows whose taps depend
// on a box. A cell visits only its own pixels, and a pixel only its own cells.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/nodes/banded.hpp>
#include <heddle/nodes/by_place.hpp>
#include <heddle/ops/pad.hpp>
#include <heddle/ops/sample/box_cells.hpp>
#include <heddle/ops/sample/folded_readers.hpp>

namespace heddle::detail {

/// Adds weight(i) * term(i) for each i of a stretch. A weight of 0 adds nothing.
template <class Sum, class Weight, class Term>
HEDDLE_DETAIL_INLINE void add_weighted(long_sum<Sum>& sum, stretch range, const Weight& weight,
                                       const Term& term) {
  using real = lane_type<Sum>;
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int i = range.first; i < range.end;) {
    const int end = lesser(i + (most_run_terms / 2), range.end);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (; i < end; ++i) {
      const real factor = weight(i);
      sum.run = lanewise([&](real so_far, real x) { return with_tap<real>(so_far, factor, x); },
                         sum.run, term(i));
    }
    sum.end_run();
  }
}

/// The pixels of one cell along one axis.
template <class Real, class Cells, class Border>
struct pixels_of_cell {
  box_side<Real, Cells> side;
  cell_taps<Real> taps;
  int extent;

  HEDDLE_DETAIL_INLINE pixels_of_cell(const Cells& cells, double from, double to, int cell)
      : side(cells, from, to), taps(side.taps_of(cell)), extent(cells.pixels) {}

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool empty() const { return side.pixels == 0; }

  template <class Sum, class Term>
  [[nodiscard]] HEDDLE_DETAIL_INLINE Sum total(const Term& term) const {
    long_sum<Sum> sum;
    add_weighted(
        sum, taps.steps, [&](int step) { return side.weight(taps, step); },
        [&](int step) {
          return term(pixel_map<axes<>, Border, 0>::placed(side.place(taps, step), extent));
        });
    return sum.value();
  }
};

/// The cells of one pixel along one axis. A border that folds may repeat the pixel within a box.
template <class Real, class Cells, class Border>
struct cells_of_pixel {
  box_side<Real, Cells> side;
  folded_readers<int> copies;

  HEDDLE_DETAIL_INLINE cells_of_pixel(const Cells& cells, double from, double to, int pixel)
      : side(cells, from, to), copies(copies_of(pixel, cells.pixels)) {}

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool empty() const { return copies.count == 0; }

  template <class Sum, class Term>
  [[nodiscard]] HEDDLE_DETAIL_INLINE Sum total(const Term& term) const {
    long_sum<Sum> sum;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < copies.count; ++i) {
      const int pixel = copies[i];
      add_weighted(
          sum, side.readers(pixel), [&](int cell) { return side.weight_in(cell, pixel); }, term);
    }
    return sum.value();
  }

 private:
  [[nodiscard]] HEDDLE_DETAIL_INLINE folded_readers<int> copies_of(
      int pixel, [[maybe_unused]] int extent) const {
    if constexpr (folds<Border>) {
      return readers_through<Border>(pixel, extent, -side.origin, side.pixels);
    } else {
      const int count = within(pixel - side.origin, side.pixels) ? 1 : 0;
      return {count, count, pixel - side.origin, 0, 0};
    }
  }
};

/// The children are the image, or if `Reversed` the cells' gradient, and the boxes. `Placing` are
/// the axes along which the taps differ: h, w, and those of the boxes.
template <class Cells, class Border, class Placing, bool Reversed>
struct box_sums : by_place<box_sums<Cells, Border, Placing, Reversed>, Placing> {
  static constexpr bool repeats = true;
  using reader = index_map<pixel_map<axes<>, Border, 0>>;
  using summed = plane_axes;
  using touched = typename reader::touched;

  Cells rows;
  Cells columns;
  pixel_map<axes<>, Border, 0> border;

  /// The fewest that an output has, since the boxes are not known yet.
  template <char A>
  [[nodiscard]] static index taps(axis<A>) {
    return Cells::method_type::plain_taps;
  }

  /// At a point whose lanes all have the same taps.
  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto at_one_place(const Node& n, const Point& p) {
    using real = typename Node::value_type;
    using index_type = typename Point::index_type;
    using sum = lanes_type<real, lanes_along<Point, typename Node::names>>;
    using line = std::conditional_t<Reversed, cells_of_pixel<real, Cells, Border>,
                                    pixels_of_cell<real, Cells, Border>>;
    if (!any(get<live_key>(p))) return sum{};
    const auto corner = [&](index_type i) {
      return convert<double>(
          evaluate(nth<1>(n.children),
                   with(p, put<'b'>(i), put<live_key>(always{}), put<style_key>(scalar_loads{}))));
    };
    const line down(n.policy.rows, corner(0), corner(2), static_cast<int>(get<'h'>(p)));
    const line along(n.policy.columns, corner(1), corner(3), static_cast<int>(get<'w'>(p)));
    if (down.empty() || along.empty()) return sum{};
    const auto q = with(p, put<style_key>(scalar_loads{}));
    return down.template total<sum>([&](index_type y) {
      return along.template total<sum>([&](index_type x) { return term_at(n, q, y, x); });
    });
  }

  template <class Node, class Point, class Index>
  HEDDLE_DETAIL_INLINE static auto term_at(const Node& n, const Point& p, Index y, Index x) {
    using real = typename Node::value_type;
    const auto& child = nth<0>(n.children);
    if constexpr (Reversed) {
      return convert_lanes<real>(evaluate(child, with(p, put<'h'>(y), put<'w'>(x))));
    } else {
      return convert_lanes<real>(reader::read(n.policy.border, child, p, put<'h'>(y), put<'w'>(x)));
    }
  }

  bool operator==(const box_sums&) const = default;
};

template <class Cells, class Border, class Size, class Image, class Boxes>
auto box_sums_node(const Cells& rows, const Cells& columns, const Border& given,
                   const Size& extents, const Image& x, const Boxes& boxes) {
  constexpr const char* operation = "crop_resize";
  using real = typename Image::value_type;
  using kept = without<typename Image::names, plane_axes>;
  using batch = without<typename Boxes::names, axis<'b'>>;
  using placing = joined<batch, plane_axes>;
  using names = replaced<without<typename Image::names, axis<'w'>>, 'h', without<placing, kept>>;
  const auto shape =
      meet<names>(operation, arrange<kept>(x.shape), arrange<placing>(extents, boxes.shape));
  auto border = border_for<real>(operation, given, shape);
  check_range<0>(operation, "extent", arrange<plane_axes>(x.shape), most_reach);
  check_border<decltype(border)>(operation, arrange<plane_axes>(x.shape), shape);
  return make_node<real>(
      box_sums<Cells, decltype(border), placing, false>{{}, rows, columns, {border}}, shape, x,
      boxes);
}

/// A cell's gradient is read by many pixels, and has the cell's rescaling in it, so it is stored.
template <class Cells, class Border, class Placing, bool Reversed, class Dy, class Y>
auto adjoint(const box_sums<Cells, Border, Placing, Reversed>& policy, ordinal<0>, const Dy& dy,
             const Y&, const auto& x, const auto& boxes) {
  constexpr note kept = Reversed ? note::none : note::materialized;
  using border = std::conditional_t<folds<Border>, Border, filled_border<zero>>;
  return make_node<typename Y::value_type>(
      box_sums<Cells, border, Placing, !Reversed>{{}, policy.rows, policy.columns, {}},
      updated(dy.shape, arrange<plane_axes>(x.shape)), annotated<kept>(dy), boxes);
}

template <class Cells, class Border, class Placing, bool Reversed>
auto adjoint(const box_sums<Cells, Border, Placing, Reversed>&, ordinal<1>, const auto&...) {
  static_assert(sizeof(Cells) == 0,
                "heddle::crop_resize: with antialias the boxes have no gradient; use stop_grad");
  return number_node(0);
}

}  // namespace heddle::detail
