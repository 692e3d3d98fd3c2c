// A statement that ends in a `concat`, as one for each of its two parts. In one kernel each thread
// would work both out, and neither would get the schedule that suits it.
#pragma once

#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/tuning/map.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/slice_map.hpp>
#include <heddle/plan/joint.hpp>

namespace heddle::detail {

template <class Node>
concept changes_only_form =
    is_conversion<Node> || std::is_same_v<typename Node::policy_type, reshaping>;

template <class Node>
concept is_concat_part = requires { requires Node::policy_type::is_part; };

template <class Node>
const auto& beneath_forms(const Node& n) {
  if constexpr (changes_only_form<Node>) {
    return beneath_forms(nth<0>(n.children));
  } else {
    return n;
  }
}

template <class Node>
using beneath_forms_type =
    std::remove_cvref_t<decltype(beneath_forms(std::declval<const Node&>()))>;

template <class Node>
inline constexpr bool has_arithmetic = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_arithmetic<node<Policy, Value, Shape, Children...>> =
    Policy::what == kind::axis_window ||
    (Policy::what == kind::elementwise && sizeof...(Children) == 2 && floating<strong<Value>>) ||
    (has_arithmetic<Children> || ...);

/// The index map that puts the part `I` of a concatenation in its place.
template <int I, class Tree>
const auto& placed_part(const Tree& tree) {
  return beneath_forms(nth<I + 1>(beneath_forms(tree).children));
}

template <int I, class Tree>
using placed_part_type = std::remove_cvref_t<decltype(placed_part<I>(std::declval<const Tree&>()))>;

/// Copies are as fast in one kernel, and short stretches of the output's fastest axis are faster.
template <class Task>
constexpr bool gains_from_splitting_concat() {
  using tree = typename Task::tree_type;
  if constexpr (beneath_forms_type<tree>::arity == 3 && has_arithmetic<tree> && !has_anchor<tree>) {
    using first = placed_part_type<0, tree>;
    using second = placed_part_type<1, tree>;
    if constexpr (is_concat_part<first> && is_concat_part<second>) {
      constexpr char along = last_letter<typename first::policy_type::sets>;
      return along != inner_axis<typename Task::out_type> ||
             lesser(static_at<typename child_type<first, 0>::shape_type, along>,
                    static_at<typename child_type<second, 0>::shape_type, along>) >=
                 least_concat_part_width;
    }
  }
  return false;
}

/// The part `I`, with the conversions that it meets on its way.
template <int I, class Node>
auto converted_part(const Node& n) {
  if constexpr (is_concat_part<Node>) {
    return nth<0>(n.children);
  } else {
    using value = typename Node::value_type;
    const auto below = converted_part<I>(nth<changes_only_form<Node> ? 0 : I + 1>(n.children));
    if constexpr (std::is_same_v<typename decltype(below)::value_type, value>) {
      return below;
    } else {
      return make_node<value>(elementwise<conversion<value>>{}, below.shape, below);
    }
  }
}

template <class Task>
auto split_concat(const Task& work) {
  const auto task_for = [&]<int I>(ordinal<I>) {
    const auto& placed = placed_part<I>(work.tree);
    using along = typename decltype(placed.policy.before)::names;
    const auto step = uniform_dims<along>(one{});
    const auto shape = updated(work.out.shape, arrange<along>(nth<0>(placed.children).shape));
    return make_task(slice_map{placed.policy.before, step}.viewed("run", work.out, shape),
                     converted_part<I>(work.tree));
  };
  auto steps = tuple_of(task_for(ordinal<0>{}), task_for(ordinal<1>{}));
  return joint_task<decltype(steps)>{steps};
}

}  // namespace heddle::detail
