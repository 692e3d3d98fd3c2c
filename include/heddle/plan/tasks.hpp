// Goes through the launches of a planned program.
#pragma once

#include <heddle/plan/chain/task.hpp>

namespace heddle::detail {

/// The type of what runs at a step: `void` for any but the last step of a chain.
template <class Program, int Step, bool InChain = (Program::graph.steps[Step].chain >= 0),
          bool IsLast = Program::graph.steps[Step].last == Step>
struct launch_at : step_task<Program, Step> {};
template <class Program, int Step>
struct launch_at<Program, Step, true, false> : std::type_identity<void> {};
template <class Program, int Step>
struct launch_at<Program, Step, true, true> : chain_of<Program, Step> {};

template <class Task, class F>
void visit_step([[maybe_unused]] const lowering& values, [[maybe_unused]] const step_entry* steps,
                [[maybe_unused]] int step, [[maybe_unused]] const void* const* outputs,
                [[maybe_unused]] const F& f) {
  if constexpr (is_chain<Task>) {
    const Task chain = collect_chain<Task>(values, steps + step, outputs);
    bool writes = false;
    for_each_member(chain.endings,
                    [&](const auto& ending) { writes = writes || !is_empty(ending.out.shape); });
    if (writes) f(chain, step);
  } else if constexpr (!std::is_void_v<Task>) {
    const Task work = values.task_at<Task>(steps[step], outputs[greater(steps[step].statement, 0)]);
    if (!is_empty(work.out.shape)) f(work, step);
  }
}

template <class Program, class F, int... Step>
void visit_steps(const lowering& values, const void* const* outputs, const F& f,
                 std::integer_sequence<int, Step...>) {
  (visit_step<typename launch_at<Program, Step>::type>(values, Program::graph.steps, Step, outputs,
                                                       f),
   ...);
}

template <std::size_t... I, class... Tasks>
std::array<const void*, sizeof...(I)> output_addresses(
    const members<std::index_sequence<I...>, Tasks...>& tasks) {
  return {&nth<I>(tasks).out...};
}

/// `f(task, step)` for each launch that has anything to write, in order. A chain has its last step.
template <class Program, class F>
void for_each_task(const Program& source, workspace_map workspace, const F& f) {
  visit_steps<Program>({source.planned(), workspace}, output_addresses(source.tasks()).data(), f,
                       std::make_integer_sequence<int, Program::graph.step_count>{});
}

}  // namespace heddle::detail
