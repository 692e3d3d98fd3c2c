// `map`: a user's own elementwise function.
#pragma once

#include <heddle/ops/arithmetic.hpp>
#include <string_view>

namespace heddle {
namespace detail {

template <class T>
using argument_type = std::conditional_t<half_type<T>, float, T>;

/// Whether this is a lambda that nvcc would refuse to call from code for both executors.
template <class Functor>
consteval bool is_host_lambda() {
#if defined(__NVCC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
  return std::string_view(__PRETTY_FUNCTION__).find("Functor = lambda [") != std::string_view::npos
#ifdef __CUDACC_EXTENDED_LAMBDA__
         && !__nv_is_extended_host_device_lambda_closure_type(Functor)
#endif
      ;
#else
  return false;
#endif
}

// nvcc only warns of a functor that is not marked for the device, and then leaves the kernel empty.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_error 20011, 20013, 20014, 20015
#endif

template <class Functor>
struct user_function {
  static constexpr bool live_lanes_only = true;

  by_bits<Functor> functor;

  template <class... T>
  HEDDLE_DETAIL_INLINE auto operator()(const T&... x) const {
    return functor.value(convert<argument_type<T>>(x)...);
  }

  bool operator==(const user_function&) const = default;
};

template <class Functor>
inline constexpr wish wish_of<elementwise<user_function<Functor>>> = wish::narrow;

/// A functor's partial derivative in operand `I`, as a functor.
template <class Functor, int I>
struct partial_derivative {
  Functor functor;

  template <class... T>
  HEDDLE_DETAIL_INLINE auto operator()(const T&... x) const {
    if constexpr (requires { functor.derivative(constant<I>{}, x...); }) {
      return functor.derivative(constant<I>{}, x...);
    } else if constexpr (sizeof...(T) == 1 && requires { functor.derivative(x...); }) {
      return functor.derivative(x...);
    } else {
      static_assert(I < 0,
                    "heddle::grad: a functor given to map supplies no derivative of this order");
      return 0;
    }
  }
};

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

}  // namespace detail

/// f(x...) for each element. Half types arrive as `float`. The functor is copied, and its call
/// operator is const and marked `HEDDLE_HOST_DEVICE`. For `grad` it also has `derivative(x)`, or
/// `derivative(constant<I>, x...)` for operand I of several.
template <class Functor, class... X>
  requires detail::operands<X...>
auto map(Functor f, X&&... x) {
  using namespace detail;
  constexpr bool is_plain = std::is_class_v<Functor> && std::is_trivially_copyable_v<Functor>;
  static_assert(is_plain,
                "heddle::map: the functor must be an object that can be copied as bytes; keep only "
                "numbers and pointers in it, and read a table with gather");
  constexpr bool callable =
      std::is_invocable_v<const Functor&,
                          argument_type<typename decltype(as_expression(x).root)::value_type>...>;
  static_assert(
      callable,
      "heddle::map: the functor cannot be called, as a const object, with these operands");
  constexpr bool is_marked = !is_host_lambda<Functor>();
  static_assert(is_marked,
                "heddle::map: give a struct whose call operator is marked HEDDLE_HOST_DEVICE, or "
                "mark the lambda so and build with --extended-lambda");
  return compose<is_plain && callable && is_marked>(
      [&]<class... Nodes>(const Nodes&... roots) {
        // It depends on `Nodes`, or nvcc would check it for a functor that was refused.
        using function = std::enable_if_t<sizeof...(Nodes) != 0, user_function<Functor>>;
        using value = std::remove_cvref_t<decltype(function{{.value = f}}(
            typename Nodes::value_type{}...))>;
        static_assert(element<value>, "heddle::map: the functor must return an element type");
        return elementwise_node<value>("map", function{{.value = f}}, roots...);
      },
      std::forward<X>(x)...);
}

namespace detail {

template <class Functor, int I>
auto adjoint(const user_function<Functor>& f, ordinal<I>, const auto& dy, const auto&,
             const auto&... x) {
  return times(dy, heddle::map(partial_derivative<Functor, I>{f.functor.value}, x...));
}

}  // namespace detail

}  // namespace heddle
