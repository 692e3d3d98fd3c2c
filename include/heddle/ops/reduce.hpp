// `sum`, `mean`, `amax` and `amin`: over the axes named, over all the others, or over all.
#pragma once

#include <heddle/nodes/annotation.hpp>
#include <heddle/nodes/reduction.hpp>
#include <heddle/ops/functions.hpp>

namespace heddle {
namespace detail {

template <class Spelled, class All>
struct chosen_axes : checked_axes<Spelled> {};
template <class All>
struct chosen_axes<axes<>, All> : std::type_identity<All> {};
template <char... A, class All>
struct chosen_axes<axes<'^', A...>, All>
    : std::type_identity<without<All, typename checked_axes<axes<A...>>::type>> {};

/// The axes that a reduction names; or if none, all; or after a `^`, all the others.
template <literal Text, class X>
using reduced_in = typename chosen_axes<spelled<Text>, axes_of<X>>::type;

template <class Axes, class X>
auto sum_of(X&& x) {
  return compose<finds<Axes, X>::all>([](const auto& root) { return sum_node<Axes>(root); },
                                      std::forward<X>(x));
}

template <class Axes, class X>
auto mean_of(const char* operation, X&& x) {
  const auto count = element_count(operation, arrange<common<Axes, axes_of<X>>>(shape_of(x)));
  return sum_of<Axes>(std::forward<X>(x)) / count;
}

template <bool Largest>
struct seeking : extremum<Largest> {
  template <class T>
  HEDDLE_DETAIL_INLINE static T neutral() {
    if constexpr (floating<T>) {
      return Largest ? -infinity<T> : infinity<T>;
    } else {
      return Largest ? lowest<T> : highest<T>;
    }
  }
};

/// An extreme of no terms has no value.
template <class Axes, class Shape>
void require_terms(const char* operation, Axes, const Shape& shape) {
  for_each_axis(Axes{}, [&]<char A>(axis<A>) {
    if (at<A>(shape) == 0) fail(operation, "axis ", A, " has extent 0");
  });
}

template <bool Largest, class Axes, class X>
auto extreme_of(const char* operation, X&& x) {
  return compose<finds<Axes, X>::all>(
      [&]<class Root>(const Root& root) {
        require_terms(operation, Axes{}, root.shape);
        return reduction_node<typename Root::operand_type, seeking<Largest>, Axes>(root);
      },
      std::forward<X>(x));
}

/// The gradient of `y`, which is one of the terms `x`. Those that equal it get equal shares.
template <class Axes, class Dy, class Y, class X>
auto shared_among_ties(const Dy& dy, const Y& y, const X& x) {
  const auto wins = make_expression(annotated<note::exact>(x)) == make_expression(y);
  const auto ties = sum_node<Axes>(wins.root);
  return for_winners(wins, make_expression(dy) / make_expression(ties)).root;
}

template <bool Largest, class Extents>
auto adjoint(const reduction<seeking<Largest>, Extents>&, auto, const auto& dy, const auto& y,
             const auto& x) {
  return shared_among_ties<typename Extents::names>(dy, y, x);
}

}  // namespace detail

/// The sum: in `float` or `double`, or for integers in 64 bits.
template <detail::literal Axes = "", detail::shaped X>
auto sum(X&& x) {
  return detail::sum_of<detail::reduced_in<Axes, X>>(std::forward<X>(x));
}

/// The sum over the number of terms.
template <detail::literal Axes = "", detail::shaped X>
auto mean(X&& x) {
  return detail::mean_of<detail::reduced_in<Axes, X>>("mean", std::forward<X>(x));
}

/// The largest element, or NaN if there is one.
template <detail::literal Axes = "", detail::shaped X>
auto amax(X&& x) {
  using names = detail::reduced_in<Axes, X>;
  return detail::extreme_of<true, names>("amax", std::forward<X>(x));
}

/// The smallest element, or NaN if there is one.
template <detail::literal Axes = "", detail::shaped X>
auto amin(X&& x) {
  using names = detail::reduced_in<Axes, X>;
  return detail::extreme_of<false, names>("amin", std::forward<X>(x));
}

}  // namespace heddle
