// A sum of products as a job of the matrix kernel. Each factor is an image whose channels are its
// terms.
#pragma once

#include <heddle/gpu/gemm/image.hpp>
#include <heddle/gpu/gemm/kernel.hpp>
#include <heddle/gpu/staged/product/space.hpp>

namespace heddle::detail {

template <class Task>
struct product_job {
  using space_type = product_space<Task, 1, stored_channels>;
  using roles = typename space_type::roles;
  using order = typename space_type::order;
  using format = decltype(choose_format<typename roles::row_factor::value_type,
                                        typename roles::column_factor::value_type, false, false>());
  using rounding = sum_rounding<format, typename Task::out_type::value_type>;
  static constexpr bool transposed = false;
  static constexpr bool may_be_narrow = false;
  static constexpr bool may_lack_terms = false;
  static constexpr int column_unit = slab_rows;
  static constexpr char column_axis = last_letter<typename roles::columns>;
  static constexpr char term_axis = last_letter<typename roles::terms>;
  static_assert(format::lanes == stored_channels);

  template <class Factor>
  using pixels = without<typename Factor::names, axis<term_axis>>;
  template <class Factor>
  using image = image_factor<format, Factor, pixels<Factor>, term_axis>;

  space_type space;
  image<typename roles::row_factor> row_image;
  image<typename roles::column_factor> column_image;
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

