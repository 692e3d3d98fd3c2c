// Sorts the steps of a row launch into passes over the row. A fold is in the first pass that knows
// all that its terms need, or in a later one if that saves loads. The last pass has what is stored
// for each element, and the folds across rows; but if there are only stores that need none of the
// last folds, they go with those. A pass computes again the elements that it needs.
#pragma once

#include <heddle/plan/rows/task.hpp>

namespace heddle::detail {

/// One bit for each step, and after those one for each source.
using step_set = std::uint64_t;

HEDDLE_DETAIL_INLINE constexpr step_set step_bit(int step) {
  return step_set{1} << static_cast<unsigned>(step);
}

inline constexpr step_set all_sources = ~(step_bit(most_row_steps) - 1);

template <int Step>
inline constexpr step_set step_of = step_bit(Step);
template <int Source>
inline constexpr step_set source_of = step_bit(most_row_steps + Source);

template <class Node>
inline constexpr step_set reads_of = 0;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr step_set reads_of<node<Policy, Value, Shape, Children...>> =
    (step_set{0} | ... | reads_of<Children>);
template <int Number, bool IsSource, class Value, class Shape>
inline constexpr step_set reads_of<node<row_value<Number, IsSource>, Value, Shape>> =
    step_bit(IsSource ? most_row_steps + Number : Number);

struct step_facts {
  row_role role = row_role::row;
  bool stored = false;
  step_set reads = 0;           // by its tree, or by the terms of its fold
  step_set consumer_reads = 0;  // by what follows its fold
};

struct row_passes {
  step_facts steps[most_row_steps] = {};
  int step_count = 0;
  int last = 0;  // the pass after all folds of the row

  /// The folds, and the stores of elements, that each pass is there for.
  step_set goals[most_row_steps + 1] = {};
  /// Those, with the elements and sources that they need.
  step_set bodies[most_row_steps + 1] = {};
  /// The values for the row that become known just before each pass.
  step_set settled[most_row_steps + 1] = {};
  step_set folds = 0;  // along the row
  step_set across = 0;
  step_set stores = 0;  // but for folds across rows
  step_set elements = 0;

  constexpr row_passes(std::initializer_list<step_facts> facts) {
    int known[most_row_steps] = {};  // the first pass that can use each value
    const auto first_with = [&](step_set wanted) {
      int pass = 0;
      for (int i = 0; i < step_count; ++i)
        pass = (wanted & step_bit(i)) != 0 ? greater(pass, known[i]) : pass;
      return pass;
    };
    for (const step_facts& step : facts) {
      const step_set own = step_bit(step_count);
      int pass = first_with(step.reads);
      if (step.role == row_role::fold) {
        folds |= own;
        goals[pass] |= own;
        pass = greater(pass + 1, first_with(step.consumer_reads));
        last = greater(last, pass);
      }
      if (step.role == row_role::fold || step.role == row_role::row) settled[pass] |= own;
      elements |= step.role == row_role::element ? own : 0;
      across |= step.role == row_role::across ? own : 0;
      stores |= step.stored && step.role != row_role::across ? own : 0;
      known[step_count] = pass;
      steps[step_count++] = step;
    }
    const bool stores_early = across == 0 && first_with(stores & elements) < last;
    goals[last - int{stores_early}] |= (stores & elements) | across;
    put_off_folds();
    for (int pass = 0; pass <= last; ++pass) bodies[pass] = body_of(goals[pass]);
  }

  /// These steps, with the elements and sources that they need.
  [[nodiscard]] constexpr step_set body_of(step_set wanted) const {
    for (int i = step_count - 1; i >= 0; --i) {
      if ((wanted & step_bit(i)) != 0) wanted |= steps[i].reads & (elements | all_sources);
    }
    return wanted;
  }

  /// A fold that is only stored, such as a bias's gradient, waits for the last pass with folds,
  /// unless its own loads its sources anyway.
  constexpr void put_off_folds() {
    step_set read = 0;
    for (int i = 0; i < step_count; ++i) read |= steps[i].reads | steps[i].consumer_reads;
    for (int pass = 0; pass + 1 < last; ++pass) {
      const step_set idle = goals[pass] & ~read;
      if ((body_of(idle) & ~body_of(goals[pass] & read) & all_sources) == 0) continue;
      goals[pass] &= ~idle;
      goals[last - 1] |= idle;
      for (int later = pass + 1; later < last; ++later) settled[later] &= ~idle;
      settled[last] |= idle;
    }
  }

  [[nodiscard]] constexpr step_set early_stores() const { return goals[last - 1] & elements; }

  /// The passes that go through the row.
  [[nodiscard]] constexpr int sweeps() const {
    int count = 0;
    for (int pass = 0; pass <= last; ++pass) count += int{goals[pass] != 0};
    return count;
  }

  /// The values that a launch must know to compute these folds and to store these steps, and the
  /// sources that it reads for them. Any other fold has been computed by an earlier launch.
  [[nodiscard]] constexpr step_set needs(step_set folding, step_set storing) const {
    step_set known = storing;
    for (int i = step_count - 1; i >= 0; --i) {
      const bool is_fold = ((folds | across) & step_bit(i)) != 0;
      if ((known & step_bit(i)) != 0) known |= is_fold ? steps[i].consumer_reads : steps[i].reads;
      if ((folding & step_bit(i)) != 0) known |= steps[i].reads;
    }
    return known;
  }
};

}  // namespace heddle::detail
