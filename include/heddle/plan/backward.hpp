// Finds the backward pass of a small filter on each plane: the gradients of its filter, its image
// and its bias, which all read one upstream gradient. They become a joint launch. Where that
// gradient has an activation's slope, which needs the filter's own result, the launch works both
// out as it goes, and nothing is stored between.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/plan/chain/model.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

constexpr bool may_lead_backward_pass(graph_view g, int id) {
  if (g[id].stage->role != filter_role::gradient) return false;
  const int* taps = g[id].stage->window.taps;
  return greater(taps[0], taps[1]) <= g.model->longest_backward_line &&
         taps[0] * taps[1] <= g.model->most_backward_taps;
}

/// It follows a first round of cuts, which counts the uses.
class backward_passes {
 public:
  constexpr explicit backward_passes(graph_view g) : g_(g), slopes_(g.roots[g.trees]) {}

  /// Returns whether it found any.
  constexpr bool join() {
    bool found = false;
    int tries = most_visits / slopes_.size();
    g_.upwards([&](int id) {
      if (g_[id].uses != 0 && may_lead_backward_pass(g_, id) && tries-- > 0)
        found = join_to(id) || found;
    });
    return found;
  }

 private:
  /// A constant expression may only take so long, so in a vast table the last passes stay apart.
  static constexpr int most_visits = 10'000;
  /// Each gradient gets a copy of the slope, which must leave its launch small and shallow.
  static constexpr int most_slope_nodes = 200;
  static constexpr int most_slope_depth = 16;

  /// Of a value that is made from the forward filter's result, and else 0.
  struct slope {
    int nodes = 0;
    int depth = 0;
  };

  [[nodiscard]] constexpr int operand(int id, int place) const {
    return behind_references(g_, child_of(outline_of(g_), id, place));
  }

  /// Whether two values differ only in views, which may turn out to be the same at run time: a `dy`
  /// without a name is a view of its own in each gradient.
  // NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
  [[nodiscard]] constexpr bool are_alike(int first, int second, int depth = 6) const {
    const vertex& a = g_[first];
    const vertex& b = g_[second];
    if (first == second) return true;
    const bool is_plain = a.what == kind::leaf || a.what == kind::elementwise;
    if (!is_plain || a.what != b.what || a.arity != b.arity || a.names != b.names ||
        a.stage->bytes != b.stage->bytes || depth == 0)
      return false;
    for (int place = 0; place < a.arity; ++place) {
      if (!are_alike(operand(first, place), operand(second, place), depth - 1)) return false;
    }
    return true;
  }

  [[nodiscard]] constexpr bool has_filter_of(int id, int leader, filter_role role) const {
    return g_[id].stage->role == role && g_[id].stage->window == g_[leader].stage->window &&
           g_[operand(id, 1)].names == g_[leader].names;
  }

  [[nodiscard]] constexpr bool is_bias_gradient(int id, int leader) const {
    const vertex& v = g_[id];
    return v.folds && v.stage->sums && v.stage->bytes == g_[leader].stage->bytes &&
           v.names == (g_[leader].names & ~set_of<tap_axes>);
  }

  constexpr bool join_to(int leader) {
    const int upstream = operand(leader, 1);
    if (g_[upstream].names != g_[operand(leader, 0)].names) return false;
    int image = -1;
    int bias = -1;
    g_.upwards([&](int id) {
      const vertex& v = g_[id];
      if (v.uses == 0 || v.backward >= 0 || !is_anchor(v.what) || v.arity == 0) return;
      const bool is_image = image < 0 && has_filter_of(id, leader, filter_role::transposed);
      const bool is_bias = bias < 0 && is_bias_gradient(id, leader);
      if ((is_image || is_bias) && are_alike(operand(id, 0), upstream))
        (is_image ? image : bias) = id;
    });
    for (const int member : {leader, image, bias}) {
      if (member >= 0) g_[member].backward = leader;
    }
    if (take_in_slope(leader, image) || image >= 0 || bias >= 0) return true;
    g_[leader].backward = -1;
    return false;
  }

  /// The filter whose gradients these are, or -1.
  [[nodiscard]] constexpr int forward_filter(int leader, int image) const {
    int found = -1;
    g_.upwards([&](int id) {
      if (g_[id].uses != 0 && g_[id].what == kind::contraction &&
          has_filter_of(id, leader, filter_role::forward) && operand(id, 0) == operand(leader, 0) &&
          (image < 0 || operand(id, 1) == operand(image, 1)))
        found = id;
    });
    return found;
  }

  /// If nothing else needs the forward filter's result, takes back its cut and those above it.
  constexpr bool take_in_slope(int leader, int image) {
    const int forward = forward_filter(leader, image);
    if (forward < 0) return false;
    bool is_private = true;
    g_.upwards([&](int id) { is_private = measure_slope(id, forward, leader) && is_private; });
    if (!is_private) return false;
    g_.upwards([&](int id) {
      if (slopes_[id].nodes == 0) return;
      g_[id].is_slope = true;
      g_[id].cut = g_[id].contains_anchor = false;
    });
    g_[forward].what = kind::index_map;
    g_[forward].is_inner_filter = true;
    return true;
  }

  /// Returns whether the vertex leaves the forward filter's result to the backward pass.
  constexpr bool measure_slope(int id, int forward, int leader) {
    const vertex& v = g_[id];
    slope& own = slopes_[id] = {};
    if (v.uses == 0) return true;
    int reads = 0;  // a bit for each operand that is such a value
    slope all{int{v.target < 0}, 0};
    g_.for_each_operand(id, [&](int below, int place) {
      const slope& theirs = slopes_[below];
      reads |= theirs.nodes == 0 ? 0 : 1 << lesser(place, 2);
      all.nodes += greater(theirs.nodes, g_[below].cut ? 1 : g_[below].cost);
      all.depth = greater(all.depth, theirs.depth);
    });
    if (v.backward == leader) return reads == (id == leader ? 2 : 1);
    if (reads == 0 && id != forward) return true;
    own = {lesser(all.nodes, most_slope_nodes + 1), all.depth + int{v.target < 0}};
    return (id == forward || keeps_point(v)) && v.names == g_[forward].names && !v.forced &&
           v.statement < 0 && own.nodes <= most_slope_nodes && own.depth <= most_slope_depth;
  }

  graph_view g_;
  growing_list<slope> slopes_;
};

}  // namespace heddle::detail
