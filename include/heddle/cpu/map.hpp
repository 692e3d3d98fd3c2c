// The cpu schedule for a task without an anchor: segments of the output's fastest axis.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/cpu/parallel.hpp>
#include <heddle/geometry/layout.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct host_map {
  static constexpr char inner = inner_axis<typename Task::out_type>;

  // If an input's fastest axis is another, short segments are visited along that axis, so that the
  // cache lines that one of them loads serve the next.
  static constexpr char across = prefers<typename Task::tree_type, inner>.across;
  static constexpr index segment = across == '\0' ? 4096 : 32;
  using last = joined<axis<inner>, axes_if<across != '\0', axis<across>>>;
  using order = joined<without<typename Task::out_type::shape_type::names, last>, last>;

  static void describe(const Task&, plan::step& step) {
    step.schedule = across == '\0' ? "map" : "transpose";
    step.tile = text(segment);
  }

  static void execute(const Task& work, void* = nullptr) {
    auto box = domain_of<order>(work.out);
    fold_into<inner, across>(box, INT64_MAX, memory_node(work.out), work.tree);
    const index width = at<inner>(box);
    box.values[position<order, inner>] = ceil_div(width, segment);
    for_each_in_parallel(box, lesser(width, segment), [&](const pack<index, order::rank>& here) {
      const auto row = point_at(order{}, here);
      const index first = get<inner>(row) * segment;
      write_segment(work, row, first, lesser(first + segment, width));
    });
  }

  template <class Row>
  [[gnu::flatten]] static void write_segment(const Task& work, const Row& row, index first,
                                             index end) {
    for (ramp<index, host_lanes> x{first}; x.base < end; x.base += host_lanes) {
      const auto p =
          with(row, put<inner>(x), put<live_key>(within(x, end)), put<style_key>(host_access{}));
      destination_at(work.out, p).store(evaluate(work.tree, p));
    }
  }
};

/// For the tasks that another schedule is made of.
inline constexpr auto execute_on_host = []<class Task>(const Task& work) {
  host_map<Task>::execute(work);
};

template <class Task>
void describe_on_host(const Task& work, plan::step& step) {
  host_map<Task>::describe(work, step);
}

}  // namespace heddle::detail
