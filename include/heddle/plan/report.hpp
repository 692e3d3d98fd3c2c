// What `explain` reports, and each schedule fills in.
#pragma once

#include <cstdint>
#include <heddle/core/dims.hpp>
#include <string>
#include <vector>

namespace heddle {

struct plan {
  /// One pass over some outputs or parts of the workspace.
  struct step {
    /// "map", "transpose", "pixels", "samples", "bundles", "strips", "stencil", "chain", "lines",
    /// "window", "gemm", "resample", "reduce", "rows", "scatter", "scan" or "sort"
    std::string schedule;
    std::string tile;               ///< the outputs that one block of threads computes
    std::string unrolled;           ///< the filter size that the code is made for, if there is one
    std::string instructions;       ///< those of the tensor cores, if it uses any
    std::int64_t bytes = 0;         ///< an estimate of the least that must be read and written
    std::int64_t operations = 0;    ///< an estimate of the arithmetic; a multiply-add counts 2
    std::vector<std::string> cuts;  ///< each value that it leaves in workspace, and why
  };

  /// One for each step, or more for a long reduction, a scatter, or too large a grid.
  int launches = 0;
  std::size_t workspace_bytes = 0;
  std::vector<step> steps;
  /// Each costly value that is computed twice for want of a name, and a very large workspace.
  std::vector<std::string> notes;

  template <class Traits>
  friend detail::text_stream<Traits>& operator<<(detail::text_stream<Traits>& to, const plan& p) {
    to << p.launches << (p.launches == 1 ? " launch, " : " launches, ") << p.workspace_bytes
       << " bytes of workspace\n";
    int number = 0;
    for (const step& s : p.steps) {
      to << "  " << ++number << ". " << s.schedule << ", tile " << s.tile;
      if (!s.unrolled.empty()) to << ", unrolled " << s.unrolled;
      if (!s.instructions.empty()) to << ", by " << s.instructions;
      to << ", " << s.bytes << " bytes, " << s.operations << " operations\n";
      for (const std::string& cut : s.cuts) to << "     cut: " << cut << '\n';
    }
    for (const std::string& note : p.notes) to << "  note: " << note << '\n';
    return to;
  }
};

namespace detail {

/// "3x5" for these taps if they are all constants, and else nothing.
template <class Axes, index... Static>
std::string constant_size(const dims<Axes, Static...>&) {
  if constexpr (!all_fixed<dims<Axes, Static...>>) {
    return {};
  } else {
    return (std::string() + ... + text("x", Static)).substr(1);
  }
}

}  // namespace detail
}  // namespace heddle
