// For clang-tidy: overloads that win over `run` and `explain`, and do nothing. A file's own code is
// then checked without the planner and the kernels being made for each of its statements.
#pragma once

#include <heddle/core/backend.hpp>
#include <heddle/run/too_deep.hpp>
#include <type_traits>

namespace heddle {

struct plan;

// The real answer would make the plan.
template <detail::executor Executor, class... Statements>
inline constexpr bool detail::have_deep_launch<Executor, Statements...> = false;

template <detail::executor Executor, class... Statements>
  requires detail::shallow_enough<Executor, Statements...> && (sizeof...(Statements) > 0)
void run(const Executor&, const Statements&...) {}

template <detail::executor Executor, class... Statements>
  requires detail::shallow_enough<Executor, Statements...> && (sizeof...(Statements) > 0)
std::enable_if_t<sizeof...(Statements) != 0, plan> explain(
    const Executor&,
    const Statements&...) {  // NOLINT(modernize-use-constraints): it puts off the need for the type
  return {};
}

}  // namespace heddle
