// Goes through the launches of a planned program.
#pragma once

#include <heddle/plan/chain/task.hpp>
#include <heddle/plan/rows/task.hpp>

namespace heddle::detail {

enum class launch_form : std::uint8_t { none, lone_step, chain, rows, joint };

/// A launch of several steps runs at the last of them.
constexpr launch_form form_at(const step_entry* steps, int step) {
  if (steps[step].last != step) return launch_form::none;
  if (steps[step].joint != joining::none) return launch_form::joint;
  if (steps[step].chain >= 0) return launch_form::chain;
  return steps[step].rows >= 0 ? launch_form::rows : launch_form::lone_step;
}

/// The type of what runs at a step, or `void`.
template <class Program, int Step, launch_form = form_at(Program::graph.steps, Step)>
struct launch_at : std::type_identity<void> {};
template <class Program, int Step>
struct launch_at<Program, Step, launch_form::lone_step> : step_task<Program, Step> {};
template <class Program, int Step>
struct launch_at<Program, Step, launch_form::chain> : chain_of<Program, Step> {};
template <class Program, int Step>
struct launch_at<Program, Step, launch_form::rows> : rows_of<Program, Step> {};
template <class Program, int Step>
struct launch_at<Program, Step, launch_form::joint> {
  static constexpr int first = Program::graph.steps[Step].first;
  template <int... I>
  static joint_task<tuple<typename step_task<Program, first + I>::type...>,
                    Program::graph.steps[Step].joint>
      with(std::integer_sequence<int, I...>);
  using type = decltype(with(std::make_integer_sequence<int, Step + 1 - first>{}));
};

template <std::size_t... I, class... Tasks>
tuple<Tasks...> collect_joint(const members<std::index_sequence<I...>, Tasks...>*,
                              const lowering& values, const step_entry* first,
                              const void* const* outputs) {
  return tuple_of(values.task_at<Tasks>(first[I], outputs[greater(first[I].statement, 0)])...);
}

template <class Parts>
bool writes_any(const Parts& parts) {
  bool writes = false;
  for_each_member(parts, [&](const auto& part) { writes = writes || !is_empty(part.out.shape); });
  return writes;
}

template <class Task, class F>
void visit_step([[maybe_unused]] const lowering& values, [[maybe_unused]] const step_entry* steps,
                [[maybe_unused]] int step, [[maybe_unused]] const int* sources,
                [[maybe_unused]] const void* const* outputs, [[maybe_unused]] const F& f) {
  if constexpr (is_chain<Task>) {
    const Task chain = collect_chain<Task>(values, steps + step, outputs);
    if (writes_any(chain.epilogues)) f(chain, step);
  } else if constexpr (is_row_task<Task>) {
    const Task rows = collect_rows<Task>(values, steps + step, sources, outputs);
    if (writes_any(rows.steps)) f(rows, step);
  } else if constexpr (is_joint_task<Task>) {
    constexpr const typename Task::joined_types* types = nullptr;
    const Task joint{collect_joint(types, values, steps + steps[step].first, outputs)};
    if (writes_any(joint.steps)) f(joint, step);
  } else if constexpr (!std::is_void_v<Task>) {
    const Task work = values.task_at<Task>(steps[step], outputs[greater(steps[step].statement, 0)]);
    if (!is_empty(work.out.shape)) f(work, step);
  }
}

/// The vertices that a row launch has as its sources.
template <class Launch>
inline constexpr const int* row_sources = nullptr;
template <class Launch>
  requires is_row_task<typename Launch::type>
inline constexpr const int* row_sources<Launch> = Launch::outline.sources;

template <class Program, class F, int... Step>
void visit_steps(const lowering& values, const void* const* outputs, const F& f,
                 std::integer_sequence<int, Step...>) {
  (visit_step<typename launch_at<Program, Step>::type>(
       values, Program::graph.steps, Step, row_sources<launch_at<Program, Step>>, outputs, f),
   ...);
}

template <std::size_t... I, class... Tasks>
std::array<const void*, sizeof...(I)> output_addresses(
    const members<std::index_sequence<I...>, Tasks...>& tasks) {
  return {&nth<I>(tasks).out...};
}

/// `f(task, step)` for each launch that has anything to write, in order. `step` is the last step of
/// the launch.
template <class Program, class F>
void for_each_task(const Program& source, workspace_map workspace, const F& f) {
  visit_steps<Program>({source.planned(), workspace}, output_addresses(source.tasks()).data(), f,
                       std::make_integer_sequence<int, Program::graph.step_count>{});
}

}  // namespace heddle::detail
