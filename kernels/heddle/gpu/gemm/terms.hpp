// The terms of a dense convolution's sum, as a matrix product walks them: a unit of channels for
// each tap, the channels fastest.
//
// A transposed convolution is an ordinary one for each *phase* of its stride, with that phase's
// taps. With few channels the phases are *merged*: they share the most taps that any has, with
// weights of 0 for the rest, and are columns of one product; see gemm/plain_sum.hpp for what those
// do to an infinity. So are the outputs of a *stack*: a few that lie one below another, and share
// most of their inputs.
#pragma once

#include <heddle/core/phases.hpp>
#include <heddle/gpu/gemm/image.hpp>
#include <numeric>

namespace heddle::detail {

/// How many groups of a filter with this shape one product takes together.
template <class Format, class Filtering, class Shape>
index bundle_of(const Filtering& how, const Shape& filter) {
  const index groups = at<'g'>(how.groups);
  return bundled_groups(groups, at<'c'>(filter), at<'k'>(filter) / groups, Format::products);
}

/// Along one axis, the term j of the row i has the filter's tap `first + j * period`, and reads the
/// pixel `i * step + offset + j * gap`.
struct term_line {
  int count;
  int first;
  int period;
  int step;
  int offset;
  int gap;
};

/// `Sliding` are the axes that have taps.
template <class Sliding>
struct term_lines {
  static constexpr int rank = Sliding::rank;

  term_line lines[rank];

  [[nodiscard]] HEDDLE_DETAIL_INLINE int taps() const {
    int product = 1;
    HEDDLE_DETAIL_UNROLL
    for (const term_line& line : lines) product *= line.count;
    return product;
  }

  /// The pixel of a row's first term.
  template <class Pixels>
  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<int, Pixels::rank> start(
      pack<int, Pixels::rank> x) const {
    for_each_line<Pixels>([&](int line, int place) {
      x.values[place] = (x.values[place] * lines[line].step) + lines[line].offset;
    });
    return x;
  }

  /// From there to the pixel of these terms.
  template <class Pixels>
  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<int, Pixels::rank> shift(const int* terms) const {
    pack<int, Pixels::rank> x{};
    for_each_line<Pixels>([&](int line, int place) {
      x.values[place] = wrapping_product(terms[line], lines[line].gap);
    });
    return x;
  }

  /// `f(line, place)` with the place of each line's axis among `Pixels`.
  template <class Pixels, class F>
  HEDDLE_DETAIL_INLINE static void for_each_line(const F& f) {
    visit<Pixels>(Sliding{}, f);
  }

 private:
  template <class Pixels, char... A, class F>
  HEDDLE_DETAIL_INLINE static void visit(axes<A...>, const F& f) {
    (f(int{position<Sliding, A>}, int{position<Pixels, A>}), ...);
  }
};

/// One unit among the terms. Past the last, its first tap is past that line's count.
template <class Sliding>
struct term_place {
  static constexpr int last = Sliding::rank - 1;

  int taps[Sliding::rank];
  int unit;

  HEDDLE_DETAIL_INLINE static term_place at(unsigned number, const term_lines<Sliding>& all,
                                            unsigned units) {
    term_place place{{}, static_cast<int>(number % units)};
    number /= units;
    HEDDLE_DETAIL_UNROLL
    for (int i = last; i > 0; --i) {
      place.taps[i] = static_cast<int>(number % all.lines[i].count);
      number /= all.lines[i].count;
    }
    place.taps[0] = static_cast<int>(number);
    return place;
  }

  /// Adds another place, none of whose digits is more than its count.
  HEDDLE_DETAIL_INLINE void advance(const term_place& by, const term_lines<Sliding>& all,
                                    int units) {
    int carry = 0;
    const auto add = [&](int& digit, int more, int count) {
      digit += more + carry;
      carry = int{digit >= count};
      digit -= carry * count;
    };
    add(unit, by.unit, units);
    HEDDLE_DETAIL_UNROLL
    for (int i = last; i > 0; --i) add(taps[i], by.taps[i], all.lines[i].count);
    taps[0] += by.taps[0] + carry;
  }

  /// The bytes of it that count.
  [[nodiscard]] HEDDLE_DETAIL_INLINE int bytes(const term_lines<Sliding>& all,
                                               const channel_units& units) const {
    if (taps[0] >= all.lines[0].count) return 0;
    bool ends = false;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i <= last; ++i) ends |= units.folds(i) && taps[i] == all.lines[i].count - 1;
    return ends ? units.last_bytes : vector_bytes;
  }
};

/// The terms of a convolution that is not transposed.
template <class Sliding>
struct forward_terms {
  term_lines<Sliding> all{};
  channel_units units;
  folded_image<Sliding> fold;

