// `stop_grad`, `saved` and `materialize`: they change how a value is planned or differentiated.
#pragma once

#include <heddle/nodes/annotation.hpp>
#include <heddle/ops/cast.hpp>

namespace heddle {

/// `x` as a constant: no gradient flows through it.
template <detail::operand X>
auto stop_grad(X&& x) {
  using namespace detail;
  return compose([](const auto& root) { return annotated<note::stopped>(root); },
                 std::forward<X>(x));
}

/// `x`, computed by launches of its own and stored in workspace.
template <detail::shaped X>
auto materialize(X&& x) {
  using namespace detail;
  return compose([](const auto& root) { return annotated<note::materialized>(root); },
                 std::forward<X>(x));
}

/// Reads `values`, which hold the result of `x` from an earlier `run`, and differentiates as `x`.
template <detail::shaped View, detail::shaped X>
auto saved(View&& values, X&& x) {
  using namespace detail;
  constexpr bool is_stored = stored<View>;
  static_assert(is_stored, "heddle::saved: the saved values are a view or a tensor");
  return compose(
      []<class Kept, class Root>(const Kept& kept, const Root& root) {
        static_assert(has_all<typename Kept::names, typename Root::names> &&
                          Kept::names::rank == Root::names::rank,
                      "heddle::saved: the view and the expression must have the same axes");
        const auto shape = meet<typename Root::names>("saved", root.shape, kept.shape);
        // Integers carry no gradient, so they are read as what they stand for.
        using type = typename std::conditional_t<floating<typename Kept::value_type>, Kept,
                                                 Root>::value_type;
        return annotated<note::saved>(reshaped(shape, cast_node<type>(kept)), root);
      },
      std::forward<View>(values), std::forward<X>(x));
}

}  // namespace heddle
