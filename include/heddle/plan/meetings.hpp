// Moves the cut of an anchor that is used several times up to where those uses meet. In the
// gradient of `y * sigmoid(y)` that is the adjoint of `y`: stored in its place, it takes no more
// room, and its own users need not each work the slope out again.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

constexpr bool is_reused_anchor(const vertex& v) {
  return v.uses > 1 && v.cut && !v.forced && v.contains_anchor && !v.has_window_folds;
}

constexpr bool has_reused_anchor(graph_view g) {
  bool found = false;
  g.upwards([&](int id) { found = found || is_reused_anchor(g[id]); });
  return found;
}

class meetings {
 public:
  constexpr explicit meetings(graph_view g) : g_(g), found_(g.roots[g.trees]) {
    g.downwards([&](int id) { hand_down(id); });
  }

  /// Returns whether it moved any.
  constexpr bool raise_cuts() {
    bool moved = false;
    g_.upwards([&](int id) {
      if (!is_reused_anchor(g_[id])) return;
      int top = found_[id].meets;
      while (top >= 0 && !g_[top].mixed && !g_[top].cut) top = found_[top].meets;
      if (top < 0) return;
      vertex& above = g_[top];
      if (!above.mixed || above.contains_anchor || above.is_slope) return;
      above.reason = above.cut ? above.reason : g_[id].reason;
      above.cut = above.contains_anchor = moved = true;
      g_[id].cut = false;
    });
    return moved;
  }

 private:
  static constexpr int unused = -2;

  struct state {
    /// The lowest vertex that all its uses pass through, at its own point and before any cut.
    int meets = unused;
    int depth = 0;  // of such vertices above it
  };

  [[nodiscard]] constexpr int depth_of(int id) const { return id < 0 ? -1 : found_[id].depth; }

  constexpr void hand_down(int id) {
    if (g_[id].uses == 0) return;
    found_[id].meets = greater(found_[id].meets, -1);
    found_[id].depth = depth_of(found_[id].meets) + 1;
    g_.for_each_operand(id, [&](int operand, int) {
      int own = keeps_point(g_[id]) && g_[id].rank == g_[operand].rank ? id : -1;
      int& other = found_[operand].meets;
      while (other != unused && other != own) {
        int& lower = depth_of(own) < depth_of(other) ? other : own;
        lower = g_[lower].cut ? -1 : found_[lower].meets;
      }
      other = own;
    });
  }

  graph_view g_;
  growing_list<state> found_;
};

}  // namespace heddle::detail
