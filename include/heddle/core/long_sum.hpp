// Sums of `float`s that stay accurate at any length. A plain running sum drifts by 1% over a
// million equal terms, since each is rounded the same way. So terms are added in short runs, and
// what a run loses on joining the total starts the next, as in Kahan's sum.
#pragma once

#include <heddle/core/lanes.hpp>

namespace heddle::detail {

/// A run of this many terms is off by less than 4e-6 of their magnitudes' sum, as a rule.
inline constexpr int most_run_terms = 256;

/// Moves `run` into `total`, all but what that cannot hold.
template <class T>
HEDDLE_DETAIL_INLINE void carry_over(T& total, T& run) {
  const T before = total;
  total = wrapping_sum(total, run);
  if constexpr (floating<T>) {
    run = is_finite(total) ? (before - total) + run : T{0};
  } else {
    run = 0;
  }
}

/// `Sum` is a scalar or a pack. Types other than `float` need only `run`.
template <class Sum>
struct long_sum {
  static constexpr bool drifts = std::is_same_v<lane_type<Sum>, float>;

  Sum run{};
  Sum total{};

  template <class T>
  HEDDLE_DETAIL_INLINE void add(const T& x) {
    run = added(run, x);
  }

  HEDDLE_DETAIL_INLINE void end_run() {
    if constexpr (drifts && lanes_of<Sum> == 0) {
      carry_over(total, run);
    } else if constexpr (drifts) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes_of<Sum>; ++i) carry_over(total.values[i], run.values[i]);
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE Sum value() const {
    if constexpr (drifts) return added(total, run);
    return run;
  }
};

/// A `long_sum` that has one run as a rule. The total of a wide pack waits in `memory`, which takes
/// no registers if it is a variable of its own.
template <class Sum, bool Spills = long_sum<Sum>::drifts && (lanes_of<Sum> > 4)>
struct rarely_long_sum : long_sum<Sum> {
  struct memory {};

  HEDDLE_DETAIL_INLINE explicit rarely_long_sum(memory&) {}
};

template <class Sum>
class rarely_long_sum<Sum, true> {
 public:
  struct memory {
    volatile float totals[lanes_of<Sum>];
  };

  Sum run{};

  HEDDLE_DETAIL_INLINE explicit rarely_long_sum(memory& earlier) : earlier_(&earlier) {}

  template <class T>
  HEDDLE_DETAIL_INLINE void add(const T& x) {
    run = added(run, x);
  }

  HEDDLE_DETAIL_INLINE void end_run() {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes_of<Sum>; ++i) {
      float total = has_total_ ? earlier_->totals[i] : 0;
      carry_over(total, run.values[i]);
      earlier_->totals[i] = total;
    }
    has_total_ = true;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE Sum value() const {
    if (!has_total_) return run;
    return lanewise([&](float rest, int i) { return earlier_->totals[i] + rest; }, run,
                    ramp<int, lanes_of<Sum>>{0});
  }

 private:
  memory* earlier_;
  bool has_total_ = false;
};

}  // namespace heddle::detail
