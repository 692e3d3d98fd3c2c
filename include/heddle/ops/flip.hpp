// `flip`: reverses axes.
#pragma once

#include <heddle/ops/slice.hpp>

namespace heddle {

/// result[i] = x[extent - 1 - i] on each of the axes.
template <detail::literal Axes, detail::shaped X>
auto flip(X&& x) {
  using namespace detail;
  using names = axes_from<Axes>;
  if constexpr (finds<names, X>::all) {
    auto shape = shape_of(x);
    const auto last = tabulate(names{}, [&]<char A>(axis<A>) { return at<A>(shape) - one{}; });
    return sliced("flip", std::forward<X>(x), shape, last, uniform_dims<names>(constant<-1>{}));
  } else {
    return mistaken_expression<X>();
  }
}

}  // namespace heddle
