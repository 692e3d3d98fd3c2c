// Sees a `col2im` of computed columns, as in the gradient of any window, as a fold of windows.
//
// An output takes a term from each window that covers it. Those windows are neighbours, so an
// operand without taps, such as `dy`, is itself read through a window, and gets a tile. With a
// stride, the outputs of a cell share those windows, and each meets them with taps of its own.
#pragma once

#include <heddle/gpu/staged/window/cells.hpp>
#include <heddle/gpu/staged/window/tiles.hpp>
#include <heddle/nodes/sparse.hpp>

namespace heddle::detail {

inline constexpr index most_spread_stride = 4;

template <class Window, char A>
struct spread_line {
  using before_type = decltype(at<A>(std::declval<Window>().before));
  static constexpr index window_taps = static_at<decltype(Window::taps), A>;
  static constexpr index stride = static_at<decltype(Window::stride), A>;
  static constexpr index dilation = static_at<decltype(Window::dilation), A>;
  static constexpr bool is_small =
      window_taps > 0 && stride > 0 && dilation > 0 && stride <= most_spread_stride &&
      (stride == 1 || dilation == 1) &&
      greater<index>(dilation, 1) * (greater<index>(window_taps, 1) - 1) < most_tiled_span;
};

/// Along one axis, tap t of the fold is the window y - back + t * gap.
template <class Window, char A>
  requires spread_line<Window, A>::is_small
struct spread_cells : spread_line<Window, A> {
  using line = spread_line<Window, A>;
  static constexpr int phases = line::stride;
  static constexpr int gap = line::dilation;
  static constexpr int reach = gap * (line::window_taps - 1);
  /// A padding that is known leaves the cells aligned, and any other shifts them.
  static constexpr index known = static_value<typename line::before_type>;
  static constexpr bool is_aligned = known != dynamic && known <= reach;
  static constexpr int lead = is_aligned ? static_cast<int>(known) : 0;
  static constexpr int back = (reach - lead) / phases;
  static constexpr int taps = ((back + ((phases - 1 + lead) / phases)) / gap) + 1;

  std::conditional_t<is_aligned, zero, int> shift;

  static spread_cells of([[maybe_unused]] const Window& window) {
    if constexpr (is_aligned) {
      return {};
    } else {
      return {{}, static_cast<int>(index(at<A>(window.before)))};
    }
  }

  /// The window's own tap.
  HEDDLE_DETAIL_INLINE static constexpr int tap_of(int phase, int t) {
    return (phase + lead + (phases * (back - (t * gap)))) / gap;
  }

  HEDDLE_DETAIL_INLINE static constexpr bool meets(int phase, int t) {
    return tap_of(phase, t) >= 0 && tap_of(phase, t) < line::window_taps;
  }
};

/// Reads the columns along these of their axes h, w, r and s, for a cell and a tap of the fold.
template <class Down, class Along, class Sets>
struct spread_map {
  using sets = Sets;
  using uses = joined<plane_taps, plane_axes>;

  zero outside;

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE static auto source(axis<A>, const Point& p, index) {
    constexpr bool is_down = A == 'h' || A == 'r';
    using cells = std::conditional_t<is_down, Down, Along>;
    const int t = get<is_down ? 'r' : 's'>(p);
    if constexpr (A == 'h' || A == 'w') {
      return shifted(get<A>(p), (t * cells::gap) - cells::back);
    } else {
      return cells::tap_of(get<is_down ? row_phase_key : column_phase_key>(p), t);
    }
  }
};

template <class Down, class Along>
struct spread_sum : reduction<summing, dims<plane_taps, Down::taps, Along::taps>> {
  static constexpr kind what = kind::reduction;

  tuple<Down, Along> cells;
};

template <class Down, class Along>
tuple<Down, Along> cells_of(const spread_sum<Down, Along>& policy) {
  return policy.cells;
}

/// Whether some columns are the same for all taps, and so get a tile.
template <class Node>
inline constexpr bool is_tapless_image =
    has_all<typename Node::names, plane_axes> && !has_any<typename Node::names, plane_taps> &&
    !has_known<Node>;

template <class Node>
constexpr bool has_tapless_image() {
  if constexpr (is_tapless_image<Node> || Node::what != kind::elementwise) {
    return is_tapless_image<Node>;
  } else {
    return with_ordinals<Node::arity>(
        []<int... I>(ordinal<I>...) { return (has_tapless_image<child_type<Node, I>>() || ...); });
  }
}

/// Whether the terms are 0 where no window is, since the operands that lack one are.
template <class Node>
constexpr bool is_zero_outside() {
  using policy = typename Node::policy_type;
  if constexpr (is_tapless_image<Node> || Node::what != kind::elementwise) {
    return has_all<typename Node::names, plane_axes> && !is_known<policy>;
  } else if constexpr (std::is_same_v<policy, reshaping>) {
    return is_zero_outside<child_type<Node, 0>>();
  } else if constexpr (std::is_same_v<policy, elementwise<if_winning>>) {
    return is_zero_outside<child_type<Node, 1>>();
  } else if constexpr (requires(policy own) { own.function; }) {
    constexpr zero_with rule = zero_rule<decltype(policy::function)>;
    return (rule != zero_with::none || means<Node, meaning::product>) &&
           with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
             return (
                 (is_zero_outside<child_type<Node, I>>() || (rule == zero_with::first && I > 0)) &&
                 ...);
           });
  } else {
    return false;
  }
}

