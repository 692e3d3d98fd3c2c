// A dense convolution, or its transpose, as a matrix product: a row for each output pixel, and a
// column for each output channel. Where tiles are few, blocks split the sum, and a last launch
// combines their parts in a fixed order.
#pragma once

#include <heddle/gpu/gemm/conv_loader.hpp>
#include <heddle/gpu/gemm/kernel.hpp>
#include <heddle/gpu/gemm/panels.hpp>
#include <heddle/gpu/gemm/plain_sum.hpp>
#include <heddle/gpu/tile/partials.hpp>

namespace heddle::detail {

/// Whether a dense filter's types allow an `output_stack`.
template <class Anchor>
constexpr bool may_stack_outputs() {
  if constexpr (Anchor::what == kind::contraction) {
    using policy = typename Anchor::policy_type;
    using how = typename policy::filtering_type;
    using line = typename policy::template line<phased_terms<policy, true>::stacked_axis>;
    const index outputs = how::grouped ? static_at<decltype(how::groups), 'k'>
                                       : static_at<typename Anchor::shape_type, 'c'>;
    return policy::touched::rank > 1 && outputs <= most_stacked_channels && line::taps != 1 &&
           line::gap <= 1 && (!policy::transposed || line::stride <= 1);
  }
  return false;
}

template <class Format, class Anchor, class Pixels, class Epilogue>
struct conv_job {
  using format = Format;
  using rounding = sum_rounding<Format, typename Epilogue::out_type::value_type>;
  using policy = typename Anchor::policy_type;
  using sliding = typename policy::touched;
  using pixels = Pixels;
  using pixel = pack<int, Pixels::rank>;
  using layout = tile_layout<false, false>;
  static constexpr bool may_be_short = true;
  static constexpr bool may_be_narrow = true;
  static constexpr bool may_lack_terms = policy::transposed;
  static constexpr int column_unit = run_distance;
  static constexpr bool may_stack = may_stack_outputs<Anchor>();
  using panels_type = filter_panels<policy, may_stack>;
  /// Whether the packed filter may have weights of 0 that are not the filter's.
  static constexpr bool may_add_zeros =
      may_stack || (policy::filtering_type::grouped && Format::pieces == 1) ||
      (policy::transposed &&
       static_stride<decltype(policy::filtering_type::window_type::stride)>(-1) != 1);
  /// A 3-D filter is always packed, since reading it in place would spill the loaders' registers.
  static constexpr bool may_read_in_place =
      !policy::transposed && sliding::rank < 3 && in_memory<child_type<Anchor, 1>> &&
      is_addressable<child_type<Anchor, 1>, typename Format::native, 'c'>;
  /// See `conv_loader::by_taps`. Neighbouring taps along a row share a strip instead.
  static constexpr bool may_load_by_taps = [] {
    using line = typename policy::template line<last_letter<sliding>>;
    constexpr index channels = static_at<typename child_type<Anchor, 1>::shape_type, 'c'>;
    return !(line::taps > 1 && line::stride == 1 && line::gap == 1) &&
           (channels == dynamic || channels % (line_units * Format::lanes) == 0);
  }();
  static constexpr bool in_planes =
      Epilogue::template target<last_letter<Pixels>> == fastest_axis<typename Epilogue::out_type>;
  using partial_names = joined<axis<split_axis>, Pixels, axis<'c'>>;
  using partials_type = partials_view<float, partial_names>;

  image_factor<Format, child_type<Anchor, 0>, Pixels> image;
  panels_type panels;
  filter_in_place<sliding> filter;
  Epilogue epilogue;
  partials_type partials;
  std::conditional_t<may_add_zeros, plain_sum<Anchor>, std::nullptr_t> plain;
  int columns;
  int tile_step;
  int share;  // the steps of one split
  bool is_short;
  bool is_whole;  // every `column_unit` of columns is stored whole and aligned, or not at all
  grid<int, Pixels::rank> rows;  // with their halos
  grid<int, 4> tiles;            // the group, the rows, the phase or the split, and the panel

  static auto plain_for([[maybe_unused]] const Anchor& anchor) {
    if constexpr (may_add_zeros) {
      return plain_sum<Anchor>{{anchor}};
    } else {
      return nullptr;
    }
  }

