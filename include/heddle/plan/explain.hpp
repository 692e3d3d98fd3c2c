// `explain`: what a `run` would do.
#pragma once

#include <heddle/nodes/contraction.hpp>
#include <heddle/plan/run.hpp>
#include <ostream>
#include <string>
#include <vector>

namespace heddle {

struct plan {
  /// One pass over an output or over a part of the workspace.
  struct step {
    std::string schedule;    ///< "map", "transpose", "stencil", "resample", "reduce" or "scatter"
    std::string tile;        ///< the outputs that one block of threads computes
    std::string unrolled;    ///< the filter size that the code is made for, if there is one
    std::int64_t bytes = 0;  ///< an estimate of the least that must be read and written
    std::int64_t operations = 0;  ///< an estimate of the arithmetic; a multiply-add counts 2
  };

  /// One for each step, or more for a long reduction, a scatter, or too large a grid.
  int launches = 0;
  std::size_t workspace_bytes = 0;
  std::vector<step> steps;

  friend std::ostream& operator<<(std::ostream& to, const plan& p) {
    to << p.launches << (p.launches == 1 ? " launch, " : " launches, ") << p.workspace_bytes
       << " bytes of workspace\n";
    int number = 0;
    for (const step& s : p.steps) {
      to << "  " << ++number << ". " << s.schedule << ", tile " << s.tile;
      if (!s.unrolled.empty()) to << ", unrolled " << s.unrolled;
      to << ", " << s.bytes << " bytes, " << s.operations << " operations\n";
    }
    return to;
  }
};

namespace detail {

struct effort {
  double bytes = 0;
  double operations = 0;
};

template <class Shape>
double volume(const Shape& shape) {
  double count = 1;
  for (int i = 0; i < Shape::rank; ++i) count *= static_cast<double>(shape.values[i]);
  return count;
}

/// How many elements of its first child one element of a node is made of.
template <class Node>
double fan_in([[maybe_unused]] const Node& n) {
  if constexpr (Node::what == kind::contraction) {
    const index channels = n.policy.how.dense ? at_or<'c'>(nth<1>(n.children).shape, 1) : 1;
    const double phases = Node::policy_type::transposed ? volume(n.policy.how.window.stride) : 1;
    return volume(n.policy.how.window.taps) * static_cast<double>(channels) / phases;
  } else if constexpr (Node::what == kind::reduction) {
    return volume(n.policy.extents);
  } else if constexpr (Node::what == kind::scatter) {
    return volume(nth<0>(n.children).shape) / greater(volume(n.shape), 1.0);
  } else if constexpr (Node::what == kind::axis_window || Node::what == kind::banded) {
    return volume(
        tabulate(typename Node::policy_type::summed{}, [&](auto a) { return n.policy.taps(a); }));
  } else {
    return 1;
  }
}

/// Adds what it takes to get `wanted` elements of a node, if none is computed twice.
template <class Node>
void add_effort(effort& total, const Node& n, double wanted) {
  const double count = lesser(wanted, volume(n.shape));
  if constexpr (in_memory<Node>) {
    total.bytes += count * sizeof(typename Node::value_type);
  } else if constexpr (is_costly(Node::what)) {
    total.operations += count * fan_in(n) * (has_filter<Node> ? 2 : 1);
  } else if constexpr (requires { n.policy.function; }) {
    total.operations += count;
  }
  if constexpr (requires { n.policy.reads; }) {
    total.operations += count * (n.policy.reads ? 3 : 1);
    if (!n.policy.reads) return add_effort(total, nth<0>(n.children), count);
  }
  for_each_child(n, [&](auto, const auto& child) { add_effort(total, child, count * fan_in(n)); });
}

/// "3x5" for these taps if they are all constants, and else nothing.
template <class Axes, index... Static>
std::string constant_size(const dims<Axes, Static...>&) {
  if constexpr (((Static == dynamic) || ...)) {
    return {};
  } else {
    return (std::string() + ... + text("x", Static)).substr(1);
  }
}

}  // namespace detail

/// The plan for these statements. It makes the checks that `run` does, but for where the memory is;
/// it runs nothing, and needs no GPU.
template <detail::executor Executor, class... Statements>
[[nodiscard]] plan explain(const Executor& executor, const Statements&... statements) {
  using namespace detail;
  const auto source = make_program(statements...);
  const auto layout = prepare(executor, source);
  plan result;
  result.workspace_bytes = layout.bytes;
  for_each_task(source, layout.at(nullptr), [&](const auto& work, int) {
    effort total{volume(work.out.shape) * sizeof(*work.out.pointer), 0};
    add_effort(total, work.tree, volume(work.out.shape));
    plan::step& step = result.steps.emplace_back();
    step.bytes = convert<std::int64_t>(total.bytes);
    step.operations = convert<std::int64_t>(total.operations);
    result.launches += backend<Executor>::describe(executor, work, step);
  });
  return result;
}

}  // namespace heddle
