// The schedule for a scatter of floating numbers: makes and sorts the entries of
// geometry/sorted_scatter.hpp, finds each key's list, and leaves the sums to maps.
#pragma once

#include <heddle/geometry/sorted_scatter.hpp>
#include <heddle/gpu/scatter/sort.hpp>
#include <heddle/gpu/tile/each.hpp>

namespace heddle::detail {

/// Makes an entry, and empties a list.
template <class Maker>
struct entry_step {
  Maker make;
  scatter_entry* entries;
  entry_list* lists;

  HEDDLE_DETAIL_DEVICE void operator()(index i) const {
    if (i < make.positions.count) entries[i] = make(static_cast<int>(i));
    if (i <= make.places) lists[i] = {0, 0};
  }
};

/// Marks where the key changes before a sorted entry.
struct list_step {
  const scatter_entry* sorted;
  entry_list* lists;
  int count;

  HEDDLE_DETAIL_DEVICE void operator()(index number) const {
    const auto i = static_cast<int>(number);
    const int key = key_of(sorted[i]);
    if (i + 1 == count) lists[key].end = count;
    if (const int before = i == 0 ? key : key_of(sorted[i - 1]); before != key) {
      lists[before].end = i;
      lists[key].first = i;
    }
  }
};

template <class Task>
struct scatter_schedule : needs_sort<has_anchor<typename Task::tree_type>> {
  using index_type = int;

  static entry_sort sort_of(const sorted_scatter<Task>& inverse, scatter_entry* unsorted) {
    return {unsorted,        inverse.entries(), 1,
            inverse.count(), first_key_bit,     greater(bits_for(inverse.places() + index{1}), 1)};
  }

  static index scratch_bytes(const Task& work, index) {
    const sorted_scatter inverse(work, nullptr);
    return checked_sum("run", inverse.scratch_bytes(),
                       inverse.entry_bytes() + spare_bytes_for(sort_of(inverse, nullptr)));
  }

  static void describe(const Task& work, plan::step& step) {
    describe_pointwise(sorted_scatter(work, nullptr).final_task(), step);
    step.schedule = "scatter";
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    const sorted_scatter inverse(work, scratch);
    auto* const unsorted = static_cast<scatter_entry*>(bytes_on(scratch, inverse.scratch_bytes()));
    launch_each(greater(inverse.count(), inverse.places() + 1),
                entry_step<decltype(inverse.maker())>{inverse.maker(), unsorted, inverse.lists()},
                launch);
    launch_sort(sort_of(inverse, unsorted), bytes_on(unsorted, inverse.entry_bytes()), launch);
    launch_each(inverse.count(), list_step{inverse.entries(), inverse.lists(), inverse.count()},
                launch);
    inverse.for_each_task([&](const auto& part) { launch_pointwise(part, most_items, launch); });
  }
};

}  // namespace heddle::detail
