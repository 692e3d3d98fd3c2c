// The filter loop of the plain units. Every kernel that filters without tensor cores runs this, on
// sums, weights and inputs that it has brought into registers in its own way.
#pragma once

#include <heddle/core/lanes.hpp>

namespace heddle::detail {

/// A tap that a filter lacks is left out, since a weight of 0 would turn an infinity into NaN.
enum class tap_use : std::uint8_t { added, left_out, past_the_end };

struct all_taps {
  HEDDLE_DETAIL_INLINE tap_use operator()(int) const { return tap_use::added; }
};

/// Adds `weight(j) * input(i * Step + j * Gap)` to `total(i)`, for so many outputs i and taps j.
/// Each total takes its taps in order.
template <int Outputs, int Taps, int Step = 1, int Gap = 1>
struct filter_loop {
  template <class Total, class Weight, class Input, class Use = all_taps>
  HEDDLE_DETAIL_INLINE static void by_taps(const Total& total, const Weight& weight,
                                           const Input& input, const Use& use = {}) {
    HEDDLE_DETAIL_UNROLL
    for (int j = 0; j < Taps; ++j) {
      const tap_use wanted = use(j);
      if (wanted == tap_use::past_the_end) return;
      if (wanted == tap_use::left_out) continue;
      const auto factor = weight(j);
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Outputs; ++i) total(i) += factor * input((i * Step) + (j * Gap));
    }
  }

  /// In this order each input needs its register only briefly.
  template <class Total, class Weight, class Input>
  HEDDLE_DETAIL_INLINE static void by_inputs(const Total& total, const Weight& weight,
                                             const Input& input) {
    static_assert(Step == 1);
    HEDDLE_DETAIL_UNROLL
    for (int entry = 0; entry < Outputs + ((Taps - 1) * Gap); ++entry) {
      HEDDLE_DETAIL_UNROLL
      for (int j = 0; j < Taps; ++j) {
        const int i = entry - (j * Gap);
        if (i >= 0 && i < Outputs) total(i) += weight(j) * input(entry);
      }
    }
  }
};

/// The elements of an array, from one on, as such a function.
template <class T>
HEDDLE_DETAIL_INLINE auto elements_from(T* first) {
  return [first](int i) -> T& { return first[i]; };
}

}  // namespace heddle::detail
