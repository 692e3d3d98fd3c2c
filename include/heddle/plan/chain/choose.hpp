// Plans the chains of a table that has been cut at its centres. Each round first takes back every
// cut that a tile can serve. It then parts each chain at the level where a trip through device
// memory costs less than the halos above it, or where its tiles no longer fit. It ends when no
// chain parts.
#pragma once

#include <heddle/plan/chain/tiling.hpp>

namespace heddle::detail {

/// The instructions that an H100 can issue in the time that it moves a byte.
inline constexpr double byte_effort = 10.0;
/// What halos and idle threads add to a chain that has yet to get its tile.
inline constexpr double usual_overhead = 1.6;

constexpr outline_view outline_of(graph_view g) {
  return {g.vertices, g.roots, g.bindings, g.trees};
}

/// Whether a cut of this stage would take work out of its chain.
constexpr bool may_part(const vertex& v) { return !v.cut && (v.cut_alone || v.chain.reaches); }

/// The effort for each output of what lies below the level `floor`, and of the trip to `upper`.
constexpr double effort_below(graph_view g, int leader, int floor, const chain_outline& upper) {
  double effort = 0;
  for (const stage_outline& stage : upper.stages) {
    const vertex& v = g[stage.id];
    if (stage.is_copy && may_part(v))
      effort += 2 * byte_effort * stage.bytes * v.chain.here.share / v.chain.here.copies;
  }
  g.upwards([&](int id) {
    const vertex& v = g[id];
    if (v.chain.here.root != leader || v.chain.level >= floor || !may_part(v) || v.target >= 0)
      return;
    const int own = v.stage->filters() ? (v.stage->taps[0] + 3) * v.stage->taps[1] : 1;
    effort += usual_overhead * own * v.chain.here.share / v.chain.here.copies;
  });
  return effort;
}

constexpr void part_at(graph_view g, int leader, int floor, cut_reason reason) {
  const chain_outline upper(outline_of(g), leader, floor);
  for (const stage_outline& stage : upper.stages) {
    if (!stage.is_copy || !may_part(g[stage.id])) continue;
    // A cut of the reference leaves the value itself on chip for its users below.
    g[stage.entry].parts = true;
    g[stage.entry].reason = reason;
  }
}

/// Parts a chain where that is best, if anywhere, and returns whether it did.
constexpr bool part_chain(graph_view g, int leader) {
  int top = 0;
  g.upwards([&](int id) {
    if (g[id].chain.leader == leader) top = greater(top, ending_level(g, id));
  });
  int best_floor = -1;
  double least = -1;
  bool fits = true;
  for (int floor = top; floor >= 0 && fits; --floor) {
    const chain_outline upper(outline_of(g), leader, floor);
    bool sheds = false;
    for (const stage_outline& stage : upper.stages)
      sheds = sheds || (stage.is_copy && may_part(g[stage.id]));
    if (!sheds && floor > 0) continue;
    const double own = best_tiling(upper).effort;
    fits = own >= 0;
    const double effort = own + effort_below(g, leader, floor, upper);
    if (fits ? least < 0 || effort <= least : best_floor < 0 && sheds) {
      best_floor = floor;
      least = effort;
    }
  }
  if (best_floor < 0) {
    g.upwards([&](int id) { g[id].unchained = g[id].unchained || g[id].chain.leader == leader; });
  } else if (best_floor > 0) {
    part_at(g, leader, best_floor, fits ? cut_reason::slower : cut_reason::too_large);
  }
  return best_floor != 0;
}

/// Whether a chain does better than the stencil for one filter: it spares a cut, or has several
/// results, or knows its filter's values.
constexpr bool pays(graph_view g, int leader) {
  bool filters = false;
  bool gains = false;
  g.upwards([&](int id) {
    const vertex& v = g[id];
    gains = gains || (v.chain.leader == leader && id != leader);
    if (v.chain.here.root != leader) return;
    gains = gains || (v.cut_alone && !v.cut);
    if (!v.stage->filters()) return;
    gains = gains || filters ||
            g[behind_references(outline_of(g), child_of(outline_of(g), id, 1))].stage->is_constant;
    filters = true;
  });
  return filters && gains;
}

constexpr void dissolve(graph_view g, int leader) {
  g.upwards([&](int id) {
    vertex& v = g[id];
    if (v.chain.from.root == leader) v.chain.copied = false;
    if (v.chain.leader == leader) v.chain.leader = -1;
    if (v.chain.here.root != leader) return;
    v.chain.held = false;
    v.cut = v.cut || v.cut_alone;
  });
}

constexpr void number_stages(graph_view g, int leader) {
  const chain_outline chain(outline_of(g), leader);
  for (int i = 0; i < chain.stages.count; ++i) {
    chain_state& state = g[chain.stages[i].id].chain;
    (chain.stages[i].is_copy ? state.copy_number : state.number) = i;
  }
}

/// Marks the views with several uses that a filter reads through this value.
// NOLINTNEXTLINE(misc-no-recursion): one level for each of a small tree's
constexpr void mark_sources(graph_view g, int id, std::uint64_t bit) {
  vertex& v = g[id];
  if (v.cut ? v.chain.copied : v.chain.held || v.local >= 0 || v.cost > most_recomputed_nodes)
    return;
  if (!v.cut && !v.stage->in_memory) {
    if (v.target >= 0) mark_sources(g, v.target, bit);
    for (int i = 0; i < v.arity; ++i) mark_sources(g, child_of(outline_of(g), id, i), bit);
  } else if (v.uses > 1 && v.rank > 0) {
    v.chain.source_of |= bit;
  }
}

constexpr void plan_chains(graph_view g, const output_traits* outputs) {
  g.upwards([&](int id) { g[id].cut_alone = g[id].cut; });
  const auto for_each_leader = [&](auto f) {
    g.downwards([&](int id) {
      if (g[id].chain.leader == id) f(id);
    });
  };
  for (bool parted = true; parted;) {
    parted = false;
    gather_chains(g, outputs);
    choose_stages(g);
    for_each_leader([&](int leader) {
      if (pays(g, leader)) {
        parted = part_chain(g, leader) || parted;
      } else {
        dissolve(g, leader);
      }
    });
  }
  std::uint64_t bit = 1;
  for_each_leader([&](int leader) {
    number_stages(g, leader);
    g[leader].chain.bit = std::exchange(bit, bit << 1U);
  });

  // Within itself each stage is planned like a launch.
  g.upwards([&](int id) {
    g[id].chain.marked = g[id].chain.held && !g[id].cut;
    g[id].cut = g[id].cut || g[id].chain.held;
  });
  place_cuts(g, outputs);
  share_values(g);
  g.upwards([&](int id) { g[id].cut = g[id].cut && !g[id].chain.marked; });
  g.upwards([&](int id) {
    if (g[id].chain.held && g[id].stage->filters())
      mark_sources(g, id + 1, g[g[id].chain.here.root].chain.bit);
  });
}

}  // namespace heddle::detail
