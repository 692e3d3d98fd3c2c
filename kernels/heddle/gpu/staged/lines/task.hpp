// Sees a task as a window that is taken one axis at a time: a reduction of a rectangle, a filter
// along w, or such a filter of one along h.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tile/source.hpp>

namespace heddle::detail {

/// Tap t of output o lies at o * stride + t - before. `Filter` is a tree, or `always` for none.
template <class Taps, class Stride = one, class Filter = always, bool Reversed = false>
struct window_line {
  using taps_type = Taps;
  static constexpr bool weighted = !std::is_same_v<Filter, always>;
  static constexpr bool reversed = Reversed;
  using filter_names = typename std::conditional_t<weighted, Filter, no_dims>::names;

  Taps taps;
  int before = 0;
  Stride stride{};
  Filter filter{};

  [[nodiscard]] HEDDLE_DETAIL_INLINE int step() const { return static_cast<int>(index(stride)); }
};

/// `Total` is the type that the folds work in.
template <class Epilogue, class Anchor, class Producer, class Total, class Operation, class Deep,
          class Down, class Along>
struct line_task {
  using names = typename Anchor::names;
  using result_type = typename Anchor::value_type;
  using producer_type = Producer;
  using total = Total;
  using operation = Operation;
  using deep_line = Deep;
  using down_line = Down;
  using along_line = Along;

  Epilogue end;
  Producer producer;
  Total outside;
  Deep deep;
  Down down;
  Along along;
};

template <class Anchor, class Operation, class Task, class Producer, class Total, class... Lines>
auto make_line_task(const Task& work, const Producer& producer, Total outside,
                    const Lines&... lines) {
  return line_task<decltype(epilogue_of(work)), Anchor, Producer, Total, Operation, Lines...>{
      epilogue_of(work), producer, outside, lines...};
}

/// Whether a reduction takes all the taps of a window that slides along w, and nothing else.
template <class Anchor>
concept folds_rectangle =
    !has_filter<Anchor> && is_window<child_type<Anchor, 0>> &&
    has<typename child_type<Anchor, 0>::policy_type::sets, 'w'> &&
    std::is_same_v<typename Anchor::policy_type::summed,
                   taps_for<typename child_type<Anchor, 0>::policy_type::sets>>;

template <char A, class Window>
auto box_line([[maybe_unused]] const Window& window) {
  if constexpr (has<typename Window::names, A>) {
    using stride = decltype(at<A>(window.stride));
    return window_line<decltype(at<A>(window.taps)), stride>{
        at<A>(window.taps), static_cast<int>(at<A>(window.before)), at<A>(window.stride)};
  } else {
    return window_line<one>{};
  }
}

/// A filter of ones has no weights, and a transposed one has them in reverse.
template <char A, class Node>
auto filter_line(const Node& n) {
  constexpr bool reversed = Node::policy_type::transposed;
  const auto plain = box_line<A>(n.policy.how.window);
  const int before = reversed ? static_cast<int>(plain.taps) - 1 - plain.before : plain.before;
  using taps = typename decltype(plain)::taps_type;
  if constexpr (is_all_ones<child_type<Node, 1>>) {
    return window_line<taps>{plain.taps, before};
  } else {
    return window_line<taps, one, child_type<Node, 1>, reversed>{
        plain.taps, before, {}, nth<1>(n.children)};
  }
}

/// Sums of bytes fit 32 bits, for up to this many taps.
inline constexpr index most_narrow_taps = index{1} << 23;

template <class Task>
auto line_task_of(const Task& work) {
  using anchor = anchor_type<Task>;
  const anchor& n = anchor_of(work);
  const auto& below = nth<0>(n.children);
  if constexpr (anchor::what == kind::reduction) {
    using term = typename child_type<anchor, 0>::value_type;
    using total = std::conditional_t<sizeof(term) == 1, int, total_type<anchor>>;
    const auto& window = below.policy.window;
    return make_line_task<anchor, typename anchor::policy_type::operation>(
        work, nth<0>(below.children), convert<total>(outside_of(below)), box_line<'d'>(window),
        box_line<'h'>(window), box_line<'w'>(window));
  } else if constexpr (is_inner_filter<child_type<anchor, 0>>) {
    return make_line_task<anchor, summing>(work, nth<0>(below.children),
                                           typename anchor::value_type{}, window_line<one>{},
                                           filter_line<'h'>(below), filter_line<'w'>(n));
  } else {
    return make_line_task<anchor, summing>(work, below, typename anchor::value_type{},
                                           window_line<one>{}, window_line<one>{},
                                           filter_line<'w'>(n));
  }
}

/// Which axes a tile spans. A role that no axis can take gets a stand-in of extent 1.
template <class Lines>
struct line_axes {
  using names = typename Lines::names;
  using epilogue_type = decltype(Lines::end);
  using filtered =
      joined<typename Lines::down_line::filter_names, typename Lines::along_line::filter_names>;
  static constexpr bool slides_down =
      static_value<typename Lines::down_line::taps_type> != 1 || Lines::down_line::weighted;

  template <char... A>
  static auto fastest_of(axes<A...>) -> joined<
      axes_if<(prefers<typename Lines::producer_type, A>.along ||
               epilogue_type::template target<A> == inner_axis<typename epilogue_type::out_type>),
              axis<A>>...>;
  using fastest = decltype(fastest_of(without<names, spatial_axes>{}));

  /// Channels that lie side by side in memory, and meet one filter.
  static constexpr char plane = last_letter<joined<axis<no_plane>, without<fastest, filtered>>>;
  static constexpr char row =
      has<names, 'h'>
          ? 'h'
          : last_letter<
                joined<axis<no_row>, without<names, joined<filtered, spatial_axes, axis<plane>>>>>;
  using order = joined<without<names, axes<row, 'w', plane>>, axes<row, 'w', plane>>;
};

}  // namespace heddle::detail
