// Joins steps into row launches. In `(x - mean<"c">(x)) / sqrt(mean<"c">(x * x))` a row is all of
// c at one point of the other axes, and the three steps become one launch that keeps it on chip.
//
// A row launch has a domain, and folds over some of its axes. Its other steps have a value for each
// element of the domain or for each row, or are folds across the rows, which may fold a *segment*
// of each row too, as the gradient of a GroupNorm's gain does. One step may read another
// only at its own point, and no launch outside may lie on a path between two of them.
#pragma once

#include <bit>
#include <heddle/graph/task.hpp>
#include <heddle/plan/launch_graph.hpp>
#include <heddle/plan/products.hpp>

namespace heddle::detail {

/// A launch names its steps, and its sources, by the bits of one word.
inline constexpr int most_row_steps = 24;
inline constexpr int most_row_sources = 24;

class row_fusion {
 public:
  constexpr row_fusion(graph_view g, launch_graph& graph, const output_traits* outputs)
      : g_(g), graph_(graph), groups_(graph.steps.size()), values_(g.roots[g.trees]) {
    survey_values();
    for (int step = 0; step < graph.steps.size(); ++step) survey_step(step, outputs);
  }

  /// Folds across rows come before siblings, which would otherwise take two of them together.
  constexpr void fuse() {
    join_neighbours();
    join_by_operands(true);
    join_by_operands(false);
    join_neighbours();
    for (int number = 0; number < graph_.steps.size(); ++number) {
      graph_step& step = graph_.steps[number];
      const group& joined = groups_[step.group];
      if (joined.sweeps && joined.open) step.group = number;
      if (joined.sweeps || (joined.steps < 2 && !is_row_alone(joined))) continue;
      row_state& state = g_[step.root].rows;
      state.leader = graph_.steps[step.group].root;
      state.domain = joined.domain;
      state.folded = joined.folded;
      state.segment = joined.crossed & joined.folded;
      state.inner = joined.inner;
      state.steps = joined.steps;
    }
  }

 private:
  /// A constant expression may only take so long, so in a vast table the last steps stay apart.
  static constexpr int most_work = 150'000;
  static constexpr char several_axes = '`';  // its bit is no axis's

  /// A step alone, or for the first of a launch all its steps.
  struct group {
    bool open = false;  // it can be in a row launch
    axis_set domain = 0;
    axis_set folded = 0;    // none, if it has no fold
    axis_set crossed = 0;   // by its folds across the rows
    char inner = '\0';      // the fastest axis of what it reads and writes over the whole domain
    bool costly = false;    // it has a window that a schedule of its own does better
    bool across = false;    // the step folds across the rows of its launch
    bool in_words = false;  // it folds views alone, and some have several elements in a word
    bool sweeps = false;  // it only folds resampled planes, which a schedule of its own does better
    int steps = 1;
    int sources = 0;
    int bytes = 0;
  };

  struct value {
    int place = 0;           // in the order of evaluation
    int widest_scope = -1;   // the last place of a scope whose shared values it reads
    int bytes = 0;           // of its tree
    bool has_pairs = false;  // a sum over pairs that a schedule of its own does better
  };

  /// A source is computed apart from its step, so it cannot read a value that the step shares. A
  /// grown value is no source either, since its small inputs stay in the cache.
  constexpr void survey_values() {
    constexpr int leaf_bytes = 128;
    int count = 0;
    g_.upwards([&](int id) { values_[id].place = count++; });
    g_.upwards([&](int id) {
      vertex& v = g_[id];
      value& own = values_[id];
      if (v.uses == 0) return;
      own.bytes += v.target >= 0 ? 0 : v.stage->node_bytes;
      own.has_pairs = v.looped && !v.strict;
      g_.for_each_operand(id, [&](int operand, int) {
        const vertex& below = g_[operand];
        own.bytes += below.cut || below.local >= 0 ? leaf_bytes : values_[operand].bytes;
        if (below.cut) return;
        own.has_pairs = own.has_pairs || values_[operand].has_pairs;
        own.widest_scope = greater(own.widest_scope, values_[operand].widest_scope);
        if (below.local >= 0)
          own.widest_scope = greater(own.widest_scope, values_[below.from.scope].place);
      });
      own.bytes = lesser(own.bytes, most_joined_bytes + 1);
      if (v.local >= 0) values_[v.from.scope].bytes += own.bytes;
      const bool moves_data = v.arity > 0 && !keeps_point(v) && !is_anchor(v.what);
      v.rows.loadable = v.stage->in_memory ||
                        (moves_data && own.widest_scope <= own.place && !is_too_large_to_store(v));
    });
  }

