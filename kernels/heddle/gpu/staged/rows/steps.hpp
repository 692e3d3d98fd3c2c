// What a thread of the row kernel does for one step: at a pack, at the end of a pass, and for a
// row.
#pragma once

#include <heddle/gpu/staged/rows/across.hpp>
#include <heddle/gpu/staged/rows/sources.hpp>
#include <heddle/gpu/staged/rows/totals.hpp>
#include <heddle/gpu/tile/haste.hpp>

namespace heddle::detail {

/// What one launch does. A step that is in none of these sets has no live lanes.
struct row_duties {
  step_set folding = 0;
  step_set storing = 0;
  step_set known = 0;    // the values that it needs
  int first_part = 0;    // among the partial results that it writes
  bool zigzags = false;  // odd passes go backwards, and so start with what is still in the cache
};

template <class Program, bool Whole>
struct row_worker {
  using state = typename Program::step_values;
  using folds = typename row_totals<Program>::type;
  template <int S>
  using step_type = nth_type<S, typename Program::step_types>;
  using each_step = std::make_integer_sequence<int, Program::step_count>;

  static constexpr int held = Whole ? Program::held.packs : 0;
  static constexpr int lanes = Program::lanes;
  using held_sources = pack<typename Program::held_values, greater(held, 1)>;

  Program program;
  row_geometry<Program> shape;
  row_duties duties;
  row_memory<Program> memory;

  /// What a thread has while it works on one row.
  template <class Block, class Point>
  struct visit {
    const Block& block;
    const row_seat& seat;
    state& values;
    folds& totals;
    held_sources& sources;
    Point row;
    unsigned offset;
    int packs;
    int skipped = 0;  // of the thread's packs, before those
  };

  /// Whether a step is in one of the duties' sets. With held rows, one launch has them all.
  template <int S>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE static bool is_in(step_set steps) {
    return held != 0 || (steps & step_of<S>) != 0;
  }

  template <class Visit>
  HEDDLE_DETAIL_DEVICE auto point_of(const Visit& v, int number) const {
    return shape.template pack_point<Whole>(v.row, v.offset, number);
  }

  /// Gives `to` the value of each of its lanes.
  template <class To, class Value>
  HEDDLE_DETAIL_DEVICE static void set_lanes(To& to, const Value& x) {
    to = lanewise([](auto, lane_type<To> value) { return value; }, To{}, x);
  }

  template <int S, bool Needed, bool IsGoal, class Visit, class Point>
  HEDDLE_DETAIL_DEVICE void compute([[maybe_unused]] const Visit& v,
                                    [[maybe_unused]] const Point& p, [[maybe_unused]] int number,
                                    [[maybe_unused]] int own_number) const {
    using step = step_type<S>;
    [[maybe_unused]] const step& own = nth<S>(program.steps);
    if constexpr (Needed && step::role == row_role::element) {
      auto& value = nth<S>(v.values);
      set_lanes(value,
                convert_lanes<typename step::tree_type::value_type>(value_of<S>(duties.known, p)));
      if constexpr (IsGoal && Whole) {
        whole_destination<S>(v, number).store_whole(value);
      } else if constexpr (IsGoal) {
        destination_at(own.out, with(p, only_if<S>(duties.storing, p))).store(value);
      }
    } else if constexpr (Needed) {
      pack<typename step::total, lanes> terms;
      set_lanes(terms, convert_lanes<typename step::total>(value_of<S>(duties.folding, p)));
      if constexpr (has_row_total<step, Program> && Program::along_row) {
        nth<S>(v.totals).add(terms, get<live_key>(p));
      } else if constexpr (has_row_total<step, Program>) {
        nth<S>(v.totals).add(terms, always{});         // a dead lane is a row that nothing stores
      } else if (Whole || is_in<S>(duties.folding)) {  // else the launch has no room for them
        accumulators_of<S>(v.block, v.seat).add(v.seat, own_number, terms, get<live_key>(p));
      }
    }
  }

  /// Packs that are evenly spaced need no coordinates.
  template <int S, class Visit>
  HEDDLE_DETAIL_DEVICE auto whole_destination(const Visit& v, int number) const {
    const auto of_pack = [&](int i) {
      return destination_at(nth<S>(program.steps).out,
                            flat_with(point_of(v, i), put<live_key>(mask<lanes>{})));
    };
    auto result = of_pack(0);
    result.first += widen(number) * memory.output_steps[S];
    return Program::folded::rank > 1 && held == 0 && memory.output_steps[S] != 0 ? result
                                                                                 : of_pack(number);
  }

