// The row kernel. A team of threads makes passes over its row, and after each pass all its members
// get the results of that pass's folds. The row's sources are loaded into shared memory once if
// they fit, and else by each pass, a chunk at a time. A short row of constant length is *held* in
// registers instead, and the passes are unrolled, so that they share what they compute.
//
// Where blocks share a row, each pass is a launch of this same kernel. It leaves its folds' partial
// results in workspace, and the later ones combine those in the place of that pass.
#pragma once

#include <heddle/gpu/staged/rows/across.hpp>
#include <heddle/gpu/staged/rows/haste.hpp>
#include <heddle/gpu/staged/rows/sources.hpp>
#include <heddle/gpu/staged/rows/totals.hpp>
#include <heddle/nodes/steady.hpp>

namespace heddle::detail {

/// What one launch does. A step that is in none of these sets has no live lanes.
struct row_duties {
  step_set folding = 0;
  step_set storing = 0;
  step_set known = 0;    // the values that it needs
  int first_part = 0;    // among the partial results that it writes
  bool zigzags = false;  // odd passes go backwards, and so start with what is still in the cache
};

/// With `Whole`, every pack is whole and aligned in each view, a row is one grid, and all steps
/// have the same extents. That halves the instructions of a LayerNorm. Only then are rows held.
template <class Program, bool Whole>
struct row_kernel {
  using state = typename Program::step_values;
  using folds = typename row_totals<Program>::type;
  template <int S>
  using step_type = nth_type<S, typename Program::step_types>;
  using each_step = std::make_integer_sequence<int, Program::step_count>;
  using each_source = std::make_integer_sequence<int, Program::source_count>;

  static constexpr int held = Whole ? Program::held.packs : 0;
  static constexpr int most_threads = held != 0 ? 1 << Program::held.thread_bits : most_row_threads;
  static constexpr int least_blocks = held != 0 ? Program::held.least_blocks() : 1;
  static constexpr int lanes = Program::lanes;
  static constexpr int last_pass = Program::passes.last;
  static constexpr step_set all_folds = Program::passes.folds;
  static constexpr step_set all_elements = Program::passes.elements;
  template <int Pass>
  static constexpr step_set goals = Program::passes.goals[Pass];
  template <int Pass>
  static constexpr step_set body = Program::passes.bodies[Pass];
  template <int Pass>
  static constexpr step_set settled = Program::passes.settled[Pass];
  template <int Pass, int S>
  static constexpr bool folds_in =
      has_row_total<step_type<S>, Program> && (goals<Pass> & step_of<S>) != 0;
  template <int Pass>
  static constexpr step_set hasty = Whole && held == 0 ? hasty_steps<Program, Pass> : 0;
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

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const row_seat seat = shape.template seat_of<held != 0>(block);
    if constexpr (!Program::accumulates) {
      take_row(block, seat, 0);
    } else {
      for_each_across(block, seat, each_step{},
                      [&](const auto& sums, const auto&) { sums.start(seat); });
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int round = 0; round < shape.rounds; ++round) take_row(block, seat, round);
      block.barrier();
      for_each_across(block, seat, each_step{}, [&](const auto& sums, const auto& step) {
        sums.finish(step, shape, seat, duties.first_part + seat.row_block);
      });
    }
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void take_row(const Block& block, const row_seat& seat, int round) const {
    using kept = typename Program::kept;
    const unsigned number = shape.row_of(seat, round);
    const bool wanted = number < static_cast<unsigned>(shape.rows.count);
    const auto digits = shape.rows.locate(wanted ? static_cast<int>(number) : 0);
    const unsigned offset = Whole ? 0 : shape.offset_of(digits, kept{});
    state values;  // nvcc would clear it in a loop, and for that keep it in local memory
    folds totals{};
    const auto at = shape.located(digits, offset, kept{});
    const auto row = flat_with(at, put<tiles_key>(static_cast<const state*>(&values)),
                               put<live_key>(both(wanted, shape.live_rows(at))));
    held_sources sources{};
    const visit<Block, decltype(row)> v{block,   seat, values, totals,
                                        sources, row,  offset, wanted ? seat.packs : 0};
    take_passes(v, number, std::make_integer_sequence<int, last_pass + 1>{});
  }

