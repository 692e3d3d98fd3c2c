// A fold across rows, such as the gradient of a gain. Each thread keeps an accumulator in shared
// memory for each of its packs, and adds to it row after row. At the end the block combines those
// of its teams, and leaves one row of partial results.
#pragma once

#include <heddle/gpu/staged/rows/geometry.hpp>
#include <heddle/gpu/tile/fold.hpp>
#include <heddle/gpu/tile/load.hpp>

namespace heddle::detail {

template <class Program, class Step>
struct across_accumulators {
  using total = typename Step::total;
  using operation = typename Step::operation;
  static constexpr int lanes = Program::along_row ? Program::lanes : 1;
  static constexpr int bytes = lanes * sizeof(total);
  /// The threads' pieces of 16 bytes lie side by side, or their accesses would collide.
  static constexpr int piece = lesser<int>(lanes, vector_bytes / sizeof(total));
  using sums = pack<total, lanes>;

  unsigned char* memory;
  int thread_bits;

  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned char* place(int thread, int number, int first) const {
    const int line = (number * (lanes / piece)) + (first / piece);
    const int offset = ((line << thread_bits) + thread) * piece * int{sizeof(total)};
    return memory + offset;
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE sums read(int thread, int number) const {
    sums result;
    HEDDLE_DETAIL_UNROLL
    for (int first = 0; first < lanes; first += piece) {
      const auto part = read_shared<total, piece>(place(thread, number, first));
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < piece; ++i) result.values[first + i] = part.values[i];
    }
    return result;
  }

  HEDDLE_DETAIL_DEVICE void write(int thread, int number, const sums& x) const {
    HEDDLE_DETAIL_UNROLL
    for (int first = 0; first < lanes; first += piece) {
      pack<total, piece> part;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < piece; ++i) part.values[i] = x.values[first + i];
      write_shared<total, piece>(place(thread, number, first), part);
    }
  }

  HEDDLE_DETAIL_DEVICE void start(const row_seat& seat) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < seat.packs; ++i)
      write(seat.thread, i, neutral_lanes<operation, total, lanes>());
  }

  /// A dead lane along a row is dead in every row, so it may hold anything.
  template <class Terms, class Mask>
  HEDDLE_DETAIL_DEVICE void add(const row_seat& seat, int number, const Terms& terms,
                                [[maybe_unused]] const Mask& live) const {
    const sums before = read(seat.thread, number);
    if constexpr (Program::along_row) {
      write(seat.thread, number, lanewise(operation{}, before, terms));
    } else {
      const auto own = keep(live, terms, operation::template neutral<total>());
      write(seat.thread, number, lanewise(operation{}, before, fold_lanes<operation>(own)));
    }
  }

  /// After a barrier. The teams take turns at the packs.
  HEDDLE_DETAIL_DEVICE void finish(const Step& step, const row_geometry<Program>& shape,
                                   const row_seat& seat, int part) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int number = seat.team; number < seat.packs; number += seat.team_count()) {
      sums all = neutral_lanes<operation, total, lanes>();
      HEDDLE_DETAIL_UNROLL_BY(2)
      for (int team = 0; team < seat.team_count(); ++team)
        all = lanewise(operation{}, all, read(seat.teams.thread_of(team, seat.member), number));
      const auto digits = shape.terms.locate(seat.first + (number << seat.teams.team_bits));
      const auto p = flat_with(shape.located(digits, 0, typename Program::folded{}),
                               put<Program::part_axis>(part));
      destination_at(step.partials, with(p, put<live_key>(live_places(shape, p)))).store(all);
    }
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE static mask<lanes> live_places(
      [[maybe_unused]] const row_geometry<Program>& shape, [[maybe_unused]] const Point& p) {
    if constexpr (Program::along_row) {
      return within(get<Program::inner>(p), shape.width);
    } else {
      return {1};
    }
  }
};

}  // namespace heddle::detail
