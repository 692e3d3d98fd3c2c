// Decides where a `run` is cut into launches that meet in workspace. A value is cut when
//
//  - it needs to be the anchor of a launch and cannot: its launch has one already, or the path up
//    to the root is more than elementwise operators, windows and new names;
//  - it is an axis window that would be evaluated many times over, or on the cpu such a factor;
//  - it is a pool of narrow integers that a reduction reads;
//  - it takes much work, and lies under a resampling, a dense filter or a `merge`;
//  - it is named, is needed at different points or by different launches, and is neither cheap nor
//    far larger than its inputs;
//  - on the GPU, it is a factor of halves that is made from rows and their folds;
//  - an annotation asks for it.
#pragma once

#include <heddle/plan/growth.hpp>

namespace heddle::detail {

/// A named value of up to this many nodes costs less to compute again than to store and load.
inline constexpr int most_recomputed_nodes = 24;

/// A value of so many nodes takes about as long as its trip through device memory. So a launch of
/// its own loses little, and gains much over a kernel that would evaluate it several times.
inline constexpr int much_work = 64;

/// A window under a sampler is cut if their taps multiply to this. Under it the two stay together,
/// which is far faster where the samples are few, and at most twice as slow where they are not.
inline constexpr int many_nested_taps = 32;

constexpr bool keeps_point(const vertex& v) {
  return v.what == kind::elementwise || v.what == kind::reference || v.what == kind::annotation;
}

constexpr bool is_costly(kind what) { return is_anchor(what) || what == kind::axis_window; }

/// Whether a vertex leaves its launch no room for an anchor.
constexpr bool fills_launch(const vertex& v) { return is_anchor(v.what) || v.has_window_folds; }

/// Has a fold of a window's taps evaluated where it is used, though it is not short.
constexpr void fold_in_place(vertex& v) {
  v.what = kind::axis_window;
  v.folds = false;
  v.is_window_fold = true;
  v.terms = v.stage->window_terms;
}

/// Whether a tile of `operand` gives a tile of `user`.
constexpr bool keeps_tiles(const vertex& user, const vertex& operand) {
  return (keeps_point(user) || user.translates) && user.rank == operand.rank;
}

constexpr bool is_recomputed(const vertex& v) {
  return v.cost <= most_recomputed_nodes || is_too_large_to_store(v) || v.is_slope;
}

/// Finds what each value costs, given the cuts beneath it, and takes back those that are then
/// cheap.
constexpr void measure_costs(graph_view g) {
  g.upwards([&](int id) {
    vertex& v = g[id];
    const int taps = greater(v.terms, v.stage->blended);
    int cost = (is_costly(v.what) && taps == 0) || v.is_inner_filter ? most_recomputed_nodes + 1
                                                                     : int{v.target < 0};
    cost += v.stage->blended;
    int work = cost;
    g.for_each_operand(id, [&](int operand, int) {
      // A single number is worked out once for all of a thread's elements.
      const bool is_given =
          g[operand].cut || (g[operand].rank == 0 && v.rank > 0 && is_recomputed(g[operand]));
      const int most = is_given ? 1 : much_work;
      cost += greater(taps, 1) * bounded(g[operand].cost, int{is_given}, most);
      work += greater(taps, 1) * bounded(g[operand].work, int{is_given}, most);
      v.rounds = v.rounds || g[operand].rounds;
      v.has_moved_fold = v.has_moved_fold || g[operand].has_moved_fold ||
                         (v.what == kind::index_map && g[operand].normalises != 0);
      if (v.folds) v.normalises = g[operand].names;
      if (keeps_point(v) && v.normalises != v.names && g[operand].normalises != 0)
        v.normalises = g[operand].normalises;
    });
    v.cost = lesser(cost, most_recomputed_nodes + 1);
    v.work = is_anchor(v.what) ? 1 : lesser(work, much_work);
    measure_growth(g, id);
    v.cut = v.cut && (v.forced || !is_recomputed(v));
  });
}

constexpr void add_use(vertex& v, context from) {
  if (v.uses++ == 0) {
    v.from = from;
    return;
  }
  v.mixed = v.mixed || v.from.launch != from.launch || v.from.scope != from.scope;
  v.from.consumer = v.from.consumer && from.consumer;
  v.from.looped &= from.looped;
  v.from.copies = greater(v.from.copies, from.copies);
  v.from.rereads = greater(v.from.rereads, from.rereads);
  v.from.is_reloaded = v.from.is_reloaded || from.is_reloaded;
}

/// Whether an axis window blends neighbouring pixels, and its users would do so again too often.
constexpr bool nests_deeply(const vertex& v) {
  constexpr axis_set spatial = set_of<joined<spatial_axes, taps_for<spatial_axes>>>;
  constexpr int usual_taps = 4;
  const int taps = greater(greater(v.terms, v.stage->blended), usual_taps);
  return v.from.rereads > 1 && (v.stage->touched & (spatial | set_of<sampled_tap_axes>)) != 0 &&
         v.from.rereads * taps >= many_nested_taps;
}

constexpr bool is_costly_factor(const vertex& v) {
  constexpr int most_nodes = 3;
  return v.is_untiled && v.cost > most_nodes && !is_too_large_to_store(v);
}

/// Whether a factor of halves is made from rows and their folds, as a norm is. Uncut, it would be
/// packed by a launch that reads those rows again.
constexpr bool is_normalised_factor(const vertex& v) {
  return v.is_factor && !v.is_untiled && v.stage->bytes == 2 && v.normalises == v.names &&
         !is_too_large_to_store(v);
}

/// Whether a value takes much work, and its user `reloads` it. Of several nodes that reload, the
/// lowest has its input cut.
constexpr bool is_laborious(const vertex& v) {
  return v.from.is_reloaded && v.work >= much_work && v.target < 0 && !v.stage->reloads &&
         !is_recomputed(v);
}

/// Whether a reduction reads all of a pool of narrow integers. It would load each tap of each
/// pixel, where the pool alone takes several pixels in each instruction.
constexpr bool is_reduced_narrow_pool(graph_view g, int id) {
  constexpr int least_taps = 9;
  const vertex& v = g[id];
  return v.terms >= least_taps && !v.is_window_fold && !v.stage->is_real && v.stage->bytes <= 2 &&
         g[behind_references(g, id + 1)].stage->overlaps_much && v.from.scope > 0 &&
         g[v.from.scope - 1].folds;
}

constexpr cut_reason reason_to_cut(graph_view g, int id) {
  using enum cut_reason;
  const vertex& v = g[id];
  if (v.forced) return v.says == note::materialized ? asked : compared;
  if (v.mixed && !is_recomputed(v)) return shared;
  if (is_laborious(v)) return repeated;
  if (is_reduced_narrow_pool(g, id)) return in_words;
  if (v.what == kind::axis_window)
    return (v.from.copies == many_copies || nests_deeply(v)) && !v.looped ? repeated : none;
  if (is_normalised_factor(v)) return normalised;
  if (!is_anchor(v.what)) return is_costly_factor(v) ? repeated : none;
  if (!v.from.consumer) return buried_anchor;
  return g[v.from.launch].anchored ? second_anchor : none;
}

constexpr void obey_note(graph_view g, int id) {
  if (g[id].says == note::materialized) g[id].forced = true;
  if (g[id].says != note::exact) return;
  int source = id + 1;
  while (g[source].target >= 0 || g[source].what == kind::index_map) {
    source = g[source].target >= 0 ? g[source].target : source + 1;
  }
  vertex& compared = g[source];
  if (!compared.rounds || compared.says == note::materialized) return;
  const bool is_cheap_index = compared.digits == precision::integral && is_recomputed(compared);
  const bool again =
      (is_cheap_index || is_too_large_to_store(compared)) && compared.grown.repeatable;
  (again ? compared.strict : compared.forced) = true;
}

/// Takes a value with these axes out of the reductions that loop over none of them.
constexpr context hoisted(graph_view g, context at, axis_set names) {
  while (at.loop >= 0 && (names & g[at.loop + 1].names & ~g[at.loop].names) == 0) {
    at.scope = g[at.loop].here.scope;
    at.loop = g[at.loop].here.loop;
    at.hoisted = true;
  }
  return at;
}

/// The context that a vertex gives to its operand in this place.
constexpr context passed_down(graph_view g, int id, int operand, int place) {
  const vertex& v = g[id];
  const context& here = v.here;
  const vertex& below = g[operand];
  const bool is_filter = place > 0 && (v.what == kind::contraction || v.is_inner_filter);
  const bool is_hoisted = (v.names & ~below.names & ~here.looped) == 0;
  const int copies = lesser(here.copies * (is_hoisted ? 1 : below.copies), many_copies);
  const bool same_point = keeps_point(v) || (v.what == kind::index_map && place > 0 && !is_filter &&
                                             !v.is_inner_scatter);
  context passed{here.launch,
                 same_point ? here.scope : operand,
                 here.consumer && keeps_tiles(v, below),
                 v.repeats || is_filter ? many_copies : copies,
                 keeps_point(v) ? here.looped & below.names : 0,
                 same_point ? here.loop : -1};
  passed.rereads = lesser(here.rereads * (place == 0 ? v.stage->rereads : 1), many_nested_taps);
  passed.is_reloaded = v.target >= 0 ? here.is_reloaded : place == 0 && v.stage->reloads;
  if (v.terms != 0) {
    passed.looped = below.names & ~v.names;
    passed.loop = id;
  }
  return below.cost > 2 && below.target < 0 ? hoisted(g, passed, below.names) : passed;
}

struct output_traits {
  int rank;
  image_layout layout;
  char fastest;
};

/// Gives every vertex its context, and adds the cuts that those call for.
constexpr void place_cuts(graph_view g, const output_traits* outputs) {
  g.upwards([&](int id) {
    g[id].uses = 0;
    g[id].mixed = g[id].anchored = false;
  });
  for (int tree = g.bindings; tree < g.trees; ++tree) {
    const int root = g.roots[tree];
    const bool whole = g[root].rank == outputs[tree - g.bindings].rank;
    add_use(g[root], {root, root, whole, whole ? 1 : many_copies});
  }
  g.downwards([&](int id) {
    vertex& v = g[id];
    if (v.uses == 0) return;
    obey_note(g, id);
    if (!v.cut) v.reason = reason_to_cut(g, id);
    v.cut = v.cut || v.reason != cut_reason::none;
    v.here = v.cut ? context{id, id, true, 1} : v.from;
    // Each use gets a copy, with shared values of its own. A factor keeps its own inside it.
    if (v.mixed || v.is_factor) {
      v.here.scope = id;
      v.here.loop = -1;
    }
    if (fills_launch(v)) g[v.here.launch].anchored = true;
    g.for_each_operand(id, [&](int operand, int place) {
      add_use(g[operand], passed_down(g, id, operand, place));
      g[operand].strict = g[operand].strict || (v.strict && g[operand].is_repeatable());
    });
  });
}

/// Whether a fold would have to wait for another launch if it took in this user, and so could not
/// share a pass with the folds that this launch reads.
constexpr bool delays_fold(const vertex& user, const vertex& below) {
  return user.has_moved_fold && !below.has_moved_fold && below.normalises != 0;
}

/// Moves each cut up through the operators that its launch can apply before it stores, so that
/// conv(cast(relu(conv(x) + bias))) stores the cast value.
constexpr void raise_cuts(graph_view g) {
  g.upwards([&](int id) {
    vertex& v = g[id];
    if (v.uses == 0) return;
    v.contains_anchor = fills_launch(v);
    g.for_each_operand(id, [&](int operand, int) {
      v.contains_anchor = v.contains_anchor || (g[operand].contains_anchor && !g[operand].cut);
    });
    g.for_each_operand(id, [&](int operand, int) {
      vertex& below = g[operand];
      if (!v.contains_anchor && below.cut && !below.forced && below.contains_anchor &&
          below.uses == 1 && !below.has_window_folds && keeps_tiles(v, below) &&
          !delays_fold(v, below)) {
        below.cut = false;
        v.cut = v.contains_anchor = true;
        v.reason = below.reason;
      }
    });
  });
}

/// Numbers the values that a scope computes first: those that it uses more than once, or in a loop.
constexpr void share_values(graph_view g) {
  g.upwards([&](int id) {
    vertex& v = g[id];
    const bool shared = v.uses > 1 || (v.uses == 1 && v.from.hoisted);
    if (shared && !v.mixed && !v.cut) v.local = g[v.from.scope].shares++;
  });
}

/// Cuts as if no launch could have more than one anchor.
constexpr void cut_at_anchors(graph_view g, const output_traits* outputs) {
  measure_costs(g);
  place_cuts(g, outputs);
  measure_costs(g);
  raise_cuts(g);
  place_cuts(g, outputs);
}

}  // namespace heddle::detail
