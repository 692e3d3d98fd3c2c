// Puts the launches in order, and finds how long each cut is needed.
#pragma once

#include <heddle/plan/launch_graph.hpp>

namespace heddle::detail {

class launch_order {
 public:
  constexpr launch_order(graph_view g, const launch_graph& graph, step_entry* listed)
      : g_(g), graph_(graph), listed_(listed), states_(graph.steps.size()) {
    for (int step = 0; step < graph.steps.size(); ++step) {
      state& first = states_[graph.steps[step].group];
      if (first.members++ > 0) states_[first.last_member].next_member = step;
      first.last_member = step;
    }
  }

  /// Lists each launch after those that it reads, and returns the number of steps. A launch of
  /// several steps may keep a reader waiting for a later sweep.
  constexpr int list() {
    while (count_ < graph_.steps.size()) {
      for (int step = 0; step < graph_.steps.size(); ++step) {
        const int group = graph_.steps[step].group;
        if (states_[group].last_member == step && states_[group].end < 0 && is_ready(group))
          append(group);
      }
    }
    for (const step_read& read : graph_.reads) {
      if (read.writer < 0) continue;
      const int reader = graph_.steps[read.reader].group;
      vertex& cut = g_[read.id];
      cut.last_use = greater(cut.last_use, states_[reader].end);
      cut.stored = cut.stored || reader != graph_.steps[read.writer].group;
    }
    return count_;
  }

 private:
  struct state {
    int next_member = -1;
    // Of a launch's first step.
    int members = 0;
    int last_member = -1;
    int end = -1;  // the place of its last step in the list
  };

  [[nodiscard]] constexpr bool is_ready(int group) const {
    for (int step = group; step >= 0; step = states_[step].next_member) {
      for (int i = graph_.steps[step].first_read; i < graph_.steps[step].end_read; ++i) {
        const int writer = graph_.reads[i].writer;
        if (writer < 0 || graph_.steps[writer].group == group) continue;
        if (states_[graph_.steps[writer].group].end < 0) return false;
      }
    }
    return true;
  }

  constexpr void append(int group) {
    const int first = count_;
    const int end = states_[group].end = count_ + states_[group].members - 1;
    for (int number = group; number >= 0; number = states_[number].next_member) {
      const graph_step& step = graph_.steps[number];
      vertex& v = g_[step.root];
      const bool copies = v.cut && step.statement >= 0;
      if (step.statement < 0) v.step = count_;
      v.stored = v.cut && v.rows.leader < 0;
      listed_[count_++] = {step.root,
                           step.statement,
                           copies ? -1 : v.chain.leader,
                           copies ? -1 : v.rows.leader,
                           first,
                           end,
                           step.joint};
    }
  }

  graph_view g_;
  const launch_graph& graph_;
  step_entry* listed_;
  growing_list<state> states_;
  int count_ = 0;
};

}  // namespace heddle::detail