  struct tile {
    int group, first_row, phase, split, panel, steps;
    term_lines<sliding> terms;  // those that are loaded
  };

  [[nodiscard]] HEDDLE_DETAIL_DEVICE tile tile_at(int number) const {
    const pack<int, 4> digits = tiles.locate(number);
    const auto [group, row, part, panel] = digits.values;
    const int phase = policy::transposed && !is_split() ? part : 0;
    const int split = part - phase;
    const term_lines<sliding> terms = panels.terms.of_phase(phase);
    const int steps =
        policy::transposed ? panels.order.steps(terms, panels.units.count) : panels.most_steps;
    return {group,
            row * tile_step,
            phase,
            split,
            panel,
            lesser(share, steps - (split * share)),
            panels.order.of_strips(terms)};
  }

  /// A product of several phases is never split.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE bool is_split() const { return share < panels.most_steps; }

  /// Each way has a loop over the tiles to itself. In one loop they would spill the loaders'
  /// registers.
  static constexpr bool has_ways_to_load = true;
  template <class F>
  HEDDLE_DETAIL_DEVICE void with_way_to_load(const F& f) const {
    const auto with_filter = [&](auto by_taps) {
      if constexpr (may_read_in_place) {
        if (filter.data != 0) return f(std::true_type{}, by_taps);
      }
      f(std::false_type{}, by_taps);
    };
    if constexpr (may_load_by_taps) {
      if (image.mode == copy_mode::direct && panels.order.uses == 1 &&
          panels.units.count % line_units == 0)
        return with_filter(std::true_type{});
    }
    with_filter(std::false_type{});
  }

  template <class Ring, bool InPlace, bool ByTaps>
  HEDDLE_DETAIL_DEVICE void load(const tile& t, int thread, Ring& ring, std::bool_constant<InPlace>,
                                 std::bool_constant<ByTaps>) const {
    if (t.steps == 0) return;
    // Neighbouring threads take neighbours in memory: a pixel's units, or folded pixels.
    constexpr int spacing = loaded_lines<typename Ring::unit_type>;
    const bool folded = !ByTaps && image.mode == copy_mode::folded;
    const int line = folded ? thread % spacing : thread / line_units;
    const int unit = folded ? thread / spacing : thread % line_units;
    conv_loader<conv_job, Ring> loader(*this, t, ring, line, unit);
    const auto take_steps = [&](int image_piece, const auto& aim, const auto& load_weights) {
      if constexpr (ByTaps) {
        loader.by_taps(first_place(t, unit), place_of(t, line_units), image_piece, aim,
                       load_weights);
      } else {
        loader.by_steps(first_place(t, unit), place_of(t, panels.order.width), image_piece, aim,
                        load_weights);
      }
    };
    if constexpr (InPlace) {
      const int column = (t.panel * columns) + column_in_line(line);
      std::uintptr_t weights = 0;
      int left = 0;
      const auto aim = [&](const term_place<sliding>& place) {
        weights = filter.address((t.group * panels.channels) + column, place);
        left = place.taps[0] < t.terms.lines[0].count ? panels.channels - column : 0;
      };
      take_steps(0, aim, [&](const step_operands& to, int) {
        filter.copy(ring.unit, loader.own + to.stage, weights, columns, left);
        weights = ByTaps ? weights + line_bytes : filter.next_tap(weights);
        return true;
      });
    } else {
      const std::uintptr_t step_bytes = static_cast<std::uintptr_t>(columns) * line_bytes;
      const std::uintptr_t panel = reinterpret_cast<std::uintptr_t>(panels.packed) +
                                   panels.offset(t.group, t.phase, t.panel, Format::pieces) +
                                   (t.split * share * step_bytes);
      for_each_product<Format>([&](int image_piece, int filter_piece) {
        std::uintptr_t weights = panel + (filter_piece * panels.piece_bytes());
        take_steps(
            image_piece, [](const auto&) {},
            [&](const step_operands& to, int barrier) {
              weights += step_bytes;
              return ring.unit.copy_lines(ring.unit.strips() + to.stage, weights - step_bytes,
                                          columns, thread, barrier);
            });
      });
    }
  }

