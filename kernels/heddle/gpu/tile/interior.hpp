// The interior of a stage: the outputs that meet no border, and so need no test.
#pragma once

#include <heddle/nodes/contraction.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <utility>

namespace heddle::detail {

/// Whether a tree must not be evaluated outside its extents, or reads a padding that no tile has.
template <class Node>
constexpr bool minds_borders(bool in_plane = false) {
  using policy = typename Node::policy_type;
  in_plane = in_plane || has_any<typename Node::names, plane_axes>;
  if constexpr (Node::what == kind::contraction) {
    return !is_held<child_type<Node, 0>>;
  } else if constexpr (in_memory<Node> || is_users_own<policy> || requires { policy::is_source; }) {
    return in_plane;
  } else {
    return with_ordinals<Node::arity>([&]<int... I>(ordinal<I>...) {
      return (minds_borders<child_type<Node, I>>(in_plane && Node::what != kind::elementwise) ||
              ...);
    });
  }
}

/// Whether a node only shifts its child, but for a border around h and w.
template <class Node>
concept only_pads = requires { requires Node::policy_type::pads; } &&
                    has_all<plane_axes, typename Node::policy_type::touched>;

/// The first and the end of the interior along `A`.
template <char A, class Node>
std::pair<index, index> unpadded_range(const Node& n) {
  std::pair<index, index> range{0, at<A>(n.shape)};
  if constexpr (only_pads<Node> || Node::what == kind::contraction) {
    auto [first, end] = unpadded_range<A>(nth<0>(n.children));
    if constexpr (only_pads<Node>) {
      first += at_or<A>(n.policy.before, 0);
      end += at_or<A>(n.policy.before, 0);
    } else if constexpr (is_held<child_type<Node, 0>>) {
      return range;
    } else {
      using line = typename Node::policy_type::template line<A>;
      first = line::first_reading(n.policy.how.window, first);
      end = line::end_reading(n.policy.how.window, end);
    }
    range = {greater(first, range.first), lesser(end, range.second)};
  }
  return range;
}

/// The node under any borders.
template <class Node>
HEDDLE_DETAIL_INLINE const auto& unpadded(const Node& n) {
  if constexpr (only_pads<Node>) {
    return unpadded(nth<0>(n.children));
  } else {
    return n;
  }
}

template <class Node>
using unpadded_type = std::remove_cvref_t<decltype(unpadded(std::declval<Node>()))>;

/// `f(node, point)` for what lies beneath a node's borders, at points of its interior.
template <class Node, class Point, class F>
HEDDLE_DETAIL_INLINE auto visit_inside(const Node& n, const Point& p, const F& f) {
  if constexpr (only_pads<Node>) {
    const auto& before = n.policy.before;
    return visit_inside(nth<0>(n.children),
                        with(p, put<'h'>(shifted(get<'h'>(p), -at_or<'h'>(before, zero{}))),
                             put<'w'>(shifted(get<'w'>(p), -at_or<'w'>(before, zero{})))),
                        f);
  } else {
    return f(n, p);
  }
}

/// A node's value at points of its interior.
template <class Node, class Point>
HEDDLE_DETAIL_INLINE auto evaluate_inside(const Node& n, const Point& p) {
  return visit_inside(n, p, [](const auto& below, const auto& q) { return evaluate(below, q); });
}

}  // namespace heddle::detail
