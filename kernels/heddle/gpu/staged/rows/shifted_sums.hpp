// Sums of f(x - shift) that are gathered before the shift is known, which spares a pass over x. The
// terms are taken about a pivot that follows the data, and moved to the shift at the end.
//
// A sum's state is a tuple, a `part`. `running` gathers one for each of `Rows` rows, where lane i
// of a pack belongs to row i % Rows. `at` finishes a part. `merged` joins the parts of a team's
// members, where `over_team(values, operation)` combines lane with lane.
#pragma once

#include <heddle/core/hardware_powers.hpp>
#include <heddle/core/long_sum.hpp>
#include <heddle/core/rounded.hpp>
#include <heddle/nodes/reduction.hpp>
#include <numbers>

namespace heddle::detail {

/// The sum of (x - shift)^2. The pivot is the mean of at least an eighth of the terms so far, so at
/// most three bits cancel. Its rounding does no harm, since the sum of x - pivot is kept too.
template <class T>
struct shifted_squares {
  using part = pack<T, 4>;
  static constexpr int count = 0;
  static constexpr int pivot = 1;
  static constexpr int linear = 2;
  static constexpr int square = 3;

  HEDDLE_DETAIL_INLINE static part about(const part& p, T centre) {
    const T step = p.values[pivot] - centre;
    const T moved = p.values[linear] + (p.values[count] * step);
    const bool stays = p.values[count] == 0 || (!is_finite(p.values[square]) && is_finite(step));
    return {p.values[count], centre, moved,
            p.values[square] + (stays ? 0 : step * (p.values[linear] + moved))};
  }

  /// All rows have one count.
  template <int Rows, class OverTeam>
  HEDDLE_DETAIL_INLINE static pack<part, Rows> merged(const pack<part, Rows>& own,
                                                      const OverTeam& over_team) {
    const T terms = own.values[0].values[count];
    const T all = over_team(pack<T, 1>{terms}, summing{}).values[0];
    const T share = terms / greater<T>(all, 1);
    const auto total = [&](const auto& f, const auto&... x) {
      return over_team(lanewise(f, x...), summing{});
    };
    const auto centres = total([&](const part& p) { return p.values[pivot] * share; }, own);
    const auto moved =
        lanewise([](const part& p, T centre) { return about(p, centre); }, own, centres);
    const auto linears = total([](const part& p) { return p.values[linear]; }, moved);
    const auto squares = total([](const part& p) { return p.values[square]; }, moved);
    return lanewise([&](auto... fields) { return part{all, fields...}; }, centres, linears,
                    squares);
  }

  HEDDLE_DETAIL_INLINE static T at(const part& p, T shift) {
    const T sum = about(p, shift).values[square];
    return sum < 0 ? 0 : sum;
  }

  template <int Rows>
  struct running {
    pack<T, Rows> pivots{};
    pack<T, Rows> linears{};
    long_sum<pack<T, Rows>> squares;
    int terms = 0;
    int due = 0;  // the number of terms from which the pivots move again

    template <int Lanes, class Mask>
    HEDDLE_DETAIL_INLINE void add(const pack<T, Lanes>& x, const Mask& live) {
      if (terms >= due) terms == 0 ? start(x, live) : follow();
      all(live) ? gather(x, always{}) : gather(x, live);
    }

    [[nodiscard]] HEDDLE_DETAIL_INLINE part of_row(int row) const {
      return {static_cast<T>(terms), pivots.values[row], linears.values[row],
              squares.value().values[row]};
    }

   private:
    template <int Lanes, class Mask>
    HEDDLE_DETAIL_INLINE void gather(const pack<T, Lanes>& x, const Mask& live) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Lanes; ++i) {
        const T distance = lane(live, i) ? x.values[i] - pivots.values[i % Rows] : 0;
        linears.values[i % Rows] += distance;
        squares.run.values[i % Rows] += distance * distance;
        terms += int{i % Rows == 0 && lane(live, i)};
      }
    }

