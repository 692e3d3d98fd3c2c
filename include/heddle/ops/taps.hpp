// `taps`: a small filter that is held by value, and so needs no device memory.
#pragma once

#include <array>
#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

template <class Axes, std::size_t Count, class Size, class T>
auto held_taps(const Size& extents, const T* values) {
  static_assert(element<T>, "heddle::taps: the values must be numbers");
  static_assert(Count * sizeof(T) <= 2048,
                "heddle::taps: at most 2048 bytes can be held by value; use a view for more");
  const auto shape = detail::bind<Axes>(extents);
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

template <class Axes, index... Values, class Size>
auto constant_taps(const Size& extents) {
  auto shape = detail::bind<Axes>(extents);
  static_assert(all_fixed<decltype(shape)>, "heddle::taps: constant values need constant extents");
  static_assert(
      static_stride<decltype(shape)>(-1) == sizeof...(Values) || !all_fixed<decltype(shape)>,
      "heddle::taps: the number of constants does not match the extents");
  static_assert(((Values >= INT32_MIN && Values <= INT32_MAX) && ...),
                "heddle::taps: constant values must fit 32 bits");
  check_range<1>("taps", "extent", shape);
  return make_expression(make_node<weak<int>>(
      constant_table<decltype(packed_strides("", shape)), Values...>{}, shape));
}

}  // namespace detail

/// `values` as a packed array of this layout. Like plain numbers, they widen no floating operand.
template <detail::literal Layout, detail::tagged<detail::size_tag> Size, class T, std::size_t Count>
auto taps(const Size& extents, const T (&values)[Count]) {
  return detail::held_taps<detail::axes_from<Layout>, Count>(extents, values);
}

/// The same with values that the compiler knows, so that in a chain zeros and ones cost nothing.
template <detail::literal Layout, detail::tagged<detail::size_tag> Size, std::int64_t... Values>
auto taps(const Size& extents, constant<Values>...) {
  return detail::constant_taps<detail::axes_from<Layout>, Values...>(extents);
}

/// For a list of several types, such as {-0.5, 0, 0.5}.
template <detail::literal Layout, detail::tagged<detail::size_tag> Size, std::size_t Count>
auto taps(const Size& extents, const double (&values)[Count]) {
  return detail::held_taps<detail::axes_from<Layout>, Count>(extents, values);
}

template <detail::literal Layout, detail::tagged<detail::size_tag> Size, class T, std::size_t Count>
auto taps(const Size& extents, const std::array<T, Count>& values) {
  return detail::held_taps<detail::axes_from<Layout>, Count>(extents, values.data());
}

}  // namespace heddle
