// `explain`: what a `run` would do.
#pragma once

#include <cstdlib>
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

/// The cuts that the launch with the last of these steps writes.
template <class Words = std::vector<std::string>>
[[gnu::cold]] Words cuts_of(const site_table& planned, std::span<const step_entry> steps) {
  Words cuts;
  for (const step_entry& step : steps) {
    if (step.last != steps.back().last || step.statement >= 0 || !planned.g[step.id].stored)
      continue;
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

/// The memory that a run's views take. Of those at one address, the largest counts.
class viewed_memory {
 public:
  void add(const region& r) {
    auto bytes = static_cast<double>(r.element_size);
    for (int i = 0; i < r.rank; ++i) bytes *= static_cast<double>(r.extents[i]);
    views_.push({r.address, bytes});
  }

  [[gnu::cold]] double bytes() {
    // std::sort would be compiled anew in each file.
    std::qsort(views_.begin(), views_.size(), sizeof(viewed), [](const void* a, const void* b) {
      const auto address = [](const void* v) { return static_cast<const viewed*>(v)->address; };
      return int{address(a) > address(b)} - int{address(a) < address(b)};
    });
    double total = 0;
    double counted = 0;
    for (int i = 0; i < views_.size(); ++i) {
      if (i > 0 && views_[i].address != views_[i - 1].address) counted = 0;
      total += greater(views_[i].bytes - counted, 0.0);
      counted = greater(counted, views_[i].bytes);
    }
    return total;
  }

 private:
  struct viewed {
    std::uintptr_t address;
    double bytes;
  };

  growing_list<viewed> views_{0};
};

/// Adds a note if the workspace is over four times the run's inputs and outputs, plus 16 MB.
template <class Plan>
[[gnu::cold]] void note_large_workspace(Plan& result, double total) {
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

  /// The step is the last of `so_far`.
  [[gnu::cold, gnu::noinline]] void add(Step& own, const cost_estimate& cost,
                                        const site_table& planned,
                                        std::span<const step_entry> so_far) {
    Step& step = steps[so_far.size() - 1];
    if (step.schedule.empty()) {
      step = std::move(own);
      step.cuts = cuts_of(planned, so_far);
    }
    step.bytes = convert<std::int64_t>(static_cast<double>(step.bytes) + cost.bytes);
    step.operations = convert<std::int64_t>(static_cast<double>(step.operations) + cost.operations);
  }

  [[gnu::cold]] void move_to(plan& result) {
    for (Step& each : steps) {
      if (!each.schedule.empty()) result.steps.push_back(std::move(each));
    }
  }
};

template <class Executor, class Program>
void add_steps(step_list<>& list, const Executor& executor, const Program& source,
               workspace_map workspace) {
  list.steps.resize(Program::graph.step_count);
  for_each_task(source, workspace, [&](const auto& work, int number) {
    plan::step own;
    list.launches += backend<Executor>::describe(executor, work, own);
    list.add(own, cost_of(work), source.planned(), std::span(source.graph.steps, number + 1));
  });
}

inline constexpr auto find_repeats = [](const auto&... statements) {
  return repeats_in(merged(statements.bindings...), statements.work.tree...);
};

template <class Executor, class Program>
[[gnu::cold]] plan explain_program(const Executor& executor, const Program& source,
                                   std::vector<std::string> notes) {
  const auto outputs = source.output_regions();
  viewed_memory viewed;
  check_aliases(source.planned(), outputs, [&](const char*, const region& r) { viewed.add(r); });
  const auto layout = prepare(executor, source);
  step_list<> list;
  add_steps(list, executor, source, layout.at(nullptr));
  plan result{list.launches, layout.bytes, {}, std::move(notes)};
  list.move_to(result);
  note_large_workspace(result, viewed.bytes());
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
    list.move_to(result);
    result.launches += part.launches(list.launches);
    std::ranges::copy(part.notes(find_repeats), std::back_inserter(result.notes));
  });
  viewed_memory viewed;
  memory.for_each_region([&](const region& r) { viewed.add(r); });
  note_large_workspace(result, viewed.bytes());
  return result;
}

}  // namespace detail

/// The plan for these statements. It makes the checks that `run` does, but for where the memory is;
/// it runs nothing, and needs no GPU.
template <detail::executor Executor, class... Statements>
  requires detail::shallow_enough<Executor, Statements...>
[[nodiscard]] static plan explain(const Executor& executor,
                                  [[maybe_unused]] const Statements&... statements) {
  using namespace detail;
  [[maybe_unused]] const auto own = in_this_file(executor);
  if constexpr ((statement_range<Statements> || ...)) {
    return explain_ranges(own, statements...);
  } else if constexpr (skips_host_code<Executor, Statements...>) {
    return {};
  } else {
    return explain_program(own, make_program<Executor>(statements...), find_repeats(statements...));
  }
}

template <detail::executor Executor>
// NOLINTNEXTLINE(modernize-avoid-variadic-functions): a pack would be in the trace
static plan explain(const Executor&, detail::any_statement, ...) {
  static_cast<void>(detail::launch_depth<sizeof(Executor) == 0>{});
  return {};
}

/// The `workspace_bytes` of that plan, without the cost of describing it.
template <detail::executor Executor, class... Statements>
  requires detail::shallow_enough<Executor, Statements...>
[[nodiscard]] static std::size_t workspace_bytes(const Executor& executor,
                                                 [[maybe_unused]] const Statements&... statements) {
  using namespace detail;
  [[maybe_unused]] const auto own = in_this_file(executor);
  if constexpr ((statement_range<Statements> || ...)) {
    using here = std::remove_const_t<decltype(own)>;
    auto parts = (run_parts<here>{own} + ... + statements);
    run_memory<here> memory;
    return parts.check(memory);
  } else if constexpr (skips_host_code<Executor, Statements...>) {
    return 0;
  } else {
    return prepare(own, make_program<Executor>(statements...)).bytes;
  }
}

template <detail::executor Executor>
// NOLINTNEXTLINE(modernize-avoid-variadic-functions): a pack would be in the trace
static std::size_t workspace_bytes(const Executor&, detail::any_statement, ...) {
  static_cast<void>(detail::launch_depth<sizeof(Executor) == 0>{});
  return {};
}

}  // namespace heddle
