// Where each cut lies in workspace. Its space is used again once its last reader has run.
#pragma once

#include <array>
#include <heddle/core/backend.hpp>
#include <heddle/plan/program.hpp>

namespace heddle::detail {

struct allotment {
  index offset = 0;
  index bytes = 0;
  int last_use = -1;
};

/// Gives each step the lowest offset that is free when it runs, and returns the bytes needed in
/// all.
inline index first_fit(allotment* steps, int count) {
  index total = 0;
  for (int step = 0; step < count; ++step) {
    allotment& wanted = steps[step];
    index end = wanted.bytes;
    for (bool moved = wanted.bytes != 0; moved;) {
      moved = false;
      for (int earlier = 0; earlier < step; ++earlier) {
        const allotment& held = steps[earlier];
        if (held.last_use >= step && held.offset < end &&
            wanted.offset < held.offset + held.bytes) {
          wanted.offset = held.offset + held.bytes;
          end = checked_sum("run", wanted.offset, wanted.bytes);
          moved = true;
        }
      }
    }
    total = greater(total, end);
  }
  return total;
}

template <class Program>
struct workspace_layout {
  std::array<allotment, Program::graph.step_count> steps;
  std::size_t bytes = 0;

  explicit workspace_layout([[maybe_unused]] const Program& source) {
    for_each_ordinal<Program::graph.step_count>([&]<int Step>(ordinal<Step>) {
      constexpr step_entry entry = Program::graph.steps[Step];
      if constexpr (entry.statement < 0) {
        const auto& value = source.template node_at<entry.id>();
        using type = typename std::remove_cvref_t<decltype(value)>::value_type;
        constexpr index unit = storage_alignment;
        steps[Step].bytes =
            checked_product("run", ceil_div(byte_count<type>("run", value.shape), unit), unit);
        steps[Step].last_use = Program::graph.vertices[entry.id].last_use;
      }
    });
    bytes = static_cast<std::size_t>(first_fit(steps.data(), Program::graph.step_count));
  }
};

}  // namespace heddle::detail
