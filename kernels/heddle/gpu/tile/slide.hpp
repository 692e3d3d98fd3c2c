// A window that slides along a line, for a thread's stretch of neighbouring outputs. Output i folds
// the inputs i to i + taps - 1. `load(first)` gives `slide_batch` inputs; those that no output
// needs may be anything.
#pragma once

#include <heddle/core/words.hpp>
#include <heddle/gpu/tile/fold.hpp>

namespace heddle::detail {

inline constexpr int slide_batch = 16;
inline constexpr int slide_outputs = 2 * slide_batch;

template <class T>
using slide_half = pack<T, slide_batch>;

/// For a window whose taps have no weights.
struct no_weights {};

/// Output i takes input i + `tap` of the two batches.
template <class Operation, bool Weighted, class T>
HEDDLE_DETAIL_INLINE void add_tap(slide_half<T>& totals, const slide_half<T>& held,
                                  const slide_half<T>& next, int tap, [[maybe_unused]] T weight) {
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < slide_batch; ++i) {
    const T x = (i + tap < slide_batch ? held : next).values[(i + tap) % slide_batch];
    if constexpr (Weighted) {
      totals.values[i] += weight * x;
    } else {
      totals.values[i] = Operation{}(totals.values[i], x);
    }
  }
}

/// Tap by tap, for the outputs from `first` on. `weights` lie on a boundary of a vector.
template <class Operation, class T, class Taps, class Weights, class Load>
HEDDLE_DETAIL_INLINE slide_half<T> slide_taps(Taps taps, [[maybe_unused]] Weights weights,
                                              int first, const Load& load) {
  constexpr int quad = vector_bytes / sizeof(T);
  [[maybe_unused]] constexpr int unrolled =
      fixed<Taps> && static_value<Taps> <= slide_batch ? 2 : 1;
  const auto count = static_cast<int>(taps);
  slide_half<T> totals = neutral_lanes<Operation, T, slide_batch>();
  slide_half<T> next{};
  HEDDLE_DETAIL_UNROLL_BY(unrolled)
  for (int done = -slide_batch; done < count; done += slide_batch) {
    const slide_half<T> held = next;
    next = load(first + done + slide_batch);
    if (done < 0) continue;
    const auto add_taps = [&](int left) {
      pack<T, quad> some{};
      HEDDLE_DETAIL_UNROLL
      for (int t = 0; t < slide_batch; ++t) {
        if (t >= left) break;  // a weight of 0 would turn an infinity into NaN
        if constexpr (std::is_pointer_v<Weights>) {
          if (t % quad == 0) some = words<T, quad>::load(weights + done + t).unpack();
        }
        add_tap<Operation, std::is_pointer_v<Weights>>(totals, held, next, t,
                                                       some.values[t % quad]);
      }
    };
    std::is_pointer_v<Weights>&& count - done >= slide_batch ? add_taps(slide_batch)
                                                             : add_taps(count - done);
  }
  return totals;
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
    take(0, slide_taps<Operation, T>(taps, weights, 0, load));
    take(slide_batch, slide_taps<Operation, T>(taps, weights, slide_batch, load));
  }
}

}  // namespace heddle::detail
