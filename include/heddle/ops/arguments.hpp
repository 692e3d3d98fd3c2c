// What the ready-made operators do with their arguments first. The checks' messages name that
// operator, and not one of its parts.
#pragma once

#include <heddle/ops/cast.hpp>

namespace heddle::detail {

template <char A, class X>
void require_extent(const char* operation, const char* what, const X& x, index needed) {
  if constexpr (finds<axis<A>, X>::all) {
    const index given = at<A>(shape_of(x));
    if (given != needed)
      fail(operation, "axis ", A, " of ", what, " has extent ", given, ", but needs ", needed);
  }
}

template <char A, class X>
void require_multiple(const char* operation, const char* what, const X& x, index factor) {
  if constexpr (finds<axis<A>, X>::all) {
    const index given = at<A>(shape_of(x));
    if (factor == 0 || given % factor != 0) {
      fail(operation, "axis ", A, " of ", what, " has extent ", given, ", which is no multiple of ",
           factor);
    }
  }
}

inline void require_least(const char* operation, const char* what, index given, index least) {
  if (given < least) fail(operation, what, " is ", given, ", but the least allowed is ", least);
}

/// Refuses an axis d, along which a window would slide too.
template <class X>
void require_flat(const X&) {
  static_assert(!has_axis<X, 'd'>,
                "heddle: this operator is for pictures; rename the axis d, which means depth");
}

/// For an operator whose border is made of the image's own pixels.
template <class X>
void require_pixels(const char* operation, const X& x) {
  require_flat(x);
  require_least(operation, "the image's shorter side",
                lesser<index>(extent<"h">(x), extent<"w">(x)), 1);
}

inline void require_odd(const char* operation, const char* what, index given) {
  if (given < 1 || given % 2 == 0)
    fail(operation, what, " is ", given, ", but it must be odd, and at least 1");
}

inline void require_positive(const char* operation, const char* what, double given) {
  if (!(given > 0)) fail(operation, what, " is ", given, ", but it must be more than 0");
}

inline void require_not_negative(const char* operation, const char* what, double given) {
  if (!(given >= 0)) fail(operation, what, " is ", given, ", but it must be 0 or more");
}

/// Integers as `float`. Their products would wrap, and their sums have 64 bits, which is slow.
template <class X>
auto as_floating(X&& x) {
  if constexpr (std::is_integral_v<typename std::remove_cvref_t<X>::value_type>) {
    return cast<float>(std::forward<X>(x));
  } else {
    return as_expression(std::forward<X>(x));
  }
}

}  // namespace heddle::detail
