// The steps of a table that has been cut, and what each of them reads. A step computes one cut or
// one statement, and a launch is a group of steps.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

/// Whether a vertex always evaluates its operand in this place, and at its own point.
constexpr bool is_pointwise_in(const vertex& v, int place) {
  return keeps_point(v) && (!v.stage->accumulates || place != 1);
}

/// An operand of a step: any cut that it reads, or whatever else its elementwise operators end in.
struct step_read {
  int reader = 0;
  int id = 0;
  int writer = -1;         // the step that computes it, if it is cut
  bool pointwise = false;  // it is read at the step's own point, or at that of a term
  bool in_terms = false;   // it lies under the step's fold
};

struct graph_step {
  int root = 0;
  int statement = -1;  // or -1 for a cut
  int first_read = 0;
  int end_read = 0;
  int fold = -1;  // its anchor, if that is a plain reduction under elementwise operators
  bool other_anchor = false;  // it has an anchor of any other sort
  int group = 0;              // the first step of its launch
  int backward = -1;          // as its anchor has it
  joining joint = joining::none;
  bool reached = false;
};

class launch_graph {
 public:
  /// Each comes after those that it reads.
  growing_list<graph_step> steps;
  growing_list<step_read> reads;
  int work = 0;  // roughly the turns of loops that passes have spent on it

  constexpr explicit launch_graph(graph_view g) : marks_(g.roots[g.trees]) {
    g.upwards([&](int id) {
      const vertex& v = g[id];
      if (v.cut || v.statement >= 0) add_step(g, id);
      if (v.cut && v.statement >= 0) add_copy(id, v.statement);
    });
  }

  /// Whether one launch needs another, by way of at least so many others: 0 or 1.
  constexpr bool leads_to(int writer, int reader, int between) {
    for (graph_step& step : steps) step.reached = false;
    for (bool grew = true; grew;) {
      grew = false;
      work += reads.size();
      for (const step_read& read : reads) {
        if (read.writer < 0) continue;
        const int from = steps[read.writer].group;
        const int to = steps[read.reader].group;
        if (to == reader && (steps[from].reached || (from == writer && between == 0))) return true;
        if (to == reader || to == writer || steps[to].reached) continue;
        if (from == writer || steps[from].reached) grew = steps[to].reached = true;
      }
    }
    return false;
  }

 private:
  struct path {
    int id = 0;
    bool pointwise = false;
    bool in_terms = false;
  };

  struct mark {
    int step = -1;     // whose root it is
    int group = -1;    // of the chain that it leads
    int visitor = -1;  // the last step that reached it
    unsigned ways = 0;
  };

  constexpr void add_step(graph_view g, int root) {
    const int number = steps.size();
    graph_step step{root, g[root].cut ? -1 : g[root].statement, reads.size()};
    step.group = number;
    if (const int leader = g[root].chain.leader; leader >= 0) {
      if (marks_[leader].group < 0) marks_[leader].group = number;
      step.group = marks_[leader].group;
    }
    marks_[root].step = number;
    for (pending_.push({root, true, false}); pending_.size() > 0;) visit(g, step, pending_.pop());
    step.end_read = reads.size();
    steps.push(step);
  }

  /// A statement whose root is cut copies it from workspace.
  constexpr void add_copy(int root, int statement) {
    const int number = steps.size();
    reads.push({number, root, number - 1});
    steps.push({root, statement, reads.size() - 1, reads.size(), -1, true, number});
  }

  constexpr void visit(graph_view g, graph_step& step, path at) {
    mark& seen = marks_[at.id];
    const unsigned way = at.pointwise ? 2U << unsigned{at.in_terms} : 1U;
    if (seen.visitor != steps.size()) seen.ways = 0;
    if ((seen.ways & way) != 0) return;
    seen.visitor = steps.size();
    seen.ways |= way;

    const vertex& v = g[at.id];
    const bool stored = v.cut && at.id != step.root;
    const bool folds = at.pointwise && v.folds && !stored && v.backward < 0;
    if (stored || (at.pointwise && !keeps_point(v) && !folds))
      reads.push({steps.size(), at.id, stored ? seen.step : -1, at.pointwise, at.in_terms});
    if (stored) return;
    if (folds) step.fold = at.id;
    step.backward = greater(step.backward, v.backward);
    step.other_anchor = step.other_anchor || (fills_launch(v) && !folds);
    g.for_each_operand(at.id, [&](int operand, int place) {
      pending_.push(
          {operand, folds || (at.pointwise && is_pointwise_in(v, place)), folds || at.in_terms});
    });
  }

  growing_list<mark> marks_;
  growing_list<path> pending_;
};

}  // namespace heddle::detail