  template <class Unit>
  HEDDLE_DETAIL_DEVICE void store(const tile& t, int thread, const Unit& unit,
                                  tile_sums& sums) const {
    if constexpr (may_add_zeros) {
      // A pixel that is not finite shows in every column of its rows.
      if ((panels.terms.merged > 1 || panels.is_bundled) &&
          !is_finite(sums.at(0, 0) + sums.at(1, 0) +
                     (is_short ? 0 : sums.at(2, 0) + sums.at(3, 0)))) [[unlikely]]
        mend(t, thread, sums);
    }
    const bool trades = in_planes && is_whole;
    pixel x[tile_sums::rows];
    bool stored[tile_sums::rows];
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < tile_sums::rows; ++i) {
      const int row = tile_sums::row_of(thread, trades ? (i & ~1) | (thread & 1) : i);
      stored[i] = locate_row(t, row, x[i]);
    }
    const int first = (t.panel * columns) + ((thread & (trades ? 2 : 3)) * stored_channels);
    if (!is_whole) {
      store_masked(t, first, x, stored, sums);
    } else if (panels.terms.is_stacked()) {
      store_whole<may_stack>(t, thread, unit, first, x, stored, sums);
    } else {
      store_whole<false>(t, thread, unit, first, x, stored, sums);
    }
  }

 private:
  using run_mask = mask<stored_channels>;

