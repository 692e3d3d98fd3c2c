// Plans a whole table, pass by pass: its cuts, its chains, its row and joint launches, and their
// order.
#pragma once

#include <heddle/plan/backward.hpp>
#include <heddle/plan/chain/choose.hpp>
#include <heddle/plan/copies.hpp>
#include <heddle/plan/joint.hpp>
#include <heddle/plan/lines.hpp>
#include <heddle/plan/meetings.hpp>
#include <heddle/plan/order.hpp>
#include <heddle/plan/pair_sums.hpp>
#include <heddle/plan/products.hpp>
#include <heddle/plan/rows/fuse.hpp>
#include <heddle/plan/rows/short_rows.hpp>
#include <heddle/plan/scatters.hpp>
#include <heddle/plan/window_folds.hpp>

namespace heddle::detail {

/// Finds what each statement may overwrite as it goes.
constexpr void find_owners(graph_view g) {
  constexpr int unreached = -2;
  g.upwards([&](int id) { g[id].owner = g[id].statement >= 0 ? g[id].statement : unreached; });
  g.downwards([&](int id) {
    if (g[id].uses == 0) return;
    const int owner = keeps_point(g[id]) ? g[id].owner : -1;
    g.for_each_operand(id, [&](int operand, int) {
      int& theirs = g[operand].owner;
      theirs = theirs == unreached || theirs == owner ? owner : -1;
    });
  });
}

/// Compilers limit the work of one constant expression, nvcc to two million calls and turns of
/// loops. So the plan is made in slices, each of which goes on from a copy of the one before.
template <class Graph, int Tasks>
struct planned_graph : Graph {
  output_traits outputs[Tasks];
  chain_rounds rounds;
  step_entry steps[Graph::size + Tasks];
  int step_count = 0;
  bool may_chain = false;
  bool has_folds = false;
  bool may_join = false;
  bool settled = false;  // it has its cuts, chains and shared values

  [[nodiscard]] constexpr bool is_done() const { return step_count != 0; }

  /// The passes that change which reductions are anchors.
  constexpr void choose_anchors(bool has_short_rows, bool has_pair_sums, bool has_window_folds) {
    const graph_view g = this->view();
    if (has_short_rows) lengthen_short_rows(g);
    if (has_pair_sums) loop_pair_sums(g);
    if (has_window_folds) window_fold_joining(g).join();
  }

  /// Without `fuses` each step is a launch, and it needs no model.
  constexpr void start(bool fuses) {
    const graph_view g = this->view();
    may_join = fuses;
    for (int task = 0; task < Tasks; ++task) g[g.roots[g.bindings + task]].statement = task;
    bool has_short_rows = false;
    bool has_extremes = false;
    bool has_pair_sums = false;
    int window_folds = 0;
    int scatters = 0;
    int filter_gradients = 0;
    g.upwards([&](int id) {
      if (g[id].says == note::saved) g[id].arity = 1;  // its formula was only for gradients
      has_short_rows = has_short_rows || may_be_row(g[id]);
      has_extremes = has_extremes || is_extreme(g[id]);
      has_pair_sums = has_pair_sums || may_be_pair_sum(g[id]);
      mark_factors(g, id, fuses);
      scatters += int{g[id].what == kind::scatter};
      filter_gradients += int{fuses && may_lead_backward_pass(g, id)};
      window_folds += int{may_be_window_fold(g[id])};
    });
    has_pair_sums = has_pair_sums && has_extremes;
    if (fuses) choose_anchors(has_short_rows, has_pair_sums, window_folds > 1);
    cut_at_anchors(g, outputs);
    if (filter_gradients > 0 && backward_passes(g).join()) place_cuts(g, outputs);
    const bool reuses_anchors = has_reused_anchor(g);
    if (reuses_anchors && meetings(g).raise_cuts()) place_cuts(g, outputs);
    if (join_lines(g, fuses)) place_cuts(g, outputs);
    if (scatters > 1 && join_scatters(g)) place_cuts(g, outputs);
    bool has_cuts = false;
    bool has_windows = false;
    g.upwards([&](int id) {
      g[id].cut_alone = g[id].cut;
      has_cuts = has_cuts || g[id].cut;
      has_windows = has_windows || g[id].stage->slides;
      may_chain = may_chain || (fuses && g[id].stage->filters());
      has_folds = has_folds || (fuses && g[id].folds);
    });
    may_chain = may_chain || (fuses && has_windows && has_cuts);
    const int passes = int{has_short_rows} + int{has_pair_sums} + int{window_folds > 1} +
                       int{reuses_anchors} + int{filter_gradients > 0};
    go_on(slice_work - ((200 + (50 * passes)) * Graph::size));
  }

  constexpr void go_on(int work = slice_work) {
    if (is_done()) return;
    if (settled) return finish();
    while (may_chain && work > 0 && !rounds.are_over())
      work -= rounds.advance(this->view(), outputs);
    if (work <= 0) return;
    may_chain ? settle_chains(this->view(), outputs) : share_values(this->view());
    settled = true;
    if (Graph::size <= small_graph) finish();
  }

 private:
  static constexpr int slice_work = 600'000;
  /// A larger graph gets a slice for its last passes.
  static constexpr int small_graph = 300;

  constexpr void finish() {
    const graph_view g = this->view();
    find_owners(g);
    launch_graph launches(g);
    if (has_folds) row_fusion(g, launches, outputs).fuse();
    if (may_join) step_joining(g, launches, outputs).join();
    step_count = launch_order(g, launches, steps).list();
    if (step_count > 1) share_copies(g);
  }
};

}  // namespace heddle::detail
