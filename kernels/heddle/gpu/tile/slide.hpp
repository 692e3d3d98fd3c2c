// A window that slides along a line, for a thread's stretch of neighbouring outputs. Output i folds
// the inputs i to i + taps - 1. `load(first)` gives `slide_batch` inputs; those that no output
// needs may be anything. They lie from 3 before the first to two batches past the last.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/gpu/tile/filter_loop.hpp>
#include <heddle/gpu/tile/fold.hpp>

namespace heddle::detail {

inline constexpr int slide_batch = 16;
inline constexpr int slide_outputs = 2 * slide_batch;

template <class T>
using slide_half = pack<T, slide_batch>;

/// For a window whose taps have no weights. Tap by tap, it has at most a batch of them.
struct no_weights {};

template <class T>
struct slide_totals {
  slide_half<T> halves[2];
};

/// Taps are taken four at a time. So that the last four are whole, this many are skipped first, and
/// the weights start so far into their array.
inline constexpr int slide_quad = 4;
template <class Taps>
HEDDLE_DETAIL_INLINE int skipped_taps(Taps taps) {
  return static_cast<int>((0U - static_cast<unsigned>(index(taps))) % slide_quad);
}

/// A batch of taps without weights. The arguments are those of `filter_loop`.
template <class Operation, class Total, class Input, class Use>
HEDDLE_DETAIL_INLINE void fold_taps(const Total& total, const Input& input, const Use& use) {
  HEDDLE_DETAIL_UNROLL
  for (int tap = 0; tap < slide_batch; ++tap) {
    if (use(tap) == tap_use::past_the_end) return;
    if (use(tap) == tap_use::left_out) continue;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < slide_outputs; ++i) total(i) = Operation{}(total(i), input(i + tap));
  }
}

/// A batch of taps, but for the first `skipped` and those from `end` on. Output i takes input i +
/// tap of the three batches.
template <class Operation, class T, class Weights>
HEDDLE_DETAIL_INLINE void add_taps(slide_totals<T>& totals, [[maybe_unused]] Weights weights,
                                   int skipped, int end, const slide_half<T>& first,
                                   const slide_half<T>& second, const slide_half<T>& third) {
  const auto total = [&](int i) -> T& {
    return totals.halves[i / slide_batch].values[i % slide_batch];
  };
  const auto input = [&](int i) {
    const slide_half<T>& later = i < slide_outputs ? second : third;
    return (i < slide_batch ? first : later).values[i % slide_batch];
  };
  const auto use = [&](int tap) {
    if (tap > 0 && tap % slide_quad == 0 && tap >= end) return tap_use::past_the_end;
    return tap < slide_quad - 1 && tap < skipped ? tap_use::left_out : tap_use::added;
  };
  if constexpr (std::is_pointer_v<Weights>) {
    constexpr int vector = vector_bytes / sizeof(T);
    pack<T, vector> some{};
    filter_loop<slide_outputs, slide_batch>::by_taps(
        total, [&](int tap) { return some.values[tap % vector]; }, input,
        [&](int tap) {
          const tap_use wanted = use(tap);
          if (tap % vector == 0 && wanted != tap_use::past_the_end)
            some = words<T, vector>::load(weights + tap).unpack();
          return wanted;
        });
  } else {
    fold_taps<Operation>(total, input, use);
  }
}

/// Tap by tap, with each input loaded once. `weights` lie on a boundary of a vector. More taps in a
/// turn would save moves, but the code of two such loops outgrows the instruction cache.
template <class Operation, class T, class Taps, class Weights, class Load>
HEDDLE_DETAIL_INLINE slide_totals<T> slide_taps(Taps taps, Weights weights, const Load& load) {
  const int skipped = skipped_taps(taps);
  const int end = static_cast<int>(taps) + skipped;
  const slide_half<T> neutral = neutral_lanes<Operation, T, slide_batch>();
  slide_totals<T> totals{{neutral, neutral}};
  slide_half<T> first = load(-skipped);
  slide_half<T> second = load(slide_batch - skipped);
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int done = 0;; done += slide_batch) {
    const slide_half<T> third = load(done + slide_outputs - skipped);
    add_taps<Operation>(totals, weights, skipped - done, end - done, first, second, third);
    if constexpr (std::is_pointer_v<Weights>) weights += slide_batch;
    if (!std::is_pointer_v<Weights> || done + slide_batch >= end) return totals;
    first = second;
    second = third;
  }
}

/// The fold of a batch's inputs from `first` to before `end`.
template <class Operation, class T>
HEDDLE_DETAIL_INLINE T fold_between(const slide_half<T>& x, int first, int end) {
  if (first <= 0 && end >= slide_batch) return fold_lanes<Operation>(x).values[0];
  const auto wanted = [&](T value, int i) {
    return i >= first && i < end ? value : Operation::template neutral<T>();
  };
  return fold_lanes<Operation>(lanewise(wanted, x, ramp<int, slide_batch>{0})).values[0];
}

/// Output i is the fold of `left` from i on, `middle`, and `right` up to before i.
template <class Operation, class T>
HEDDLE_DETAIL_INLINE slide_half<T> join_ends(slide_half<T> left, T middle,
                                             const slide_half<T>& right) {
  HEDDLE_DETAIL_UNROLL
  for (int i = slide_batch - 2; i >= 0; --i)
    left.values[i] = Operation{}(left.values[i], left.values[i + 1]);
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < slide_batch; ++i) {
    if (i > 0) middle = Operation{}(middle, right.values[i - 1]);
    left.values[i] = Operation{}(left.values[i], middle);
  }
  return left;
}

/// For at least a batch of taps without weights. The outputs share the middle of their windows, so
/// each takes about three operations, and nothing is ever subtracted.
template <class Operation, class T, class Load, class Take>
HEDDLE_DETAIL_INLINE void slide_ends(int taps, const Load& load, const Take& take) {
  thread_fold<Operation, T, 1, 1> shared;
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int first = slide_outputs; first < taps; first += slide_batch) {
    shared.add(fold_between<Operation>(load(first), 0, taps - first), always{});
    if (first % (slide_batch * slide_batch) == 0) shared.end_run();
  }
  const T middle = shared.value().values[0];
  const slide_half<T> second = load(slide_batch);
  const slide_half<T> third = load(taps);
  take(0, join_ends<Operation>(
              load(0), Operation{}(middle, fold_between<Operation>(second, 0, taps - slide_batch)),
              third));
  take(slide_batch,
       join_ends<Operation>(
           second,
           Operation{}(middle, fold_between<Operation>(third, slide_outputs - taps, slide_batch)),
           load(taps + slide_batch)));
}

/// `take(first, values)` for each half of the outputs.
template <class Operation, class T, class Taps, class Weights, class Load, class Take>
HEDDLE_DETAIL_INLINE void slide(Taps taps, Weights weights, const Load& load, const Take& take) {
  if constexpr (static_value<Taps> == 1 && !std::is_pointer_v<Weights>) {
    take(0, load(0));
    take(slide_batch, load(slide_batch));
  } else {
    if constexpr (!std::is_pointer_v<Weights> && !surely_less<Taps, constant<slide_batch>>) {
      if (index(taps) >= slide_batch)
        return slide_ends<Operation, T>(static_cast<int>(taps), load, take);
    }
    const slide_totals<T> totals = slide_taps<Operation, T>(taps, weights, load);
    take(0, totals.halves[0]);
    take(slide_batch, totals.halves[1]);
  }
}

}  // namespace heddle::detail
