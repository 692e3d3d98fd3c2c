// `select`: fixes the coordinates of some axes, and drops them.
#pragma once

#include <heddle/ops/slice.hpp>

namespace heddle {

/// `x` at these coordinates of the axes.
template <detail::literal Axes, detail::shaped X, detail::integer... Coordinates>
auto select(X&& x, Coordinates... coordinates) {
  using namespace detail;
  using names = axes_from<Axes>;
  if constexpr (finds<names, X>::all) {
    auto shape = shape_of(x);
    const auto chosen = detail::bind<names>(make_list<void>(coordinates...));
    for_each_axis(names{}, [&]<char A>(axis<A>) {
      static_assert(!surely_less<decltype(at<A>(chosen)), zero> &&
                        !surely_less<decltype(at<A>(shape) - one{}), decltype(at<A>(chosen))>,
                    "heddle::select: the coordinate is outside the axis");
      if (at<A>(chosen) < 0 || at<A>(chosen) >= at<A>(shape)) {
        fail("select", "axis ", A, " has extent ", at<A>(shape), ", but the coordinate is ",
             at<A>(chosen));
      }
    });
    using kept = without<typename decltype(shape)::names, names>;
    return sliced("select", std::forward<X>(x), arrange<kept>(shape), chosen, no_dims{});
  } else {
    return mistaken_expression<X>();
  }
}

}  // namespace heddle
