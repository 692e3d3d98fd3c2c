// Takes back the cuts whose values a chain can keep on chip, and joins the launches that then share
// a value.
#pragma once

#include <heddle/plan/chain/model.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

/// Whether a vertex reads its operand in this place at its own h and w.
constexpr bool keeps_plane_point(const vertex& v, int place) {
  if (keeps_point(v)) return true;
  const bool passes_on = (v.what == kind::index_map && place == 0) || v.terms != 0 || v.chain.folds;
  return passes_on && (v.stage->touched & plane_set) == 0;
}

constexpr bool passes_tiles(const vertex& v, int place) {
  return keeps_plane_point(v, place) || ((v.stage->moves || v.stage->slides) && place == 0);
}

/// Whether a chain may take over a value that would be cut.
constexpr bool may_stay_on_chip(const vertex& v) {
  return !v.forced && !v.ends_chain && !v.chain.unchainable && v.stage->is_tiled();
}

/// Finds whether a vertex is a fold that a chain can compute, as it does a filter.
constexpr void find_folds(graph_view g, int id) {
  vertex& v = g[id];
  const bool is_real_plane = v.stage->is_real && v.stage->layout == image_layout::planes;
  v.chain.has_window =
      v.stage->slides && (is_real_plane || v.stage->bytes >= g.model->least_folded_bytes);
  if (keeps_point(v)) {
    g.for_each_operand(id, [&](int operand, int) {
      v.chain.has_window = v.chain.has_window || (g[operand].chain.has_window && !g[operand].cut);
    });
  }
  v.chain.folds = v.stage->folded_taps[0] != 0 && !v.is_window_fold && !v.looped && !v.lengthened &&
                  !v.strict && g[id + 1].chain.has_window && !g[id + 1].cut;
}

/// Starts a round from the cuts that there are without chains.
constexpr void survey_filters(graph_view g) {
  g.upwards([&](int id) {
    vertex& v = g[id];
    v.cut = v.cut_alone || v.ends_chain;
    v.chain = {};
    find_folds(g, id);
    v.chain.reaches = (v.stage->filters() && v.backward < 0) || v.chain.folds;
    v.chain.unchainable = fills_launch(v) && !v.chain.reaches;
    v.contains_anchor = fills_launch(v);
    g.for_each_operand(id, [&](int operand, int place) {
      const vertex& below = g[operand];
      if (!below.cut && below.contains_anchor) {
        v.contains_anchor = true;
        v.chain.unchainable =
            v.chain.unchainable || below.chain.unchainable || !(keeps_point(v) || v.stage->moves);
      }
      const bool open = passes_tiles(v, place) && (!below.cut || may_stay_on_chip(below));
      v.chain.reaches = v.chain.reaches || (open && below.chain.reaches);
    });
  });
}

template <class Graph>
constexpr int leader_of(Graph g, int root) {
  while (root >= 0 && g[root].chain.leader != root) root = g[root].chain.leader;
  return root;
}

/// Whether the launch of one leader reads what that of another stores, by any way.
constexpr bool waits_for(graph_view g, int reader, int writer) {
  g.upwards(
      [&](int id) { g[id].chain.marked = g[id].chain.leader >= 0 && leader_of(g, id) == reader; });
  for (bool grew = true; grew;) {
    grew = false;
    g.downwards([&](int id) {
      chain_state& state = g[id].chain;
      if (state.leader >= 0 && state.marked != g[state.leader].chain.marked) {
        grew = state.marked = g[state.leader].chain.marked = true;
      }
      if (state.marked)
        g.for_each_operand(id, [&](int operand, int) { g[operand].chain.marked = true; });
    });
  }
  return g[writer].chain.marked;
}

/// Makes two launches one, if their tiles have the same axes and neither needs the other.
constexpr bool join_launches(graph_view g, int first, int second) {
  const vertex& mine = g[g[first].chain.end];
  const vertex& theirs = g[g[second].chain.end];
  const bool alike =
      mine.names == theirs.names && g[first].chain.looped == g[second].chain.looped &&
      mine.stage->layout == theirs.stage->layout &&
      (mine.stage->layout == image_layout::planes || mine.stage->last == theirs.stage->last);
  if (!alike || waits_for(g, first, second) || waits_for(g, second, first)) return false;
  g[second].chain.leader = first;
  return true;
}

