// Kernels whose threads each take one step of their own.
#pragma once

#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// Calls `step(i)` in a thread of its own for each i below `count`.
template <class Step>
struct each_kernel {
  static constexpr int most_threads = 256;
  static constexpr int least_blocks = 1;

  Step step;
  index count;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const index i = (index{block.index()} * most_threads) + block.thread();
    if (i < count) step(i);
  }
};

template <class Step, class Launch>
void launch_each(index count, const Step& step, const Launch& launch) {
  if (count > 0)
    launch(each_kernel<Step>{step, count}, thread_each(count, each_kernel<Step>::most_threads));
}

struct clearing_step {
  std::uint64_t* words;

  HEDDLE_DETAIL_DEVICE void operator()(index i) const { words[i] = 0; }
};

}  // namespace heddle::detail
