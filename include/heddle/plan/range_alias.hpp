// The checks of plan/alias.hpp, for a `run` with any number of statements.
#pragma once

#include <heddle/graph/region_set.hpp>
#include <heddle/plan/alias.hpp>

namespace heddle::detail {

/// Statements count from 1, through all ranges.
struct statement_place {
  index number = 0;
  index in_range = -1;

  [[nodiscard]] std::string name() const {
    if (in_range < 0) return text("statement ", number);
    return text("statement ", number, " (index ", in_range, " of its range)");
  }
};

/// It is a template, so that only a file with a range pays for compiling the search.
template <class Executor>
class run_memory {
 public:
  void reserve(std::size_t regions) { regions_.reserve(regions); }

  /// A program's memory, with the place of each of its statements.
  void add(const site_table& planned, std::span<const region> outputs,
           std::span<const statement_place> places) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (const char letter = self_overlap(outputs[i]); letter != '\0')
        fail("run", "the output of ", places[i].name(), " overlaps itself along axis ", letter);
      regions_.add(outputs[i], true, {places[i]});
    }
    for (int id = 0; id < planned.size(); ++id) {
      if (!planned.reads_memory(id) || planned.g[id].uses == 0) continue;
      const region input = planned.region_at(id);
      const int owner = planned.g[id].owner;
      if (owner < 0 || !identical(outputs[owner], input))
        regions_.add(input, false, {places.size() == 1 ? places[0] : statement_place{}});
    }
  }

  void check_aliases() {
    regions_.for_each_overlap([](const entry& output, const entry& other) {
      if (other.written) {
        const auto [a, b] =
            std::ranges::minmax(output.label, other.label, {}, &statement_place::number);
        fail("run", "the outputs of ", a.name(), " and ", b.name(), " overlap");
      }
      fail("run", "the output of ", output.label.name(), " overlaps ", name_of(other),
           in_place_rule);
    });
  }

  void check_reach(const Executor& executor, const void* workspace, std::size_t bytes) {
    const auto workspace_bytes = static_cast<index>(bytes);
    const index unit = 1;
    const region scratch_region(workspace, 1, "b", &workspace_bytes, &unit);
    allocation last[2];  // of an input and of an output, which the next are often in too
    for (const entry& e : regions_.entries()) {
      allocation& usable = last[int{e.written}];
      if constexpr (requires { backend<Executor>::usable_around; }) {
        if (!usable.has(e.memory.address))
          usable = backend<Executor>::usable_around(executor, e.memory.address);
      }
      if (!usable.has(e.memory.address)) {
        const std::string where = obstacle_of(executor, e.memory);
        if (!where.empty()) fail("run", name_of(e), " is in ", where);
      }
      if (overlap(scratch_region, e.memory)) fail("run", name_of(e), " overlaps the workspace");
    }
  }

  /// `f(region)` for all that is read or written.
  template <class F>
  void for_each_region(const F& f) {
    for (const entry& e : regions_.entries()) f(e.memory);
  }

 private:
  struct label : statement_place {};
  using entry = typename region_set<label>::entry;

  static std::string name_of(const entry& e) {
    return text(e.written ? "the output \"" : "the input \"", e.memory.letters, "\"",
                e.label.number == 0 ? "" : " of " + e.label.name());
  }

  region_set<label> regions_;
};

}  // namespace heddle::detail
