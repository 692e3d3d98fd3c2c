// A thread's part of a reduction. Its lanes are terms of one result, or each has a result.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail {

/// `x` with its lanes combined into one. Their number is a power of two.
template <class Operation, class T, int Lanes>
HEDDLE_DETAIL_INLINE pack<T, 1> fold_lanes(const pack<T, Lanes>& x) {
  if constexpr (Lanes == 1) {
    return x;
  } else {
    const auto pair = [&](int i) { return Operation{}(x.values[i], x.values[i + (Lanes / 2)]); };
    return fold_lanes<Operation>(lanewise(pair, ramp<int, Lanes / 2>{0}));
  }
}

/// The terms so far: a run of them for each lane, and the total of the earlier runs.
template <fold_operation Operation, class T, int Lanes, int Results>
struct thread_fold {
  pack<T, Lanes> run = neutral_lanes<Operation, T, Lanes>();
  pack<T, Results> total = neutral_lanes<Operation, T, Results>();

  template <class Terms, class Mask>
  HEDDLE_DETAIL_INLINE void add(const Terms& terms, const Mask& live) {
    if (all(live)) {
      run = lanewise(Operation{}, run, terms);
    } else {
      run = lanewise(Operation{}, run, keep(live, terms, Operation::template neutral<T>()));
    }
  }

  HEDDLE_DETAIL_INLINE void end_run() {
    if constexpr (std::is_same_v<Operation, summing> && long_sum<T>::drifts) {
      auto rest = of_run();
      run = {};
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Results; ++i) {
        carry_over(total.values[i], rest.values[i]);
        run.values[i] = rest.values[i];
      }
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<T, Results> value() const {
    return lanewise(Operation{}, total, of_run());
  }

 private:
  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<T, Results> of_run() const {
    if constexpr (Results == 1) {
      return fold_lanes<Operation>(run);
    } else {
      return run;
    }
  }
};

/// The totals of a thread's earlier runs of terms, which wait in local memory.
template <class Operation, class T, int Lanes>
class spilled_fold {
 public:
  /// Takes a run, which then starts afresh. After the last it is the fold of all.
  HEDDLE_DETAIL_INLINE void carry(pack<T, Lanes>& run, bool is_first, bool is_last) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Lanes; ++i) {
      thread_fold<Operation, T, 1, 1> fold;
      if (!is_first) fold = {{rests_[i]}, {totals_[i]}};
      fold.add(run.values[i], always{});
      fold.end_run();
      rests_[i] = fold.run.values[0];
      totals_[i] = fold.total.values[0];
      run.values[i] = is_last ? fold.value().values[0] : Operation::template neutral<T>();
    }
  }

 private:
  volatile T rests_[Lanes];
  volatile T totals_[Lanes];
};

}  // namespace heddle::detail
