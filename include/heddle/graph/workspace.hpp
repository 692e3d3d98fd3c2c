// Where each cut lies in workspace, and the scratch memory that a schedule needs between its
// launches. Space is used again once its last reader has run.
#pragma once

#include <heddle/core/backend.hpp>
#include <heddle/core/constant.hpp>
#include <span>

namespace heddle::detail {

inline index whole_units(index bytes) {
  constexpr index unit = storage_alignment;
  return checked_product("run", ceil_div(bytes, unit), unit);
}

/// A place in scratch memory, which is null if nothing will be run.
inline void* bytes_on(void* scratch, index offset) {
  return scratch == nullptr ? nullptr : static_cast<unsigned char*>(scratch) + offset;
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
      for (std::size_t j = 0; j < i; ++j) {
        const allotment& held = all[j];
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

/// Each step has two allotments: for its result, if that is a cut, and for its schedule.
struct workspace_map {
  const allotment* parts;
  void* start;  // null if nothing will be run

  [[nodiscard]] void* value(int step) const { return place(2 * step); }
  [[nodiscard]] void* scratch(int step) const { return place((2 * step) + 1); }

  [[nodiscard]] void* place(int part) const {
    return start == nullptr ? nullptr : bytes_on(start, parts[part].offset);
  }
};

template <int Steps>
struct workspace_layout {
  allotment parts[2 * Steps];
  std::size_t bytes = 0;

  /// The result is needed up to the step `last_use`.
  void request_value(int step, index size, int last_use) {
    parts[index{2} * step] = {0, whole_units(size), step, last_use};
  }
  void request_scratch(int step, index size) {
    parts[(2 * step) + 1] = {0, whole_units(size), step, step};
  }

  void settle() { bytes = static_cast<std::size_t>(first_fit(parts)); }

  [[nodiscard]] workspace_map at(void* start) const { return {parts, start}; }
};

}  // namespace heddle::detail
