// `permute`: the same axes in another order. No data moves, since operands meet by name.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

/// `Sound` is as for `compose`.
template <class Axes, bool Sound, class X>
auto permuted(X&& x) {
  if constexpr (Sound && stored<X>) {
    const auto v = as_view(std::forward<X>(x));
    return make_view(v.pointer, arrange<Axes>(v.shape), arrange<Axes>(v.strides));
  } else {
    return compose<Sound>(
        [&]<class Root>(const Root& root) {
          return make_node<typename Root::operand_type>(reshaping{}, arrange<Axes>(root.shape),
                                                        root);
        },
        x);
  }
}

}  // namespace detail

/// `x` with its axes in the order `Layout`.
template <detail::literal Layout, detail::shaped X>
auto permute(X&& x) {
  using namespace detail;
  using names = axes_from<Layout>;
  constexpr bool found = finds<names, X>::all;
  constexpr bool sound = found && names::rank == axes_of<X>::rank;
  static_assert(sound || !found, "heddle::permute: name every axis");
  return permuted<names, sound>(std::forward<X>(x));
}

/// `x` with its axes in the order that `like` has, and any others after. `like` is never read.
template <detail::shaped X, detail::shaped Like>
auto permute_as(X&& x, const Like&) {
  using namespace detail;
  using names = united<common<axes_of<Like>, axes_of<X>>, axes_of<X>>;
  if constexpr (is_expression<std::remove_cvref_t<X>> && std::is_same_v<names, axes_of<X>>) {
    return x;
  } else {
    return permuted<names, true>(std::forward<X>(x));
  }
}

}  // namespace heddle