  template <class Block>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE row_loader<Program, Whole> sources_of(
      const Block& block) const {
    return {program, memory, block.shared()};
  }

  template <class Visit>
  HEDDLE_DETAIL_DEVICE void prefetch_next([[maybe_unused]] const Visit& v,
                                          [[maybe_unused]] unsigned number) const {
    if constexpr (Program::along_row && (held == 0 || Program::accumulates)) {
      number += memory.rows_ahead;
      if (memory.rows_ahead == 0 || number >= static_cast<unsigned>(shape.rows.count)) return;
      const auto row =
          shape.located(shape.rows.locate(static_cast<int>(number)), 0, typename Program::kept{});
      sources_of(v.block).prefetch_row(
          shape.template pack_point<true>(flat_with(row, put<tiles_key>(0)), 0, 0), v.seat,
          shape.terms.count, each_source{});
    }
  }

  template <class Visit, int... Pass>
  HEDDLE_DETAIL_DEVICE void take_passes(const Visit& v, unsigned number,
                                        std::integer_sequence<int, Pass...>) const {
    ((hold<Pass>(v, number), take_pass<Pass>(v, each_step{}),
      Pass == 0 && held == 0 ? prefetch_next(v, number) : void()),
     ...);
  }

  template <int Pass, class Visit>
  HEDDLE_DETAIL_DEVICE void hold([[maybe_unused]] const Visit& v,
                                 [[maybe_unused]] unsigned number) const {
    if constexpr (held != 0) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < held; ++i)
        sources_of(v.block).template fetch<Program::template held_from<Pass>>(
            v.sources.values[i], point_of(v, v.seat.first + (i << v.seat.teams.team_bits)),
            each_source{});
      if (Pass == 0) prefetch_next(v, number);
    }
  }

  /// Whether a step is in one of the duties' sets. With held rows, one launch has them all.
  template <int S>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE static bool is_in(step_set steps) {
    return held != 0 || (steps & step_of<S>) != 0;
  }

  template <int Pass, class Visit, int... S>
  HEDDLE_DETAIL_DEVICE void take_pass(const Visit& v, std::integer_sequence<int, S...>) const {
    (settle<S, (settled<Pass> & step_of<S>) != 0>(v), ...);
    const step_set wanted = duties.folding | (duties.storing & all_elements);
    [[maybe_unused]] const bool works = (wanted & goals<Pass>) != 0;
    if constexpr (Pass == last_pass && Program::segmented) {
      if (works) sweep_segments(v, each_step{});
    } else if constexpr (goals<Pass> != 0) {
      if constexpr (hasty<Pass> != 0) {
        HEDDLE_DETAIL_UNROLL_BY(1)
        for (bool in_haste = true; works; in_haste = false) {
          sweep<Pass>(v, in_haste);
          if (!in_haste || !(has_nan_total<S, (hasty<Pass> & step_of<S>) != 0>(v) || ...)) break;
          (restart<S, folds_in<Pass, S>>(v), ...);
        }
      } else if constexpr (held == 0) {
        if (works) sweep<Pass>(v);
      } else if (((goals<Pass> & ~all_folds) == 0 && Program::may_fold_any) || v.packs != 0) {
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < held; ++i)
          take_pack<Pass>(v, v.sources.values[i], v.seat.first + (i << v.seat.teams.team_bits), i,
                          each_step{});
      }
      (end_pass<S, folds_in<Pass, S>>(v), ...);
    }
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

  /// The last pass, over one after another of the segments that the block has any part of.
  template <class Visit, int... S>
  HEDDLE_DETAIL_DEVICE void sweep_segments(const Visit& v, std::integer_sequence<int, S...>) const {
    const int first = v.seat.split * shape.share;
    const int end = first + lesser(shape.share, shape.terms.count - first);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int start = first - (first % shape.segment); start < end; start += shape.segment) {
      Visit part = v;
      part.skipped = v.seat.packs_before(start);
      part.packs = lesser(v.seat.packs_before(start + shape.segment), v.packs) - part.skipped;
      sweep<last_pass>(part);
      const auto p = shape.segment_point(v.row, start);
      const row_team<std::remove_cvref_t<decltype(v.block)>, decltype(p)> team{
          v.block, v.seat.teams, v.seat.member, p};
      const int number = start >= first ? 0 : v.seat.split - (start / shape.share);
      (end_segment<S, folds_in<last_pass, S>>(v, team, number, start + shape.segment <= end), ...);
    }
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

  /// While it works on one chunk, the next is on its way. The first pass may load the sources of
  /// all.
  template <int Pass, class Visit>
  HEDDLE_DETAIL_DEVICE void sweep(const Visit& v, [[maybe_unused]] bool in_haste = false) const {
    const bool loads = memory.loads[Pass] != 0;
    prepare_steps<Pass>(v, each_step{});
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = loads ? -memory.chunk : 0; first < v.packs; first += memory.chunk) {
      if (loads) {
        sources_of(v.block).template start_loads<Pass == 0 ? ~step_set{0} : body<Pass>>(
            memory.loads[Pass], walk_from<Pass>(v, first + memory.chunk),
            [&](int number) { return point_of(v, number); }, each_source{});
        await_earlier_copies();
        if (first < 0) continue;
      }
      if (first != 0 && first % most_row_run == 0) end_runs<Pass>(v, each_step{});
      const chunk_walk at = walk_from<Pass>(v, first);
      hasty<Pass> != 0 && in_haste ? take_chunk<Pass, hasty<Pass>>(v, at)
                                   : take_chunk<Pass, 0>(v, at);
    }
  }

  template <int Pass, step_set Hasty, class Visit>
  HEDDLE_DETAIL_DEVICE void take_chunk(const Visit& v, chunk_walk at) const {
    // Without sources, the loads of several packs have to overlap here.
    [[maybe_unused]] constexpr int unrolled = Program::source_count == 0 && Whole ? 4 : 1;
    auto places = sources_of(v.block).places_from(at, each_source{});
    HEDDLE_DETAIL_UNROLL_BY(unrolled)
    for (; at.has_more(); at.advance()) {
      take_pack<Pass, Hasty>(v, places.template read_next<body<Pass>>(each_source{}), at.number,
                             (at.number - v.seat.first) >> v.seat.teams.team_bits, each_step{});
    }
  }

  template <int Pass, class Visit, int... S>
  HEDDLE_DETAIL_DEVICE static void prepare_steps(const Visit& v, std::integer_sequence<int, S...>) {
    (((body<Pass> & step_of<S>) != 0
          ? do_steady_work<looping<typename Program::folded>>(
                v.row, static_cast<const typename step_type<S>::tree_type*>(nullptr))
          : void()),
     ...);
  }

  /// `number` counts in the row, and `own` among the thread's packs.
  template <int Pass, step_set Hasty = 0, class Visit, class Sources, int... S>
  HEDDLE_DETAIL_DEVICE void take_pack(const Visit& v, const Sources& sources, int number, int own,
                                      std::integer_sequence<int, S...>) const {
    const auto p = flat_with(point_of(v, number), put<sources_key>(&sources));
    (compute<S, (body<Pass> & step_of<S>) != 0, (goals<Pass> & step_of<S>) != 0>(
         v, hastened<(Hasty & step_of<S>) != 0>(p), number, own),
     ...);
  }

  template <bool Hasty, class Point>
  HEDDLE_DETAIL_DEVICE static decltype(auto) hastened(const Point& p) {
    if constexpr (Hasty) {
      return flat_with(p, put<haste_key>(true));
    } else {
      return p;
    }
  }

  /// The chunk that starts with this one of the thread's packs.
  template <int Pass, class Visit>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE chunk_walk walk_from(const Visit& v, int first) const {
    const bool backwards = Pass % 2 == 1 && duties.zigzags;
    const int members = v.seat.teams.members();
    const int threads = 1 << v.seat.thread_bits;
    const int kept = (first & memory.wrap) + (memory.wrap < 0 ? v.skipped : 0);
    const int own = v.skipped + (backwards ? v.packs - 1 - first : first);
    return {wrapping_sum(v.seat.first, wrapping_product(own, members)),
            backwards ? -members : members, (kept * threads) + v.seat.thread,
            lesser(v.packs - first, memory.chunk), threads};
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

  template <int Pass, class Visit, int... S>
  HEDDLE_DETAIL_DEVICE static void end_runs(const Visit& v, std::integer_sequence<int, S...>) {
    (end_run<S, folds_in<Pass, S>>(v), ...);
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
