// Puts a filter along h into the launch of one along w that alone reads it.
#pragma once

#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

/// The axis of a filter that may be joined, or 0. An executor that `fuses` has chains for the short
/// ones. Any other joins short lines here too.
constexpr char joined_axis(const stage_traits& stage, bool fuses) {
  if (fuses) return stage.long_line != '\0' ? stage.long_line : stage.strided_line;
  return stage.filters() || stage.long_line != '\0' ? stage.plain_line : '\0';
}

/// It follows a first round of cuts, which counts the uses. Returns whether it found any.
constexpr bool join_lines(graph_view g, bool fuses) {
  bool found = false;
  g.upwards([&](int id) {
    if (g[id].uses == 0 || joined_axis(*g[id].stage, fuses) != 'w') return;
    int inner = id + 1;
    while (g[inner].uses == 1 && g[inner].target >= 0) inner = g[inner].target;
    vertex& v = g[inner];
    if (v.uses != 1 || joined_axis(*v.stage, fuses) != 'h' || v.forced ||
        v.stage->bytes != g[id].stage->bytes ||
        (fuses && (v.stage->long_line == '\0') != (g[id].stage->long_line == '\0')))
      return;
    v.what = kind::index_map;
    v.is_inner_filter = found = true;
    for (int link = id + 1; link >= 0; link = g[link].target) g[link].cut = false;
  });
  return found;
}

}  // namespace heddle::detail
