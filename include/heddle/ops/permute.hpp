// `permute`: the same axes in another order. No data moves, since operands meet by name.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {

/// `x` with its axes in the order `Layout`.
template <detail::literal Layout, detail::shaped X>
auto permute(X&& x) {
  using namespace detail;
  using names = axes_from<Layout>;
  constexpr bool found = finds<names, X>::all;
  constexpr bool sound = found && names::rank == axes_of<X>::rank;
  static_assert(sound || !found, "heddle::permute: name every axis");
  if constexpr (sound && stored<X>) {
    const auto v = as_view(std::forward<X>(x));
    return make_view(v.pointer, arrange<names>(v.shape), arrange<names>(v.strides));
  } else {
    return compose<sound>(
        [&]<class Root>(const Root& root) {
          return make_node<typename Root::operand_type>(reshaping{}, arrange<names>(root.shape),
                                                        root);
        },
        x);
  }
}

}  // namespace heddle
