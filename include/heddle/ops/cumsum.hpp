// `cumsum`: inclusive running sums.
#pragma once

#include <heddle/nodes/sequence.hpp>
#include <heddle/ops/reduce.hpp>

namespace heddle {
namespace detail {

template <class Axes, bool Reversed, class Node>
auto running_sum_node(const Node& x) {
  return make_node<summed_type<typename Node::operand_type>>(running_sum<Axes, Reversed>{}, x.shape,
                                                             x);
}

/// The axes are in the operand's order. A launch takes one, or that along its rows and one more.
template <char First, char... Rest, class Node>
auto running_sums(axes<First, Rest...>, const Node& x) {
  if constexpr (sizeof...(Rest) == 0 ||
                std::is_same_v<axes<Rest...>, axis<last_letter<typename Node::names>>> ||
                std::is_same_v<axes<Rest...>, axis<pixel_row_axis<typename Node::shape_type>>>) {
    return running_sum_node<axes<First, Rest...>, false>(x);
  } else {
    return running_sums(axes<Rest...>{}, running_sum_node<axis<First>, false>(x));
  }
}

template <class Node>
auto running_sums(axes<>, const Node& x) {
  return sum_node<axes<>>(x);
}

template <class Axes, bool Reversed>
auto adjoint(running_sum<Axes, Reversed>, auto, const auto& dy, const auto&...) {
  return running_sum_node<Axes, !Reversed>(dy);
}

}  // namespace detail

/// The sum of each element and all before it, along each of the axes named, or along all. It has
/// the type of `sum`.
template <detail::literal Axes = "", detail::shaped X>
auto cumsum(X&& x) {
  using namespace detail;
  using names = reduced_in<Axes, X>;
  return compose<finds<names, X>::all>(
      []<class Root>(const Root& root) {
        return running_sums(common<typename Root::names, names>{}, root);
      },
      std::forward<X>(x));
}

}  // namespace heddle
