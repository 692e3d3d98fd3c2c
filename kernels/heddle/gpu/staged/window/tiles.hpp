// A task as the window kernel sees it.
#pragma once

#include <heddle/gpu/tile/windows.hpp>

namespace heddle::detail {

struct tap_finder {
  template <class Node>
  static constexpr bool finds = is_tiled_window<Node>;
};
using tap_search = window_search<tap_finder>;

/// The most terms of a reduction in place that has such a window.
template <class Node>
constexpr int most_folded_taps() {
  if constexpr (folds_taps_in_place<Node>) {
    return tap_search::count<Node>() > 0 ? terms_in_place<typename Node::policy_type> : 0;
  } else if constexpr (Node::what == kind::elementwise) {
    return with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
      return std::max({0, most_folded_taps<child_type<Node, I>>()...});
    });
  } else {
    return 0;
  }
}

/// A body, which is folded if the task has an anchor.
template <class Task>
struct window_axes {
  using anchor = anchor_type<Task>;
  static constexpr bool folds = anchor::what == kind::reduction;

  static const auto& body_of(const Task& work) {
    if constexpr (folds) {
      return nth<0>(anchor_of(work).children);
    } else {
      return work.tree;
    }
  }

  using body = std::remove_cvref_t<decltype(body_of(std::declval<Task>()))>;
  using names = typename anchor::names;
  using summed = without<typename body::names, names>;
  static constexpr int windows = tap_search::count<body>();

  template <int Number>
  using window = std::remove_cvref_t<decltype(tap_search::found<Number>(std::declval<body>()))>;

  /// A summed axis that is no tap, which is taken some planes at a time.
  static constexpr char depth = last_letter<joined<axis<no_axis>, without<summed, plane_taps>>>;
  static constexpr bool keeps_taps = has_any<names, plane_taps>;
  static constexpr bool taps_fixed =
      all_fixed<decltype(arrange<common<typename body::names, plane_taps>>(
          std::declval<typename body::shape_type>()))>;
};

}  // namespace heddle::detail
