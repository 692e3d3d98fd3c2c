// A short reduction by constant extents is evaluated in place. But where its result is used again
// all along its own row, as in a softmax of ten classes, it would be cut. This pass makes it a fold
// like any other, so that it can join a row launch.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

/// With fewer terms than `many_copies`, a reduction costs less to compute again for each element.
constexpr bool may_be_row(const vertex& v) { return v.terms >= many_copies && v.stage->combines; }

/// Makes a fold of each short reduction that has the axes `kept`, and whose terms have `domain`.
constexpr void make_folds(graph_view g, axis_set kept, axis_set domain) {
  g.upwards([&](int id) {
    vertex& v = g[id];
    if (!may_be_row(v) || v.names != kept || g[id + 1].names != domain) return;
    v.what = kind::reduction;
    v.folds = v.lengthened = true;
    v.terms = 0;
  });
}

/// Windows and other grown values are left alone.
constexpr void lengthen_short_rows(graph_view g) {
  struct use {
    bool reached = false;
    axis_set launched_over = 0;
  };
  growing_list<use> uses(g.roots[g.trees]);
  measure_costs(g);
  g.downwards([&](int id) {
    const vertex& v = g[id];
    if (v.statement >= 0) uses[id] = {true, v.names};
    if (!uses[id].reached) return;
    if (may_be_row(v)) {
      const vertex& terms = g[id + 1];
      if ((terms.names & ~uses[id].launched_over) == 0 && !spans(terms.names, terms.grown))
        make_folds(g, v.names, terms.names);
    }
    g.for_each_operand(id, [&](int operand, int) {
      uses[operand].reached = true;
      uses[operand].launched_over |=
          keeps_point(v) || v.terms != 0 ? uses[id].launched_over : g[operand].names;
    });
  });
}

}  // namespace heddle::detail
