// The places of a box that read one pixel through a folded border.
#pragma once

#include <heddle/ops/border.hpp>

namespace heddle::detail {

/// The outputs that read one input through a folded border: two progressions with one step.
template <class Index>
struct folded_readers {
  int count;
  int direct;  // how many belong to the first
  Index first, mirrored, step;

  HEDDLE_DETAIL_INLINE Index operator[](int i) const {
    const auto turns = static_cast<Index>(i < direct ? i : i - direct);
    return wrapping_sum(i < direct ? first : mirrored, wrapping_product(turns, step));
  }
};

/// Those of the outputs below `end` that read this one of `n` inputs, if output `before` is input
/// 0.
template <class Border, class Index>
HEDDLE_DETAIL_INLINE folded_readers<Index> readers_through(Index input, Index n, Index before,
                                                           Index end) {
  using natural = std::make_unsigned_t<Index>;
  const auto i = bounded<Index>(input, 0, n - 1);
  if (Border::rule == folding::edge || n <= 1) {
    const Index first = i == 0 ? 0 : greater<Index>(i + before, 0);
    const Index last = i == n - 1 ? end : lesser<Index>(i + before + 1, end);
    const auto count = static_cast<int>(greater<Index>(last - first, 0));
    return {count, count, first, 0, 1};
  }
  const auto reach = greater<Index>(before, end - before - n);
  if (i > reach && i < n - 1 - reach) {  // too far inside for the border to read it
    const int count = within(i + before, end) ? 1 : 0;
    return {count, count, i + before, 0, 0};
  }
  constexpr Index repeated = Border::rule == folding::symmetric ? 1 : 0;
  const natural period =
      Border::rule == folding::wrap ? n : 2 * static_cast<natural>(n - 1 + repeated);
  const auto lowest_like = [&](Index x) {
    return x >= 0 ? x % period : period - 1 - (static_cast<natural>(-(x + 1)) % period);
  };
  const auto count_from = [&](natural x) {
    return x < static_cast<natural>(end) ? static_cast<int>((end - 1 - x) / period) + 1 : 0;
  };
  const natural first = lowest_like(before + i);
  const natural mirrored = lowest_like(before - i - repeated);
  const bool mirrors = Border::rule != folding::wrap && mirrored != first;
  return {count_from(first) + (mirrors ? count_from(mirrored) : 0), count_from(first),
          static_cast<Index>(first), static_cast<Index>(mirrored), static_cast<Index>(period)};
}

}  // namespace heddle::detail
