// Checks of the ready-made operators' arguments, whose messages name that operator and not one of
// its parts.
#pragma once

#include <heddle/nodes/expression.hpp>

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

}  // namespace heddle::detail