    template <int Lanes, class Mask>
    HEDDLE_DETAIL_INLINE void start(const pack<T, Lanes>& x, const Mask& live) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Lanes; ++i) {
        if (lane(live, i) && is_finite(x.values[i])) pivots.values[i % Rows] = x.values[i];
      }
      due = int{any(live)};
    }

    HEDDLE_DETAIL_INLINE void follow() {
      const auto n = static_cast<T>(terms);
      const T share = 1 / n;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const part old{n, pivots.values[i], linears.values[i], squares.run.values[i]};
        const T mean = old.values[pivot] + (old.values[linear] * share);
        const part moved = about(old, is_finite(mean) ? mean : old.values[pivot]);
        pivots.values[i] = moved.values[pivot];
        linears.values[i] = moved.values[linear];
        squares.run.values[i] = moved.values[square];
      }
      squares.end_run();
      due = terms + (3 * lesser(terms, most_run_terms / 4));
    }
  };
};

/// exp(x), with a relative error that grows as |x| does. That suits the terms of a sum whose
/// largest is near exp(0).
template <class T>
HEDDLE_DETAIL_INLINE T term_exponential(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    return hardware_exp2(x * std::numbers::log2e_v<float>);
  } else
#endif
  {
    return std::exp(x);
  }
}

/// The sum of exp(x - shift). The pivot only moves when a term is well above it, so the errors of
/// rescaling do not pile up along a rising row. It is -infinity until there has been a term.
/// If the shift is -infinity and only some terms are, the sum is infinity, and not NaN.
template <class T>
struct shifted_exponentials {
  using part = pack<T, 2>;
  static constexpr int pivot = 0;
  static constexpr int sum = 1;

  HEDDLE_DETAIL_INLINE static T at(const part& p, T shift) {
    return p.values[pivot] < lowest<T> ? 0 : p.values[sum] * std::exp(p.values[pivot] - shift);
  }

  template <int Rows, class OverTeam>
  HEDDLE_DETAIL_INLINE static pack<part, Rows> merged(const pack<part, Rows>& own,
                                                      const OverTeam& over_team) {
    const auto tops = over_team(lanewise([](const part& p) { return p.values[pivot]; }, own),
                                [](T a, T b) { return greater(a, b); });
    const auto sums =
        over_team(lanewise([](const part& p, T top) { return at(p, top); }, own, tops), summing{});
    return lanewise([](T top, T total) { return part{top, total}; }, tops, sums);
  }

  template <int Rows>
  struct running {
    static constexpr T most_above_pivot = 4;

    pack<T, Rows> pivots = filled<Rows>(-infinity<T>);
    long_sum<pack<T, Rows>> sums;
    int packs = 0;

    template <int Lanes, class Mask>
    HEDDLE_DETAIL_INLINE void add(const pack<T, Lanes>& terms, const Mask& live) {
      const pack<T, Lanes> x = keep(live, terms, -infinity<T>);
      unsigned far = 0;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Lanes; ++i) far |= unsigned{!(above_pivot(x, i) <= most_above_pivot)};
      if (far != 0) follow(x);
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Lanes; ++i)
        sums.run.values[i % Rows] += term_exponential(above_pivot(x, i));
      if (++packs % (most_run_terms / Lanes) == 0) sums.end_run();
    }

    [[nodiscard]] HEDDLE_DETAIL_INLINE part of_row(int row) const {
      return {pivots.values[row], sums.value().values[row]};
    }

   private:
    /// Fused with a product that gives x, it would not be 0 at the pivot itself.
    template <int Lanes>
    [[nodiscard]] HEDDLE_DETAIL_INLINE T above_pivot(const pack<T, Lanes>& x, int i) const {
      return rounded_sum(x.values[i], -pivots.values[i % Rows]);
    }

    template <int Lanes>
    HEDDLE_DETAIL_INLINE void follow(const pack<T, Lanes>& x) {
      HEDDLE_DETAIL_UNROLL
      for (int row = 0; row < Rows; ++row) {
        T top = x.values[row];
        HEDDLE_DETAIL_UNROLL
        for (int i = row + Rows; i < Lanes; i += Rows) top = std::fmax(top, x.values[i]);
        T& own = pivots.values[row];
        top = std::fmin(std::fmax(top, lowest<T>), highest<T>);
        if (top - own <= most_above_pivot) continue;
        const T scale = packs == 0 ? 0 : std::exp(own - top);
        sums.run.values[row] *= scale;
        sums.total.values[row] *= scale;
        own = top;
      }
    }
  };
};

}  // namespace heddle::detail
