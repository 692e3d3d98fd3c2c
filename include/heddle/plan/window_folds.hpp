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
  return v.folds && v.stage->window_terms != 0 && v.stage->layout == image_layout::planes;
}

class window_fold_joining {
 public:
  constexpr explicit window_fold_joining(graph_view g) : g_(g), found_(g.roots[g.trees]) {}

  constexpr void join() {
    g_.upwards([&](int id) { find_windows(id); });
    g_.downwards([&](int id) { find_homes(id); });
    g_.upwards([&](int id) { measure_depth(id); });
    g_.upwards([&](int id) { put_in_place(id); });
  }

 private:
  struct state {
    bool has_window = false;  // that is evaluated at its point
    int home = -1;            // the highest vertex that is evaluated at its pixel, for all its uses
    bool is_candidate = false;
    int depth = 1;  // in the levels of a launch, with the candidates in place

    // Of a home.
    int folds = 0;
    bool only_rectangles = true;
  };

  constexpr void find_windows(int id) {
    bool& has_window = found_[id].has_window;
    has_window = g_[id].stage->overlaps_much;
    if (!keeps_point(g_[id])) return;
    g_.for_each_operand(
        id, [&](int operand, int) { has_window = has_window || found_[operand].has_window; });
  }

  constexpr void find_homes(int id) {
    const vertex& v = g_[id];
    state& own = found_[id];
    if (v.statement >= 0 || (own.home >= 0 && v.says == note::materialized)) own.home = id;
    if (own.home < 0) return;
    const axis_set names = g_[own.home].names;
    if (may_be_window_fold(v) && v.names == names && found_[id + 1].has_window) {
      const bool is_rectangle = g_[behind_references(g_, id + 1)].stage->is_window;
      own.is_candidate = !is_rectangle || v.stage->window_terms <= most_joined_rectangle;
      state& home = found_[own.home];
      home.folds += int{own.is_candidate};
      home.only_rectangles = home.only_rectangles && is_rectangle;
    }
    const bool passes_on = own.is_candidate || keeps_point(v);
    g_.for_each_operand(id, [&](int operand, int) {
      const int home = passes_on && (names & ~g_[operand].names) == 0 ? own.home : operand;
      int& theirs = found_[operand].home;
      theirs = theirs < 0 || theirs == home ? home : operand;
    });
  }

  constexpr void measure_depth(int id) {
    if (is_anchor(g_[id].what) && !found_[id].is_candidate) return;
    // A launch has no references, and in a `call` or a gradient there is one above each node.
    const int own = g_[id].target >= 0 ? 0 : 2 - int{keeps_point(g_[id])};
    g_.for_each_operand(id, [&](int operand, int) {
      const int below = g_[operand].says == note::materialized ? 1 : found_[operand].depth;
      found_[id].depth = greater(found_[id].depth, below + own);
    });
  }

  constexpr void put_in_place(int id) {
    if (!found_[id].is_candidate) return;
    const state& all = found_[found_[id].home];
    if (all.folds < 2 || all.folds > most_joined_folds || all.depth > most_joined_depth ||
        all.only_rectangles)
      return;
    fold_in_place(g_[id]);
    vertex& home = g_[found_[id].home];
    home.has_window_folds = true;
    home.cut = home.statement < 0 && home.says != note::materialized;
    home.reason = cut_reason::buried_anchor;
  }

  graph_view g_;
  growing_list<state> found_;
};

}  // namespace heddle::detail
