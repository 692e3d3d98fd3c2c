// Finds the values that are far larger than all that they are made from, such as a window, a
// sampler's taps or the differences between all pairs of points. To store one costs more than to
// compute it again.
#pragma once

#include <heddle/graph/table.hpp>

namespace heddle::detail {

/// Past these a grown value is stored after all, so that a launch's tree stays small.
inline constexpr int most_grown_nodes = 256;
inline constexpr int most_grown_depth = 24;

constexpr bool spans(axis_set names, const growth& sets) {
  return (names & sets.first) != 0 && (names & sets.second) != 0;
}

/// The two sets of axes that a vertex is the first to have together, if there are such.
constexpr growth new_growth(graph_view g, int id) {
  const vertex& v = g[id];
  constexpr axis_set sampled_taps = set_of<sampled_tap_axes>;
  growth found;
  g.for_each_operand(id, [&](int operand, int place) {
    const vertex& below = g[operand];
    const axis_set lacks = v.names & ~below.names;
    if (v.what == kind::index_map && v.repeats && place == 0) {
      found = {lacks, below.names & v.stage->touched};
    } else if (v.what == kind::index_map && place == 0 && (lacks & sampled_taps) != 0) {
      found = {lacks & sampled_taps, v.names & ~sampled_taps};
    } else if ((found.first & sampled_taps) != 0 && v.what == kind::index_map) {
      return;  // its coordinates add nothing to that
    } else if (below.copies == many_copies && (found.first & ~lacks) != 0 &&
               (lacks & ~found.first) != 0) {
      found = {found.first & ~lacks,
               lacks & ~found.first};  // each operand has what the other lacks
    } else if (below.copies == many_copies && found.first == 0) {
      found = {lacks, below.rank > 0 ? below.names : v.names};
    }
  });
  return found;
}

/// After the operands of the vertex, whose cuts are known.
constexpr void measure_growth(graph_view g, int id) {
  vertex& v = g[id];
  const bool passes_on = v.what == kind::elementwise || v.what == kind::reference ||
                         v.what == kind::annotation || v.terms != 0;
  growth own = new_growth(g, id);
  const bool is_cheap = passes_on || v.what == kind::leaf || v.what == kind::index_map;
  own.nodes = is_cheap ? int{v.target < 0} : most_grown_nodes + 1;
  own.repeatable = v.is_repeatable();
  g.for_each_operand(id, [&](int operand, int) {
    const growth& theirs = g[operand].cut ? growth{} : g[operand].grown;
    own.nodes += greater(v.terms, 1) * greater(theirs.nodes, 1);
    own.depth = greater(own.depth, theirs.depth);
    own.repeatable = own.repeatable && theirs.repeatable;
    if (passes_on && spans(v.names, theirs) && (own.first == 0 || g[operand].rank >= v.rank)) {
      own.first = theirs.first;
      own.second = theirs.second;
    }
  });
  own.nodes = lesser(own.nodes, most_grown_nodes + 1);
  own.depth += int{v.target < 0} + int{!passes_on};
  g.for_each_operand(id, [&](int operand, int) {
    const vertex& below = g[operand];
    const bool is_held = below.cut || !spans(below.names, below.grown);
    if (is_held && spans(below.names, own)) own.first = 0;  // it is as large as this operand
  });
  v.grown = own;
}

/// Whether each use of a vertex should compute it again, because of its size.
constexpr bool is_too_large_to_store(const vertex& v) {
  return spans(v.names, v.grown) && v.grown.nodes <= most_grown_nodes &&
         v.grown.depth <= most_grown_depth;
}

}  // namespace heddle::detail
