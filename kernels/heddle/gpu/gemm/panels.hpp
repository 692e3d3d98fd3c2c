// A dense convolution's filter as the columns of a matrix product: read where it lies, or packed
// stage by stage.
#pragma once

#include <heddle/gpu/gemm/strips.hpp>

namespace heddle::detail {

/// What the filter's packer and the product agree on. A *panel* is the columns of one tile, for one
/// phase of one group.
template <class Policy, bool MayStack>
struct filter_panels {
  using sliding = typename Policy::touched;
  static constexpr bool is_grouped = Policy::filtering_type::grouped;

  phased_terms<Policy, MayStack> terms;
  channel_units units;
  step_order order;
  bool is_bundled;   // a group here is several of the filter's, with weights of 0 between them
  int channels;      // the outputs of a group
  divisor<> padded;  // those in whole runs; merged phases are so many columns apart
  int most_steps;
  int columns;
  int count[2];  // a group's phases that are not merged, and a phase's panels
  unsigned char* packed;
  term_place<sliding> first_places[line_units + 1];  // among the loaded terms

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
    if (!(Policy::transposed || MayStack) || terms.merged == 1) return {phase, column};
    const division<int> parts = padded.divide(column);
    return parts.quotient < terms.merged ? parts : division<int>{0, channels};
  }
};

/// A filter whose units lie whole and aligned in a view. Strides are in units.
template <class Sliding>
struct filter_in_place {
  std::uintptr_t data = 0;  // or 0, if the filter is packed
  int column_stride = 0;
  int tap_strides[Sliding::rank] = {};

  template <class Native, class Filter>
  static filter_in_place of(const Filter& filter) {
    unit_survey survey;
    survey_units<Native, 'c'>(filter, survey);
    if (!survey.whole || !survey.aligned) return {};
    const auto in_units = [&]<char A>(axis<A>) {
      const index stride = at<A>(filter.shape) > 1 ? index(at<A>(filter.policy.strides)) : 0;
      return static_cast<int>(stride / index{vector_bytes / sizeof(Native)});
    };
    filter_in_place result{reinterpret_cast<std::uintptr_t>(filter.policy.data),
                           in_units(axis<'k'>{})};
    for_each_axis(Sliding{}, [&]<char A>(axis<A>) {
      result.tap_strides[position<Sliding, A>] = in_units(axis<tap_of<A>>{});
    });
    return result;
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE std::uintptr_t address(
      int k, const term_place<Sliding>& place) const {
    std::uintptr_t units = add_product(k, column_stride, static_cast<unsigned>(place.unit));
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Sliding::rank; ++i)
      units = add_product(place.taps[i], tap_strides[i], units);
    return data + (units * vector_bytes);
  }

  /// The same unit for the next tap along the last axis.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE std::uintptr_t next_tap(std::uintptr_t from) const {
    return add_product(tap_strides[Sliding::rank - 1], vector_bytes, from);
  }

  /// Starts to copy a thread's unit of each of its lines among so many. `left` columns exist, from
  /// its first on.
  template <class Unit>
  HEDDLE_DETAIL_DEVICE void copy(const Unit& unit, int to, std::uintptr_t from, int lines,
                                 int left) const {
    HEDDLE_DETAIL_UNROLL
    for (int line = 0; line < most_tile_columns; line += loaded_lines<Unit>) {
      if (line > 0 && line >= lines) break;
      const int column = column_in_line(line);
      unit.copy_unit(to + (line * line_bytes),
                     add_product(column_stride, column * vector_bytes, from), column < left);
    }
  }
};

template <class Format, class Filter, class Panels>
struct filter_packer {
  using sliding = typename Panels::sliding;
  static constexpr int most_threads = packing_threads;
  static constexpr int least_blocks = 1;

  Filter filter;
  Panels panels;
  grid<int, 6> items;

  /// Neighbouring threads read neighbours in memory: the units of a line, or the taps of a unit.
  static constexpr bool taps_first = prefers<Filter, tap_of<last_letter<sliding>>>.along;
  static plain_box<6> box_for(index groups, const Panels& all) {
    if (taps_first)
      return {{groups, all.count[0], all.count[1], all.columns, line_units, all.most_steps}};
    return {{groups, all.count[0], all.count[1], all.most_steps, all.columns, line_units}};
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned item = (block.index() * most_threads) + block.thread();
    if (item >= static_cast<unsigned>(items.count)) return;
    const pack<int, 6> digits = items.locate(static_cast<int>(item));
    const auto [group, own_phase, panel, slowest, middle, fastest] = digits.values;
    const int step = taps_first ? fastest : slowest;
    const int line = taps_first ? slowest : middle;
    const int unit = taps_first ? middle : fastest;
    const int column = column_in_line(line);
    const auto [phase, channel] = panels.owner(own_phase, (panel * panels.columns) + column);
    const term_lines<sliding> all = panels.terms.of_phase(phase);
    if (all.taps() == 0) return;
    const auto place = panels.order.place(step, unit, all, panels.units.count);
    const index offset = panels.offset(group, own_phase, panel, Format::pieces) +
                         unit_offset(line, unit) + (index{step} * panels.columns * line_bytes);
    // Lines are copied whole, so the end of a narrow one is written too.
    const bool live = unit < panels.order.width && channel < panels.channels &&
                      place.taps[0] < all.lines[0].count;
    store_pieces<Format>(panels.packed + offset, panels.piece_bytes(),
                         weights((group * panels.channels) + channel, live, all, place, sliding{}));
  }

 private:
  template <char... A>
  HEDDLE_DETAIL_DEVICE auto weights(int k, bool live, const term_lines<sliding>& all,
                                    const term_place<sliding>& place, axes<A...>) const {
    const auto tap = [&](int i) {
      return wrapping_sum(all.lines[i].first, wrapping_product(place.taps[i], all.lines[i].period));
    };
    const auto p =
        make_point<int>(put<'k'>(k), put<'c'>(0), put<tap_of<A>>(tap(position<sliding, A>))...);
    live = live && (within(get<tap_of<A>>(p), at<tap_of<A>>(filter.shape)) && ...);
    if constexpr (Panels::is_grouped) {
      if (panels.is_bundled) {
        const auto inputs = static_cast<int>(at<'c'>(filter.shape));
        const int group = panels.terms.policy.how.group_of(k % panels.channels);
        const ramp<int, Format::lanes> c{(place.unit * Format::lanes) - (group * inputs)};
        return filled<Format::lanes>(
            evaluate_or_zero(filter, with(p, put<'c'>(c)), both(live, within(c, inputs))));
      }
    }
    return panels.units.template values<Format::lanes>(filter, p, live, place.unit, 1,
                                                       axes<tap_of<A>...>{});
  }
};

}  // namespace heddle::detail
