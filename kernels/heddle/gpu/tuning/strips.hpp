// Which tasks take the strip kernel, and what its threads and blocks own. The numbers suit an H100.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/gpu/tile/grid.hpp>
#include <initializer_list>
#include <numeric>

namespace heddle::detail {

inline constexpr int strip_threads = 128;
inline constexpr int least_strip_blocks = 4;
inline constexpr int most_strip_images = 3;
/// Of all terms of a fold that is not short. The window kernel is as fast for more.
inline constexpr int most_unrolled_strip_nodes = 400;

/// One window or the output, as far as the choice of a strip's width goes.
struct strip_operand {
  int bytes = 0;   // of an element
  int step = 1;    // the elements from one pixel to the next
  int stride = 1;  // of the window, along a row
  int span = 1;
  int rows = 0;  // that a thread holds
  int operations = 0;
  bool keeps_inputs = false;

  [[nodiscard]] constexpr int inputs(int lanes) const { return ((lanes - 1) * stride) + span; }

  /// How many turns a warp's access to shared memory takes.
  [[nodiscard]] constexpr int bank_turns(int lanes) const {
    int counts[warp_size] = {};
    int most = 1;
    for (int thread = 0, last = -1; thread < warp_size; ++thread) {
      const int word = ((thread / step * lanes * stride * step) + (thread % step)) * bytes / 4;
      if (word != last) most = greater(most, ++counts[word % warp_size]);
      last = word;
    }
    return most;
  }
};

/// The columns of a strip, or 0 if the rows that it holds are too many for its registers. `nodes`
/// is the work that the windows leave for each output.
constexpr int strip_lanes(std::initializer_list<strip_operand> windows, const strip_operand& out,
                          int nodes) {
  constexpr int most_held = 84;
  constexpr int most_nodes = 600;
  constexpr double row_cost = 16;
  constexpr double turn_cost = 2;
  int best = 0;
  double least = 0;
  for (int lanes = 2; lanes <= 12 && (lanes == 2 || lanes * nodes <= most_nodes); ++lanes) {
    const bool as_words = out.step == 1 && lanes * out.bytes % 4 == 0;
    double cost =
        row_cost + (lanes * turn_cost * (as_words ? out.bytes / 4.0 : out.bank_turns(lanes)));
    int held = 0;
    for (const strip_operand& window : windows) {
      held += window.rows * (window.keeps_inputs ? window.inputs(lanes) : lanes);
      cost += window.inputs(lanes) * (1 + (turn_cost * window.bank_turns(lanes)));
    }
    if (held > most_held || (best != 0 && cost / lanes >= least)) continue;
    best = lanes;
    least = cost / lanes;
  }
  return best;
}

/// Whether as many rows are unrolled as a thread holds, so that those need not move.
constexpr bool unrolls_strip_rows(int rows, int lanes, int nodes) {
  return rows * lanes * nodes <= 1600;
}

/// A block has `groups` of `strips` side by side, and each of those has a thread for each plane.
struct strip_config {
  int strips;
  int groups;
  int rows;  // of a strip
};

struct strip_wishes {
  int groups;
  int rows;
  int most_bytes;
};

/// A strip's rows are whole turns. `bytes_for(config)` is the shared memory that it takes.
template <class Bytes>
strip_config fit_strips(index height, index width, int lanes, int turn, int planes,
                        strip_wishes wishes, const Bytes& bytes_for) {
  // Tiles of this many strips start at the same place in a vector.
  const int unit = vector_bytes / std::gcd(lanes, vector_bytes);
  const int most = strip_threads / wishes.groups / planes;
  strip_config c{};
  c.strips = even_share(ceil_div<index>(width, lanes), most < 2 * unit ? most : most / unit * unit,
                        most < 2 * unit ? 1 : unit);
  c.groups = static_cast<int>(lesser<index>(strip_threads / (c.strips * planes),
                                            ceil_div<index>(height, greater(turn, 4))));
  for (int rows = next_multiple(wishes.rows, turn);; rows -= turn) {
    c.rows = next_multiple(ceil_div(even_share(height, rows * c.groups), c.groups), turn);
    if (bytes_for(c) <= wishes.most_bytes) return c;
    if (rows > turn) continue;
    (c.groups > 1 ? c.groups : c.strips) = ceil_div(c.groups > 1 ? c.groups : c.strips, 2);
    rows += turn;
  }
}

template <class Bytes>
strip_config choose_strips(index height, index width, int lanes, int turn, int planes,
                           const Bytes& bytes_for) {
  constexpr int usual_groups = 4;
  constexpr int usual_rows = 20;
  constexpr int wanted_bytes = 46 << 10U;
  return fit_strips(height, width, lanes, turn, planes, {usual_groups, usual_rows, wanted_bytes},
                    bytes_for);
}

}  // namespace heddle::detail
