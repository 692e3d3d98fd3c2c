// A dense convolution, or its transpose, as a matrix product: a row for each output pixel, and a
// column for each output channel. The filter is packed beforehand, stage by stage.
#pragma once

#include <heddle/gpu/gemm/kernel.hpp>

namespace heddle::detail {

/// A thread stores runs of this many channels.
inline constexpr int stored_channels = 8;

/// What the filter's packer and the product agree on. A *panel* is the columns of one tile, for one
/// phase of one group.
template <class Policy>
struct filter_panels {
  phased_terms<Policy> terms;
  channel_units units;
  step_order order;
  int channels;      // the outputs of a group
  divisor<> padded;  // those in whole runs; merged phases are so many columns apart
  int most_steps;
  int columns;
  int count[2];  // a group's phases that are not merged, and a phase's panels
  unsigned char* packed;

  /// Where the lines of a panel's first step start. `panel` has the group, and then as `count`.
  [[nodiscard]] HEDDLE_DETAIL_INLINE index offset(int group, int phase, int panel,
                                                  int pieces) const {
    return ((((index{group} * count[0]) + phase) * count[1]) + panel) * pieces * piece_bytes();
  }
  [[nodiscard]] HEDDLE_DETAIL_INLINE index piece_bytes() const {
    return index{most_steps} * columns * line_bytes;
  }

  /// The phase and the channel of a column, as the quotient and the remainder.
  [[nodiscard]] HEDDLE_DETAIL_INLINE division<int> owner(int phase, int column) const {
    if (!Policy::transposed || !terms.merged) return {phase, column};
    const division<int> parts = padded.divide(column);
    return parts.quotient < terms.phases.count ? parts : division<int>{0, channels};
  }
};

template <class Format, class Filter, class Policy>
struct filter_packer {
  using sliding = typename Policy::touched;
  static constexpr int most_threads = packing_threads;
  static constexpr int least_blocks = 1;

  Filter filter;
  filter_panels<Policy> panels;
  grid<int, 6> items;  // the group, phase, panel, step, line and unit

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned item = (block.index() * most_threads) + block.thread();
    if (item >= static_cast<unsigned>(items.count)) return;
    const pack<int, 6> digits = items.locate(static_cast<int>(item));
    const auto [group, own_phase, panel, step, line, unit] = digits.values;
    // The lines are in the order that gives each multiplying thread runs of channels.
    const int column =
        (line / 32 * 32) + (line % 8 / 2 * stored_channels) + (line % 32 / 8 * 2) + (line % 2);
    const auto [phase, channel] = panels.owner(own_phase, (panel * panels.columns) + column);
    const term_lines<sliding> all = panels.terms.of_phase(phase);
    if (all.taps() == 0) return;
    const auto place = panels.order.place(step, unit, all, panels.units.count);
    const index offset = panels.offset(group, own_phase, panel, Format::pieces) +
                         unit_offset(line, unit) + (index{step} * panels.columns * line_bytes);
    store_pieces<Format>(panels.packed + offset, panels.piece_bytes(),
                         weights((group * panels.channels) + channel,
                                 channel < panels.channels && place.taps[0] < all.lines[0].count,
                                 all, place, sliding{}));
  }

 private:
  template <char... A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE auto weights(int k, bool live, const term_lines<sliding>& all,
                                                  const term_place<sliding>& place,
                                                  axes<A...>) const {
    const auto tap = [&](int i) {
      return wrapping_sum(all.lines[i].first, wrapping_product(place.taps[i], all.lines[i].period));
    };
    const auto p =
        make_point<int>(put<'k'>(k), put<'c'>(0), put<tap_of<A>>(tap(position<sliding, A>))...);
    live = live && (within(get<tap_of<A>>(p), at<tap_of<A>>(filter.shape)) && ...);
    return panels.units.template values<Format::lanes>(filter, p, live, place.unit, 1,
                                                       axes<tap_of<A>...>{});
  }
};

template <class Format, class Image, class Policy, class Pixels, class Ending>
struct conv_job {
  using format = Format;
  using sliding = typename Policy::touched;
  using pixel = pack<int, Pixels::rank>;
  static constexpr bool transposed = false;
  static constexpr int column_unit = 4 * stored_channels;

  image_factor<Format, Image, Pixels> image;
  filter_panels<Policy> panels;
  Ending ending;
  int columns;
  bool is_short;
  grid<int, Pixels::rank> rows;  // with their halos
  grid<int, 4> tiles;            // the group, the rows, the phase and the panel

  struct tile {
    int group, first_row, phase, panel, steps;
    term_lines<sliding> terms;  // those that are loaded
  };