  constexpr void survey_step(int number, const output_traits* outputs) {
    const graph_step& step = graph_.steps[number];
    const vertex& root = g_[step.root];
    group& own = groups_[number];
    const bool whole = step.statement < 0 || outputs[step.statement].rank == root.rank;
    own.open = whole && !step.other_anchor && root.chain.leader < 0 && !folds_window(step) &&
               !values_[step.root].has_pairs && root.reason != cut_reason::in_words &&
               (step.fold < 0 || !is_matrix_product(g_, step.fold));
    own.bytes = values_[step.root].bytes;
    own.domain = g_[step.fold < 0 ? step.root : step.fold + 1].names;
    if (step.fold >= 0) {
      own.folded = own.domain & ~root.names;
    } else {
      own.inner = step.statement < 0 ? root.stage->fastest : outputs[step.statement].fastest;
    }
    bool only_views = true;
    bool only_blends = true;
    for (int i = step.first_read; i < step.end_read; ++i) {
      const vertex& source = g_[graph_.reads[i].id];
      only_views = only_views && (source.cut || source.arity == 0);
      own.in_words = own.in_words && only_views;
      if (!is_source(graph_.reads[i])) continue;
      own.in_words = only_views && (own.in_words || source.stage->bytes < 4);
      only_blends = only_blends && !source.cut && source.stage->blended != 0 &&
                    (source.stage->touched & own.folded) == 0;
      own.sweeps = only_blends && std::has_single_bit(own.folded) &&
                   std::popcount(source.stage->touched) == 2;
      ++own.sources;
      own.inner =
          fills_lanes(source, own) ? common_axis(own.inner, source.stage->fastest) : several_axes;
      own.costly = own.costly || (!source.cut && source.cost > most_recomputed_nodes &&
                                  step.fold < 0 && step.statement >= 0);
    }
  }

  /// Whether a source's fastest axis can fill a thread's lanes. A pixel's few channels can, as rows
  /// side by side, if each is a word that is only loaded.
  static constexpr bool fills_lanes(const vertex& source, const group& own) {
    const stage_traits& stage = *source.stage;
    return !stage.narrow || ((stage.in_memory || source.cut) && stage.bytes >= 4 &&
                             own.folded != 0 && (bit_of(stage.fastest) & own.folded) == 0);
  }

  /// Rows of narrow elements seldom start on a vector's boundary, which a row launch makes up for.
  static constexpr bool is_row_alone(const group& own) {
    return own.open && own.in_words && own.folded != own.domain && own.inner != several_axes &&
           own.inner != '\0' && (bit_of(own.inner) & own.folded) != 0 &&
           own.sources <= most_row_sources && own.bytes <= most_joined_bytes;
  }

  /// Whether a step folds a window's taps. Schedules of their own do that from tiles, or one axis
  /// at a time.
  [[nodiscard]] constexpr bool folds_window(const graph_step& step) const {
    for (int i = step.first_read; i < step.end_read; ++i) {
      const step_read& read = graph_.reads[i];
      if (read.in_terms && read.pointwise && read.writer < 0 && g_[read.id].stage->is_window)
        return true;
    }
    return false;
  }

  static constexpr char common_axis(char a, char b) {
    if (a == '\0' || a == b) return b;
    return b == '\0' ? a : several_axes;
  }

  /// Whether a step reads this at each point of its own domain.
  [[nodiscard]] constexpr bool is_source(const step_read& read) const {
    const graph_step& step = graph_.steps[read.reader];
    const vertex& v = g_[read.id];
    return read.pointwise && read.in_terms == (step.fold >= 0) && (v.cut || v.rows.loadable) &&
           v.names == g_[step.fold < 0 ? step.root : step.fold + 1].names;
  }

  [[nodiscard]] constexpr int group_of(int step) const { return graph_.steps[step].group; }

  constexpr void join_neighbours() {
    for (bool joined = true; joined && graph_.work < most_work;) {
      joined = false;
      graph_.work += graph_.reads.size();
      for (const step_read& read : graph_.reads) {
        if (read.writer >= 0 && read.pointwise)
          joined = join(group_of(read.writer), group_of(read.reader), false) || joined;
      }
    }
  }