template <class Down, class Along, class Node>
auto spread_read(const Node& n) {
  using sets = common<typename Node::names, joined<plane_taps, plane_axes>>;
  return index_map_node(spread_map<Down, Along, sets>{}, n.shape, n);
}

template <class Down, class Along, class Node>
auto spread_terms(const Node& n) {
  if constexpr (is_tapless_image<Node>) {
    return with_tile(make_dims<plane_axes>(constant<Down::taps>{}, constant<Along::taps>{}),
                     make_dims<plane_axes>(constant<Down::gap>{}, constant<Along::gap>{}),
                     make_dims<plane_axes>(constant<Down::back>{}, constant<Along::back>{}), n);
  } else if constexpr (is_known<typename Node::policy_type> ||
                       !has_any<typename Node::names, joined<plane_taps, plane_axes>>) {
    return n;
  } else if constexpr (Node::what == kind::elementwise) {
    return with_children(n,
                         [](auto, const auto& child) { return spread_terms<Down, Along>(child); });
  } else {
    return spread_read<Down, Along>(n);
  }
}

/// A user's functor must not see the zeros that stand for windows which do not exist.
template <class Node>
concept is_spread = requires {
  requires Node::policy_type::spreads_taps;
  requires std::is_same_v<typename Node::policy_type::summed, plane_axes>;
  requires spread_line<decltype(Node::policy_type::window), 'h'>::is_small;
  requires spread_line<decltype(Node::policy_type::window), 'w'>::is_small;
  requires has_tapless_image<child_type<Node, 0>>() && !has_users_functor<child_type<Node, 0>>;
};

/// Leads to the last such `col2im` that is evaluated once, at the root's own point.
struct spread_path {
  template <class Node>
  static constexpr int child() {
    int found = -1;
    if constexpr (Node::what == kind::elementwise) {
      for_each_ordinal<Node::arity>([&]<int I>(ordinal<I>) {
        using below = child_type<Node, I>;
        if (below::names::rank == Node::names::rank && leads_there<below>()) found = I;
      });
    }
    return found;
  }

  template <class Node>
  static constexpr bool leads_there() {
    return is_spread<Node> || child<Node>() >= 0;
  }
};

template <class Task>
concept has_spread =
    has_all<typename Task::tree_type::names, plane_axes> && !has_anchor<typename Task::tree_type> &&
    spread_path::leads_there<typename Task::tree_type>();

/// The task with a fold in the place of that `col2im`.
template <has_spread Task>
auto with_spread_folded(const Task& work) {
  const auto& n = staged_part<spread_path>(work.tree);
  const auto& columns = nth<0>(n.children);
  using self = std::remove_cvref_t<decltype(n)>;
  using down = spread_cells<decltype(self::policy_type::window), 'h'>;
  using along = spread_cells<decltype(self::policy_type::window), 'w'>;
  const auto taps = make_dims<plane_taps>(constant<down::taps>{}, constant<along::taps>{});
  const auto folded = [&](const auto& terms) {
    const spread_sum<down, along> sum{
        {taps}, tuple_of(down::of(n.policy.window), along::of(n.policy.window))};
    const auto shape = arrange<joined<typename self::names, plane_taps>>(taps, n.shape);
    return make_task(work.out,
                     with_part<spread_path>(work.tree, make_node<typename self::operand_type>(
                                                           sum, n.shape, reshaped(shape, terms))));
  };
  const auto terms = spread_terms<down, along>(columns);
  if constexpr (is_zero_outside<child_type<self, 0>>()) {
    return folded(terms);
  } else {
    const auto exists =
        spread_read<down, along>(make_node<int>(all_ones{}, arrange<plane_axes>(columns.shape)));
    return folded(make_node<typename child_type<self, 0>::value_type>(
        elementwise<if_winning>{}, columns.shape, exists, terms));
  }
}

}  // namespace heddle::detail
