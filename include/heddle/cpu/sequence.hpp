// The cpu schedules for running sums and orderings.
#pragma once

#include <algorithm>
#include <heddle/core/long_sum.hpp>
#include <heddle/cpu/map.hpp>
#include <heddle/geometry/ordering.hpp>
#include <heddle/geometry/scan.hpp>

namespace heddle::detail {

/// A line at a time, with lanes along another axis. Of two axes, the first is summed into scratch
/// memory.
template <class Task>
struct host_scan {
  using anchor = anchor_type<Task>;
  using total = typename anchor::value_type;
  using summed = typename anchor::policy_type::touched;

  static index scratch_bytes(const Task& work) {
    return summed::rank == 1 ? 0 : byte_count<total>("run", anchor_of(work).shape);
  }

  static void describe(const Task&, plan::step& step) {
    step.schedule = "scan";
    step.tile = text(host_lanes);
  }

  static void execute(const Task& work, [[maybe_unused]] void* scratch) {
    const auto s = scanning_of<typename anchor_type<Task>::value_type>(work);
    constexpr bool reversed = anchor::policy_type::reversed;
    if constexpr (summed::rank == 1) {
      along<last_letter<summed>>(s);
    } else {
      const auto between = packed_view("run", static_cast<total*>(scratch), anchor_of(work).shape);
      along<letter_at<summed, 0>>(
          make_scanning<total, reversed>(storing_into<typename anchor::names>(between), s.input));
      along<last_letter<summed>>(make_scanning<total, reversed>(s.end, memory_node(between)));
    }
  }

 private:
  template <char A, class Scanning>
  static void along(const Scanning& s) {
    using others = joined<axis<no_axis>, without<typename Scanning::names, axis<A>>>;
    constexpr char inner = last_letter<others>;
    constexpr int lanes = A == last_letter<typename Scanning::names> ? 1 : host_lanes;
    auto box = domain_of<others>(s.input);
    const index width = at<inner>(box);
    const index length = at<A>(s.input.shape);
    box.values[others::rank - 1] = ceil_div<index>(width, lanes);
    for_each_in_parallel(box, length * lanes, [&](const auto& here) {
      const auto line = point_at(others{}, here);
      const ramp<index, lanes> x{get<inner>(line) * lanes};
      long_sum<pack<total, lanes>> sum;
      for (index i = 0; i < length; ++i) {
        const auto p = flat_with(line, put<inner>(x), put<A>(s.in_turn(i, length)),
                                 put<style_key>(host_access{}));
        sum.add(s.terms_at(p, within(x, width)));
        s.store(p, within(x, width), sum.value());
        if (i % most_run_terms == most_run_terms - 1) sum.end_run();
      }
    });
  }
};

template <class Task>
struct host_ordering {
  static index scratch_bytes(const Task& work) {
    return ordering_steps(work, nullptr).scratch_bytes();
  }

  static void describe(const Task& work, plan::step& step) {
    describe_on_host(ordering_steps(work, nullptr).final_task(), step);
    step.schedule = "sort";
  }

  static void execute(const Task& work, void* scratch) {
    ordering_steps(work, scratch).for_each_step(execute_on_host, [](const entry_sort& s) {
      for_each_batch(s.rows, [&](index row) {
        std::uint64_t* const first = s.to + (row * s.length);
        std::stable_sort(first, std::copy_n(s.from + (row * s.length), s.length, first),
                         [&](auto a, auto b) { return s.key_of(a) < s.key_of(b); });
      });
    });
  }
};

}  // namespace heddle::detail
