// Joint launches: steps that need nothing of each other, and that a schedule may do together since
// they read the same operands. They are a backward pass (plan/backward.hpp), or statements without
// an anchor. Those are *alike* if one point may serve them all. Each keeps its own tree.
#pragma once

#include <heddle/plan/launch_graph.hpp>

namespace heddle::detail {

template <class Steps, joining How = joining::alike>
struct joint_task {
  using joined_types = Steps;
  static constexpr bool is_alike = How == joining::alike;

  Steps steps;
};

template <class Task>
concept is_joint_task = requires { typename Task::joined_types; };

class step_joining {
 public:
  constexpr step_joining(graph_view g, launch_graph& graph, const output_traits* outputs)
      : g_(g), graph_(graph), outputs_(outputs) {}

  constexpr void join() {
    join(joining::alike);
    join(joining::unlike);
  }

 private:
  /// Each step adds a level to the launch's tree, and its values to a thread's registers.
  static constexpr int most_steps = 4;
  static constexpr int most_step_depth = 24;
  /// A constant expression may only take so long, so in a vast table the last steps stay apart.
  static constexpr int most_work = 200'000;

  struct open_launch {
    int first = 0;
    int steps = 0;
  };

  constexpr void join(joining how) {
    growing_list<open_launch> open;
    for (int number = 0; number < graph_.steps.size(); ++number) {
      graph_step& step = graph_.steps[number];
      if (step.joint != joining::none) continue;
      if (step.backward >= 0) {
        step.joint = how;
      } else if (!is_plain_statement(step, how)) {
        continue;
      }
      bool joined = false;
      for (open_launch& launch : open) joined = joined || add_to(launch, number, how);
      if (!joined) open.push({number, 1});
    }
  }

  /// Whether a step is a small statement without an anchor. To join as `alike` it must also read
  /// only views and cuts, at its own point or a fixed way from it.
  [[nodiscard]] constexpr bool is_plain_statement(const graph_step& step, joining how) const {
    const vertex& root = g_[step.root];
    if (step.statement < 0 || step.fold >= 0 || step.other_anchor || root.chain.leader >= 0 ||
        root.rows.leader >= 0 || outputs_[step.statement].rank != root.rank ||
        root.grown.depth > most_step_depth || root.grown.nodes > most_grown_nodes)
      return false;
    for (int i = step.first_read; i < step.end_read && how == joining::alike; ++i) {
      const vertex& v = g_[graph_.reads[i].id];
      if (!v.cut && v.arity > 0 && !v.translates) return false;
    }
    return true;
  }

  [[nodiscard]] constexpr bool are_alike(const graph_step& a, const graph_step& b) const {
    if (a.backward >= 0 || b.backward >= 0) return a.backward == b.backward;
    return g_[a.root].names == g_[b.root].names &&
           outputs_[a.statement].fastest == outputs_[b.statement].fastest;
  }

  /// Whether `b` reads each cut that `a` does.
  [[nodiscard]] constexpr bool has_cuts_of(const graph_step& b, const graph_step& a) const {
    graph_.work += (a.end_read - a.first_read) * (b.end_read - b.first_read);
    for (int i = a.first_read; i < a.end_read; ++i) {
      bool found = !g_[graph_.reads[i].id].cut;
      for (int j = b.first_read; j < b.end_read && !found; ++j)
        found = graph_.reads[j].id == graph_.reads[i].id;
      if (!found) return false;
    }
    return true;
  }

  /// Unlike steps gain too little to keep each other's cuts in workspace at once.
  [[nodiscard]] constexpr bool belong_together(const graph_step& a, const graph_step& b,
                                               joining how) const {
    return how == joining::alike ? are_alike(a, b) : has_cuts_of(a, b) && has_cuts_of(b, a);
  }

  constexpr bool add_to(open_launch& launch, int number, joining how) {
    const int first = launch.first;
    if (launch.steps == most_steps || ++graph_.work > most_work ||
        !belong_together(graph_.steps[first], graph_.steps[number], how))
      return false;
    // No step reads a statement.
    if (graph_.steps[number].statement < 0 || graph_.steps[first].backward >= 0) {
      if (graph_.leads_to(first, number, 0) || graph_.leads_to(number, first, 0)) return false;
    }
    graph_.steps[number].group = first;
    graph_.steps[number].joint = graph_.steps[first].joint = how;
    ++launch.steps;
    return true;
  }

  graph_view g_;
  launch_graph& graph_;
  const output_traits* outputs_;
};

}  // namespace heddle::detail