  /// `outputs` are the extents of the result, and `image` those of the input. Units may be folded
  /// along the line `folded`.
  template <class Window, class Outputs, class Image>
  forward_terms(const Window& window, const Outputs& outputs, const Image& image, index channels,
                int lanes, int folded = Sliding::rank - 1)
      : units(channels, lanes) {
    for_each_axis(Sliding{}, [&]<char A>(axis<A>) {
      const auto of = [](const auto& values) { return static_cast<int>(at<A>(values)); };
      all.lines[position<Sliding, A>] = {
          of(window.taps), 0, 1, of(window.stride), -of(window.before), of(window.dilation)};
    });
    units = channel_units(channels, lanes, all.lines[folded].count, folded);
    if (units.folded == 1) return;

    // The packed image has its padding, and along the folded axis only the pixels that start a
    // unit.
    term_lines<Sliding> packed = all;
    bool compact = true;
    for_each_axis(Sliding{}, [&]<char A>(axis<A>) {
      constexpr int place = position<Sliding, A>;
      term_line& line = packed.lines[place];
      const int taps = place == folded ? units.folded : 1;
      const index gap = index{line.gap} * taps;
      const auto step = static_cast<int>(std::gcd<index>(line.step, gap));
      const int count = ceil_div(line.count, taps);
      const index extent =
          ((((greater<index>(at<A>(outputs), 1) - 1) * line.step) + ((count - 1) * gap)) / step) +
          1;
      compact = compact && extent <= lesser<index>((2 * index(at<A>(image))) + 16, most_extent);
      fold.lines[place] = {line.offset, step, extent};
      line = {count, 0, taps, line.step / step, 0, static_cast<int>(gap / step)};
    });
    if (compact) {
      fold.spacing = all.lines[folded].gap;
      fold.overlaps =
          packed.lines[Sliding::rank - 1].step < 4 || all.lines[folded].count % units.folded != 0;
      all = packed;
    } else {
      units = channel_units(channels, lanes);
      fold = {};
    }
  }
};

/// A row of the product has `count` outputs along the last but one axis that has taps.
struct output_stack {
  int count = 1;
  int first = 0;     // the output of the first row
  int tap_step = 0;  // from one output's taps to the next's

  /// Gives a line, whose inputs are next to each other, the terms of all those outputs.
  static output_stack along(term_line& line, int count, int first) {
    const output_stack stack{count, first, -line.gap * line.step};
    const int more = (count - 1) * line.step;
    const int backwards = line.gap < 0 ? more : 0;
    line = {line.count + more,
            -backwards,
            1,
            count * line.step,
            line.offset + (first * line.step) + backwards,
            line.gap};
    return stack;
  }
};

/// The terms of each phase, for a contraction's policy. `base` has the most that any phase has.
template <class Policy, bool MayStack>
struct phased_terms {
  using sliding = typename Policy::touched;
  static constexpr int rank = sliding::rank;

  Policy policy;
  term_lines<sliding> base;
  numbered_box<rank> phases;
  int merged;  // the phases, or the outputs of a stack, among the columns
  output_stack stack;

  static constexpr int stacked_line = greater(rank - 2, 0);
  static constexpr char stacked_axis = letter_at<sliding, stacked_line>;

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool is_stacked() const { return MayStack && stack.count > 1; }

  [[nodiscard]] HEDDLE_DETAIL_INLINE term_lines<sliding> of_phase(int phase) const {
    term_lines<sliding> result = base;
    if (is_stacked()) {
      result.lines[stacked_line].first += phase * stack.tap_step;
      return result;
    }
    if constexpr (Policy::transposed) solve(result, phases.decode(phase), sliding{});
    return result;
  }

 private:
  template <char... A>
  HEDDLE_DETAIL_INLINE void solve(term_lines<sliding>& result, const pack<int, rank>& digits,
                                  axes<A...>) const {
    const auto along = [&](term_line& line, const auto& solver, int pixel, int taps) {
      const first_reach<int> reach = solver.solve(pixel);
      line.first = reach.tap;
      line.offset = reach.column;
      if (merged > 1) return;
      line.count =
          within(reach.tap, taps) ? static_cast<int>(solver.most_of(index{taps - reach.tap})) : 0;
    };
    (along(result.lines[position<sliding, A>], nth<position<sliding, A>>(policy.phases),
           digits.values[position<sliding, A>], static_cast<int>(at<A>(policy.how.window.taps))),
     ...);
  }
};

/// The most terms of any phase of a transposed convolution.
template <class Policy>
auto backward_lines(const Policy& policy) {
  using sliding = typename Policy::touched;
  term_lines<sliding> all{};
  for_each_axis(sliding{}, [&]<char A>(axis<A>) {
    const auto& solver = nth<position<sliding, A>>(policy.phases);
    all.lines[position<sliding, A>] = {
        static_cast<int>(solver.most_of(at<A>(policy.how.window.taps))),
        0,
        static_cast<int>(solver.period()),
        1,
        0,
        -static_cast<int>(solver.gap())};
  });
  return all;
}

}  // namespace heddle::detail
