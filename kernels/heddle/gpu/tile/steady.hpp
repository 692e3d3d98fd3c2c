// Does the work on a tree's steady operands before a loop. nvcc takes such work out of a loop only
// up to the loop's first branch, but it does reuse what was done before.
#pragma once

#include <heddle/nodes/elementwise.hpp>

namespace heddle::detail {

template <class Policy>
inline constexpr bool is_step_value = false;
template <int Number>
inline constexpr bool is_step_value<row_value<Number, false>> = true;

template <class Node, class Style>
concept is_steadied_by_leaf =
    has_steady_operand<Node, Style> && is_step_value<typename child_type<Node, 1>::policy_type>;

template <class Node, class Style>
inline constexpr bool has_steady_work = false;
template <class Policy, class Value, class Shape, class... Children, class Style>
inline constexpr bool has_steady_work<node<Policy, Value, Shape, Children...>, Style> =
    is_steadied_by_leaf<node<Policy, Value, Shape, Children...>, Style> ||
    (has_steady_work<Children, Style> || ...);

/// Works out what a tree needs of its steady operands, whose values for the row are in `p`.
template <class Style, class Point, class Policy, class Value, class Shape, class... Children>
HEDDLE_DETAIL_INLINE void do_steady_work([[maybe_unused]] const Point& p,
                                         const node<Policy, Value, Shape, Children...>*) {
#ifdef __CUDA_ARCH__
  using self = node<Policy, Value, Shape, Children...>;
  if constexpr (is_steadied_by_leaf<self, Style>) {
    const auto values = child_type<self, 1>::policy_type::value_at(nullptr, p);
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < greater(lanes_of<std::remove_const_t<decltype(values)>>, 1); ++i)
      asm volatile("" ::"f"(typename steadied<self, Style>::type{}(1.0F, lane(values, i))));
  }
  if constexpr (has_steady_work<self, Style>)
    (do_steady_work<Style>(p, static_cast<const Children*>(nullptr)), ...);
#endif
}

}  // namespace heddle::detail
