// `run` and `eval`.
#pragma once

#include <heddle/run/device_pass.hpp>
#include <heddle/run/ranges.hpp>

namespace heddle {

/// Carries out the statements, any of which may be a contiguous range of statements. If it throws
/// `error` for a mistake in them, nothing has been written.
template <detail::executor Executor, class... Statements>
  requires(!detail::have_deep_launch<Executor, Statements...>)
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

/// It only explains a mistake. A compiler's trace would spell out the statements' types.
template <detail::executor Executor>
// NOLINTNEXTLINE(modernize-avoid-variadic-functions): a pack would be in the trace
static void run(const Executor&, detail::any_statement, ...) {
  static_cast<void>(detail::launch_depth<sizeof(Executor) == 0>{});
}

/// A new tensor with the values and the layout of `x`.
template <detail::executor Executor, detail::shaped X>
[[nodiscard]] static auto eval(const Executor& executor, const X& x) {
  const auto& e = detail::as_expression(x);
  using root = decltype(e.root);
  tensor<typename root::value_type, detail::hidden<typename root::shape_type>, Executor> result(
      executor, e.root.shape);
  run(executor, assign(result, e));
  return result;
}

}  // namespace heddle
