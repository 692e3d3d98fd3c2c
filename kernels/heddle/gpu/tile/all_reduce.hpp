// Combines the values of a team of threads, and gives each member the result.
#pragma once

#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// How a block's threads form teams. The bits of a thread's number are, from the lowest: its
/// column, its place in its team, and the rest. So with several columns, neighbouring threads are
/// in neighbouring teams.
struct team_layout {
  int column_bits = 0;
  int team_bits = 0;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int columns() const { return 1 << column_bits; }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int members() const { return 1 << team_bits; }
  /// The threads from a team's first member to the end of its last one's columns.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int span() const { return 1 << (column_bits + team_bits); }
  [[nodiscard]] HEDDLE_DETAIL_INLINE bool spans_warps() const {
    return team_bits > 0 && span() > warp_size;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE int member_of(int thread) const {
    return (thread >> column_bits) & (members() - 1);
  }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int team_of(int thread) const {
    return ((thread >> (column_bits + team_bits)) << column_bits) | (thread & (columns() - 1));
  }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int thread_of(int team, int member) const {
    return ((((team >> column_bits) << team_bits) | member) << column_bits) |
           (team & (columns() - 1));
  }

  /// How many values of each thread's size `all_reduce` needs in shared memory.
  [[nodiscard]] int shared_values(int threads) const {
    return spans_warps() ? threads / warp_size * lesser(columns(), warp_size) : 0;
  }
};

/// The part of `all_reduce` within a warp, over `span` threads.
template <class Block, class Values, class Operation>
HEDDLE_DETAIL_DEVICE Values warp_all_reduce(const Block& block, int columns, int span, Values mine,
                                            Operation operation) {
  for (int distance = columns; distance < span; distance *= 2)
    mine = lanewise(operation, mine, block.exchange(mine, distance));
  return mine;
}

/// All threads of the block call this. None may be using the `shared_values` at `memory`.
template <class Block, class Values, class Operation>
HEDDLE_DETAIL_DEVICE Values all_reduce(const Block& block, team_layout teams, Values mine,
                                       Operation operation, unsigned char* memory) {
  mine = warp_all_reduce(block, teams.columns(), lesser(teams.span(), warp_size), mine, operation);
  if (!teams.spans_warps()) return mine;

  // Each warp leaves a value for each of its columns, and then combines those of its teams' warps.
  const auto thread = static_cast<int>(block.thread());
  const int warp = thread / warp_size;
  const int warps = teams.span() / warp_size;
  const int each = lesser(teams.columns(), warp_size);
  const int stride = greater(teams.columns(), warp_size);
  const int count = warps * each;
  auto* const shared = reinterpret_cast<Values*>(memory);
  if (thread % warp_size < each) shared[(warp * each) + (thread % warp_size)] = mine;
  block.barrier();
  const int first = (warp & -warps) * each;
  int i = thread & (lesser(stride, count) - 1);
  mine = shared[first + i];
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (i += stride; i < count; i += stride) mine = lanewise(operation, mine, shared[first + i]);
  block.barrier();
  return warp_all_reduce(block, teams.columns(), lesser(count, warp_size), mine, operation);
}

}  // namespace heddle::detail
