// `run` and `eval`.
#pragma once

#include <heddle/run/device_pass.hpp>
#include <heddle/run/too_deep.hpp>

namespace heddle {
namespace detail {

template <class Executor, class X, class Root = decltype(as_expression(std::declval<X&>()).root)>
using evaluated = tensor<typename Root::value_type, hidden<typename Root::shape_type>, Executor>;

/// Another mistake is left to `eval` itself.
template <class Executor, class X>
concept shallow_value =
    mistaken<X> ||
    shallow_enough<Executor, decltype(assign(std::declval<evaluated<Executor, X>&>(),
                                             as_expression(std::declval<const X&>())))>;

}  // namespace detail

/// Carries out the statements, any of which may be a contiguous range of statements. If it throws
/// `error` for a mistake in them, nothing has been written.
template <detail::executor Executor, class... Statements>
  requires detail::shallow_enough<Executor, Statements...>
static void run(const Executor& executor, [[maybe_unused]] const Statements&... statements) {
  using namespace detail;
  if constexpr ((statement_range<Statements> || ...)) {
    run_ranges(in_this_file(executor), statements...);
  } else if constexpr (skips_host_code<Executor, Statements...>) {
    instantiate_kernels<Executor, Statements...>(in_this_file(executor));
  } else {
    run_steps(in_this_file(executor), make_program<Executor>(statements...));
  }
}

template <detail::executor Executor>
// NOLINTNEXTLINE(modernize-avoid-variadic-functions): a pack would be in the trace
static void run(const Executor&, detail::any_statement, ...) {
  static_cast<void>(detail::launch_depth<sizeof(Executor) == 0>{});
}

/// A new tensor with the values and the layout of `x`.
template <detail::executor Executor, detail::shaped X>
  requires detail::shallow_value<Executor, X>
[[nodiscard]] static auto eval(const Executor& executor, const X& x) {
  const auto& e = detail::as_expression(x);
  detail::evaluated<Executor, X> result(executor, e.root.shape);
  run(executor, assign(result, e));
  return result;
}

/// The result must keep its type, so here the last parameter reports, from the caller's line.
template <detail::executor Executor, detail::shaped X>
  requires(!detail::shallow_value<Executor, X>)
detail::evaluated<Executor, X> eval(const Executor&, const X&,
                                    detail::launch_depth<sizeof(Executor) == 0> = {});

}  // namespace heddle
