// Walks a planned table as the trees of its tasks see it: without references or annotations, and
// with leaves for whatever is stored, shared or kept on chip.
#pragma once

#include <heddle/plan/launch_graph.hpp>

namespace heddle::detail {

/// A place in a task's tree. It is the vertex `id` as its users see it or, if `local` is not
/// negative, what computes the vertex after the values that it shares from that number on. In a
/// chain, users see the stages of that chain, and `stored` is where a copied one comes from. In a
/// row launch they see its steps and sources, for as long as they stay at their step's point.
struct cursor {
  int id;
  int local = -1;
  int chain = -1;
  int rows = -1;

  static constexpr int stored = -2;
};

enum class lowered_as : std::uint8_t {
  stage,
  source,
  row_step,
  row_source,
  stored,
  shared_value,
  sharing,
  itself
};

struct lowered_vertex {
  lowered_as role;
  cursor at;
};

/// A vertex's number among the stages of a chain, or -1.
constexpr int stage_number(const vertex& v, int chain) {
  if (chain >= 0 && v.chain.held && v.chain.here.root == chain) return v.chain.number;
  return chain >= 0 && v.chain.copied && v.chain.from.root == chain ? v.chain.copy_number : -1;
}

constexpr bool is_source(outline_view g, int id, int chain) {
  return chain >= 0 && (g[id].chain.source_of & g[chain].chain.bit) != 0;
}

constexpr int sources_before(outline_view g, int end, int chain) {
  int count = 0;
  for (int id = 0; id < end; ++id) count += int{is_source(g, id, chain)};
  return count;
}

constexpr lowered_as role_of_cut(const vertex& v, cursor at, bool spans_rows) {
  if (at.rows >= 0 && v.rows.leader == at.rows) return lowered_as::row_step;
  return spans_rows ? lowered_as::row_source : lowered_as::stored;
}

/// What stands at a place, past all references and annotations.
[[gnu::noinline]] constexpr lowered_vertex lower_vertex(outline_view g, cursor at) {
  for (;;) {
    const vertex& v = g[at.id];
    if (at.local == -1 && stage_number(v, at.chain) >= 0) return {lowered_as::stage, at};
    if (at.local == -1 && is_source(g, at.id, at.chain)) return {lowered_as::source, at};
    const bool spans_rows = at.rows >= 0 && v.names == g[at.rows].rows.domain;
    if (at.local < 0 && v.cut) return {role_of_cut(v, at, spans_rows), at};
    if (at.local < 0 && v.local >= 0) return {lowered_as::shared_value, at};
    if (spans_rows && v.rows.loadable) return {lowered_as::row_source, at};
    at.local = greater(at.local, 0);
    if (at.local < v.shares) return {lowered_as::sharing, at};
    if (v.target < 0 && v.what != kind::annotation) return {lowered_as::itself, at};
    at = {v.target >= 0 ? v.target : at.id + 1, -1, at.chain, at.rows};
  }
}

[[gnu::noinline]] constexpr cursor lowered_child(outline_view g, lowered_vertex parent, int place) {
  const int chain = parent.at.chain;
  const int rows = parent.at.rows;
  if (parent.role == lowered_as::itself) {
    const vertex& v = g[parent.at.id];
    const bool stays = v.folds || is_pointwise_in(v, place);
    return {child_of(g, parent.at.id, place), -1, chain, stays ? rows : -1};
  }
  if (place == 1) return {parent.at.id, parent.at.local + 1, chain, rows};
  int id = 0;
  while (g[id].local != parent.at.local || g[id].from.scope != parent.at.id) ++id;
  return {id, 0, chain, rows};
}

constexpr int lowered_arity(outline_view g, lowered_vertex found) {
  if (found.role == lowered_as::sharing) return 2;
  return found.role == lowered_as::itself ? g[found.at.id].arity : 0;
}

/// The key of a value that a scope shares. A loop's keys follow those of the scopes around it,
/// since it reads the values that were taken out of it.
constexpr int local_key(outline_view g, int scope, int local) {
  int key = first_local_key + local;
  for (int loop = g[scope].here.loop; loop >= 0; loop = g[loop].here.loop) {
    key += g[g[loop].here.scope].shares;
  }
  return key;
}

/// Where the tree of a step starts.
constexpr cursor step_cursor(outline_view g, const step_entry& step) {
  const bool as_used = step.statement >= 0 || stage_number(g[step.id], step.chain) >= 0;
  return {step.id, as_used ? -1 : 0, step.chain, step.rows};
}

}  // namespace heddle::detail
