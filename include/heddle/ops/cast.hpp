// `cast`: changes the element type.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

template <class To, class Node>
auto cast_node(const Node& x) {
  if constexpr (std::is_same_v<typename Node::operand_type, To>) {
    return x;
  } else {
    return make_node<To>(elementwise<conversion<To>>{}, x.shape, x);
  }
}

template <class To>
auto adjoint(conversion<To>, auto, const auto& dy, const auto&...) {
  return dy;
}

}  // namespace detail

/// `x` as `To`. It rounds to nearest with ties to even; an integer saturates, and NaN gives it 0.
template <class To, detail::operand X>
auto cast(X&& x) {
  static_assert(detail::element<To>,
                "heddle: elements are float, double, __half, __nv_bfloat16, integers or bool");
  return detail::compose([](const auto& root) { return detail::cast_node<To>(root); },
                         std::forward<X>(x));
}

}  // namespace heddle
