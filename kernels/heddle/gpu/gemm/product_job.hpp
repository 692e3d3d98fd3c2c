// A sum of products as a job of the matrix kernel. Each factor is an image whose channels are its
// terms. One that can only be read in place along its rows or columns has those as its channels,
// and its part of the tile is transposed.
#pragma once

#include <heddle/gpu/gemm/image.hpp>
#include <heddle/gpu/gemm/kernel.hpp>
#include <heddle/gpu/gemm/product_lines.hpp>
#include <heddle/gpu/staged/product/space.hpp>

namespace heddle::detail {

template <class Task>
struct product_job {
  using roles = product_roles<Task>;
  using row_value = typename roles::row_factor::value_type;
  using column_value = typename roles::column_factor::value_type;
  /// Two pieces hold a half exactly, and lose of its partner far less than storing a half does.
  static constexpr bool is_coarse = half_type<typename Task::out_type::value_type> &&
                                    (half_type<row_value> || half_type<column_value>);
  using format = decltype(choose_format<row_value, column_value, is_coarse, true>());
  using rounding = sum_rounding<format, typename Task::out_type::value_type>;
  static constexpr char term_axis = last_letter<typename roles::terms>;
  static constexpr char column_axis = last_letter<typename roles::columns>;
  static_assert(format::lanes == stored_channels);

  /// `Lines` are the axes that only this factor has.
  template <class Factor, class Lines>
  struct side {
    static constexpr bool transposed =
        is_addressable<Factor, typename format::native, last_letter<Lines>> &&
        !is_addressable<Factor, typename format::native, term_axis>;
    static constexpr char channel = transposed ? last_letter<Lines> : term_axis;
    using pixels = without<typename Factor::names, axis<channel>>;
    using image = image_factor<format, Factor, pixels, channel>;
    using plan = image_plan<format, Factor, pixels, axes<>, channel>;
  };
  using row_side = side<typename roles::row_factor, typename roles::rows>;
  using column_side = side<typename roles::column_factor, typename roles::columns>;

  static constexpr int row_lanes = row_side::transposed ? stored_channels : 1;
  using space_type = product_space<Task, row_lanes, stored_channels>;
  using order = typename space_type::order;
  using layout = tile_layout<row_side::transposed, column_side::transposed>;
  static constexpr bool may_be_short = true;
  static constexpr bool may_be_narrow = false;
  static constexpr bool may_lack_terms = false;
  static constexpr int column_unit = slab_rows;

  space_type space;
  typename row_side::image row_image;
  typename column_side::image column_image;
  int columns;
  bool is_short;
  bool is_whole;  // the sum is not split, and each run of columns is whole and aligned
  grid<int, order::rank> tiles;

  struct tile {
    decltype(point_at(order{}, pack<int, order::rank>{})) place;
    int first_row, first_run, steps;
  };

  [[nodiscard]] HEDDLE_DETAIL_DEVICE tile tile_at(int number) const {
    const auto p = point_at(order{}, tiles.locate(number));
    return {p, get<no_row>(p) * (is_short ? tile_rows / 2 : tile_rows),
            get<no_plane>(p) * (columns / stored_channels),
            ceil_div(space.terms_end(p) - (get<split_axis>(p) * space.share), line_units)};
  }

  template <class Ring>
  HEDDLE_DETAIL_DEVICE void load(const tile& t, int thread, Ring& ring) const {
    using unit = typename Ring::unit_type;
    auto rows = lines_of<row_side, unit, tile_rows / slab_rows>(
        row_image, space.rows, t, thread, [&](int i) { return t.first_row + i; });
    auto lines = lines_of<column_side, unit, most_tile_columns / slab_rows>(
        column_image, space.columns, t, thread, [&](int i) {
          return (t.first_run * stored_channels) +
                 (column_side::transposed ? i : column_in_line(i));
        });
    const int own =
        opaque(ring.unit.strips() + unit_offset(thread / line_units, thread % line_units));
    for_each_product<format>([&](int row_piece, int column_piece) {
      int first = get<split_axis>(t.place) * space.share;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int step = 0; step < t.steps; ++step, first += line_units) {
        auto of_rows = rows.step_at(row_image, space.terms, thread, row_piece, first);
        auto of_columns = lines.step_at(column_image, space.terms, thread, column_piece, first);
        ring.produce([&](const step_operands& to, int) {
          lines.copy(column_image, ring.unit, own + to.stage, of_columns, columns > column_unit);
          rows.copy(row_image, ring.unit, own + to.strip, of_rows, !is_short);
          return true;
        });
      }
    });
  }

