// Chooses the values of each chain that are stages, and their levels.
//
// A thread computes a few neighbours along the axis that a filter slides on, so that they share
// their inputs. Even levels have them in a column, with neighbouring threads along the row, which
// suits device memory. Odd levels have them in a row, and read only tiles that are on chip.
#pragma once

#include <heddle/plan/chain/gather.hpp>

namespace heddle::detail {

/// Whether a chain can compute one tile of a value for all of its users.
constexpr bool has_one_tile(const vertex& v) {
  return v.chain.from.root >= 0 && v.stage->is_tiled() && (v.chain.from.pinned & v.names) == 0;
}

/// Whether a value's users in a chain find it on chip, or something that it is made of.
constexpr bool is_on_chip(const vertex& v) {
  return v.cut ? v.chain.copied : v.chain.contains_stage;
}

/// The value behind references, as far as one tile serves all its users.
constexpr int shared_source(graph_view g, int id) {
  while (!g[id].cut && g[id].target >= 0 && has_one_tile(g[g[id].target])) id = g[id].target;
  return id;
}

constexpr void hold(graph_view g, int id) {
  (g[id].cut ? g[id].chain.copied : g[id].chain.held) = true;
}

/// Has a filter's input loaded into a tile first. Of a product of values that others use too, such
/// as x * y beside x and y, the factors are.
constexpr void stage_input(graph_view g, int input) {
  const int id = shared_source(g, input);
  const vertex& v = g[id];
  bool of_shared = !v.cut && v.what == kind::elementwise && v.cost <= 3 && v.uses == 1;
  g.for_each_operand(id, [&](int operand, int) {
    of_shared = of_shared && g[shared_source(g, operand)].uses > 1 && has_one_tile(g[operand]);
  });
  if (of_shared) {
    g[id].chain.inlined = true;
    g.for_each_operand(id, [&](int operand, int) { hold(g, shared_source(g, operand)); });
  } else {
    hold(g, id);
  }
}

/// Whether a vertex is a window whose image can be a tile.
constexpr bool reads_tile(graph_view g, int id) {
  return g[id].stage->slides && has_one_tile(g[id + 1]);
}

/// A filter reads its input once for each column of taps. Straight from device memory that pays
/// only for one column, or for a plain view.
constexpr void stage_inputs(graph_view g) {
  g.upwards([&](int id) {
    vertex& v = g[id];
    if (v.chain.here.root < 0) return;
    v.chain.contains_stage = v.stage->filters() || v.chain.folds || (v.cut_alone && !v.cut);
    g.for_each_operand(id, [&](int operand, int) {
      v.chain.contains_stage =
          v.chain.contains_stage || (!g[operand].cut && g[operand].chain.contains_stage);
    });
    const auto columns = reads_tile(g, id) ? v.stage->reach[1].span : v.stage->taps[1];
    if (columns <= 1) return;
    const vertex& input = g[id + 1];
    if (!input.cut && input.chain.contains_stage) return;
    const bool is_light = (input.cut || input.cost <= 1) && columns <= 3;
    if (v.stage->is_wide() || !is_light) stage_input(g, id + 1);
  });
}

/// Makes a stage of a value that has some beneath it.
constexpr void hold_result(graph_view g, int id) {
  vertex& v = g[shared_source(g, id)];
  if (!v.cut && v.chain.contains_stage && !v.chain.inlined && has_one_tile(v)) v.chain.held = true;
}

constexpr bool has_rows(const vertex& v) { return (v.names & set_of<axis<'h'>>) != 0; }

/// Sums up what a value's operands read, and returns whether any is on chip.
constexpr bool survey_operands(graph_view g, int id) {
  vertex& v = g[id];
  chain_state& state = v.chain;
  bool has_stages = false;
  state.streams = v.stage->in_memory && has_rows(v);
  g.for_each_operand(id, [&](int operand, int place) {
    const vertex& below = g[operand];
    const bool is_stage = below.cut ? below.chain.copied : below.chain.held;
    has_stages = has_stages || is_on_chip(below);
    const int beneath = below.cut ? 0 : below.chain.stages;
    state.stages += is_stage ? 1 : beneath;
    if (!below.cut) state.level = greater(state.level, below.chain.level);
    if (!is_stage && (place == 0 || !v.stage->filters()))
      state.streams = state.streams || (below.cut ? has_rows(below) : below.chain.streams);
  });
  state.stages = lesser(state.stages, 2);
  return has_stages;
}

/// A value goes to the earliest level that has its operands, so that few must wait in tiles.
constexpr void find_level(graph_view g, int id) {
  vertex& v = g[id];
  chain_state& state = v.chain;
  const bool has_stages = survey_operands(g, id);
  if (state.here.root < 0) return;

  const bool is_shared = has_stages && !v.cut && (v.uses > 1 && has_one_tile(v));
  state.held = state.held || v.stage->filters() || state.folds || (v.cut_alone && !v.cut) ||
               (is_shared && !state.inlined);
  if ((v.stage->moves || v.stage->slides) && has_stages) {
    hold_result(g, id + 1);
    state.held = v.stage->moves;  // a window is a part of its fold's stage
    state.streams = false;
    ++state.level;
  }
  state.contains_stage = state.held || has_stages;
  const bool is_tall = v.stage->filters() ? !v.stage->is_wide() : state.streams || state.folds;
  if (v.stage->is_wide() ? state.level % 2 == 0 : is_tall && state.level % 2 == 1) ++state.level;

  g.for_each_operand(id, [&](int operand, int) {
    if (g[operand].chain.level < state.level && g[operand].chain.stages > 1)
      hold_result(g, operand);
  });
}

/// The level at which a root is stored, or its terms are reduced.
template <class Graph>
constexpr int epilogue_level(Graph g, int root) {
  const vertex& end = g[g[root].chain.end];
  const int level = end.cut && g[root].chain.end != root ? 0 : end.chain.level;
  return g[root].chain.end == root ? next_multiple(level, 2) : level;
}

constexpr void choose_stages(graph_view g) {
  stage_inputs(g);
  g.upwards([&](int id) {
    if (g[id].uses == 0) return;
    find_level(g, id);
    chain_state& state = g[id].chain;
    if (state.end != id || state.level % 2 == 0) return;
    if (g[id].cut) {
      state.held = true;
    } else {
      hold_result(g, id);
    }
  });
}

}  // namespace heddle::detail
