// Puts a scatter into the launch of one that scatters its result again, as in the gradient of a
// sampler that reads gathered frames. What would lie between the two is then never stored.
#pragma once

#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

/// It follows a first round of cuts, which counts the uses. Returns whether it found any.
constexpr bool join_scatters(graph_view g) {
  bool found = false;
  g.upwards([&](int id) {
    if (g[id].uses == 0 || g[id].what != kind::scatter) return;
    int inner = id + 1;
    while (g[inner].uses == 1 && g[inner].target >= 0) inner = g[inner].target;
    vertex& v = g[inner];
    if (v.uses != 1 || v.what != kind::scatter || v.forced) return;
    // The outer indices must mean the same at the inner one's values.
    bool commutes = (g[id].stage->touched & set_of<sampled_tap_axes>) == 0;
    g.for_each_operand(id, [&](int operand, int place) {
      commutes =
          commutes && (place == 0 || (g[operand].names & (v.stage->touched | v.inner_axes)) == 0);
    });
    if (!commutes) return;
    g[id].inner_axes = v.stage->touched | v.inner_axes;
    v.what = kind::index_map;
    v.is_inner_scatter = found = true;
    for (int link = id + 1; link >= 0; link = g[link].target) g[link].cut = false;
  });
  return found;
}

}  // namespace heddle::detail
