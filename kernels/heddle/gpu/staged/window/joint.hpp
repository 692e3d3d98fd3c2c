// Takes several folds of the same taps in one loop, so that what their terms have in common, such
// as the weights of a bilateral filter, is computed once.
#pragma once

#include <heddle/gpu/staged/window/tiles.hpp>
#include <heddle/gpu/tile/fold.hpp>
#include <heddle/nodes/planes.hpp>
#include <heddle/nodes/window_fold.hpp>

namespace heddle::detail {

inline constexpr int joint_key = first_held_key + 3;
inline constexpr int common_key = first_held_key + 4;

/// A tuple of its children's values.
struct side_by_side {
  static constexpr kind what = kind::elementwise;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return values(n, p, std::make_index_sequence<Node::arity>{});
  }

  template <class Node, class Point, std::size_t... I>
  HEDDLE_DETAIL_INLINE static auto values(const Node& n, const Point& p,
                                          std::index_sequence<I...>) {
    return tuple<decltype(evaluate(nth<I>(n.children), p))...>{
        {evaluate(nth<I>(n.children), p)}...};
  }
};

/// A tuple of the totals of these nodes, whose terms its child gives side by side.
template <class Extents, class... Folds>
struct joint_fold {
  static constexpr kind what = kind::axis_window;
  using summed = plane_taps;
  using touched = summed;

  template <char A>
  [[nodiscard]] constant<static_at<Extents, A>> taps(axis<A>) const {
    return {};
  }

  template <char>
  static constexpr bool shares_work = true;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return planes_at<no_plane, 1>(n, p).values[0];
  }

  template <char A, int Count, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto planes_at(const Node& n, const Point& p) {
    return totals_at<A, Count>(n, p, std::index_sequence_for<Folds...>{});
  }

  template <char A, int Count, class Node, class Point, std::size_t... I>
  HEDDLE_DETAIL_INLINE static auto totals_at(const Node& n, const Point& p,
                                             std::index_sequence<I...>) {
    constexpr int lanes = lanes_along<Point, typename Node::names>;
    pack<tuple<pack<total_type<Folds>, lanes>...>, Count> totals;
    HEDDLE_DETAIL_UNROLL
    for (auto& own : totals.values)
      own = {
          {neutral_lanes<typename Folds::policy_type::operation, total_type<Folds>, lanes>()}...};
    for_each_tap<Extents, child_type<Node, 0>::size * lanes * Count>(p, [&](const auto& q) {
      const auto terms = each_plane<A, Count>::at(nth<0>(n.children), q);
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < Count; ++k)
        (add<Folds>(nth<I>(totals.values[k]), nth<I>(terms.values[k])), ...);
    });
    return totals;
  }

  template <class Fold, class Total, class Terms>
  HEDDLE_DETAIL_INLINE static void add(Total& total, const Terms& terms) {
    total = lanewise(typename Fold::policy_type::operation{}, total,
                     convert_lanes<total_type<Fold>>(terms));
  }
};

template <class Extents, class... Folds>
inline constexpr int terms_in_place<joint_fold<Extents, Folds...>> =
    static_cast<int>(static_stride<Extents>(-1));

template <int Number>
struct joint_total {
  static constexpr kind what = kind::leaf;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    const auto totals = known<joint_key>::value_at(n, p);
    return convert_lanes<typename Node::value_type>(nth<Number>(totals));
  }
};

/// A search that passes no `sharing`, so that each key means one value in all that it finds.
struct among_functions {
  template <class Node, int>
  static constexpr bool leads = Node::what == kind::elementwise && !is_sharing<Node>;
};

/// Folds of tiled windows, with so many rows and columns of taps or, for 0, any.
template <index Rows = 0, index Columns = 0>
struct fold_finder : among_functions {
  template <class Node>
  static constexpr bool finds = requires {
    requires window_terms<typename Node::policy_type>() != 0 && folds_taps_in_place<Node>;
    requires tap_search::count<Node>() != 0;
    requires Rows == 0 || (static_at<decltype(Node::policy_type::extents), 'r'> == Rows &&
                           static_at<decltype(Node::policy_type::extents), 's'> == Columns);
  };
  template <int Number>
  using stand_in = joint_total<Number>;
};

