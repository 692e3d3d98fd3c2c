// `broadcast`: repeats a value along new axes.
#pragma once

#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/expression.hpp>

namespace heddle {

/// `x`, which may be a number, with new axes before its own.
template <detail::literal Axes, detail::operand X, detail::tagged<detail::size_tag> Size>
auto broadcast(X&& x, const Size& extents) {
  using namespace detail;
  using names = axes_from<Axes>;
  const auto added = detail::bind<names>(extents);
  check_range<0>("broadcast", "extent", added);
  return compose(
      [&]<class Root>(const Root& root) {
        static_assert(!has_any<typename Root::names, names>,
                      "heddle::broadcast: the operand already has that axis");
        return make_node<typename Root::operand_type>(
            reshaping{}, arrange<united<names, typename Root::names>>(added, root.shape), root);
      },
      std::forward<X>(x));
}

}  // namespace heddle
