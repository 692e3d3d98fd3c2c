// How the terms of a convolution are dealt into steps.
//
// Where neighbouring rows read neighbouring pixels, the next tap along the last axis wants the very
// lines that the next row has. So the image's lines are loaded once, as a *strip*, and one step for
// each such tap reads it a little further on. Every run of rows along that axis is then longer by a
// *halo* of rows that are loaded but not stored, and so is the tile.
#pragma once

#include <heddle/gpu/gemm/terms.hpp>

namespace heddle::detail {

inline constexpr int most_strip_halo = 32;

struct step_order {
  int uses = 1;                // the steps that read one strip
  int gap = 0;                 // the lines from one's first to the next's
  int width = line_units;      // the units of a line that hold terms
  bool copies_stages = false;  // see `ring_layout`

  /// With as few strips as there can be, and narrow ones if they will do.
  template <class Sliding>
  static step_order of(const term_lines<Sliding>& all, int units, bool shared) {
    const term_line& last = all.lines[Sliding::rank - 1];
    step_order order;
    if (shared) order = {last.count, greater(last.gap, -last.gap)};
    const int count = order.of_strips(all).taps() * units;
    if (ceil_div(count, narrow_units) == ceil_div(count, line_units)) order.width = narrow_units;
    return order;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE int halo() const { return (uses - 1) * gap; }

  /// From one tile's first row to the next's. Whole runs of rows end in a halo anyway.
  [[nodiscard]] int tile_step(int rows, index run) const {
    return greater(rows - halo(), static_cast<int>(rows / run * run));
  }

  /// The terms that are loaded.
  template <class Sliding>
  [[nodiscard]] HEDDLE_DETAIL_INLINE term_lines<Sliding> of_strips(term_lines<Sliding> all) const {
    term_line& last = all.lines[Sliding::rank - 1];
    last.offset -= last.gap < 0 ? halo() : 0;
    last.count = uses > 1 ? 1 : last.count;
    return all;
  }

  template <class Sliding>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int steps(const term_lines<Sliding>& all, int units) const {
    return ceil_div(of_strips(all).taps() * units, width) * uses;
  }

  /// What one unit of a step's lines stands for.
  template <class Sliding>
  [[nodiscard]] HEDDLE_DETAIL_INLINE term_place<Sliding> place(int step, int unit,
                                                               const term_lines<Sliding>& all,
                                                               int units) const {
    constexpr int last = Sliding::rank - 1;
    auto found = term_place<Sliding>::at((step / uses * width) + unit, of_strips(all), units);
    const int use = all.lines[last].gap < 0 ? uses - 1 - (step % uses) : step % uses;
    found.taps[last] += use + (found.taps[last] * (uses - 1));
    return found;
  }
};

}  // namespace heddle::detail