template <class Common>
struct common_finder : among_functions {
  template <class Node>
  static constexpr bool finds = std::is_same_v<Node, Common>;
  template <int>
  using stand_in = known<common_key>;
};

template <class Node, class Terms>
concept is_repeated_in =
    Node::what == kind::elementwise && tap_search::count<Node>() != 0 && can_compare<Node> &&
    (node_search<common_finder<Node>>::template count<Terms>() > 1);

/// A pointer to the largest function of a window that lies within `Node`, and whose type `Terms`
/// has several times; or `nullptr`.
template <class Terms, class Node = Terms>
auto repeated_function() {
  if constexpr (is_repeated_in<Node, Terms>) {
    return static_cast<Node*>(nullptr);
  } else if constexpr (among_functions::leads<Node, 0> && tap_search::count<Node>() != 0) {
    return with_ordinals<Node::arity>([]<int... I>(ordinal<I>...) {
      using found = tuple<decltype(repeated_function<Terms, child_type<Node, I>>())...>;
      constexpr auto size_of = []<class T>(T) {
        if constexpr (std::is_pointer_v<T>) return std::remove_pointer_t<T>::size;
        return 0;
      };
      constexpr int sizes[] = {size_of(nth_type<I, found>{})...};
      return nth_type<std::ranges::max_element(sizes) - sizes, found>{};
    });
  } else {
    return nullptr;
  }
}

template <int Key, class First, class Second>
auto sharing_node(const First& first, const Second& second) {
  return make_node<typename Second::operand_type>(sharing<Key>{}, second.shape, first, second);
}

/// `f(terms)`. Equal types do not prove equal values, so both forms are compiled.
template <class Terms, class F>
bool with_common_part(const Terms& terms, const F& f) {
  using pointer = decltype(repeated_function<Terms>());
  if constexpr (std::is_pointer_v<pointer>) {
    using search = node_search<common_finder<std::remove_pointer_t<pointer>>>;
    const auto& first = search::template found<0>(terms);
    if (with_ordinals<search::template count<Terms>()>([&]<int... I>(ordinal<I>...) {
          return (same_value(first, search::template found<I>(terms)) && ...);
        }))
      return f(sharing_node<common_key>(first, search::with_stand_ins(terms)));
  }
  return f(terms);
}

/// Leads past the values that a tree shares.
struct past_shared {
  template <class Node>
  static constexpr int child() {
    return is_sharing<Node> ? 1 : -1;
  }
};

/// `f(task)`, with its folds joined if it has several like the first.
template <class Task, class F>
bool with_joint_folds(const Task& work, const F& f) {
  using any_fold = node_search<fold_finder<>>;
  const auto& rest = staged_part<past_shared>(work.tree);
  using tree = std::remove_cvref_t<decltype(rest)>;
  if constexpr (has_anchor<typename Task::tree_type> || any_fold::count<tree>() < 2) {
    return f(work);
  } else {
    const auto& first = any_fold::found<0>(rest);
    using extents = decltype(first.policy.extents);
    using alike = node_search<fold_finder<static_at<extents, 'r'>, static_at<extents, 's'>>>;
    const auto folds = with_ordinals<alike::template count<tree>()>(
        [&]<int... I>(ordinal<I>...) { return tuple_of(alike::template found<I>(rest)...); });
    return
        [&]<std::size_t... I, class... Folds>(const members<std::index_sequence<I...>, Folds...>&) {
          const auto shape = joint_shape("window", nth<0>(nth<I>(folds).children).shape...);
          return with_common_part(
              make_node<float>(side_by_side{}, shape, nth<0>(nth<I>(folds).children)...),
              [&](const auto& terms) {
                const auto totals =
                    make_node<float>(joint_fold<extents, Folds...>{}, rest.shape, terms);
                return f(make_task(
                    work.out,
                    with_part<past_shared>(
                        work.tree, sharing_node<joint_key>(totals, alike::with_stand_ins(rest)))));
              });
        }(folds);
  }
}

}  // namespace heddle::detail
