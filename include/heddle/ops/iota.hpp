// `iota`: coordinates as values.
#pragma once

#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

/// Deduced, so that nvcc does not remember the type by a spelling that has the string in it.
template <char A, char... Rest>
coordinate<A> coordinate_along(axes<A, Rest...>) {
  return {};
}

}  // namespace detail

/// 0, 1, ..., n - 1 along one axis: `int32_t` if `n` is an `int` or a constant that fits one, and
/// else `int64_t`.
template <detail::literal Axis, detail::integer Extent>
auto iota(Extent n) {
  using namespace detail;
  using name = axes_from<Axis>;
  static_assert(name::rank == 1, "heddle::iota: name one axis");
  constexpr bool small = fixed<Extent> ? static_value<Extent> <= INT32_MAX
                                       : sizeof(Extent) < 4 || std::is_same_v<Extent, std::int32_t>;
  return make_expression(make_node<std::conditional_t<small, std::int32_t, std::int64_t>>(
      coordinate_along(name{}), checked_shape<name>("iota", n)));
}

}  // namespace heddle
