// How a team gets the total of a fold along its row: from its members, or from the partial results
// that an earlier launch left.
#pragma once

#include <heddle/gpu/staged/rows/program.hpp>
#include <heddle/gpu/tile/fold.hpp>

namespace heddle::detail {

/// What the members of a team have in common, and which of them a thread is.
template <class Block, class Point>
struct row_team {
  const Block& block;
  team_layout teams;
  int member;
  const Point& row;

  template <class Values, class Operation>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE Values combined(const Values& mine, Operation op) const {
    return all_reduce(block, teams, mine, op, block.shared());
  }
};

template <class Program, class Step, class Team>
HEDDLE_DETAIL_DEVICE auto load_part(const Step& step, const Team& team, int part) {
  const auto p = with(team.row, put<Program::part_axis>(part),
                      put<style_key>(looping<typename Program::folded>{}));
  return load(step.partials.pointer, step.partials.strides, p);
}

template <class Program, class Step, class Team, class Values>
HEDDLE_DETAIL_DEVICE void store_part(const Step& step, const Team& team, int part,
                                     const Values& values) {
  destination_at(step.partials, with(team.row, put<Program::part_axis>(part))).store(values);
}

template <class Program, class Step>
HEDDLE_DETAIL_DEVICE int part_count(const Step& step) {
  return static_cast<int>(at<Program::part_axis>(step.partials.shape)) / Step::fields;
}

/// Every thread of a block calls `end_pass` and `result`. `folded` says that this launch has the
/// terms, and `needed` that it needs the total; one that does not leaves a partial result.
template <class Program, class Step>
struct row_total {
  using operation = typename Step::operation;
  using totals = pack<typename Step::total, Program::results>;

  thread_fold<operation, typename Step::total, Program::lanes, Program::results> own;

  template <class Terms, class Mask>
  HEDDLE_DETAIL_INLINE void add(const Terms& terms, const Mask& live) {
    own.add(terms, live);
  }

  HEDDLE_DETAIL_INLINE void end_run() { own.end_run(); }

  template <class Team>
  HEDDLE_DETAIL_DEVICE void end_pass(const Step& step, const Team& team, bool folded, bool needed,
                                     int part) {
    if (!folded && !needed) return;
    totals mine = own.value();
    if (!folded) {
      mine = neutral_lanes<operation, typename Step::total, Program::results>();
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = team.member; i < part_count<Program>(step); i += team.teams.members())
        mine = lanewise(operation{}, mine, load_part<Program>(step, team, i));
    }
    own.total = team.combined(mine, operation{});
    if (!needed && team.member == 0) store_part<Program>(step, team, part, own.total);
  }

  /// Leaves a partial result, and starts afresh. The block that has the segment's end makes up for
  /// the one that other segments may have more.
  template <class Team>
  HEDDLE_DETAIL_DEVICE void end_segment(const Step& step, const Team& team, int part,
                                        bool is_last) {
    end_pass(step, team, true, false, part);
    own = {};
    if (is_last && team.member == 0 && part + 1 < part_count<Program>(step))
      store_part<Program>(step, team, part + 1, own.total);
  }

  template <class Team, class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE totals result(const Step&, const Team&, bool, bool,
                                                   const Point&) const {
    return own.total;
  }
};

/// Each member finishes its own tuple once the shift is known. Tuples are merged only for a partial
/// result, whose fields then lie one after another along the parts' axis.
template <class Program, is_shifted_step Step>
struct row_total<Program, Step> {
  using sum = typename Step::sum;
  using part_type = typename sum::part;
  using totals = pack<typename Step::total, Program::results>;

  typename sum::template running<Program::results> own;

  template <class Terms, class Mask>
  HEDDLE_DETAIL_INLINE void add(const Terms& terms, const Mask& live) {
    own.add(terms, live);
  }

  HEDDLE_DETAIL_INLINE static void end_run() {}

  template <class Team>
  HEDDLE_DETAIL_DEVICE void end_pass(const Step& step, const Team& team, bool folded, bool needed,
                                     int part) const {
    if (!folded || needed) return;
    const auto parts = sum::merged(
        lanewise([&](int row) { return own.of_row(row); }, ramp<int, Program::results>{0}),
        [&](const auto& values, auto operation) { return team.combined(values, operation); });
    if (team.member != 0) return;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Step::fields; ++i)
      store_part<Program>(step, team, (part * Step::fields) + i,
                          lanewise([&](const part_type& p) { return p.values[i]; }, parts));
  }

  template <class Team, class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE totals result(const Step& step, const Team& team, bool folded,
                                                   bool needed, const Point& p) const {
    totals mine{};
    if (!needed) return mine;
    const auto shift = convert_lanes<typename Step::total>(evaluate(step.shift, p));
    if (folded) {
      HEDDLE_DETAIL_UNROLL
      for (int row = 0; row < Program::results; ++row)
        mine.values[row] = sum::at(own.of_row(row), lane(shift, row));
    } else {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = team.member; i < part_count<Program>(step); i += team.teams.members())
        mine = added(mine, stored_at(step, team, i, shift));
    }
    return team.combined(mine, summing{});
  }

 private:
  template <class Team, class Shift>
  HEDDLE_DETAIL_DEVICE static totals stored_at(const Step& step, const Team& team, int part,
                                               const Shift& shift) {
    part_type parts[Program::results];
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Step::fields; ++i) {
      const auto field = load_part<Program>(step, team, (part * Step::fields) + i);
      HEDDLE_DETAIL_UNROLL
      for (int row = 0; row < Program::results; ++row) parts[row].values[i] = lane(field, row);
    }
    totals result;
    HEDDLE_DETAIL_UNROLL
    for (int row = 0; row < Program::results; ++row)
      result.values[row] = sum::at(parts[row], lane(shift, row));
    return result;
  }
};

template <class Step, class Program>
concept has_row_total = Step::role == row_role::fold || (has_fold<Step> && Program::segmented);

/// A thread's totals, with a place for each step.
template <class Program, class Steps = typename Program::step_types>
struct row_totals;
template <class Program, class Indices, class... Steps>
struct row_totals<Program, members<Indices, Steps...>>
    : std::type_identity<tuple<std::conditional_t<has_row_total<Steps, Program>,
                                                  row_total<Program, Steps>, always>...>> {};

}  // namespace heddle::detail
