// Which windows take the line kernel, and its tile. The numbers suit an H100. They are fixed, and
// not read from the device, so that sums have the same order everywhere.
#pragma once

#include <heddle/gpu/tile/grid.hpp>
#include <heddle/gpu/tile/slide.hpp>

namespace heddle::detail {

/// A warp for each scheduler, and small blocks, so that those at a barrier are few.
inline constexpr int line_threads = 128;
inline constexpr int most_line_strips = 8;
constexpr int least_line_blocks(int bytes) { return bytes > 4 ? 2 : 4; }
inline constexpr int line_rows = slide_outputs;

/// The weights down a column that are summed at a time, which keeps their sum accurate.
inline constexpr int most_down_run = 192;

/// Any tile has room for so many taps along a row.
inline constexpr int least_run = slide_outputs - 1;

struct line_problem {
  index width;  // of the output
  index planes;
  index taps;  // along a row
  index stride;
  int bytes;  // of a total
  bool slides_down;
};

/// The totals that a row of the tile has room for. It is a constant, so that all places are too. A
/// window down the columns needs some first-level cache left; without one, eight strips have room
/// for 129 taps.
constexpr int line_pitch(int bytes, bool slides_down) {
  return ((slides_down ? 11 : 12) * 4 / bytes * warp_size) + 1;
}

/// Threads read up to two batches past the last row.
constexpr int line_tile_size(int pitch) {
  return next_multiple((line_rows * pitch) + ((slide_outputs + slide_batch) * 8), 4);
}

/// In shared memory a row has `inputs` totals: columns of `planes` each.
struct line_config {
  int planes;
  int outputs;  // along a row
  int strips;   // of `slide_outputs` columns, which have those outputs and what a stride skips
  int run;      // the taps along a row that one tile of inputs serves
  int inputs;
};

inline line_config choose_lines(const line_problem& problem) {
  const int room = line_pitch(problem.bytes, problem.slides_down) - 1;
  line_config c{};
  const index span = lesser(problem.width * problem.stride, index{slide_outputs});
  const auto fitting =
      static_cast<int>(bounded<index>(room / (span + problem.taps), 1, most_line_strips));
  c.planes = even_share(problem.planes, fitting);
  const int columns = room / c.planes;
  const index longest = columns + 1 - greater<index>(span, columns / 2 / c.planes);
  c.run =
      even_share(problem.taps, static_cast<int>(bounded<index>(longest, least_run, most_down_run)));
  const int strips = greater(most_line_strips / c.planes, 1);
  const int most = lesser(strips * slide_outputs, columns + 1 - c.run);
  // A turn costs the same with few threads at work as with all, so a narrower tile may be cheaper.
  line_config best{};
  index least = INT64_MAX;
  for (int widest = most; 2 * widest >= most; widest -= slide_batch) {
    c.outputs = even_share(problem.width, static_cast<int>(((widest - 1) / problem.stride) + 1));
    const auto dense = static_cast<int>(((c.outputs - 1) * problem.stride) + 1);
    c.strips = ceil_div(dense, slide_outputs);
    c.inputs = (dense + c.run - 1) * c.planes;
    const int turns = ceil_div(c.strips * c.planes * line_rows, line_threads);
    const int loads = ceil_div(c.inputs, line_threads);
    const index cost = ceil_div<index>(problem.width, c.outputs) *
                       ((8 * turns) + ((problem.slides_down ? 8 : 1) * loads));
    if (cost < least) best = c;
    least = lesser(least, cost);
  }
  return best;
}

/// Whether a window that moves so far each time is cheaper by lines than tap by tap. The kernel
/// computes whole tiles, and what a stride skips.
inline bool repays_lines(double taps, double outputs, double computed) {
  constexpr double cost_of_one = 3;  // in taps
  return taps * outputs > cost_of_one * computed;
}

}  // namespace heddle::detail