  [[nodiscard]] HEDDLE_DETAIL_INLINE int stored_rows() const {
    return (is_short ? tile_rows / 2 : tile_rows) - panels.order.halo();
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE tile tile_at(int number) const {
    const pack<int, 4> digits = tiles.locate(number);
    const auto [group, row, phase, panel] = digits.values;
    const term_lines<sliding> terms = panels.terms.of_phase(phase);
    return {group,
            row * stored_rows(),
            phase,
            panel,
            panels.order.steps(terms, panels.units.count),
            panels.order.of_strips(terms)};
  }

  template <class Ring>
  HEDDLE_DETAIL_DEVICE void load(const tile& t, int thread, Ring& ring) const {
    constexpr int spacing = loaded_lines<typename Ring::unit_type>;
    constexpr int count = tile_rows / spacing / 2;
    if (t.steps == 0) return;
    // Neighbouring threads take neighbours in memory: a pixel's units, or folded pixels.
    const bool folded = image.mode == copy_mode::folded;
    const int line = folded ? thread % spacing : thread / line_units;
    const int unit = folded ? thread / spacing : thread % line_units;
    typename decltype(image)::row halves[2][count];
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < 2 * count; ++i) {
      // A row past the end repeats the last, and is not stored.
      const pixel x = rows.locate(lesser(t.first_row + line + (i * spacing), rows.count - 1));
      halves[i / count][i % count] = image.row_at(t.terms.template start<Pixels>(x), true);
    }
    const int own = opaque(ring.unit.strips() + unit_offset(line, unit));
    const int units = panels.units.count;
    term_place<sliding> first{{}, unit};
    const int width = panels.order.width;
    term_place<sliding> stride{{}, width};
    if (units < width) {  // a strip has several taps
      first = term_place<sliding>::at(first.unit, t.terms, units);
      stride = term_place<sliding>::at(width, t.terms, units);
    }
    if (unit >= width) first.taps[0] = t.terms.lines[0].count;
    const std::uintptr_t panel = reinterpret_cast<std::uintptr_t>(panels.packed) +
                                 panels.offset(t.group, t.phase, t.panel, Format::pieces);
    for_each_product<Format>([&](int image_piece, int filter_piece) {
      std::uintptr_t weights = panel + (filter_piece * panels.piece_bytes());
      term_place<sliding> place = first;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int step = 0; step < t.steps; ++step) {
        ring.produce([&](const step_operands& to, int barrier) {
          const bool copied = ring.unit.copy_lines(ring.unit.strips() + to.stage, weights, columns,
                                                   thread, barrier);
          if (to.shift != 0) return copied;
          const auto wanted = image.request_for(image_piece, (t.group * units) + place.unit,
                                                place.bytes(t.terms, panels.units),
                                                t.terms.template shift<Pixels>(place.taps));
          image.template with_copier<sliding>(ring.unit, [&](const auto& copy) {
            copy(own + to.strip, halves[0], wanted);
            if (!is_short) copy(own + to.strip + (2 * slab_bytes), halves[1], wanted);
          });
          place.advance(stride, t.terms, units);
          return true;
        });
        weights += static_cast<std::uintptr_t>(columns) * line_bytes;
      }
    });
  }

  HEDDLE_DETAIL_DEVICE void store(const tile& t, int thread, tile_sums& sums) const {
    constexpr int last = Pixels::rank - 1;
    const int end =
        rows.origin[last] + static_cast<int>(rows.extents[last].value) - panels.order.halo();
    pixel x[tile_sums::rows];
    bool stored[tile_sums::rows];
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < tile_sums::rows; ++i) {
      const int row = tile_sums::row_of(thread, i);
      x[i] = rows.locate(lesser(t.first_row + row, rows.count - 1));
      stored[i] = row < lesser(stored_rows(), rows.count - t.first_row) && x[i].values[last] < end;
    }
    const int first = (t.panel * columns) + static_cast<int>((thread & 3U) * stored_channels);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int column = 0;; sums.shift_columns<stored_channels>()) {
      const division<int> owner = panels.owner(t.phase, first + column);
      const ramp<int, stored_channels> own{owner.remainder};
      const auto c = shifted(own, t.group * panels.channels);
      const mask<stored_channels> live = both(within(own, panels.channels), is_wanted<'c'>(c));
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < tile_sums::rows; ++i) {
        pack<float, stored_channels> values;
        HEDDLE_DETAIL_UNROLL
        for (int k = 0; k < stored_channels; ++k) values.values[k] = sums.at(i, k);
        if (stored[i] && any(live)) store_run(x[i], owner.quotient, c, live, values, sliding{});
      }
      column += column_unit;
      if (column == columns) return;
    }
  }

 private:
  template <class Channels, char... A>
  HEDDLE_DETAIL_DEVICE void store_run(pixel x, [[maybe_unused]] int phase, const Channels& c,
                                      const mask<stored_channels>& live,
                                      const pack<float, stored_channels>& values,
                                      axes<A...>) const {
    if constexpr (Policy::transposed) {
      const auto& window = panels.terms.policy.how.window;
      const auto digits = panels.terms.phases.decode(phase);
      ((x.values[position<Pixels, A>] =
            (x.values[position<Pixels, A>] * static_cast<int>(at<A>(window.stride))) +
            digits.values[position<sliding, A>] - static_cast<int>(at<A>(window.before))),
       ...);
      if (!(is_wanted<A>(x.values[position<Pixels, A>]) && ...)) return;
    }
    const auto p = point_at(Pixels{}, x);
    ending.store(with(p, put<'c'>(c), put<style_key>(vector_loads{})), live, values);
  }

  template <char A, class Coordinate>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE auto is_wanted(const Coordinate& x) const {
    return within(shifted(x, -ending.template first<A>()), ending.template count<A>());
  }
};

}  // namespace heddle::detail
