// Numbers the steps and the sources of a row launch.
#pragma once

#include <heddle/plan/cursor.hpp>
#include <heddle/plan/rows/fuse.hpp>

namespace heddle::detail {

/// The arrays list vertices by their ids.
struct row_outline {
  int steps[most_row_steps] = {};
  int folds[most_row_steps] = {};  // each step's anchor, or -1
  // A value that a step shares with an index or a short sum may add sources that fusion never saw.
  int sources[64 - most_row_steps] = {};
  int step_count = 0;
  int source_count = 0;

  constexpr row_outline(outline_view g, const step_entry* step, int leader) {
    while (step->rows != leader) ++step;
    for (const int count = g[leader].rows.steps; step_count < count; ++step, ++step_count) {
      steps[step_count] = step->id;
      folds[step_count] = -1;
      add_tree(g, step_cursor(g, *step));
    }
  }

  /// The number of a step's root or of a source.
  [[nodiscard]] constexpr int number_of(lowered_vertex found) const {
    const int* ids = found.role == lowered_as::row_step ? steps : sources;
    int number = 0;
    while (ids[number] != found.at.id) ++number;
    return number;
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): the depth of a launch bounds it
  constexpr void add_tree(outline_view g, cursor at) {
    if (at.rows < 0) return;
    const lowered_vertex found = lower_vertex(g, at);
    if (found.role == lowered_as::row_source) {
      sources[source_count] = found.at.id;
      source_count += int{number_of(found) == source_count};
    }
    if (found.role == lowered_as::itself && g[found.at.id].folds) folds[step_count] = found.at.id;
    for (int place = 0; place < lowered_arity(g, found); ++place)
      add_tree(g, lowered_child(g, found, place));
  }
};

template <class Program, int Leader>
inline constexpr row_outline row_outline_of{Program::graph.view(), Program::graph.steps, Leader};

}  // namespace heddle::detail
