// The checks on a program's memory: no write may race with a read or another write, and the
// executor must be able to reach all of it.
#pragma once

#include <array>
#include <heddle/plan/overlap.hpp>
#include <heddle/plan/program.hpp>
#include <span>

namespace heddle::detail {

template <class Program>
auto output_regions(const Program& source) {
  return with_ordinals<Program::task_count>([&]<int... I>(ordinal<I>...) {
    return std::array<region, sizeof...(I)>{region(source.template out<I>().pointer,
                                                   source.template out<I>().shape,
                                                   source.template out<I>().strides)...};
  });
}

template <in_memory Node>
region region_of(const Node& leaf) {
  return {leaf.policy.data, leaf.shape, leaf.policy.strides};
}

inline void check_outputs(std::span<const region> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (const char letter = self_overlap(outputs[i]); letter != '\0') {
      fail("run", "the output of statement ", i + 1, " overlaps itself along axis ", letter);
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (overlap(outputs[j], outputs[i])) {
        fail("run", "the outputs of statements ", j + 1, " and ", i + 1, " overlap");
      }
    }
  }
}

/// `owner` is the statement that may overwrite this input, or -1.
inline void check_input(std::span<const region> outputs, const region& input, int owner) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const bool in_place = std::cmp_equal(i, owner) && identical(outputs[i], input);
    if (!in_place && overlap(outputs[i], input)) {
      fail("run", "the output of statement ", i + 1, " overlaps an input \"", input.letters,
           "\"; it may only be the identical view, reached in its own statement through "
           "elementwise operators alone");
    }
  }
}

template <class Program>
void check_aliases(const Program& source) {
  const auto outputs = output_regions(source);
  check_outputs(outputs);
  source.for_each_input([&](int id, const auto& leaf) {
    check_input(outputs, region_of(leaf), Program::graph.vertices[id].owner);
  });
}

template <class Executor>
void check_reach(const Executor& executor, const char* role, const region& r) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer is only asked about
  if (!r.empty() && !backend<Executor>::reaches(executor, reinterpret_cast<void*>(r.address))) {
    fail("run", "the ", role, " \"", r.letters,
         "\" is in memory that the device cannot reach; copy it to the device first");
  }
}

/// Refuses memory that the executor cannot use, or that lies in the workspace.
template <class Executor, class Program>
void check_memory(const Executor& executor, const Program& source, const void* workspace,
                  std::size_t workspace_bytes) {
  const auto bytes = make_dims<axis<'b'>>(workspace_bytes);
  const auto unit = make_dims<axis<'b'>>(1);
  const region scratch_region(static_cast<const unsigned char*>(workspace), bytes, unit);
  const auto check = [&](const char* role, const region& r) {
    check_reach(executor, role, r);
    if (overlap(scratch_region, r)) {
      fail("run", "the ", role, " \"", r.letters, "\" overlaps the workspace");
    }
  };
  for (const region& output : output_regions(source)) check("output", output);
  source.for_each_input([&](int, const auto& leaf) { check("input", region_of(leaf)); });
}

}  // namespace heddle::detail
