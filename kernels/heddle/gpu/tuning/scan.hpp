// How the threads of the scan kernels share the work. The numbers suit an H100. They are fixed, and
// not read from the device, so that sums have the same order everywhere.
#pragma once

#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

inline constexpr int scan_thread_bits = 8;
inline constexpr int scan_threads = 1 << scan_thread_bits;
inline constexpr int scan_lanes = 4;

/// The packs that a thread has on their way at a time.
constexpr int scan_packs(int total_bytes) { return total_bytes > 4 ? 4 : 8; }

/// A team takes a row of so many packs in one turn, if a block is enough for that. Eight members
/// read a cache line.
inline int scan_team_bits(index packs, int each) {
  return bounded(bits_for(ceil_div(packs, each)), lesser(bits_for(packs), 3), scan_thread_bits);
}

/// Whether each turn of a row gets a block of its own.
constexpr bool links_turns(double rows, index turns) { return turns > 2 && rows < 4096; }

/// Where both axes of an image are summed, a team goes through so many rows, whose width is at most
/// this.
inline constexpr int image_strip_rows = 32;
inline constexpr index most_scanned_width = 1 << 14;

/// The rows of a strip, where a thread goes down each of so many columns of packs.
inline index column_strip_rows(index rows, double columns) {
  constexpr double wanted_threads = planned_multiprocessors * 1024;
  constexpr index least = 32;
  if (2 * columns >= wanted_threads || rows <= 2 * least) return rows;
  return greater(convert<index>(static_cast<double>(rows) * columns / wanted_threads), least);
}

}  // namespace heddle::detail
