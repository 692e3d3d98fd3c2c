// The row kernel. A team of threads makes passes over its row, and after each pass all its members
// get the results of that pass's folds. The row's sources are loaded into shared memory once if
// they fit, and else by each pass, a chunk at a time. A short row of constant length is *held* in
// registers instead, and the passes are unrolled, so that they share what they compute.
//
// Where blocks share a row, each pass is a launch of this same kernel. It leaves its folds' partial
// results in workspace, and the later ones combine those in the place of that pass.
#pragma once

#include <heddle/gpu/staged/rows/haste.hpp>
#include <heddle/gpu/staged/rows/steps.hpp>
#include <heddle/gpu/tile/steady.hpp>

namespace heddle::detail {

/// With `Whole`, every pack is whole and aligned in each view, a row is one grid, and all steps
/// have the same extents. That halves the instructions of a LayerNorm. Only then are rows held.
template <class Program, bool Whole>
struct row_kernel : row_worker<Program, Whole> {
  using worker = row_worker<Program, Whole>;
  using worker::duties;
  using worker::held;
  using worker::memory;
  using worker::shape;
  using each_step = typename worker::each_step;
  template <int S>
  using step_type = typename worker::template step_type<S>;
  using each_source = std::make_integer_sequence<int, Program::source_count>;

  static constexpr int most_threads = held != 0 ? 1 << Program::held.thread_bits : most_row_threads;
  static constexpr int least_blocks = held != 0 ? Program::held.least_blocks() : 1;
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

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const row_seat seat = shape.template seat_of<held != 0>(block);
    if constexpr (!Program::accumulates) {
      take_row(block, seat, 0);
    } else {
      this->for_each_across(block, seat, each_step{},
                            [&](const auto& sums, const auto&) { sums.start(seat); });
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int round = 0; round < shape.rounds; ++round) take_row(block, seat, round);
      block.barrier();
      this->for_each_across(block, seat, each_step{}, [&](const auto& sums, const auto& step) {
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
    typename worker::state
        values;  // nvcc would clear it in a loop, and for that keep it in local memory
    typename worker::folds totals{};
    const auto at = shape.located(digits, offset, kept{});
    const auto row =
        flat_with(at, put<tiles_key>(static_cast<const typename worker::state*>(&values)),
                  put<live_key>(both(wanted, shape.live_rows(at))));
    typename worker::held_sources sources{};
    const typename worker::template visit<Block, decltype(row)> v{
        block, seat, values, totals, sources, row, offset, wanted ? seat.packs : 0};
    take_passes(v, number, std::make_integer_sequence<int, last_pass + 1>{});
  }

  template <class Block>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE row_loader<Program, Whole> sources_of(
      const Block& block) const {
    return {this->program, memory, block.shared()};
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
            v.sources.values[i], this->point_of(v, v.seat.first + (i << v.seat.teams.team_bits)),
            each_source{});
      if (Pass == 0) prefetch_next(v, number);
    }
  }

  template <int Pass, class Visit, int... S>
  HEDDLE_DETAIL_DEVICE void take_pass(const Visit& v, std::integer_sequence<int, S...>) const {
    (this->template settle<S, (settled<Pass> & step_of<S>) != 0>(v), ...);
    const step_set wanted = duties.folding | (duties.storing & all_elements);
    [[maybe_unused]] const bool works = (wanted & goals<Pass>) != 0;
    if constexpr (Pass == last_pass && Program::segmented) {
      if (works) sweep_segments(v, each_step{});
    } else if constexpr (goals<Pass> != 0) {
      if constexpr (hasty<Pass> != 0) {
        HEDDLE_DETAIL_UNROLL_BY(1)
        for (bool in_haste = true; works; in_haste = false) {
          sweep<Pass>(v, in_haste);
          if (!in_haste ||
              !(worker::template has_nan_total<S, (hasty<Pass> & step_of<S>) != 0>(v) || ...))
            break;
          (worker::template restart<S, folds_in<Pass, S>>(v), ...);
        }
      } else if constexpr (held == 0) {
        if (works) sweep<Pass>(v);
      } else if (((goals<Pass> & ~all_folds) == 0 && Program::may_fold_any) || v.packs != 0) {
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < held; ++i)
          take_pack<Pass>(v, v.sources.values[i], v.seat.first + (i << v.seat.teams.team_bits), i,
                          each_step{});
      }
      (this->template end_pass<S, folds_in<Pass, S>>(v), ...);
    }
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
      (this->template end_segment<S, folds_in<last_pass, S>>(v, team, number,
                                                             start + shape.segment <= end),
       ...);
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
            [&](int number) { return this->point_of(v, number); }, each_source{});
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
    const auto p = flat_with(this->point_of(v, number), put<sources_key>(&sources));
    (this->template compute<S, (body<Pass> & step_of<S>) != 0, (goals<Pass> & step_of<S>) != 0>(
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

  template <int Pass, class Visit, int... S>
  HEDDLE_DETAIL_DEVICE static void end_runs(const Visit& v, std::integer_sequence<int, S...>) {
    (worker::template end_run<S, folds_in<Pass, S>>(v), ...);
  }
};

}  // namespace heddle::detail
