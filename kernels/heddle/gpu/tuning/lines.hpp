// Which windows take the line kernel, and its tile. The numbers suit an H100. They are fixed, and
// not read from the device, so that sums have the same order everywhere.
#pragma once

#include <heddle/gpu/tile/grid.hpp>
#include <heddle/gpu/tile/slide.hpp>

namespace heddle::detail {

inline constexpr int most_line_threads = 320;
inline constexpr int least_line_blocks = 2;
inline constexpr int line_rows = slide_outputs;

/// The weights down a column that are summed at a time, which keeps their sum accurate.
inline constexpr int most_down_run = 192;

struct line_problem {
  index width;  // of the output
  index planes;
  index taps;  // along a row
  index stride;
  int bytes;  // of a total
};

/// The totals that a row of the tile has room for. It is a constant, so that all places are too.
constexpr int line_pitch(int bytes) { return (most_line_threads * 4 / bytes) + 1; }

/// Threads read up to two batches past the last row.
constexpr int line_tile_size(int bytes) {
  return next_multiple((line_rows * line_pitch(bytes)) + ((slide_outputs + slide_batch) * 8), 4);
}

/// In shared memory a row has `inputs` totals: columns of `planes` each.
struct line_config {
  int planes;
  int outputs;  // along a row
  int strips;   // of `slide_outputs` columns, which have those outputs and what a stride skips
  int run;      // the taps along a row that one tile of inputs serves
  int inputs;
  int threads;
};

inline line_config choose_lines(const line_problem& problem) {
  constexpr int most_strips = 8;  // each of which a warp takes
  const int room = line_pitch(problem.bytes) - 1;
  // A short window has little halo, so its blocks can be small, and more of them overlap.
  const int wanted = problem.taps <= 17 ? most_strips / 2 : most_strips;
  line_config c{};
  const index span = lesser(problem.width * problem.stride, index{slide_outputs});
  const auto fitting =
      static_cast<int>(bounded<index>(room / (span + problem.taps), 1, most_strips));
  c.planes = even_share(problem.planes, fitting);
  const int columns = room / c.planes;
  c.run =
      even_share(problem.taps,
                 static_cast<int>(lesser<index>(
                     columns + 1 - greater<index>(span, columns / 2 / c.planes), most_down_run)));
  const int strips = greater((c.planes > 1 ? most_strips : wanted) / c.planes, 1);
  const int most = lesser(strips * slide_outputs, columns + 1 - c.run);
  c.outputs = even_share(problem.width, static_cast<int>(((most - 1) / problem.stride) + 1));
  const auto dense = static_cast<int>(((c.outputs - 1) * problem.stride) + 1);
  c.strips = ceil_div(dense, slide_outputs);
  c.inputs = (dense + c.run - 1) * c.planes;
  c.threads = greater(next_multiple(c.inputs, warp_size), c.strips * c.planes * line_rows);
  return c;
}

/// Whether a window that moves so far each time is cheaper by lines than tap by tap. The kernel
/// computes whole tiles, and what a stride skips.
inline bool repays_lines(double taps, double outputs, double computed) {
  constexpr double cost_of_one = 3;  // in taps
  return taps * outputs > cost_of_one * computed;
}

}  // namespace heddle::detail
