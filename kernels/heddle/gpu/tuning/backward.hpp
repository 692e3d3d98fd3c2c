// How the backward pass of a small filter is shared among threads. The numbers suit an H100.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>

namespace heddle::detail {

inline constexpr int backward_thread_bits = 7;
inline constexpr int backward_threads = 1 << backward_thread_bits;

/// The columns of a strip: whole vectors if they are `adjacent`, and else a divisor of the usual
/// widths. A wide one spreads the cost of its halo, but needs registers for each row of taps.
constexpr int backward_width(int rows, bool adjacent) {
  if (rows == 1) return 16;
  return adjacent ? 8 : 7;
}

/// The blocks of a multiprocessor, which bound a thread's registers.
constexpr int backward_blocks(int rows, int columns, bool adjacent) {
  if (rows * columns > 9) return 2;
  return rows > 1 && adjacent ? 3 : 4;
}

/// A thread's sums stay accurate for so many terms.
inline constexpr int most_backward_terms = 2 * most_run_terms;

/// Several waves of blocks, so that the last one's stragglers count for little.
inline constexpr double wanted_backward_threads = planned_multiprocessors * 2048;

/// The rows of a strip, where so many strips would lie beside each other. Its halo is at most an
/// eighth of it.
inline int backward_height(index rows, double beside, int taps, int width) {
  const double shared = static_cast<double>(rows) * beside / wanted_backward_threads;
  const index most = most_backward_terms / width;
  return greater(
      even_share(rows, static_cast<int>(bounded<index>(convert<index>(shared),
                                                       lesser<index>(8 * taps - 7, most), most))),
      1);
}

/// A team has a share of one filter's strips.
struct backward_teams {
  team_layout layout;
  int share;
};

/// Each of `filters` has so many strips of so many terms. `side_by_side` of them lie together in
/// memory.
inline backward_teams choose_backward_teams(index filters, index side_by_side, int strips,
                                            int terms) {
  const int column_bits = lesser(bits_for(side_by_side), bits_for(warp_size));
  const int team_bits = lesser(bits_for(strips), backward_thread_bits - column_bits);
  const double all = static_cast<double>(filters) * strips;
  const auto turns = static_cast<int>(bounded<index>(convert<index>(all / wanted_backward_threads),
                                                     1, most_backward_terms / terms));
  const int members = 1 << team_bits;
  return {{column_bits, team_bits}, even_share(strips, turns * members, members)};
}

}  // namespace heddle::detail
