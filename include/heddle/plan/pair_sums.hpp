// A sum that is not short is the anchor of a launch, so beneath another reduction it is stored. For
// the distances between all pairs of points that takes far more memory than the points. This pass
// has such a sum evaluated in place, in a loop, where only the nearest pairs matter: if extremes
// are its only users, or if the gradient of one compares it.
#pragma once

#include <bit>
#include <heddle/core/growing_list.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

constexpr bool is_extreme(const vertex& v) { return v.stage->combines && !v.stage->sums; }

constexpr bool may_be_pair_sum(const vertex& v) {
  return v.folds && v.stage->sums && std::has_single_bit(v.stage->touched) && v.rank > 1;
}

/// Whether an extreme of such a sum meets the sum again, or another extreme, as in
/// `d == amin<"j">(d)`. Their bits must then agree, so each launch adds up in the same order.
constexpr bool meets_own_extreme(graph_view g) {
  struct origin {
    bool pairs = false;
    bool extreme = false;
  };
  growing_list<origin> found(g.roots[g.trees]);
  bool meets = false;
  g.upwards([&](int id) {
    const vertex& v = g[id];
    origin own{v.looped, false};
    int sources = 0;
    g.for_each_operand(id, [&](int operand, int) {
      const origin theirs = found[operand];
      sources += int{theirs.pairs || theirs.extreme};
      own = {own.pairs || theirs.pairs, own.extreme || theirs.extreme};
    });
    meets = meets || (own.extreme && sources > 1);
    if (is_extreme(v)) own = {false, own.pairs || own.extreme};
    // A position or a sum shows none of those bits.
    if (v.digits != precision::integral && (v.looped || !v.stage->sums)) found[id] = own;
  });
  return meets;
}

/// What the users of a value do with it.
struct pair_users {
  bool reached = false;
  bool need_all = false;
  bool apply = false;    // a function, directly
  bool compare = false;  // such a function needs its exact bits
  bool seek = false;     // an extreme

  /// Adds the user `v`, whose own users are `above`.
  constexpr void add(const vertex& v, const pair_users& above) {
    const bool passes_on = keeps_point(v) && v.says != note::materialized;
    reached = true;
    apply = apply || (v.target >= 0 ? above.apply : v.what == kind::elementwise);
    compare = compare || (v.says == note::exact && above.apply) || (passes_on && above.compare);
    seek = seek || (passes_on ? above.seek : is_extreme(v));
    need_all = need_all || (passes_on ? above.need_all : !is_extreme(v));
  }
};

constexpr void loop_pair_sums(graph_view g) {
  growing_list<pair_users> uses(g.roots[g.trees]);
  bool loops = false;
  measure_costs(g);
  g.downwards([&](int id) {
    vertex& v = g[id];
    if (v.statement >= 0) uses[id] = {true, true};
    const pair_users own = uses[id];
    if (!own.reached) return;
    if (may_be_pair_sum(v) && ((own.compare && own.seek) || !own.need_all) &&
        spans(v.names, g[id + 1].grown) && is_too_large_to_store(g[id + 1])) {
      v.what = kind::axis_window;
      v.folds = false;
      v.looped = loops = true;
      v.terms = 1;
    }
    g.for_each_operand(id, [&](int operand, int) { uses[operand].add(v, own); });
  });
  if (loops && meets_own_extreme(g))
    g.upwards([&](int id) { g[id].strict = g[id].strict || g[id].looped; });
}

}  // namespace heddle::detail
