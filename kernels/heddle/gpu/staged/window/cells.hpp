// The outputs of the window kernel. It folds for *cells*, each of which is one output, or for a
// `col2im` with a stride has one in each phase of that.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/nodes/reach.hpp>

namespace heddle::detail {

/// The keys of a point's phases along h and w.
inline constexpr int row_phase_key = first_held_key + 1;
inline constexpr int column_phase_key = first_held_key + 2;

/// Along one axis, cell y has the outputs y * phases + phase - shift.
struct plain_cells {
  static constexpr int phases = 1;

  zero shift;

  /// Whether a tap of the fold has a term for this phase.
  HEDDLE_DETAIL_INLINE static constexpr bool meets(int, int) { return true; }
};

template <class Policy>
tuple<plain_cells, plain_cells> cells_of(const Policy&) {
  return {};
}

/// An epilogue whose coordinates along h and w are those of cells.
template <class End, class Cells>
struct cell_epilogue {
  template <char A>
  using line = std::conditional_t<has<plane_axes, A>, nth_type<int{A == 'w'}, Cells>, plain_cells>;

  End outputs;
  Cells cells;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE index count() const {
    const index wanted = outputs.template count<A>() + shift<A>();
    return static_cast<index>((static_cast<std::uint64_t>(wanted) + line<A>::phases - 1) /
                              line<A>::phases);
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int end() const {
    return static_cast<int>(outputs.template first<A>() + count<A>());
  }

  template <char A>
  [[nodiscard]] index tile_count(int extent) const {
    return ceil_div<index>(count<A>(), extent);
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int tile_start(int tile, int extent) const {
    return outputs.template tile_start<A>(tile, extent);
  }

  /// The lanes are `Rows` cells of a column, and `value(i, row phase, column phase)` gives theirs.
  template <int Rows, class Point, class Mask, class Value>
  HEDDLE_DETAIL_INLINE void store(const Point& p, const Mask& live, const Value& value) const {
    constexpr int down = line<'h'>::phases;
    constexpr int along = line<'w'>::phases;
    const int y = (get<'h'>(p).base * down) - static_cast<int>(index(shift<'h'>()));
    const int x = (get<'w'>(p) * along) - static_cast<int>(index(shift<'w'>()));
    if constexpr (down * along == 1) {
      const ramp<int, Rows> ys{y};
      outputs.store(flat_with(p, put<'h'>(ys), put<'w'>(x)),
                    both(live, exists<'h'>(ys), exists<'w'>(x)),
                    lanewise([&](int i) { return value(i, 0, 0); }, ramp<int, Rows>{0}));
    } else {
      const ramp<int, along> xs{x};
      const auto columns = within(xs, outputs.template count<'w'>());
      // Rows before the first are dead.
      auto place = outputs.place(flat_with(p, put<'h'>(greater(y, 0)), put<'w'>(xs)), columns);
      const index step = at<End::template target<'h'>>(outputs.out.strides);
      place.first = moved_by(place.first, lesser(y, 0) * step);
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Rows * down; ++i) {
        place.live = both(lane(live, i / down), exists<'h'>(y + i), columns);
        place.store(
            outputs.consume(flat_with(p, put<'h'>(y + i), put<'w'>(xs)), place.live,
                            lanewise([&](int phase) { return value(i / down, i % down, phase); },
                                     ramp<int, along>{0})));
        place.first = opaque(moved_by(place.first, step));
      }
    }
  }

  /// For a single cell without phases, whose lanes lie along another axis.
  template <class Point, class Mask, class Values>
  HEDDLE_DETAIL_INLINE void store_pixel(const Point& p, const Mask& live,
                                        const Values& values) const {
    const int y = get<'h'>(p) - static_cast<int>(index(shift<'h'>()));
    const int x = get<'w'>(p) - static_cast<int>(index(shift<'w'>()));
    outputs.store(flat_with(p, put<'h'>(y), put<'w'>(x)),
                  both(live, exists<'h'>(y), exists<'w'>(x)), values);
  }

 private:
  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto shift() const {
    if constexpr (has<plane_axes, A>) {
      return nth<int{A == 'w'}>(cells).shift;
    } else {
      return zero{};
    }
  }

  template <char A, class Coordinate>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto exists([[maybe_unused]] const Coordinate& x) const {
    if constexpr (line<A>::phases == 1 && fixed<decltype(line<A>::shift)>) {
      return always{};
    } else {
      return within(x, outputs.template count<A>());
    }
  }
};

template <class Task>
auto cell_epilogue_of(const Task& work) {
  auto cells = cells_of(anchor_of(work).policy);
  return cell_epilogue<decltype(epilogue_of(work)), decltype(cells)>{epilogue_of(work), cells};
}

}  // namespace heddle::detail
