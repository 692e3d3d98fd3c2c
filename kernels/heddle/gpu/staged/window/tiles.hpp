// A task as the window kernel sees it.
#pragma once

#include <heddle/gpu/staged/node_search.hpp>
#include <heddle/gpu/staged/window/cells.hpp>
#include <heddle/gpu/tile/windows.hpp>

namespace heddle::detail {

struct tap_finder : window_finder {
  template <class Node>
  static constexpr bool finds = may_be_tiled_window<Node>;
};
using tap_search = node_search<tap_finder>;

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

/// A window that only gives an operand a tile. It is never evaluated.
template <class Window>
struct tile_window {
  static constexpr kind what = kind::index_map;
  using sets = plane_axes;

  Window window;
  zero outside;

  bool operator==(const tile_window&) const = default;
};

template <class Taps, class Gaps, class Before, class Node>
auto with_tile(const Taps& taps, const Gaps& gaps, const Before& before, const Node& image) {
  const sliding_window window{taps, uniform_dims<plane_axes>(one{}), gaps, before};
  return make_node<typename Node::operand_type>(
      tile_window<std::remove_const_t<decltype(window)>>{window, {}}, image.shape, image);
}

/// The tree with a window of one tap over each view that has these axes and no taps.
template <class Axes, class Node>
auto with_single_taps(const Node& n) {
  if constexpr (in_memory<Node> && has_all<typename Node::names, Axes> &&
                !has_any<typename Node::names, plane_taps>) {
    const auto ones = uniform_dims<plane_axes>(one{});
    return with_tile(ones, ones, uniform_dims<plane_axes>(zero{}), n);
  } else if constexpr (Node::what == kind::elementwise) {
    return with_children(n, [](auto, const auto& child) { return with_single_taps<Axes>(child); });
  } else {
    return n;
  }
}

/// A body, which is folded if the task has an anchor.
template <class Task>
struct window_axes {
  using anchor = anchor_type<Task>;
  static constexpr bool folds = anchor::what == kind::reduction;

  /// Where the taps are kept, every warp reads the same pixels of the other operands.
  static auto body_of(const Task& work) {
    if constexpr (folds && has_all<typename anchor::names, plane_taps>) {
      const auto& terms = nth<0>(anchor_of(work).children);
      if constexpr (tap_search::count<child_type<anchor, 0>>() > 0) {
        return with_single_taps<joined<plane_axes, typename anchor::policy_type::summed>>(terms);
      } else {
        return terms;
      }
    } else if constexpr (folds) {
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
  using cells = decltype(cells_of(std::declval<typename anchor::policy_type>()));
  static constexpr int phases = nth_type<0, cells>::phases * nth_type<1, cells>::phases;
  static constexpr bool keeps_taps = has_any<names, plane_taps>;
  static constexpr bool taps_fixed =
      all_fixed<decltype(arrange<common<typename body::names, plane_taps>>(
          std::declval<typename body::shape_type>()))>;
  /// A plain fold may loop over a run-time number of taps. A rectangle has a better schedule.
  static constexpr bool may_loop =
      folds && !keeps_taps && depth == no_axis && phases == 1 && !is_folded_rectangle<anchor>;
};

}  // namespace heddle::detail