  template <class Unit>
  HEDDLE_DETAIL_DEVICE void store(const tile& t, int thread, [[maybe_unused]] const Unit& unit,
                                  tile_sums& sums) const {
    if constexpr (column_side::transposed) gather_runs(unit, thread, row_count(), columns, sums);
    bool has_nan = false;
    if constexpr (roles::is_guarded) {
      float all = 0;
      sums.for_each([&](int i, float& sum) { all += is_used(i) ? sum : 0; });
      has_nan = is_nan(all);
    }
    is_whole && !has_nan ? store_whole(t, thread, sums) : store_masked(t, thread, has_nan, sums);
  }

 private:
  /// The rows of sums that a thread has.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int row_count() const {
    return is_short ? tile_sums::rows / 2 : tile_sums::rows;
  }

  /// Whether the tile has this one of a thread's sums, in the order of their registers.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE bool is_used(int i) const {
    constexpr int slab = 2 * tile_sums::most_columns;
    return (i < slab || !is_short) && (i % slab < slab / 2 || columns > column_unit);
  }

  /// `number_of(i)` is the tile's row or column i among those of `box`.
  template <class Side, class Unit, int Slabs, class Box, class NumberOf>
  HEDDLE_DETAIL_DEVICE auto lines_of(const typename Side::image& image, const Box& box,
                                     const tile& t, int thread, const NumberOf& number_of) const {
    using kept = common<typename Side::pixels, typename space_type::names>;
    using lines =
        std::conditional_t<Side::transposed, transposed_lines<typename Side::image, Unit, Slabs>,
                           straight_lines<typename Side::image, Unit, Slabs>>;
    return lines(image, thread, [&](int i) {
      const auto p = box.at_element(t.place, number_of(i));
      return line_place<typename Side::image>{
          pixel_along<kept>(space.in_anchor(p, kept{}), typename Side::pixels{}),
          get<Box::inner>(p) / stored_channels, box.has_element(p, number_of(i))};
    });
  }

  /// `f(point)` if the output has a thread's row `i`.
  template <class Point, class F>
  HEDDLE_DETAIL_DEVICE void with_row(const tile& t, int thread, int i, const Point& p,
                                     const F& f) const {
    const int number = t.first_row + tile_sums::row_of(thread, i);
    const auto row = space.rows.at_element(p, number);
    if (i < row_count() && space.rows.has_element(row, number)) f(row);
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE static auto as_run(const Point& p) {
    return flat_with(p, put<column_axis>(ramp<int, stored_channels>{get<column_axis>(p)}),
                     put<style_key>(vector_loads{}));
  }

  HEDDLE_DETAIL_DEVICE void store_whole(const tile& t, int thread, tile_sums& sums) const {
    const int first = t.first_run + (thread & 3);
    if (first >= space.columns.packs.count) return;
    store_whole_runs<column_axis>(
        space.end, sums,
        lesser(ceil_div(space.columns.packs.count - first, 4), columns / run_distance),
        [&](int i, const auto& f) { with_row(t, thread, i, t.place, f); },
        [&](const auto& row, int, int run) {
          return as_run(space.columns.at_pack(row, first + (4 * run)));
        });
  }

  HEDDLE_DETAIL_DEVICE void store_masked(const tile& t, int thread, [[maybe_unused]] bool has_nan,
                                         tile_sums& sums) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int run = 0; run * run_distance < columns; ++run, sums.shift_columns<stored_channels>()) {
      const int number = t.first_run + (4 * run) + (thread & 3);
      const auto p = space.columns.at_pack(t.place, number);
      const auto live = space.columns.live(p, number);
      if (!any(live)) return;
      if constexpr (roles::is_guarded) {
        if (has_nan) mend(t, thread, p, live, sums);
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < tile_sums::rows; ++i) {
        with_row(t, thread, i, p, [&](const auto& row) {
          space.is_split() ? space.store_partial(as_run(row), live, run_of(sums, i, 0))
                           : space.end.store(as_run(row), live, run_of(sums, i, 0));
        });
      }
    }
  }

  /// Works out again those sums of the first run that are NaN.
  template <class Point>
  HEDDLE_DETAIL_DEVICE void mend(const tile& t, int thread, const Point& p,
                                 mask<stored_channels> live, tile_sums& sums) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < tile_sums::rows * stored_channels; ++i) {
      const int k = i % stored_channels;
      float sum = sums.at(0, 0);
      if (is_nan(sum) && lane(live, k)) {
        with_row(t, thread, i / stored_channels, p, [&](const auto& row) {
          sum = space.guarded_sum(flat_with(row, put<column_axis>(get<column_axis>(p) + k)));
        });
      }
      sums.push_back<stored_channels>(sum);
    }
  }
};

}  // namespace heddle::detail
