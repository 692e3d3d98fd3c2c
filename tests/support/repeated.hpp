// Builds deep expressions.
#pragma once

namespace test {

// `f` of `f` of ... `x`. It halves, so that it adds little to the templates that nest.
template <int Times, class F, class X>
auto repeated(const F& f, const X& x) {
  if constexpr (Times == 1) {
    return f(x);
  } else {
    return repeated<Times / 2>(f, repeated<Times - (Times / 2)>(f, x));
  }
}

}  // namespace test
