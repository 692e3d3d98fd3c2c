// `explain`: what a `run` would do.
#pragma once

#include <heddle/nodes/contraction.hpp>
#include <heddle/plan/cost.hpp>
#include <heddle/plan/repeats.hpp>
#include <heddle/plan/report.hpp>
#include <heddle/run/run.hpp>
#include <string>
#include <vector>

namespace heddle {
namespace detail {

inline const char* reason_text(cut_reason reason) {
  switch (reason) {
    case cut_reason::asked:
      return "materialize asks for it";
    case cut_reason::compared:
      return "a gradient compares it, so all its uses must round alike";
    case cut_reason::shared:
      return "it is named, not cheap, and needed at different points or by different launches";
    case cut_reason::repeated:
      return "its user would compute each element many times over";
    case cut_reason::normalised:
      return "tensor cores read it from memory, and the launch of its rows can write it";
    case cut_reason::in_words:
      return "in a launch of its own it takes several narrow pixels at a time";
    case cut_reason::second_anchor:
      return "its user's launch has a filter or a long sum already, and no chain can hold both";
    case cut_reason::too_large:
      return "a longer chain's tiles would not fit shared memory";
    case cut_reason::slower:
      return "a longer chain's halos would cost more than a trip through memory";
    default:
      return "it comes from a filter or a long sum, and its user does not read it tile by tile";
  }
}

/// The cuts that the launch with this last step writes.
template <class Program>
std::vector<std::string> cuts_of(const Program& source, int last) {
  const site_table planned = source.planned();
  std::vector<std::string> cuts;
  for (const step_entry& step : std::span(source.graph.steps, last + 1)) {
    if (step.last != last || step.statement >= 0 || !planned.g[step.id].stored) continue;
    const auto extent = [&](int i) { return planned.extent_at(step.id, i); };
    cuts.push_back(text(shape_text(planned.sites[step.id].letters, extent), ", because ",
                        reason_text(planned.g[step.id].reason)));
  }
  return cuts;
}

template <class Bindings, class... Trees>
std::vector<std::string> repeats_in(const Bindings& bindings, const Trees&... trees) {
  repeat_finder<> finder;
  for_each_member(bindings, [&](const auto& named) { finder.add(named.value); });
  (finder.add(trees), ...);
  return finder.notes();
}

/// Adds a note if the workspace is over four times the run's inputs and outputs, plus 16 MB.
template <class Regions>
void note_large_workspace(plan& result, Regions regions) {
  std::ranges::sort(regions, {}, &region::address);
  double total = 0;
  double counted = 0;  // of the views at one address, the largest counts
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const region& r = regions[i];
    const auto bytes = std::accumulate(r.extents, r.extents + r.rank,
                                       static_cast<double>(r.element_size), std::multiplies{});
    if (i > 0 && r.address != regions[i - 1].address) counted = 0;
    total += greater(bytes - counted, 0.0);
    counted = greater(counted, bytes);
  }
  if (static_cast<double>(result.workspace_bytes) <= (4 * total) + 16e6) return;
  result.notes.push_back(text("the workspace is far larger than the ", convert<index>(total),
                              " bytes of inputs and outputs; the cuts say what it holds"));
}

/// The steps of programs of one type. The first that has a step describes it, and all add to its
/// bytes and operations.
template <class Step = plan::step>
struct step_list {
  std::vector<Step> steps;  // by their numbers; one that never runs has no schedule
  int launches = 0;

  void append_to(plan& result) const {
    for (const Step& each : steps) {
      if (!each.schedule.empty()) result.steps.push_back(each);
    }
  }
};

template <class Executor, class Program>
void add_steps(step_list<>& list, const Executor& executor, const Program& source,
               workspace_map workspace) {
  list.steps.resize(Program::graph.step_count);
  for_each_task(source, workspace, [&](const auto& work, int number) {
    plan::step own;
    own.cuts = cuts_of(source, number);
    list.launches += backend<Executor>::describe(executor, work, own);
    plan::step& step = list.steps[number];
    if (step.schedule.empty()) step = std::move(own);
    const cost_estimate total = cost_of(work);
    step.bytes = convert<std::int64_t>(static_cast<double>(step.bytes) + total.bytes);
    step.operations =
        convert<std::int64_t>(static_cast<double>(step.operations) + total.operations);
  });
}

inline constexpr auto find_repeats = [](const auto&... statements) {
  return repeats_in(merged(statements.bindings...), statements.work.tree...);
};

template <class Executor, class Program>
plan explain_program(const Executor& executor, const Program& source,
                     std::vector<std::string> notes) {
  const auto outputs = source.output_regions();
  std::vector<region> regions;
  check_aliases(source.planned(), outputs,
                [&](const char*, const region& r) { regions.push_back(r); });
  const auto layout = prepare(executor, source);
  step_list<> list;
  add_steps(list, executor, source, layout.at(nullptr));
  plan result{list.launches, layout.bytes, {}, std::move(notes)};
  list.append_to(result);
  note_large_workspace(result, std::move(regions));
  return result;
}

template <class Executor, class... Arguments>
plan explain_ranges(const Executor& executor, const Arguments&... arguments) {
  auto parts = (run_parts<Executor>{executor} + ... + arguments);
  run_memory<Executor> memory;
  plan result;
  result.workspace_bytes = parts.check(memory);
  parts.for_each([&](auto& part) {
    step_list<> list;
    part.for_each_program([&](const auto& source, const auto& layout) {
      add_steps(list, executor, source, layout.at(nullptr));
    });
    list.append_to(result);
    result.launches += part.launches(list.launches);
    std::ranges::copy(part.notes(find_repeats), std::back_inserter(result.notes));
  });
  std::vector<region> regions;
  memory.for_each_region([&](const region& r) { regions.push_back(r); });
  note_large_workspace(result, std::move(regions));
  return result;
}

}  // namespace detail

/// The plan for these statements. It makes the checks that `run` does, but for where the memory is;
/// it runs nothing, and needs no GPU.
template <detail::executor Executor, class... Statements>
[[nodiscard]] static plan explain(const Executor& executor, const Statements&... statements) {
  using namespace detail;
  if constexpr ((statement_range<Statements> || ...)) {
    return explain_ranges(in_this_file(executor), statements...);
  } else {
    const auto source = make_program<Executor>(statements...);
    return explain_program(in_this_file(executor), source, find_repeats(statements...));
  }
}

/// The `workspace_bytes` of that plan, without the cost of describing it.
template <detail::executor Executor, class... Statements>
[[nodiscard]] static std::size_t workspace_bytes(const Executor& executor,
                                                 const Statements&... statements) {
  using namespace detail;
  const auto own = in_this_file(executor);
  if constexpr ((statement_range<Statements> || ...)) {
    using here = std::remove_const_t<decltype(own)>;
    auto parts = (run_parts<here>{own} + ... + statements);
    run_memory<here> memory;
    return parts.check(memory);
  } else {
    return prepare(own, make_program<Executor>(statements...)).bytes;
  }
}

}  // namespace heddle
