// Several statements in one map. A thread works all of them out at its points before it stores any,
// so an operand that they share comes from device memory once.
#pragma once

#include <heddle/gpu/map/choose.hpp>

namespace heddle::detail {

/// Gives its first child's value, and stores its second's. The third is the output as a leaf, so
/// that the schedule minds its layout.
template <class Out>
struct storing_too {
  static constexpr kind what = kind::elementwise;

  Out out;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    const auto given = evaluate(nth<0>(n.children), p);
    const auto stored = evaluate(nth<1>(n.children), p);
    destination_at(n.policy.out, p).store(filled<lanes_of<slot_type<live_key, Point>>>(stored));
    return given;
  }
};

/// The step with this number, whose tree also stores the later ones.
template <int First = 0, class Steps>
auto storing_all(const Steps& steps) {
  const auto& step = nth<First>(steps);
  if constexpr (First + 1 == Steps::count) {
    return step;
  } else {
    using tree = typename nth_type<First, Steps>::tree_type;
    const auto rest = storing_all<First + 1>(steps);
    return make_task(step.out, make_node<typename tree::operand_type>(
                                   storing_too<decltype(rest.out)>{rest.out}, step.tree.shape,
                                   step.tree, rest.tree, memory_node(rest.out)));
  }
}

template <class Steps>
inline constexpr bool may_have_equal_extents = false;
template <class Indices, class First, class... Rest>
inline constexpr bool may_have_equal_extents<members<Indices, First, Rest...>> = [] {
  bool may = sizeof...(Rest) > 0 && !(has_anchor<typename First::tree_type> || ... ||
                                      has_anchor<typename Rest::tree_type>);
  using shape = typename First::out_type::shape_type;
  for_each_axis(typename shape::names{}, [&]<char A>(axis<A>) {
    may = may &&
          !(surely_unequal<decltype(at<A>(shape{})),
                           decltype(at_or<A>(typename Rest::out_type::shape_type{}, index{0}))> ||
            ...);
  });
  return may;
}();

template <class Joint>
concept may_be_congruent = Joint::is_alike && may_have_equal_extents<typename Joint::joined_types>;

/// The map kernel must evaluate each point once, and with the lanes that it stores.
template <class Joint, class Steps = typename Joint::joined_types>
constexpr bool may_share_map() {
  if constexpr (!may_be_congruent<Joint>) {
    return false;
  } else {
    using all = decltype(storing_all(std::declval<Steps>()));
    using blocking = map_blocking<all>;
    return sizeof(all) <= most_joined_bytes &&
           std::is_same_v<pointwise_schedule<all>, map_schedule<all>> && blocking::planes == 1 &&
           !blocking::shares_columns && !blocking::has_whole_form;
  }
}

template <class Steps>
bool have_equal_extents(const Steps& steps) {
  const auto& first = nth<0>(steps).out.shape;
  bool equal = true;
  for_each_member(steps, [&](const auto& step) {
    for_each_axis(typename std::remove_cvref_t<decltype(first)>::names{}, [&]<char A>(axis<A>) {
      equal = equal && index(at<A>(step.out.shape)) == index(at<A>(first));
    });
  });
  return equal;
}

}  // namespace heddle::detail
