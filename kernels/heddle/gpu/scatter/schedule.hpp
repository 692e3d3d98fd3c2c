// The schedule for a scatter of floating numbers: makes and sorts the entries of
// geometry/sorted_scatter.hpp, finds each key's list, and leaves the sums to maps.
#pragma once

#include <heddle/geometry/sorted_scatter.hpp>
#include <heddle/gpu/scatter/sort.hpp>
#include <heddle/gpu/tile/each.hpp>

namespace heddle::detail {

/// Makes some entries, a warp apart, and empties as many lists.
template <class Maker>
struct entry_step {
  Maker make;
  scatter_entry* entries;
  entry_list* lists;

  HEDDLE_DETAIL_DEVICE void operator()(index thread) const {
    const auto first =
        static_cast<int>((thread / warp_size * warp_size * entries_each) + (thread % warp_size));
    const int count = make.positions.count;
    scatter_entry made[entries_each] = {};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < entries_each && first < count; ++k)
      made[k] = make(lesser(first + (k * warp_size), count - 1));
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      const int i = first + (k * warp_size);
      if (i < count) entries[i] = made[k];
      if (i <= make.places) lists[i] = {0, 0};
    }
  }
};

/// Marks where the key changes before each of some sorted entries.
struct list_step {
  const scatter_entry* sorted;
  entry_list* lists;
  int count;

  HEDDLE_DETAIL_DEVICE void operator()(index thread) const {
    const auto first = static_cast<int>(thread) * entries_each;
    int keys[entries_each + 1];
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k <= entries_each; ++k)
      keys[k] = key_of(sorted[bounded(first + k - 1, 0, count - 1)]);
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      if (keys[k] == keys[k + 1]) continue;
      lists[keys[k]].end = first + k;
      lists[keys[k + 1]].first = first + k;
    }
    if (first + entries_each >= count) lists[keys[entries_each]].end = count;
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
    const int steps = greater(inverse.count(), inverse.places() + 1);
    launch_each(next_multiple(ceil_div(steps, entries_each), warp_size),
                entry_step<decltype(inverse.maker())>{inverse.maker(), unsorted, inverse.lists()},
                launch);
    launch_sort(sort_of(inverse, unsorted), bytes_on(unsorted, inverse.entry_bytes()), launch);
    launch_each(ceil_div(inverse.count(), entries_each),
                list_step{inverse.entries(), inverse.lists(), inverse.count()}, launch);
    inverse.for_each_task([&](const auto& part) { launch_pointwise(part, most_items, launch); });
  }
};

}  // namespace heddle::detail
