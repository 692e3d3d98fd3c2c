// `permute`: the same axes in another order. No data moves, since operands meet by name.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {

/// `x` with its axes in the order `Layout`.
template <detail::literal Layout, detail::shaped X>
auto permute(X&& x) {
  using namespace detail;
  auto shape = shape_of(x);
  using names = axes_in<Layout, decltype(shape)>;
  static_assert(names::rank == decltype(shape)::rank, "heddle::permute: name every axis");
  if constexpr (stored<X>) {
    const auto v = as_view(std::forward<X>(x));
    return make_view(v.pointer, arrange<names>(shape), arrange<names>(v.strides));
  } else {
    return compose(
        [&]<class Root>(const Root& root) {
          return make_node<typename Root::operand_type>(reshaping{}, arrange<names>(shape), root);
        },
        x);
  }
}

}  // namespace heddle
