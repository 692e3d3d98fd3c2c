// Contractions: sums of an input times a filter over a sliding window, and over channels if dense.
// One has no value at a single point: the plan makes each the centre of a launch.
#pragma once

#include <heddle/core/node.hpp>
#include <heddle/core/window.hpp>

namespace heddle::detail {

/// The children are the input and the filter. If `Dense`, the filter's `c` is summed with the
/// input's, and its `k` is the result's `c`. Its other axes are taps, or are matched by name.
template <class Window, bool Dense>
struct contraction {
  static constexpr kind what = kind::contraction;
  static constexpr bool dense = Dense;
  using window_type = Window;
  using touched = typename Window::names;

  Window window;

  bool operator==(const contraction&) const = default;
};

}  // namespace heddle::detail
