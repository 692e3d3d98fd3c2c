// One chain as passes over a tile, and the links between them. A pass computes, at the same points,
// the stages and the epilogues that have one level and one frame.
#pragma once

#include <heddle/plan/chain/model.hpp>
#include <heddle/plan/chain/stages.hpp>

namespace heddle::detail {

/// Cost is counted in instructions for each element.
struct pass_outline {
  int level = 0;
  int frame = -1;
  bool ends = false;
  int cost = 0;
  int input_cost = 0;  // for each input of its filters
  int running = 0;     // the sums or the loads that each of a thread's elements has at once
  axis_reach along{};  // the widest of its filters' along those elements
  int phases = 1;      // their number must be a multiple of this
};

struct stage_outline {
  int id = 0;
  bool is_copy = false;  // it only loads a cut
  int entry = -1;        // where this chain reaches it, if only in one place; else its own vertex
  int pass = 0;
  int bytes = 0;
  int last_level = -1;  // that reads it from a tile; -1 if only its own pass does
  bool clamps = false;  // some reads may lie outside the tile
};

/// A pass reads a stage of an earlier one, at its own points or through a node that moves them.
struct link_outline {
  int reader = 0;
  int stage = 0;
  axis_reach reach[2];
};

template <class T, int Most>
struct bounded_list {
  T items[Most] = {};
  int count = 0;
  bool overflows = false;

  constexpr int add(const T& item) {
    overflows = overflows || count == Most;
    if (!overflows) items[count++] = item;
    return count - 1;
  }
  constexpr T& operator[](int i) { return items[i]; }
  constexpr const T& operator[](int i) const { return items[i]; }
  [[nodiscard]] constexpr const T* begin() const { return items; }
  [[nodiscard]] constexpr const T* end() const { return items + count; }
};

inline constexpr int most_passes = 16;
inline constexpr int most_stages = 96;

/// The part of a chain from the level `floor` up. Any earlier stage that it reads is taken as cut.
class chain_outline {
 public:
  bounded_list<pass_outline, most_passes> passes;
  bounded_list<stage_outline, most_stages> stages;  // each after those that it reads
  bounded_list<link_outline, 2 * most_stages> links;
  int reductions = 0;   // that leave a value for each tile
  int total_bytes = 0;  // of those that keep a total for each output
  int channels = 1;     // of a block

  constexpr chain_outline(outline_view g, int leader, int floor = 0)
      : g_(g), leader_(leader), floor_(floor) {
    if (g[g[leader].chain.end].stage->layout == image_layout::channels_last)
      channels = g.model->channels;
    g.upwards([&](int id) {
      const chain_state& state = g[id].chain;
      if (overflows()) return;
      if (state.held && state.here.root == leader && state.level >= floor) add_stage(id);
      if (state.copied && state.from.root == leader && floor == 0) add_copy(id, 0);
    });
    g.upwards([&](int id) {
      if (g[id].chain.leader == leader && epilogue_level(g, id) >= floor) add_epilogue(id);
    });
  }

  [[nodiscard]] constexpr const chain_model& model() const { return *g_.model; }

  [[nodiscard]] constexpr bool overflows() const {
    return passes.overflows || stages.overflows || links.overflows;
  }

  [[nodiscard]] constexpr int stage_of(int id) const {
    for (int i = 0; i < stages.count; ++i) {
      if (stages[i].id == id) return i;
    }
    return -1;
  }

  [[nodiscard]] constexpr int pass_of(int level, int frame) const {
    for (int i = 0; i < passes.count; ++i) {
      if (passes[i].level == level && passes[i].frame == frame) return i;
    }
    return -1;
  }

 private:
  constexpr int add_pass(int level, int frame) {
    const int found = pass_of(level, frame);
    return found >= 0 ? found : passes.add({.level = level, .frame = frame});
  }

  constexpr int add_copy(int id, int level) {
    const int pass = add_pass(level, g_[id].chain.from.frame);
    passes[pass].cost += g_.model->access_cost;
    ++passes[pass].running;
    return stages.add({.id = id, .is_copy = true, .pass = pass, .bytes = g_[id].stage->bytes});
  }