  /// A row or a column past the end repeats the last, and is not stored.
  template <class Ring>
  HEDDLE_DETAIL_DEVICE void load(const tile& t, int thread, Ring& ring) const {
    constexpr int spacing = loaded_lines<typename Ring::unit_type>;
    constexpr int row_count = tile_rows / spacing / 2;
    constexpr int column_count = column_unit / spacing;
    const int line = thread / line_units;
    const int unit = thread % line_units;
    typename decltype(row_image)::row rows[2][row_count];
    typename decltype(column_image)::row lines[2][column_count];
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < 2 * row_count; ++i) {
      rows[i / row_count][i % row_count] =
          row_image.row_at(start_of(space.rows.at_pack(t.place, t.first_row + line + (i * spacing)),
                                    pixels<typename roles::row_factor>{}),
                           true);
    }
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < 2 * column_count; ++i) {
      const int column = column_in_line(line + (i * spacing));
      const auto p = space.columns.at_pack(t.place, t.first_run + (column / stored_channels));
      const int x =
          lesser(get<column_axis>(p) + (column % stored_channels), space.columns.width - 1);
      lines[i / column_count][i % column_count] = column_image.row_at(
          start_of(flat_with(p, put<column_axis>(x)), pixels<typename roles::column_factor>{}),
          true);
    }
    const int own = opaque(ring.unit.strips() + unit_offset(line, unit));
    for_each_product<format>([&](int row_piece, int column_piece) {
      int number = (get<split_axis>(t.place) * space.share) + unit;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int step = 0; step < t.steps; ++step, number += line_units) {
        const auto of_rows =
            request_for(row_image, row_piece, number, pixels<typename roles::row_factor>{});
        const auto of_columns = request_for(column_image, column_piece, number,
                                            pixels<typename roles::column_factor>{});
        ring.produce([&](const step_operands& to, int) {
          column_image.template with_copier<axes<>>(ring.unit, [&](const auto& copy) {
            copy(own + to.stage, lines[0], of_columns);
            if (columns > column_unit) copy(own + to.stage + slab_bytes, lines[1], of_columns);
          });
          row_image.template with_copier<axes<>>(ring.unit, [&](const auto& copy) {
            copy(own + to.strip, rows[0], of_rows);
            if (!is_short) copy(own + to.strip + (2 * slab_bytes), rows[1], of_rows);
          });
          return true;
        });
      }
    });
  }

  template <class Unit>
  HEDDLE_DETAIL_DEVICE void store(const tile& t, int thread, const Unit&, tile_sums& sums) const {
    bool has_nan = false;
    if constexpr (roles::is_guarded) {
      float all = 0;
      sums.for_each([&](int i, float& sum) { all += is_used(i) ? sum : 0; });
      has_nan = is_nan(all);
    }
    is_whole && !has_nan ? store_whole(t, thread, sums) : store_masked(t, thread, has_nan, sums);
  }

 private:
  /// The columns from a thread's run to its next.
  static constexpr int run_distance = 4 * stored_channels;

  /// Whether the tile has this one of a thread's sums, in the order of their registers.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE bool is_used(int i) const {
    constexpr int slab = 2 * tile_sums::most_columns;
    return (i < slab || !is_short) && (i % slab < slab / 2 || columns > column_unit);
  }

  /// A factor's pixel for the first term.
  template <class Point, char... A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE auto start_of(const Point& p, axes<A...>) const {
    const auto q = space.in_anchor(p, common<axes<A...>, typename space_type::names>{});
    return pack<int, sizeof...(A)>{coordinate_or_zero<A, !has<typename roles::terms, A>>(q)...};
  }

  template <class Image, char... A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE auto request_for(const Image& factor, int piece, int number,
                                                      axes<A...>) const {
    const auto p = space.terms.at_pack(make_point<int>(), number);
    return factor.request_for(piece, static_cast<unsigned>(get<term_axis>(p)) / format::lanes,
                              number < space.terms.packs.count ? vector_bytes : 0,
                              {coordinate_or_zero<A, has<typename roles::terms, A>>(p)...});
  }

  template <char A, bool Wanted, class Point>
  HEDDLE_DETAIL_DEVICE static int coordinate_or_zero([[maybe_unused]] const Point& p) {
    if constexpr (Wanted) {
      return get<A>(p);
    } else {
      return 0;
    }
  }

  /// The number of a thread's row, or one past the end if the tile lacks it.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int row_number(const tile& t, int thread, int i) const {
    return is_short && i >= 2 ? space.rows.packs.count : t.first_row + tile_sums::row_of(thread, i);
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE static auto as_run(const Point& p) {
    return flat_with(p, put<column_axis>(ramp<int, stored_channels>{get<column_axis>(p)}),
                     put<style_key>(vector_loads{}));
  }

  HEDDLE_DETAIL_DEVICE static auto run_of(tile_sums& sums, int row, int run) {
    return lanewise([&](int k) { return sums.at(row, k); },
                    ramp<int, stored_channels>{run * stored_channels});
  }

  /// Unrolled and without tests of lanes: the tensor cores wait meanwhile.
  HEDDLE_DETAIL_DEVICE void store_whole(const tile& t, int thread, tile_sums& sums) const {
    using live = mask<stored_channels>;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < tile_sums::rows; ++i) {
      const int row = row_number(t, thread, i);
      if (row >= space.rows.packs.count) break;
      const auto p = space.rows.at_pack(t.place, row);
      HEDDLE_DETAIL_UNROLL
      for (int run = 0; run < most_tile_columns / run_distance; ++run) {
        const int number = t.first_run + (4 * run) + (thread & 3);
        if (run * run_distance >= columns || number >= space.columns.packs.count) break;
        space.end.template store<true>(as_run(space.columns.at_pack(p, number)),
                                       live{live::below(stored_channels)}, run_of(sums, i, run));
      }
    }
  }

  HEDDLE_DETAIL_DEVICE void store_masked(const tile& t, int thread, [[maybe_unused]] bool has_nan,
                                         tile_sums& sums) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int run = 0; run * run_distance < columns; ++run, sums.shift_columns<stored_channels>()) {
      const int number = t.first_run + (4 * run) + (thread & 3);
      const auto p = space.columns.at_pack(t.place, number);
      const auto live = space.columns.live(p, number);
      if constexpr (roles::is_guarded) {
        if (has_nan) mend(t, thread, p, live, sums);
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < tile_sums::rows; ++i) {
        const int row = row_number(t, thread, i);
        if (row >= space.rows.packs.count || !any(live)) break;
        const auto q = as_run(space.rows.at_pack(p, row));
        space.is_split() ? space.store_partial(q, live, run_of(sums, i, 0))
                         : space.end.store(q, live, run_of(sums, i, 0));
      }
    }
  }

  /// Works out again those sums of the first run that are NaN.
  template <class Point>
  HEDDLE_DETAIL_DEVICE void mend(const tile& t, int thread, const Point& p,
                                 mask<stored_channels> live, tile_sums& sums) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < tile_sums::rows * stored_channels; ++i) {
      const int row = row_number(t, thread, i / stored_channels);
      const int k = i % stored_channels;
      float sum = sums.at(0, 0);
      if (is_nan(sum) && row < space.rows.packs.count && lane(live, k))
        sum = space.guarded_sum(
            flat_with(space.rows.at_pack(p, row), put<column_axis>(get<column_axis>(p) + k)));
      sums.push_back<stored_channels>(sum);
    }
  }
};

}  // namespace heddle::detail
