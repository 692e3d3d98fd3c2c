// The cpu schedules for a scatter.
#pragma once

#include <algorithm>
#include <heddle/cpu/map.hpp>
#include <heddle/geometry/sorted_scatter.hpp>

namespace heddle::detail {

template <class Task>
struct host_scatter {
  static index scratch_bytes(const Task& work) {
    return sorted_scatter(work, nullptr).scratch_bytes();
  }

  static void describe(const Task& work, plan::step& step) {
    describe_on_host(sorted_scatter(work, nullptr).final_task(), step);
    step.schedule = "scatter";
  }

  /// The entries are sorted by counting.
  static void execute(const Task& work, void* scratch) {
    const sorted_scatter inverse(work, scratch);
    const auto make = inverse.maker();
    const entry_arrays entries = inverse.entries();
    entry_list* const lists = inverse.lists();
    std::fill_n(lists, inverse.list_count(), entry_list{0, 0});
    for (int i = 0; i < inverse.count(); ++i) ++lists[make(i).key].end;
    for (int key = 0, first = 0; key < inverse.list_count(); ++key) {
      const int length = lists[key].end;
      if (length != 0) lists[key] = {first, first};
      first += length;
    }
    for (int i = 0; i < inverse.count(); ++i) {
      const scatter_entry entry = make(i);
      entries.set(lists[entry.key].end++, entry);
    }
    inverse.for_each_level(execute_on_host);
    execute_on_host(inverse.final_task());
  }
};

template <scatters_integers Task>
struct host_scatter<Task> : integer_scatter<Task> {
  using parts = integer_scatter<Task>;

  static void describe(const Task& work, plan::step& step) {
    describe_on_host(parts::final_task(work, nullptr), step);
    step.schedule = "scatter";
  }

  static void execute(const Task& work, void* scratch) {
    using summed = typename parts::flat_type::summed;
    const auto flat = flattened(anchor_of(work));
    const auto totals = parts::totals(work, scratch);
    using total = typename parts::anchor::value_type;
    std::fill_n(totals.pointer, element_count("run", totals.shape), total{0});
    const auto terms = arrange<summed>(flat.values.shape);
    const index count = element_count("run", terms);
    using others = joined<axis<no_axis>, typename parts::others>;
    for_each_in_parallel(domain_of<others>(totals), count, [&](const auto& list) {
      const auto base = point_at(others{}, list);
      total* const own =
          totals.pointer + shared_offset(arrange<typename parts::others>(totals.strides), base);
      for_each_point(terms, 0, count, [&](const auto& term) {
        const auto p = with_digits(base, summed{}, term);
        if (const int place = flat.place_at(p).number; place >= 0)
          own[place] = wrapping_sum(own[place], convert<total>(evaluate(flat.values, p)));
      });
    });
    execute_on_host(parts::final_task(work, scratch));
  }
};

}  // namespace heddle::detail
