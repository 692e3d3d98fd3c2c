// Plans the chains of a table that has been cut at its anchors. Each round first takes back every
// cut that a tile can serve, and then splits each chain where that is better. It ends when no chain
// splits.
#pragma once

#include <heddle/plan/chain/split.hpp>

namespace heddle::detail {

/// Whether a chain does better than the kernels for one window: it spares a cut. In planes it also
/// does with several results or filters, or if it knows its filter's values.
constexpr bool pays(graph_view g, int leader) {
  bool windows = false;
  bool spares = false;
  int filters = 0;
  bool gains = false;
  g.upwards([&](int id) {
    const vertex& v = g[id];
    gains = gains || (v.chain.leader == leader && id != leader);
    if (v.chain.here.root != leader) return;
    spares = spares || (v.cut_alone && !v.cut);
    windows = windows || v.stage->filters() || v.chain.folds;
    if (!v.stage->filters()) return;
    ++filters;
    gains = gains || filters > 1 ||
            g[behind_references(g, child_of(outline_of(g), id, 1))].stage->is_constant;
  });
  const bool is_planar = g[g[leader].chain.end].stage->layout == image_layout::planes;
  return windows && (spares || (gains && filters > 0 && is_planar));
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

/// The rounds, in pieces of bounded work.
class chain_rounds {
 public:
  [[nodiscard]] constexpr bool are_over() const { return over_; }

  /// Returns roughly how many calls and turns of loops the piece took.
  constexpr int advance(graph_view g, const output_traits* outputs) {
    const int sweep = 10 * g.roots[g.trees];
    if (chain_.is_open()) {
      const int work = chain_.weigh_next(g);
      if (!chain_.is_open()) has_split_ = chain_.apply(g) || has_split_;
      return work + (3 * sweep);
    }
    if (const int leader = next_leader(g); leader >= 0) {
      g[leader].chain.weighed = true;
      if (pays(g, leader)) {
        chain_ = chain_split(g, leader);
      } else {
        dissolve(g, leader);
      }
      return sweep;
    }
    over_ = !std::exchange(has_split_, false);
    if (over_) return 0;
    gather_chains(g, outputs);
    choose_stages(g);
    return 15 * sweep;
  }

 private:
  static constexpr int next_leader(graph_view g) {
    int found = -1;
    g.downwards([&](int id) {
      if (found < 0 && g[id].chain.leader == id && !g[id].chain.weighed) found = id;
    });
    return found;
  }

  chain_split chain_;
  bool has_split_ = true;
  bool over_ = false;
};

/// Gives the chains that the rounds have left their stages, shared values and sources.
constexpr void settle_chains(graph_view g, const output_traits* outputs) {
  std::uint64_t bit = 1;
  g.downwards([&](int id) {
    if (g[id].chain.leader != id) return;
    number_stages(g, id);
    g[id].chain.bit = std::exchange(bit, bit << 1U);
  });

  // Within itself each stage is planned like a launch.
  g.upwards([&](int id) {
    g[id].chain.marked = g[id].chain.held && !g[id].cut;
    g[id].cut = g[id].cut || g[id].chain.held;
    if (g[id].chain.held && g[id].folds) fold_in_place(g[id]);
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
