// `softmax`, written in the language.
#pragma once

#include <heddle/ops/annotations.hpp>
#include <heddle/ops/call.hpp>
#include <heddle/ops/let.hpp>
#include <heddle/ops/reduce.hpp>

namespace heddle {
namespace detail {

/// x - shift, never fused with a product that gives x. The largest term would then not leave 0 but
/// its own rounding error, on which `exp` overflows from about x = 2e9.
struct unfused_difference {
  template <class T>
  HEDDLE_DETAIL_INLINE T operator()(T x, T shift) const {
    return rounded_sum(x, -shift);
  }
};

template <>
inline constexpr meaning meaning_of<unfused_difference> = meaning::difference;
template <>
inline constexpr bool gives_nan_for_nan<unfused_difference> = true;
template <>
inline constexpr bool is_constant_in<unfused_difference, 1> = true;

auto adjoint(unfused_difference, ordinal<0>, const auto& dy, const auto&...) { return dy; }

template <class Axes>
struct softmax_over {
  template <class X>
  auto operator()(const X& x) const {
    using real = real_type<typename X::root_type::operand_type>;
    const auto terms = promoted<real>(x);
    // The shift keeps exp from overflowing, and has no effect on the result.
    const auto largest = under_name<'m'>(
        heddle::stop_grad(make_expression(reduction_node<real, seeking<true>, Axes>(terms.root))));
    // Not named: it costs less to compute twice than to store.
    const auto powers =
        heddle::exp(pointwise<real_type, unfused_difference>("softmax", terms, largest));
    return powers * (1 / sum_of<Axes>(powers));
  }
};

}  // namespace detail

/// exp(x) over its sum along the axes named, or along all.
template <detail::literal Axes = "", detail::shaped X>
auto softmax(X&& x) {
  using namespace detail;
  using names = reduced_in<Axes, X>;
  return call_if<finds<names, X>::all>(softmax_over<names>{}, std::forward<X>(x));
}

}  // namespace heddle