  constexpr void add_stage(int id) {
    const vertex& v = g_[id];
    const int number = add_pass(v.chain.level, v.chain.here.frame);
    pass_outline& pass = passes[number];
    if (v.stage->filters()) {
      const int side = v.chain.level % 2;
      const axis_reach& along = v.stage->reach[side];
      pass.cost += v.stage->taps[0] * v.stage->taps[1];
      pass.input_cost += v.stage->taps[1 - side] * cost_of(id + 1, number, *v.stage);
      ++pass.running;
      pass.phases = std::lcm(pass.phases, static_cast<int>(along.up));
      pass.along = {1, greater(pass.along.down, along.down), greater(pass.along.span, along.span)};
    } else if (v.chain.folds && v.stage->combines && g_[id + 1].stage->slides) {
      const stage_traits& window = *g_[id + 1].stage;
      pass.cost += v.stage->folded_taps[0];
      pass.input_cost += v.stage->folded_taps[1] * (cost_of(id + 2, number, window) + 1);
      pass.running += 2;
      pass.along = {1, greater(pass.along.down, window.reach[0].down),
                    greater(pass.along.span, window.reach[0].span)};
    } else {
      pass.cost += own_cost(id, number, *v.stage);
      if (v.chain.folds) pass.running += v.stage->combines ? 3 : v.terms;
    }
    stages.add({.id = id, .pass = number, .bytes = v.stage->bytes});
  }

  constexpr void add_epilogue(int root) {
    const int end = g_[root].chain.end;
    const int number = add_pass(epilogue_level(g_, root), -1);
    const bool is_computed = end == root && !g_[root].chain.held;
    passes[number].ends = true;
    passes[number].cost += g_.model->access_cost +
                           (is_computed ? own_cost(end, number, {}) : cost_of(end, number, {}));
    if (g_[root].chain.looped != 0) {
      total_bytes += greater(g_[end - 1].stage->bytes, 4);
    } else {
      reductions += int{end != root};
    }
  }

  /// What it takes a pass to get a value, and the links for that.
  // NOLINTBEGIN(misc-no-recursion): one level for each of the tree's
  constexpr int cost_of(int entry, int pass, const stage_traits& mover) {
    int id = entry;
    while (g_[id].target >= 0 && !g_[id].cut && g_[id].chain.contains_stage && !g_[id].chain.held)
      id = g_[id].target;
    const vertex& v = g_[id];
    if ((v.chain.held && v.chain.here.root == leader_) ||
        (v.chain.copied && v.chain.from.root == leader_))
      return read(id, entry, pass, mover);
    if (!v.cut && v.chain.contains_stage) return own_cost(id, pass, mover);
    if (!v.cut && !v.chain.streams) return lesser(v.cost - 1, 2);  // as a rule, once for all lanes
    if (!mover.moves && !mover.slides) passes[pass].running += v.cut ? 1 : ceil_div(v.cost, 3);
    return g_.model->access_cost - 1 + (v.cut ? 1 : v.cost);
  }

  constexpr int own_cost(int id, int pass, const stage_traits& mover) {
    const vertex& v = g_[id];
    int cost = v.stage->in_memory ? g_.model->access_cost
                                  : int{v.target < 0 && v.what != kind::annotation};
    const stage_traits& nearest = v.stage->slides ? *v.stage : mover;
    g_.for_each_operand(id, [&](int operand, int) { cost += cost_of(operand, pass, nearest); });
    return cost * std::max({v.terms, v.chain.folds ? v.stage->window_terms : 0, 1});
  }
  // NOLINTEND(misc-no-recursion)

  constexpr int read(int id, int entry, int pass, const stage_traits& mover) {
    int number = stage_of(id);
    if (number < 0) number = add_copy(id, floor_ - 2 + (floor_ % 2));
    stage_outline& stage = stages[number];
    stage.entry = stage.entry < 0 ? entry : id;
    if (stage.pass == pass) return 0;
    // Once it is cut, a filter down the columns will read it straight from memory.
    if (stage.is_copy && !g_[id].cut && mover.filters() && mover.taps[1] == 1)
      return g_.model->access_cost;
    if (stage.last_level < 0) ++passes[stage.pass].cost;
    stage.last_level = greater(stage.last_level, passes[pass].level);
    stage.clamps = stage.clamps || (mover.moves && !(mover.reach[0].rises && mover.reach[1].rises));
    links.add(mover.moves || mover.slides
                  ? link_outline{pass, number, {mover.reach[0], mover.reach[1]}}
                  : link_outline{pass, number, {}});
    return g_.model->tile_read_cost;
  }

  outline_view g_;
  int leader_;
  int floor_;
};

}  // namespace heddle::detail