  /// Of a unit in a phase's first line. With few channels, each phase has its own counts.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE term_place<sliding> place_of(const tile& t, int unit) const {
    if (policy::transposed && panels.units.count < panels.order.width)
      return term_place<sliding>::at(unit, t.terms, panels.units.count);
    return panels.first_places[unit];
  }

  /// Of a thread's unit in the first step of its split.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE term_place<sliding> first_place(const tile& t,
                                                                     int unit) const {
    const int width = panels.order.width;
    term_place<sliding> first = place_of(t, unit);
    if (const int skipped = t.split * share; skipped > 0)
      first = term_place<sliding>::at((skipped / panels.order.uses * width) + unit, t.terms,
                                      panels.units.count);
    if (unit >= width) first.taps[0] = t.terms.lines[0].count;
    return first;
  }

  /// Returns whether the row is stored.
  HEDDLE_DETAIL_DEVICE bool locate_row(const tile& t, int row, pixel& x) const {
    constexpr int last = Pixels::rank - 1;
    const int end =
        rows.origin[last] + static_cast<int>(rows.extents[last].value) - panels.order.halo();
    x = rows.locate(lesser(t.first_row + row, rows.count - 1));
    return row < lesser(tile_step, rows.count - t.first_row) && x.values[last] < end;
  }

  /// A store costs by the sectors that it touches, and in planes a warp has only 8 neighbouring
  /// pixels of a channel at a time. A trade makes that 16. The even thread of a pair takes the sums
  /// of `row`, and the odd one those of the next. Each then has the even thread's runs in the place
  /// of `row`, and the odd thread's in the next.
  template <class Unit>
  HEDDLE_DETAIL_DEVICE static void trade_rows(const Unit& unit, int thread, int row, int count,
                                              tile_sums& sums) {
    HEDDLE_DETAIL_UNROLL
    for (int run = 0; run < most_runs; ++run) {
      if (run > 0 && run * column_unit >= count) break;
      trade_sums<stored_channels>(unit, thread, 1, [&](int side, int k) -> float& {
        return sums.at(row + side, (run * stored_channels) + k);
      });
    }
  }

  /// If the outputs are `Stacked`, each run is one of them.
  template <bool Stacked, class Unit>
  HEDDLE_DETAIL_DEVICE void store_whole(const tile& t, int thread, const Unit& unit, int first,
                                        const pixel (&x)[tile_sums::rows],
                                        const bool (&stored)[tile_sums::rows],
                                        tile_sums& sums) const {
    const int all = panels.channels * (Stacked ? panels.terms.merged : 1);
    const int count = lesser(columns, all - (t.panel * columns));
    const int phase = Stacked ? first / run_distance : t.phase;
    if constexpr (in_planes) {
      trade_rows(unit, thread, 0, count, sums);
      trade_rows(unit, thread, 2, count, sums);
    }
    store_whole_runs<'c'>(
        epilogue, sums, count / run_distance,
        [&](int i, const auto& f) {
          if (pixel y = x[i]; stored[i] && to_output(y, phase, sliding{})) f(y);
        },
        [&](pixel y, int i, int run) {
          y.values[position<Pixels, decltype(panels.terms)::stacked_axis>] += Stacked ? run : 0;
          const int column = Stacked ? first % run_distance : first + (run * run_distance);
          return run_at(y, {(t.group * panels.channels) + column +
                            (in_planes ? i % 2 * stored_channels : 0)});
        });
  }

  HEDDLE_DETAIL_DEVICE void store_masked(const tile& t, int first,
                                         const pixel (&x)[tile_sums::rows],
                                         const bool (&stored)[tile_sums::rows],
                                         tile_sums& sums) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int column = 0;; sums.shift_columns<stored_channels>()) {
      const division<int> owner = panels.owner(t.phase, first + column);
      const ramp<int, stored_channels> own{owner.remainder};
      const auto c = shifted(own, t.group * panels.channels);
      const run_mask live = both(within(own, panels.channels), is_wanted<'c'>(c));
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < tile_sums::rows; ++i) {
        pixel y = x[i];
        if (!stored[i] || !any(live) || !to_output(y, owner.quotient, sliding{})) continue;
        is_split() ? store_partial(partials, epilogue, t.split, run_at(y, c), live,
                                   run_of(sums, i, 0), typename Anchor::names{})
                   : epilogue.store(run_at(y, c), live, run_of(sums, i, 0));
      }
      column += column_unit;
      if (column == columns) return;
    }
  }

  /// Works out again those sums that are NaN; see gemm/plain_sum.hpp.
  HEDDLE_DETAIL_DEVICE void mend(const tile& t, int thread, tile_sums& sums) const {
    constexpr int each = tile_sums::most_columns;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < tile_sums::rows * each; ++i) {
      const int run = (i % each / stored_channels * column_unit) + ((thread & 3) * stored_channels);
      const division<int> owner = panels.owner(t.phase, (t.panel * columns) + run);
      const int channel = owner.remainder + (i % stored_channels);
      float sum = sums.at(0, 0);
      pixel y;
      if (run < columns && is_nan(sum) && channel < panels.channels &&
          locate_row(t, tile_sums::row_of(thread, i / each), y) &&
          to_output(y, owner.quotient, sliding{}))
        sum = plain(point_at(Pixels{}, y), (t.group * panels.channels) + channel);
      sums.push_back<each>(sum);
    }
  }

  HEDDLE_DETAIL_DEVICE static auto run_at(const pixel& x, ramp<int, stored_channels> c) {
    return flat_with(point_at(Pixels{}, x), put<'c'>(c), put<style_key>(vector_loads{}));
  }

  /// Turns a row into its pixel in a phase. Returns whether the output has that.
  template <char... A>
  HEDDLE_DETAIL_DEVICE bool to_output(pixel& x, int phase, axes<A...>) const {
    if (panels.terms.is_stacked()) {
      constexpr char along = decltype(panels.terms)::stacked_axis;
      int& own = x.values[position<Pixels, along>];
      own = panels.terms.stack.first + (own * panels.terms.stack.count) + phase;
      if constexpr (!policy::transposed) return is_wanted<along>(own);
      phase = 0;
    }
    if constexpr (policy::transposed) {
      const auto& window = panels.terms.policy.how.window;
      const auto digits = panels.terms.phases.decode(phase);
      ((x.values[position<Pixels, A>] =
            (x.values[position<Pixels, A>] * static_cast<int>(at<A>(window.stride))) +
            digits.values[position<sliding, A>] - static_cast<int>(at<A>(window.before))),
       ...);
      return (is_wanted<A>(x.values[position<Pixels, A>]) && ...);
    } else {
      return true;
    }
  }

  template <char A, class Coordinate>
  HEDDLE_DETAIL_DEVICE auto is_wanted(const Coordinate& x) const {
    return within(shifted(x, -epilogue.template first<A>()), epilogue.template count<A>());
  }
};

}  // namespace heddle::detail
