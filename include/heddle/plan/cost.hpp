// Estimates of the bytes and the arithmetic that a task takes.
#pragma once

#include <heddle/core/growing_list.hpp>
#include <heddle/plan/chain/task.hpp>
#include <heddle/plan/rows/task.hpp>

namespace heddle::detail {

struct cost_estimate {
  double bytes = 0;
  double operations = 0;
};

/// An estimate under way, which counts the bytes of a view once.
struct cost_tally : cost_estimate {
  struct view_bytes {
    const void* data;
    double counted;
  };
  growing_list<view_bytes> read;

  /// The bytes that are counted for a view so far.
  [[gnu::noinline]] double& counted_for(const void* data) {
    for (view_bytes& each : read) {
      if (each.data == data) return each.counted;
    }
    read.push({data, 0});
    return read[read.size() - 1].counted;
  }
};

/// How many elements of its first child one element of a node is made of.
template <class Node>
double fan_in([[maybe_unused]] const Node& n) {
  if constexpr (has_filter<Node> && Node::what != kind::reduction) {
    const index channels = n.policy.how.dense ? at_or<'c'>(nth<1>(n.children).shape, 1) : 1;
    const double phases = Node::policy_type::transposed ? volume(n.policy.how.window.stride) : 1;
    return volume(n.policy.how.window.taps) * static_cast<double>(channels) / phases;
  } else if constexpr (Node::what == kind::reduction) {
    return volume(n.policy.extents);
  } else if constexpr (requires { typename Node::policy_type::map_type; }) {
    return volume(nth<0>(n.children).shape) / greater(volume(n.shape), 1.0);
  } else if constexpr (Node::what == kind::axis_window || Node::what == kind::banded) {
    return volume(
        tabulate(typename Node::policy_type::summed{}, [&](auto a) { return n.policy.taps(a); }));
  } else {
    return 1;
  }
}

template <class Node>
void add_cost(cost_tally& total, const Node& n, double wanted);

template <std::size_t... I, class... Nodes>
void add_costs(cost_tally& total, const members<std::index_sequence<I...>, Nodes...>& nodes,
               double wanted) {
  (add_cost(total, nth<I>(nodes), wanted), ...);
}

/// Adds what it takes to get `wanted` elements of a node, if none is computed twice.
template <class Node>
void add_cost(cost_tally& total, const Node& n, double wanted) {
  const double count = lesser(wanted, volume(n.shape));
  if constexpr (in_memory<Node>) {
    const double bytes = count * sizeof(typename Node::value_type);
    double& counted = total.counted_for(n.policy.data);
    total.bytes += n.policy.data == nullptr
                       ? bytes
                       : greater(bytes - counted, 0.0);  // workspace has no address yet
    counted = greater(counted, bytes);
  } else if constexpr (is_costly(Node::what) || has_filter<Node>) {
    total.operations += count * fan_in(n) * (has_filter<Node> ? 2 : 1);
  } else if constexpr (requires { n.policy.function; }) {
    total.operations += count;
  }
  if constexpr (requires { n.policy.reads; }) {
    total.operations += count * (n.policy.reads ? 3 : 1);
    if (!n.policy.reads) return add_cost(total, nth<0>(n.children), count);
  }
  if constexpr (Node::arity > 0) add_costs(total, n.children, count * fan_in(n));
}

template <class Task>
[[gnu::noinline]] cost_estimate cost_of(const Task& work) {
  cost_tally total;
  const auto add_output = [&](const auto& part) {
    total.bytes += volume(part.out.shape) * sizeof(*part.out.pointer);
    add_cost(total, part.tree, volume(part.out.shape));
  };
  if constexpr (is_chain<Task>) {
    for_each_member(work.stages, [&](const auto& stage) {
      add_cost(total, stage.tree, volume(stage.tree.shape));
    });
    for_each_member(work.sources,
                    [&](const auto& view) { add_cost(total, view, volume(view.shape)); });
    for_each_member(work.epilogues, add_output);
  } else if constexpr (is_row_task<Task>) {
    for_each_member(work.sources,
                    [&](const auto& source) { add_cost(total, source, volume(source.shape)); });
    for_each_member(work.steps, [&](const auto& step) {
      step.stored ? add_output(step) : add_cost(total, step.tree, volume(step.out.shape));
    });
  } else if constexpr (is_joint_task<Task>) {
    for_each_member(work.steps, add_output);
  } else {
    add_output(work);
  }
  return {total.bytes, total.operations};
}

}  // namespace heddle::detail
