// Which rows, and which packs of each, a thread of the row kernel has.
#pragma once

#include <heddle/gpu/staged/rows/passes.hpp>
#include <heddle/gpu/tuning/rows.hpp>

namespace heddle::detail {

/// A thread's place in its launch. It has the block's layout too, which may be constants.
struct row_seat {
  team_layout teams;
  int thread_bits;
  int thread;
  int team;    // in its block
  int member;  // of that team
  int row_block;
  int split;
  int first;  // its first pack of a row; the others follow a team apart
  int packs;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int team_count() const {
    return 1 << (thread_bits - teams.team_bits);
  }

  /// How many of its packs come before this one of the row.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int packs_before(int number) const {
    return number <= first ? 0 : ((number - first - 1) >> teams.team_bits) + 1;
  }
};

template <class Program>
struct row_geometry {
  using kept = typename Program::kept;
  using folded = typename Program::folded;
  using domain = typename Program::domain;
  static constexpr char inner = Program::inner;
  static constexpr int lanes = Program::lanes;

  grid<int, kept::rank> rows;  // in packs, if the lanes lie across them
  grid<int, folded::rank> terms;
  team_layout teams;
  int thread_bits;
  int width;    // of `inner`, in elements
  int share;    // the packs of a row that one block has
  int rounds;   // the rows that a team takes, one after another
  int segment;  // the packs in one, if there are segments
  divisor<> row_blocks;
  unsigned last_block;  // if the blocks run backwards; else 0

  /// A line along `inner` starts as many dead lanes early as its offset in the leading operand lies
  /// past a whole number of packs, so that packs are aligned at any width and pitch.
  unsigned steps[domain::rank];
  unsigned lead_mask;

  /// With `Held`, it is as `Program::held` says.
  template <bool Held, class Block>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE row_seat seat_of(const Block& block) const {
    constexpr held_row held = Program::held;
    const team_layout own = Held ? team_layout{0, held.team_bits} : teams;
    const auto thread = static_cast<int>(block.thread());
    const int member = own.member_of(thread);
    row_seat seat{own,       held.thread_bits,
                  thread,    own.team_of(thread),
                  member,    static_cast<int>(block.index()),
                  0,         member,
                  held.packs};
    if constexpr (!Held) {
      const unsigned number = last_block == 0 ? block.index() : last_block - block.index();
      const auto [split, row_block] = row_blocks.divide(static_cast<int>(number));
      seat.thread_bits = thread_bits;
      seat.row_block = row_block;
      seat.split = split;
      seat.first += split * share;
      seat.packs =
          seat.packs_before((split * share) + lesser(share, terms.count - (split * share)));
    }
    return seat;
  }

  /// The number of a team's row. It may be past the last.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned row_of(const row_seat& seat, int round) const {
    return (((static_cast<unsigned>(seat.row_block) * rounds) + round) * seat.team_count()) +
           seat.team;
  }

  template <class Digits, char... A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unsigned offset_of([[maybe_unused]] const Digits& digits,
                                                        axes<A...>) const {
    return (0U + ... +
            (A == inner || A == no_axis ? 0U
                                        : digits.values[position<axes<A...>, A>] *
                                              steps[greater(position<domain, A>, 0)]));
  }

  /// The coordinates of a row, or of a pack in one.
  template <class Digits, char... A>
  HEDDLE_DETAIL_DEVICE auto located(const Digits& digits, unsigned offset, axes<A...>) const {
    const auto lead = static_cast<int>(offset & lead_mask);
    return make_point<int>(put<A>(coordinate<A>(digits.values[position<axes<A...>, A>], lead))...);
  }

  template <char A>
  HEDDLE_DETAIL_DEVICE static auto coordinate(int digit, [[maybe_unused]] int lead) {
    if constexpr (A == inner) {
      return ramp<int, lanes>{(digit * lanes) - lead};
    } else {
      return digit;
    }
  }

  /// The lanes of a row's point that are rows.
  template <class Point>
  HEDDLE_DETAIL_DEVICE auto live_rows([[maybe_unused]] const Point& row) const {
    if constexpr (Program::along_row) {
      return mask<1>{1};
    } else {
      return within(get<inner>(row), width);
    }
  }

  /// The point of a pack in a row, whose own offset is given.
  template <bool Whole, class Point>
  HEDDLE_DETAIL_DEVICE auto pack_point(const Point& row, [[maybe_unused]] unsigned offset,
                                       int number) const {
    if constexpr (Whole) {
      return extended(located(terms.decode(number), 0, folded{}), row, kept{}, always{});
    } else {
      const auto digits = terms.locate(number);
      const auto p = located(digits, offset + offset_of(digits, folded{}), folded{});
      if constexpr (Program::along_row) {
        return extended(p, row, kept{}, within(get<inner>(p), width));
      } else {
        return extended(p, row, kept{}, get<live_key>(row));
      }
    }
  }

  /// A row's point, with the coordinates of the segment that has this pack.
  template <class Point>
  HEDDLE_DETAIL_DEVICE auto segment_point(const Point& row, int number) const {
    return extended(located(terms.locate(number), 0, folded{}), row, kept{}, get<live_key>(row));
  }

  template <class Pack, class Row, char... A, class Mask>
  HEDDLE_DETAIL_DEVICE static auto extended(const Pack& p, const Row& row, axes<A...>,
                                            const Mask& live) {
    return flat_with(p, put<A>(get<A>(row))..., put<tiles_key>(get<tiles_key>(row)),
                     put<live_key>(live));
  }
};

}  // namespace heddle::detail
