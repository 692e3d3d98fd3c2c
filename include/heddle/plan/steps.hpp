// Plans a whole table: its cuts, its chains, and the order of its launches.
#pragma once

#include <heddle/plan/chain/choose.hpp>
#include <heddle/plan/cuts.hpp>

namespace heddle::detail {

/// Appends the steps of the launch that has this root, if all that it reads has been computed.
constexpr void add_launch(graph_view g, int id, step_entry* steps, int& count) {
  const int chain = g[id].chain.leader;
  const auto for_each_root = [&](auto f) {
    if (chain < 0) return f(id);
    g.upwards([&](int other) {
      if (g[other].chain.leader == chain) f(other);
    });
  };
  bool ready = true;
  int last = count - 1;
  for_each_root([&](int root) {
    ready = ready && g[root].ready;
    ++last;
  });
  if (!ready) return;
  for_each_root([&](int root) {
    vertex& v = g[root];
    if (v.cut) v.step = count;
    if (!v.cut) v.last_use = last;
    v.written = !v.cut;
    steps[count++] = {root, v.cut ? -1 : v.statement, chain, last};
  });
}

/// Lists the launches, each after those that it reads, and finds how long each cut is needed. A
/// chain may have to wait for a later sweep.
constexpr int order_steps(graph_view g, step_entry* steps) {
  int count = 0;
  for (int before = -1; before != count;) {
    before = count;
    bool waits = false;
    g.upwards([&](int id) {
      vertex& v = g[id];
      v.ready = true;
      g.for_each_operand(id, [&](int operand, int) {
        v.ready = v.ready && (g[operand].cut ? g[operand].step >= 0 : g[operand].ready);
      });
      if (v.cut ? v.step < 0 : v.statement >= 0 && !v.written) add_launch(g, id, steps, count);
      if (v.statement >= 0 && !v.written && v.step >= 0) {  // it copies its own cut
        v.written = true;
        v.last_use = count;
        steps[count] = {id, v.statement, -1, count};
        ++count;
      }
      waits = waits || (v.statement >= 0 && !v.written);
    });
    if (!waits) break;
  }
  g.downwards([&](int id) {
    const int reader = g[id].cut ? steps[g[id].step].last : g[id].last_use;
    g.for_each_operand(
        id, [&](int operand, int) { g[operand].last_use = greater(g[operand].last_use, reader); });
  });
  return count;
}

/// Finds what each statement may overwrite as it goes.
constexpr void find_owners(graph_view g) {
  constexpr int unreached = -2;
  g.upwards([&](int id) { g[id].owner = g[id].statement >= 0 ? g[id].statement : unreached; });
  g.downwards([&](int id) {
    if (g[id].uses == 0) return;
    const int owner = keeps_point(g[id]) ? g[id].owner : -1;
    g.for_each_operand(id, [&](int operand, int) {
      int& theirs = g[operand].owner;
      theirs = theirs == unreached || theirs == owner ? owner : -1;
    });
  });
}

/// Compilers limit the work of one constant expression, nvcc to two million calls and turns of
/// loops. So the plan is made in slices, each of which goes on from a copy of the one before.
template <class Graph, int Tasks>
struct planned_graph : Graph {
  output_traits outputs[Tasks];
  chain_rounds rounds;
  step_entry steps[Graph::size + Tasks];
  int step_count = 0;

  [[nodiscard]] constexpr bool is_done() const { return step_count != 0; }

  constexpr void start(bool chains) {
    const graph_view g = this->view();
    for (int task = 0; task < Tasks; ++task) g[g.roots[g.bindings + task]].statement = task;
    cut_at_centres(g, outputs);
    if (chains) {
      g.upwards([&](int id) { g[id].cut_alone = g[id].cut; });
      go_on(slice_work - (200 * Graph::size));
    } else {
      share_values(g);
      finish();
    }
  }

  constexpr void go_on(int work = slice_work) {
    while (work > 0 && !rounds.are_over()) work -= rounds.advance(this->view(), outputs);
    if (work <= 0 || is_done()) return;
    settle_chains(this->view(), outputs);
    finish();
  }

 private:
  static constexpr int slice_work = 600'000;

  constexpr void finish() {
    find_owners(this->view());
    step_count = order_steps(this->view(), steps);
  }
};

}  // namespace heddle::detail
