// The product kernel: a tile of a matrix product on the plain units.
//
// For each step, threads load both factors in squares of four terms by four rows or columns, with
// lanes along whichever axis lies fastest. In shared memory each term is a line of the tile. A
// thread then multiplies up to eight rows by eight columns in registers.
#pragma once

#include <heddle/gpu/staged/product/space.hpp>
#include <heddle/gpu/tile/haste.hpp>
#include <heddle/gpu/tile/long_sums.hpp>

namespace heddle::detail {

template <class Task>
struct product_kernel {
  static constexpr int lanes = product_lanes;
  using space_type = product_space<Task, lanes, lanes>;
  using roles = typename space_type::roles;
  using order = typename space_type::order;
  using total = typename roles::total;
  using held = held_type<total>;
  using blocking = product_blocking<roles>;
  static constexpr int most_threads = blocking::threads;
  static constexpr int least_blocks = blocking::least_blocks;
  static constexpr int row_packs = blocking::rows.packs;
  static constexpr int column_packs = blocking::columns.packs;

  /// A line has a term of all columns and then of all rows. With one pack more, neighbouring lines
  /// start in different banks.
  static constexpr int pitch = (column_packs + row_packs + 1) * lanes;
  static constexpr std::size_t shared_bytes = sizeof(held) * product_step * lanes * pitch;

  space_type space;
  grid<int, order::rank> tiles;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const auto tile = point_at(order{}, tiles.locate(static_cast<int>(block.index())));
    auto* const lines = reinterpret_cast<held*>(block.shared());
    const int own_row = thread / column_threads * rows_each;
    const int own_column = thread % column_threads;

    const int row = (get<no_row>(tile) * row_packs) + own_row;

