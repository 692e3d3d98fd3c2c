// What nvcc's pass for the device compiles of a `run`.
//
// That pass instantiates each host function that is called, and spells out its long name, only to
// find the kernels. Checks, descriptions and the collecting of values launch none, so it skips
// them.
#pragma once

#include <heddle/core/backend.hpp>
#include <heddle/plan/tasks.hpp>
#include <heddle/run/accept.hpp>

namespace heddle::detail {

#ifdef __CUDA_ARCH__
inline constexpr bool is_device_pass = true;
#else
inline constexpr bool is_device_pass = false;
#endif

/// Statements that are refused take the usual way, which says why.
template <class Executor, class... Statements>
concept skips_host_code =
    is_device_pass && are_statements<Statements...> && !have_deep_launch<Executor, Statements...>;

template <class Executor, class Task>
void instantiate_launches() {
  if constexpr (!std::is_void_v<Task>)
    static_cast<void>(&backend<Executor>::template execute<Task>);
}

/// Both passes must instantiate the same kernels: those that `execute` reaches for some step.
template <class Executor, class Program, int... Step>
void instantiate_steps(std::integer_sequence<int, Step...>) {
  (instantiate_launches<Executor, typename launch_at<Program, Step>::type>(), ...);
}

template <class Executor, class... Statements, class Here>
void instantiate_kernels(const Here&) {
  if constexpr (has_own_memory<Executor>) {
    using whole = typename program_for<Executor, Statements...>::type;
    instantiate_steps<Here, whole>(std::make_integer_sequence<int, whole::graph.step_count>{});
  }
}

}  // namespace heddle::detail
