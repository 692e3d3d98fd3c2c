// The schedule for a scatter of floating numbers: makes and sorts the entries of
// geometry/sorted_scatter.hpp, finds each key's list, and leaves the sums to maps or to the cell
// kernel.
#pragma once

#include <heddle/geometry/sorted_scatter.hpp>
#include <heddle/gpu/scatter/cells.hpp>
#include <heddle/gpu/scatter/sort.hpp>
#include <heddle/gpu/tile/each.hpp>

namespace heddle::detail {

/// A thread's entries lie a warp apart, so that a warp's loads and stores fill their sectors.
HEDDLE_DETAIL_INLINE int first_entry(index thread) {
  return static_cast<int>((thread / warp_size * warp_size * entries_each) + (thread % warp_size));
}
inline index entry_threads(int count) {
  return next_multiple(ceil_div(count, entries_each), warp_size);
}

/// Makes some entries, and empties as many lists.
template <class Maker>
struct entry_step {
  Maker make;
  entry_arrays entries;
  entry_list* lists;
  int count;
  int list_count;

  HEDDLE_DETAIL_DEVICE void operator()(index thread) const {
    const int first = first_entry(thread);
    scatter_entry made[entries_each] = {};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < entries_each && first < count; ++k)
      made[k] = make(lesser(first + (k * warp_size), count - 1));
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      const int i = first + (k * warp_size);
      if (i < count) entries.set(i, made[k]);
      if (i < list_count) lists[i] = {0, 0};
    }
  }
};

/// Marks where the list changes before each of some sorted entries.
struct list_step {
  entry_arrays sorted;
  entry_list* lists;
  int count;
  int loose_bits;

  HEDDLE_DETAIL_DEVICE void operator()(index thread) const {
    const int first = first_entry(thread);
    const auto list_at = [&](int i) { return sorted.key(bounded(i, 0, count - 1)) >> loose_bits; };
    int earlier[entries_each];
    int own[entries_each];
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      earlier[k] = list_at(first + (k * warp_size) - 1);
      own[k] = list_at(first + (k * warp_size));
    }
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < entries_each; ++k) {
      const int i = first + (k * warp_size);
      if (earlier[k] != own[k]) lists[earlier[k]].end = lists[own[k]].first = i;
      if (i == count - 1) lists[own[k]].end = count;
    }
  }
};

template <class Task>
struct scatter_schedule : needs_sort<has_anchor<typename Task::tree_type>> {
  using index_type = int;

  using inverse_type = sorted_scatter<Task>;
  using outputs_type = decltype(std::declval<inverse_type>().outputs());
  static constexpr bool by_cells =
      suits_cells<outputs_type, typename inverse_type::channel_shape>();

  /// The entries are made after the scatter's own scratch memory, and the sort's follows them.
  static pair_sort sort_of(const inverse_type& inverse) {
    return {inverse.entries(inverse.scratch_bytes()), inverse.entries(), inverse.count(),
            inverse.loose_bits(), inverse.key_bits() - inverse.loose_bits()};
  }

  static index scratch_bytes(const Task& work, index) {
    const inverse_type inverse(work, nullptr, loose_key_bits);
    return checked_sum("run", inverse.scratch_bytes(),
                       inverse.entry_bytes() + spare_bytes_for(sort_of(inverse)));
  }

  static void describe([[maybe_unused]] const Task& work, plan::step& step) {
    if constexpr (by_cells) {
      step.tile = cell_launches<Task>::tile();
    } else {
      describe_pointwise(inverse_type(work, nullptr).final_task(), step);
    }
    step.schedule = "scatter";
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    const inverse_type inverse(work, scratch, loose_key_bits);
    const pair_sort sort = sort_of(inverse);
    const int steps = greater(inverse.count(), inverse.list_count());
    launch_each(entry_threads(steps),
                entry_step<decltype(inverse.maker())>{inverse.maker(), sort.from, inverse.lists(),
                                                      inverse.count(), inverse.list_count()},
                launch);
    launch_sort(sort, bytes_on(sort.from.keys, inverse.entry_bytes()), launch);
    launch_each(entry_threads(inverse.count()),
                list_step{sort.to, inverse.lists(), inverse.count(), inverse.loose_bits()}, launch);
    inverse.for_each_level([&](const auto& part) {
      if constexpr (by_cells) {
        if (part.tree.policy.level == 0 && cell_launches<Task>::launch_first_level(part, launch))
          return;
      }
      launch_pointwise(part, most_items, launch);
    });
    if constexpr (by_cells) {
      cell_launches<Task>::launch_all(work, inverse, most_items, launch);
    } else {
      launch_pointwise(inverse.final_task(), most_items, launch);
    }
  }
};

}  // namespace heddle::detail
