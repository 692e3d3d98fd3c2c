// Where each cut lies in workspace, and the scratch memory that a schedule needs between its
// launches. Space is used again once its last reader has run.
#pragma once

#include <array>
#include <heddle/core/backend.hpp>
#include <heddle/plan/program.hpp>
#include <span>

namespace heddle::detail {

inline index whole_units(index bytes) {
  constexpr index unit = storage_alignment;
  return checked_product("run", ceil_div(bytes, unit), unit);
}

/// What a schedule asks for, if it needs any.
template <class Schedule, class... Arguments>
index scratch_bytes([[maybe_unused]] const Arguments&... arguments) {
  if constexpr (requires { Schedule::scratch_bytes(arguments...); })
    return Schedule::scratch_bytes(arguments...);
  return 0;
}

struct allotment {
  index offset = 0;
  index bytes = 0;
  int first_use = 0;
  int last_use = -1;
};

/// Gives each the lowest offset that is free when it is first used, and returns the bytes needed in
/// all. They are in the order of their first uses.
inline index first_fit(std::span<allotment> all) {
  index total = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    allotment& wanted = all[i];
    index end = wanted.bytes;
    for (bool moved = wanted.bytes != 0; moved;) {
      moved = false;
      for (const allotment& held : all.first(i)) {
        if (held.last_use >= wanted.first_use && held.offset < end &&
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
class workspace_layout {
 public:
  /// Notes what a step needs: for its result, if that is a cut, and for its schedule.
  void request(int step, index value_bytes, index scratch_bytes) {
    const step_entry entry = Program::graph.steps[step];
    if (entry.statement < 0) {
      parts_[slot(step)] = {0, whole_units(value_bytes), step,
                            Program::graph.vertices[entry.id].last_use};
    }
    parts_[slot(step) + 1] = {0, whole_units(scratch_bytes), step, step};
  }

  void settle() { bytes_ = static_cast<std::size_t>(first_fit(parts_)); }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] void* value(void* start, int step) const { return place(start, slot(step)); }
  [[nodiscard]] void* scratch(void* start, int step) const { return place(start, slot(step) + 1); }

 private:
  static constexpr std::size_t slot(int step) { return 2 * static_cast<std::size_t>(step); }

  [[nodiscard]] void* place(void* start, std::size_t part) const {
    return start == nullptr ? nullptr : static_cast<unsigned char*>(start) + parts_[part].offset;
  }

  std::array<allotment, std::size_t{2} * Program::graph.step_count> parts_;
  std::size_t bytes_ = 0;
};

}  // namespace heddle::detail
