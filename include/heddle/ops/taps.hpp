// `taps`: a small filter that is held by value, and so needs no device memory.
#pragma once

#include <heddle/core/expression.hpp>

namespace heddle {

/// `values` as a packed array of this layout. Like plain numbers, they widen no floating operand.
template <detail::literal Layout, detail::tagged<detail::size_tag> Size, class T = double,
          std::size_t Count>
auto taps(const Size& extents, const T (&values)[Count]) {
  using namespace detail;
  static_assert(element<T>, "heddle::taps: the values must be numbers");
  static_assert(sizeof(values) <= 2048,
                "heddle::taps: at most 2048 bytes can be held by value; use a view for more");
  const auto shape = detail::bind<axes_from<Layout>>(extents);
  check_range<1>("taps", "extent", shape);
  constexpr bool miscounted = []<class Names, detail::index... Static>(dims<Names, Static...>) {
    if constexpr (((Static != dynamic) && ...)) return (1 * ... * Static) != Count;
    return false;
  }(decltype(shape){});
  static_assert(!miscounted, "heddle::taps: the number of values does not match the extents");
  if (std::cmp_not_equal(element_count("taps", shape), Count)) {
    fail("taps", "there are ", Count, " values, but the extents need ",
         element_count("taps", shape));
  }
  auto steps = packed_strides("taps", shape);
  pack<T, Count> held;
  for (std::size_t i = 0; i < Count; ++i) held.values[i] = values[i];
  return make_expression(make_node<std::conditional_t<half_type<T>, T, weak<T>>>(
      table<T, Count, decltype(steps)>{{{held}}, steps}, shape));
}

}  // namespace heddle