  /// Joins steps that read the same operand. Two views without a name are the same only at run
  /// time, so folds join if theirs look alike.
  constexpr void join_by_operands(bool across) {
    growing_list<step_read> earlier;
    for (const step_read& read : graph_.reads) {
      if (!groups_[read.reader].open) continue;
      if (across && read.writer >= 0 && read.in_terms)
        join(group_of(read.writer), group_of(read.reader), true);
      if (!is_source(read) || graph_.work > most_work) continue;
      graph_.work += earlier.size();
      const vertex& a = g_[read.id];
      for (const step_read& other : earlier) {
        const vertex& b = g_[other.id];
        const bool alike = a.stage->in_memory && b.stage->in_memory && a.names == b.names &&
                           a.stage->bytes == b.stage->bytes && read.in_terms && other.in_terms;
        if (!alike && other.id != read.id) continue;
        if (!join(group_of(other.reader), group_of(read.reader), across) && across)
          join(group_of(read.reader), group_of(other.reader), true);
      }
      earlier.push(read);
    }
  }

  /// Makes two launches one, if that is possible. With `across`, the second is a lone fold across
  /// the rows of the first.
  constexpr bool join(int first, int second, bool across) {
    if (groups_[first].folded == 0 && !across) std::swap(first, second);
    const group& rows = groups_[first];
    const group& other = groups_[second];
    if (first == second || !rows.open || !other.open || rows.folded == 0 || other.costly)
      return false;
    const axis_set kept = rows.domain & ~rows.folded;
    const bool per_row = other.folded == 0 && other.domain == kept;
    if (!per_row && other.domain != rows.domain) return false;

    group both = rows;
    both.inner = per_row ? rows.inner : common_axis(rows.inner, other.inner);
    both.crossed = across ? other.folded : rows.crossed | other.crossed;
    both.steps += other.steps;
    both.sources += per_row ? 0 : other.sources;
    both.bytes += other.bytes;
    both.sweeps = rows.sweeps && (per_row || other.sweeps);
    const bool fits =
        across ? may_cross(rows, other) : other.folded == rows.folded || other.folded == 0;
    if (!fits || !keeps_crossing(both, rows) || !keeps_crossing(both, other) ||
        both.inner == several_axes || both.steps > most_row_steps ||
        both.sources > most_row_sources || both.bytes > most_joined_bytes ||
        graph_.work > most_work || !may_read_each_other(first, second, across) ||
        graph_.leads_to(first, second, 1) || graph_.leads_to(second, first, 1)) {
      return false;
    }
    groups_[second].across = groups_[second].across || across;
    const int leader = lesser(first, second);
    both.across = groups_[leader].across;
    groups_[leader] = both;
    for (graph_step& step : graph_.steps) {
      if (step.group == first || step.group == second) step.group = leader;
    }
    return true;
  }

  /// Whether a fold can ride along: it takes all of the rows, or a segment of each.
  static constexpr bool may_cross(const group& rows, const group& other) {
    const axis_set kept = rows.domain & ~rows.folded;
    return other.steps == 1 && rows.steps > 1 && other.folded != rows.folded &&
           ((other.folded == kept && kept != 0) || (other.folded & rows.folded) != 0);
  }

  /// The folds across rows have one set of axes. A thread's lanes lie within one segment.
  static constexpr bool keeps_crossing(const group& both, const group& part) {
    const axis_set segment = both.crossed & both.folded;
    const bool whole_lanes =
        both.inner != '\0' && (bit_of(both.inner) & both.folded & ~segment) == 0;
    return (part.crossed == 0 || part.crossed == both.crossed) && (segment == 0 || whole_lanes);
  }

  /// A fold across rows is complete only after the launch, and so is what follows from it.
  constexpr bool may_read_each_other(int first, int second, bool across) {
    graph_.work += graph_.reads.size();
    // NOLINTNEXTLINE(readability-use-anyofallof): calls count against nvcc's limit on constants
    for (const step_read& read : graph_.reads) {
      if (read.writer < 0) continue;
      const int from = graph_.steps[read.writer].group;
      const int to = graph_.steps[read.reader].group;
      const bool between = (from == first && to == second) || (from == second && to == first);
      if (!between) continue;
      const bool from_across = groups_[read.writer].across || (across && from == second);
      const bool to_across = groups_[read.reader].across || (across && to == second);
      if (!read.pointwise || g_[read.id].forced || from_across || (to_across && !read.in_terms))
        return false;
    }
    return true;
  }

  graph_view g_;
  launch_graph& graph_;
  growing_list<group> groups_;
  growing_list<value> values_;
};

}  // namespace heddle::detail
