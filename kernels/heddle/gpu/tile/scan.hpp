// Running sums over the members of a team of neighbouring threads, in a fixed order.
#pragma once

#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

template <class Values>
struct team_sums {
  Values before;  // of the members before this one
  Values all;
};

/// All threads of the block call this. `memory` has room for each warp's values, and none may be
/// using it.
template <class Block, class Values>
HEDDLE_DETAIL_DEVICE team_sums<Values> team_scan(const Block& block, int members,
                                                 const Values& mine, unsigned char* memory) {
  const auto thread = static_cast<int>(block.thread());
  team_sums<Values> sums{{}, mine};
  for (int distance = 1; distance < lesser(members, warp_size); distance *= 2) {
    const Values others = block.exchange(sums.all, distance);
    if ((thread & distance) != 0) sums.before = added(sums.before, others);
    sums.all = added(sums.all, others);
  }
  if (members <= warp_size) return sums;

  const int warps = members / warp_size;
  const int own = thread / warp_size % warps;
  Values* const shared = reinterpret_cast<Values*>(memory) + ((thread / warp_size) - own);
  if (thread % warp_size == 0) shared[own] = sums.all;
  block.barrier();
  sums.all = {};
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int warp = 0; warp < warps; ++warp) {
    if (warp == own) sums.before = added(sums.all, sums.before);
    sums.all = added(sums.all, shared[warp]);
  }
  block.barrier();
  return sums;
}

}  // namespace heddle::detail
