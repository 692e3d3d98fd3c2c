// A named value that several launches need is loaded, or computed again, by each of its uses. No
// compiler merges those, so this pass has the uses in one scope share one copy: their references
// get one number among the scope's values. Chains and row launches have such values in registers.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/graph/table.hpp>

namespace heddle::detail {

/// Each shared copy makes its launch's tree a level deeper.
inline constexpr int most_shared_copies = 4;

constexpr bool makes_own_copy(graph_view g, int id) {
  const vertex& v = g[id];
  return v.target >= 0 && v.uses == 1 && !v.cut && v.local < 0 && v.rank > 0 &&
         (g[v.target].mixed || g[v.target].cut);
}

/// It runs after `share_values`, whose numbers it moves up to follow those of the copies.
constexpr void share_copies(graph_view g) {
  struct state {
    bool is_fused = false;  // a chain or a row launch computes it
    int last_use = -1;      // as a target
    int earlier_use = -1;   // as a reference: of the same target, in another scope
    int number = -1;
    int copies = 0;  // as a scope
  };
  growing_list<state> found(g.roots[g.trees]);
  g.downwards([&](int id) {
    const vertex& v = g[id];
    bool& is_fused = found[id].is_fused;
    is_fused = (is_fused && !v.cut) || v.rows.leader >= 0 || v.chain.leader >= 0 || v.chain.held;
    if (is_fused) g.for_each_operand(id, [&](int operand, int) { found[operand].is_fused = true; });
  });
  g.upwards([&](int id) {
    if (found[id].is_fused || !makes_own_copy(g, id)) return;
    const int scope = g[id].from.scope;
    int& last = found[g[id].target].last_use;
    int first = last;
    while (first >= 0 && g[first].from.scope != scope) first = found[first].earlier_use;
    if (first < 0) {
      found[id].earlier_use = std::exchange(last, id);
      return;
    }
    if (found[first].number < 0 && found[scope].copies < most_shared_copies)
      found[first].number = found[scope].copies++;
    found[id].number = found[first].number;
  });
  g.upwards([&](int id) {
    vertex& v = g[id];
    v.local = v.local >= 0 ? v.local + found[v.from.scope].copies : found[id].number;
    v.shares += found[id].copies;
  });
}

}  // namespace heddle::detail
