// A fold of a window that is not short is the anchor of a launch, so several of them would each
// read the image and meet in workspace. This pass has those that meet at one pixel evaluated in
// place, in one launch, as for a bilateral filter or a local variance.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

/// A larger rectangle is cheaper alone, one axis at a time.
inline constexpr int most_joined_rectangle = 81;

/// Past these the folds are a launch each, so that a launch's tree stays small.
inline constexpr int most_joined_folds = 8;
inline constexpr int most_joined_depth = 30;

constexpr bool may_be_window_fold(const vertex& v) {
  return v.folds && v.stage->window_terms != 0 && v.stage->planar;
}

constexpr void join_window_folds(graph_view g) {
  struct state {
    bool has_window = false;  // that is evaluated at its point
    int home = -1;            // the highest vertex that is evaluated at its pixel, for all its uses
    bool is_candidate = false;
    int folds = 0;  // as a home
    bool only_rectangles = true;
    int depth = 1;  // of its tree, with those folds in place
  };
  growing_list<state> found(g.roots[g.trees]);
  g.upwards([&](int id) {
    found[id].has_window = g[id].stage->overlaps_much;
    if (!keeps_point(g[id])) return;
    g.for_each_operand(id, [&](int operand, int) {
      found[id].has_window = found[id].has_window || found[operand].has_window;
    });
  });
  g.downwards([&](int id) {
    const vertex& v = g[id];
    state& own = found[id];
    if (v.statement >= 0 || (own.home >= 0 && v.says == note::materialized)) own.home = id;
    if (own.home < 0) return;
    if (may_be_window_fold(v) && v.names == g[own.home].names && found[id + 1].has_window) {
      const bool is_rectangle = g[behind_references(g, id + 1)].stage->is_window;
      own.is_candidate = !is_rectangle || v.stage->window_terms <= most_joined_rectangle;
      found[own.home].folds += int{own.is_candidate};
      found[own.home].only_rectangles = found[own.home].only_rectangles && is_rectangle;
    }
    const bool passes_on = own.is_candidate || keeps_point(v);
    g.for_each_operand(id, [&](int operand, int) {
      const int home =
          passes_on && (g[own.home].names & ~g[operand].names) == 0 ? own.home : operand;
      int& theirs = found[operand].home;
      theirs = theirs < 0 || theirs == home ? home : operand;
    });
  });
  g.upwards([&](int id) {
    if (is_anchor(g[id].what) && !found[id].is_candidate) return;
    g.for_each_operand(id, [&](int operand, int) {
      const int below = g[operand].says == note::materialized ? 1 : found[operand].depth;
      found[id].depth = greater(found[id].depth, below + 1);
    });
  });
  g.upwards([&](int id) {
    if (!found[id].is_candidate) return;
    const int home = found[id].home;
    const state& all = found[home];
    if (all.folds < 2 || all.folds > most_joined_folds || all.depth > most_joined_depth ||
        all.only_rectangles)
      return;
    vertex& v = g[id];
    v.what = kind::axis_window;
    v.folds = false;
    v.is_window_fold = true;
    v.terms = v.stage->window_terms;
    g[home].has_window_folds = true;
    g[home].cut = g[home].statement < 0 && g[home].says != note::materialized;
    g[home].reason = cut_reason::buried_anchor;
  });
}

}  // namespace heddle::detail