constexpr void add_place(graph_view g, int id, const chain_place& wanted) {
  chain_state& state = g[id].chain;
  chain_place& place = state.from;
  if (state.uses++ == 0) {
    place = wanted;
    return;
  }
  const int first = leader_of(g, place.root);
  const int second = leader_of(g, wanted.root);
  place.copies = greater(place.copies, wanted.copies);
  place.pinned |= wanted.pinned;
  place.fold = place.fold == wanted.fold ? place.fold : -1;
  bool agree =
      first >= 0 && second >= 0 && place.frame == wanted.frame && (place.pinned & g[id].names) == 0;
  if (agree && first != second) {
    // With equal axes the two ends have equal extents too, but for h and w.
    agree = state.reaches && (!g[id].cut || may_stay_on_chip(g[id])) &&
            g[g[first].chain.end].names == g[id].names && join_launches(g, first, second);
  }
  if (!agree) place.root = -1;
}

/// Where a vertex wants its operand in this place.
constexpr chain_place place_below(graph_view g, int id, int operand, int place) {
  const vertex& v = g[id];
  const stage_traits& stage = *v.stage;
  chain_place wanted = v.chain.here;
  if (wanted.root < 0 || !passes_tiles(v, place)) return {};
  const int fold = std::exchange(wanted.fold, keeps_point(v) ? wanted.fold : -1);
  if (keeps_plane_point(v, place)) {
    wanted.pinned |= stage.touched;
    if (v.chain.folds) wanted.fold = id;
    // All taps of a fold share a tile.
    if (wanted.fold >= 0 && (v.names & ~g[operand].names & ~tap_set) == 0) return wanted;
    wanted.copies = greater(wanted.copies * g[operand].copies, stage.copies);
    return wanted.copies < many_copies ? wanted : chain_place{};
  }
  const bool shifts = stage.reach[0].only_shifts() && stage.reach[1].only_shifts();
  if (stage.slides) {
    // A frame is named by its stage, so that can have only one window which is no shift.
    if (fold < 0 || !v.chain.has_window || (!shifts && id != fold + 1)) return {};
    wanted.pinned &= ~tap_set;
  }
  if ((wanted.pinned & v.names) != 0) return {};
  if (!shifts) wanted.frame = stage.slides ? fold : id;
  for (const axis_reach& reach : stage.reach)
    wanted.share *= static_cast<double>(reach.down) / static_cast<double>(reach.up);
  return wanted;
}

/// Makes a vertex the root of a launch that may become a chain, which stores or reduces `end`.
constexpr chain_place start_chain(graph_view g, int root, int end) {
  if (g[root].unchained || g[end].chain.unchainable || !g[end].stage->is_tiled()) return {};
  g[root].chain.leader = root;
  g[root].chain.end = end;
  return {.root = root};
}

/// The same for the launch of a reduction. A block mixes the channels of a channels-last tile.
constexpr chain_place start_reducing_chain(graph_view g, int id) {
  const vertex& v = g[id];
  const stage_traits& terms = *g[id + 1].stage;
  if (terms.layout == image_layout::channels_last &&
      (v.stage->loops_tiles || (v.names & bit_of(terms.last)) != 0))
    return {};
  if (v.stage->loops_tiles) g[v.here.launch].chain.looped = v.stage->touched;
  return start_chain(g, v.here.launch, id + 1);
}

constexpr void gather_chains(graph_view g, const output_traits* outputs) {
  survey_filters(g);
  g.downwards([&](int id) {
    vertex& v = g[id];
    if (v.uses == 0) return;
    chain_state& state = v.chain;
    if (v.statement >= 0 && !v.cut && outputs[v.statement].layout == v.stage->layout &&
        outputs[v.statement].rank == v.rank) {
      state.from = start_chain(g, id, id);
    }
    if (v.cut && state.from.root >= 0 && may_stay_on_chip(v) && (state.from.pinned & v.names) == 0)
      v.cut = false;
    state.here = v.cut ? start_chain(g, id, id) : state.from;
    if ((v.stage->ends_tiles && v.backward < 0) || (v.stage->loops_tiles && v.folds)) {
      add_place(g, id + 1, start_reducing_chain(g, id));
      return;
    }
    g.for_each_operand(id, [&](int operand, int place) {
      add_place(g, operand, place_below(g, id, operand, place));
    });
  });
  g.upwards([&](int id) {
    chain_state& state = g[id].chain;
    for (int* root : {&state.from.root, &state.here.root}) *root = leader_of(g, *root);
    if (state.leader >= 0) state.leader = leader_of(g, id);
  });
}

}  // namespace heddle::detail