    sums_type sums{};
    const auto each_sum = [&sums](const auto& f) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < sum_count; ++i) f(i, sums.values[i]);
    };
    typename carried_sums::memory memory;
    carried_sums carried(memory);
    const int start = get<split_axis>(tile) * space.share;
    const int end = space.terms_end(tile);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = start; first < end; first += product_step) {
      carried.make_room(product_step * lanes, most_run_terms, each_sum);
      if (first > start) block.barrier();
      load<roles::of_columns, column_packs>(space.columns, tile, get<no_plane>(tile), first, thread,
                                            lines);
      load<roles::of_rows, row_packs>(space.rows, tile, get<no_row>(tile), first, thread,
                                      lines + first_row);
      block.barrier();
      if (row >= space.rows.packs.count) continue;
      const held* line = lines;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int left = lesser(end - first, product_step); left > 0; --left, line += pitch) {
        multiply(line + first_row + (own_row * lanes), line + (own_column * lanes),
                 lesser(end, first + product_step) - left, sums);
      }
    }
    carried.settle(each_sum);

    const int column = (get<no_plane>(tile) * column_packs) + own_column;
    if constexpr (roles::is_guarded) {
      if (has_nan(sums)) [[unlikely]]
        mend(tile, row, column, sums);
    }
    store(tile, row, column, sums);
  }

 private:
  static constexpr int rows_each = blocking::rows.each;
  static constexpr int columns_each = blocking::columns.each;
  static constexpr int column_threads = column_packs / columns_each;
  static constexpr int first_row = column_packs * lanes;
  static constexpr char row_axis = last_letter<typename roles::rows>;
  static constexpr char column_axis = last_letter<typename roles::columns>;
  static constexpr char term_axis = last_letter<typename roles::terms>;

  /// A thread's sums lie row after row, each of this width.
  static constexpr int width = columns_each * lanes;
  static constexpr int sum_count = rows_each * lanes * width;
  using sums_type = pack<total, sum_count>;
  using vector = words<held, lanes>;
  static constexpr bool may_drift = long_sum<total>::drifts && (roles::term_count == dynamic ||
                                                                roles::term_count > most_run_terms);
  using carried_sums = long_sums<total, may_drift ? sum_count : 0>;

  /// Lane i of the step's pack j is the line i * `product_step` + j.
  template <int Factor, int Packs, class Box, class Tile>
  HEDDLE_DETAIL_DEVICE void load(const Box& box, const Tile& tile, int number, int first,
                                 int thread, held* lines) const {
    using factor = factor_type<Factor, typename roles::anchor>;
    constexpr bool along_terms =
        prefers<factor, term_axis>.along && !prefers<factor, Box::inner>.along;
    constexpr char along = along_terms ? term_axis : Box::inner;
    constexpr char across = along_terms ? Box::inner : term_axis;
    constexpr int turns = Packs * product_step / most_threads;
    HEDDLE_DETAIL_UNROLL
    for (int turn = 0; turn < greater(turns, 1); ++turn) {
      const unsigned item = thread + (turn * most_threads);
      if (turns == 0 && item >= Packs * product_step) break;
      const auto j = static_cast<int>(along_terms ? item % product_step : item / Packs);
      const auto k = static_cast<int>(along_terms ? item / product_step : item % Packs);
      const auto p = space.terms.at_pack(box.at_pack(tile, (number * Packs) + k), first + j);
      const auto terms = space.terms.live(p, first + j);
      const auto own = box.live(p, (number * Packs) + k);
      const auto q =
          space.in_anchor(p, common<typename space_type::names, typename factor::names>{});
      pack<held, lanes> square[lanes];
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes; ++i) {
        square[i] = filled<lanes>(convert_lanes<held>(evaluate_or_zero(
            factor_of<Factor>(space.node),
            flat_with(q, put<along>(ramp<int, lanes>{get<along>(q)}),
                      put<across>(get<across>(q) + i), put<style_key>(looping<axis<along>>{})),
            both(along_terms ? terms : own, lane(along_terms ? own : terms, i)))));
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes; ++i) {
        const auto of_term = [&](int m) {
          return along_terms ? square[m].values[i] : square[i].values[m];
        };
        vector::from(lanewise(of_term, ramp<int, lanes>{0}))
            .template store<memory_space::shared>(
                lines + ((((i * product_step) + j) * pitch) + (k * lanes)));
      }
    }
  }

  /// The pack of terms with this number. Only in a product do the zeros past its end add nothing.
  HEDDLE_DETAIL_DEVICE void multiply(const held* rows, const held* columns, int number,
                                     sums_type& sums) const {
    constexpr bool is_product = sums_products<typename roles::anchor>;
    const auto live = space.terms.live(space.terms.at_pack(make_point<int>(), number), number);
    [[maybe_unused]] constexpr int unrolled = is_product ? lanes : 1;
    HEDDLE_DETAIL_UNROLL_BY(unrolled)
    for (int term = 0; term < lanes && (is_product || lane(live, term)); ++term) {
      const auto read = [&](const held* line, int place) {
        return vector::load(line + ((term * product_step * pitch) + (place * lanes))).unpack();
      };
      const auto a = lanewise([&](int i) { return read(rows, i); }, ramp<int, rows_each>{0});
      const auto b = lanewise([&](int i) { return read(columns, i * column_threads); },
                              ramp<int, columns_each>{0});
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < sum_count; ++i) {
        sums.values[i] += term_of(a.values[i / width / lanes].values[i / width % lanes],
                                  b.values[i % width / lanes].values[i % lanes]);
      }
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE total term_of(held of_row, held of_column) const {
    if constexpr (sums_products<typename roles::anchor>) {
      return of_row * of_column;
    } else {
      const auto& function = nth<0>(space.node.children).policy.function;
      return convert<total>(roles::of_rows == 0 ? function(of_row, of_column)
                                                : function(of_column, of_row));
    }
  }

  template <class Tile>
  HEDDLE_DETAIL_DEVICE void mend(const Tile& tile, int row, int column, sums_type& sums) const {
    mend_nans(sums, [&](int i) {
      const int y = row + (i / width / lanes);
      const int x = column + (i % width / lanes * column_threads);
      const auto p = space.columns.at_pack(space.rows.at_pack(tile, y), x);
      if (!lane(space.rows.live(p, y), i / width % lanes) ||
          !lane(space.columns.live(p, x), i % lanes))
        return total{0};
      return space.guarded_sum(flat_with(p, put<row_axis>(get<row_axis>(p) + (i / width % lanes)),
                                         put<column_axis>(get<column_axis>(p) + (i % lanes))));
    });
  }

  template <class Tile>
  HEDDLE_DETAIL_DEVICE void store(const Tile& tile, int row, int column, sums_type& sums) const {
    constexpr int each = lanes * width;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int turn = 0; turn < rows_each; ++turn, ++row) {
      const auto p = space.rows.at_pack(tile, row);
      const auto rows = space.rows.live(p, row);
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < columns_each; ++k) {
        const auto q = space.columns.at_pack(p, column + (k * column_threads));
        const auto live = space.columns.live(q, column + (k * column_threads));
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < lanes; ++i) {
          if (!lane(rows, i) || !any(live)) break;
          const auto own = flat_with(q, put<row_axis>(get<row_axis>(q) + i),
                                     put<column_axis>(ramp<int, lanes>{get<column_axis>(q)}),
                                     put<style_key>(vector_loads{}));
          const auto values = lanewise([&](int m) { return sums.values[m]; },
                                       ramp<int, lanes>{(i * width) + (k * lanes)});
          (may_split && space.is_split()) ? space.store_partial(own, live, values)
                                          : space.end.store(own, live, values);
        }
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = each; i < sum_count; ++i) sums.values[i - each] = sums.values[i];
    }
  }

  static constexpr bool may_split = roles::term_count == dynamic || roles::summed::rank > 1 ||
                                    roles::term_count > 2 * (product_step * lanes);
};

}  // namespace heddle::detail
