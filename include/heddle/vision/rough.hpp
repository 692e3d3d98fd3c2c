// Powers for colours and weights, which in `float` on a GPU are one instruction each. `log2` takes
// over twenty for its last bits, and `exp2` four for results under 2^-126.
#pragma once

#include <heddle/core/hardware_powers.hpp>
#include <heddle/ops/exponentials.hpp>

namespace heddle::detail {

/// `Exact` is the function of `exp2` or `log2`, and gives the adjoint too.
template <class Exact>
struct rough_function : Exact {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T x) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, float>) {
      return std::is_same_v<Exact, exp2_function> ? hardware_exp2(x) : hardware_log2(x);
    } else
#endif
    {
      return Exact{}(x);
    }
  }
};

template <class X>
auto rough_exp2(const X& x) {
  return pointwise<real_type, rough_function<exp2_function>>("exp2", x);
}

/// For a positive base.
template <class X>
auto rough_power(const X& x, double exponent) {
  return rough_exp2(pointwise<real_type, rough_function<log2_function>>("log2", x) * exponent);
}

}  // namespace heddle::detail