  /// A step's element or term. It is wanted if the step is among these.
  template <int S, class Point>
  HEDDLE_DETAIL_DEVICE auto value_of([[maybe_unused]] step_set wanted, const Point& p) const {
    constexpr bool aligned = Whole && is_pointwise<typename step_type<S>::tree_type>;
    const auto style = put<style_key>(looping<typename Program::folded, aligned>{});
    if constexpr (Whole) {
      return evaluate(nth<S>(program.steps).tree, flat_with(p, style));
    } else {
      return evaluate(nth<S>(program.steps).tree, flat_with(p, style, only_if<S>(wanted, p)));
    }
  }

  template <int S, class Point>
  HEDDLE_DETAIL_DEVICE static auto only_if(step_set steps, const Point& p) {
    return restrict_to(p, is_in<S>(steps));
  }

  template <int S, bool Needed, class Visit>
  HEDDLE_DETAIL_DEVICE static bool has_nan_total([[maybe_unused]] const Visit& v) {
    if constexpr (Needed && has_fold<step_type<S>>) return has_nan(nth<S>(v.totals).own.value());
    return false;
  }

  template <int S, bool Needed, class Visit>
  HEDDLE_DETAIL_DEVICE static void restart([[maybe_unused]] const Visit& v) {
    if constexpr (Needed) nth<S>(v.totals) = {};
  }

  template <int S, bool Needed, class Visit, class Team>
  HEDDLE_DETAIL_DEVICE void end_segment([[maybe_unused]] const Visit& v,
                                        [[maybe_unused]] const Team& team,
                                        [[maybe_unused]] int part,
                                        [[maybe_unused]] bool is_last) const {
    if constexpr (Needed) {
      if (is_in<S>(duties.folding))
        nth<S>(v.totals).end_segment(nth<S>(program.steps), team, part, is_last);
    }
  }

  template <int S, bool Needed, class Visit>
  HEDDLE_DETAIL_DEVICE static void end_run([[maybe_unused]] const Visit& v) {
    if constexpr (Needed) nth<S>(v.totals).end_run();
  }

  template <class Block, class Point>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE row_team<Block, Point> team_of(
      const visit<Block, Point>& v) const {
    return {v.block, v.seat.teams, v.seat.member, v.row};
  }

  template <int S, bool Needed, class Visit>
  HEDDLE_DETAIL_DEVICE void end_pass([[maybe_unused]] const Visit& v) const {
    if constexpr (Needed) {
      nth<S>(v.totals).end_pass(nth<S>(program.steps), team_of(v), is_in<S>(duties.folding),
                                is_in<S>(duties.known), duties.first_part + v.seat.split);
    }
  }

  /// Works out a value for the row, which one thread stores.
  template <int S, bool Needed, class Visit>
  HEDDLE_DETAIL_DEVICE void settle([[maybe_unused]] const Visit& v) const {
    if constexpr (Needed) {
      using step = step_type<S>;
      const step& own = nth<S>(program.steps);
      const auto p = flat_with(v.row, only_if<S>(duties.known, v.row));
      auto& value = nth<S>(v.values);
      if constexpr (step::role == row_role::fold) {
        const auto result = convert_lanes<typename step::result_type>(nth<S>(v.totals).result(
            own, team_of(v), is_in<S>(duties.folding), is_in<S>(duties.known), p));
        if constexpr (Program::along_row) {
          set_lanes(value, evaluate(own.consumer, with(p, put<staged_key>(result.values[0]))));
        } else {
          set_lanes(value, evaluate(own.consumer, with(p, put<staged_key>(result))));
        }
      } else {
        set_lanes(value, evaluate(own.tree, p));
      }
      if constexpr (step::stored) {
        if (is_in<S>(duties.storing) && v.seat.first == 0)
          destination_at(own.out, v.row).store(value);
      }
    }
  }

  template <int S, class Block>
  HEDDLE_DETAIL_DEVICE auto accumulators_of(const Block& block, const row_seat& seat) const {
    return across_accumulators<Program, step_type<S>>{block.shared() + memory.accumulators[S],
                                                      seat.thread_bits};
  }

  template <class Block, int... S, class F>
  HEDDLE_DETAIL_DEVICE void for_each_across(const Block& block, const row_seat& seat,
                                            std::integer_sequence<int, S...>, const F& f) const {
    (if_across<S>(block, seat, f), ...);
  }

  template <int S, class Block, class F>
  HEDDLE_DETAIL_DEVICE void if_across([[maybe_unused]] const Block& block,
                                      [[maybe_unused]] const row_seat& seat,
                                      [[maybe_unused]] const F& f) const {
    if constexpr (step_type<S>::role == row_role::across) {
      if (is_in<S>(duties.folding)) f(accumulators_of<S>(block, seat), nth<S>(program.steps));
    }
  }
};

}  // namespace heddle::detail
