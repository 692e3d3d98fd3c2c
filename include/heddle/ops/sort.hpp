// `argsort` and `sort`: ascending and stable, with NaN last. The two zeros are equal.
#pragma once

#include <heddle/nodes/annotation.hpp>
#include <heddle/nodes/sequence.hpp>
#include <heddle/ops/call.hpp>
#include <heddle/ops/scatter_add.hpp>

namespace heddle {
namespace detail {

template <char A, class Node>
auto ordering_node(const char* operation, const Node& x) {
  constexpr index most = index{1} << 30;
  if (const index count = element_count(operation, x.shape); count > most)
    fail(operation, "there are ", count, " elements, but the most is ", most);
  return make_node<std::int32_t>(ordering<A>{}, x.shape, x);
}

template <class Axes, class X>
struct can_sort {
  static_assert(Axes::rank == 1, "heddle: sort along one axis");
  static constexpr bool value = Axes::rank == 1 && finds<Axes, X>::all;
};

}  // namespace detail

/// The positions along an axis that put the elements in order.
template <detail::literal Axis, detail::shaped X>
auto argsort(X&& x) {
  using namespace detail;
  using name = axes_from<Axis>;
  return compose<can_sort<name, X>::value>(
      [](const auto& root) { return ordering_node<letter_at<name, 0>>("argsort", root); },
      std::forward<X>(x));
}

/// The elements in that order. Each one's gradient goes back to where it came from.
template <detail::literal Axis, detail::shaped X>
auto sort(X&& x) {
  using namespace detail;
  using name = axes_from<Axis>;
  return call_if<can_sort<name, X>::value>(
      [](const auto& values) {
        constexpr char letter = letter_at<name, 0>;
        return make_expression(gather_node<letter>(
            values.root, ordering_node<letter>("sort", annotated<note::exact>(values.root)), edge));
      },
      std::forward<X>(x));
}

}  // namespace heddle
