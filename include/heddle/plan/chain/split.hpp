// Where to split one chain: at the level where a trip through device memory costs less than the
// halos above it, or where its tiles no longer fit.
#pragma once

#include <heddle/plan/chain/tiling.hpp>

namespace heddle::detail {

/// Whether a cut of this stage would take work out of its chain.
constexpr bool may_split_at(const vertex& v) { return !v.cut && (v.cut_alone || v.chain.reaches); }

/// The cost for each output of what lies below the level `floor`, and of the trip to `upper`.
constexpr double cost_below(graph_view g, int leader, int floor, const chain_outline& upper) {
  double cost = 0;
  for (const stage_outline& stage : upper.stages) {
    const vertex& v = g[stage.id];
    if (stage.is_copy && may_split_at(v))
      cost += 2 * g.model->byte_cost * stage.bytes * v.chain.here.share / v.chain.here.copies;
  }
  g.upwards([&](int id) {
    const vertex& v = g[id];
    if (v.chain.here.root != leader || v.chain.level >= floor || !may_split_at(v) || v.target >= 0)
      return;
    const int* taps = v.chain.folds ? v.stage->folded_taps : v.stage->taps;
    const int own = greater((taps[0] + 3) * taps[1], 1);
    cost += g.model->usual_overhead * own * v.chain.here.share / v.chain.here.copies;
  });
  return cost;
}

constexpr void split_at_level(graph_view g, int leader, int floor, cut_reason reason) {
  const chain_outline upper(outline_of(g), leader, floor);
  for (const stage_outline& stage : upper.stages) {
    if (!stage.is_copy || !may_split_at(g[stage.id])) continue;
    // A cut of the reference leaves the value itself on chip for its users below.
    g[stage.entry].ends_chain = true;
    g[stage.entry].reason = reason;
  }
}

/// Weighs the levels of a chain one at a time, from the top.
class chain_split {
 public:
  constexpr chain_split() = default;
  constexpr chain_split(graph_view g, int leader) : leader_(leader), floor_(0) {
    g.upwards([&](int id) {
      if (g[id].chain.leader == leader) floor_ = greater(floor_, epilogue_level(g, id));
    });
  }

  [[nodiscard]] constexpr bool is_open() const { return floor_ >= 0 && fits_; }

  /// Returns roughly how many calls and turns of loops its search for a tile took.
  constexpr int weigh_next(graph_view g) {
    const int floor = floor_--;
    const chain_outline upper(outline_of(g), leader_, floor);
    bool sheds = false;
    for (const stage_outline& stage : upper.stages)
      sheds = sheds || (stage.is_copy && may_split_at(g[stage.id]));
    if (!sheds && floor > 0) return 0;
    const double own = best_tiling(upper).cost;
    fits_ = own >= 0;
    const double cost = own + cost_below(g, leader_, floor, upper);
    if (fits_ ? least_ < 0 || cost <= least_ : best_floor_ < 0 && sheds) {
      best_floor_ = floor;
      least_ = cost;
    }
    return tiling_work(upper);
  }

  /// Splits the chain where that was best, if anywhere, and returns whether it did.
  [[nodiscard]] constexpr bool apply(graph_view g) const {
    if (best_floor_ < 0) {
      g.upwards(
          [&](int id) { g[id].unchained = g[id].unchained || g[id].chain.leader == leader_; });
    } else if (best_floor_ > 0) {
      split_at_level(g, leader_, best_floor_, fits_ ? cut_reason::slower : cut_reason::too_large);
    }
    return best_floor_ != 0;
  }

 private:
  int leader_ = -1;
  int floor_ = -1;
  int best_floor_ = -1;
  double least_ = -1;
  bool fits_ = true;
};

}  // namespace heddle::detail
