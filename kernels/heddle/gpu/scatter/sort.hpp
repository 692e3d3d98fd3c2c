// Sorts entries: many with CUB's radix sort, and few by counting, for each, those that come before
// it. And the schedule for an ordering, which is such a sort between two maps.
#pragma once

#include <heddle/geometry/ordering.hpp>
#include <heddle/gpu/map/choose.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>
#include <heddle/gpu/tuning/scatter.hpp>
#include <heddle/nodes/entry_sums.hpp>

namespace heddle::detail {

/// An `entry_sort` for a scatter, whose entries are one row.
struct pair_sort {
  static constexpr int rows = 1;

  entry_arrays from;
  entry_arrays to;
  int length;
  int first_bit;
  int key_bits;

  [[nodiscard]] HEDDLE_DETAIL_INLINE std::uint32_t key_at(int i) const {
    return from.keys[i] >> static_cast<unsigned>(first_bit);
  }

  HEDDLE_DETAIL_INLINE void move(int i, int place) const {
    to.set(place, {from.key(i), from.payloads[i]});
  }
};

/// A backend takes this in the place of a kernel, and sorts all rows at once by the bits before
/// `end_bit`.
template <class Sort>
struct radix_sort : Sort {
  static constexpr bool is_library_call = true;
  static constexpr bool has_pairs = std::is_same_v<Sort, pair_sort>;

  void* spare;

  [[nodiscard]] int end_bit() const {
    return this->first_bit + this->key_bits + bits_for(this->rows);
  }

  /// CUB can say what it needs only with a GPU, so this is a bound: the entries once more, and 1 KB
  /// for each tile of over a thousand.
  [[nodiscard]] index spare_bytes() const {
    return whole_units((index{this->rows} * this->length * 9) + (1 << 20));
  }

  /// CUB's kernels: two for the digits' places, and one for each digit.
  [[nodiscard]] int launches() const {
    return 2 + ceil_div(end_bit() - this->first_bit, radix_bits);
  }
};

/// A team has a few neighbours in a row, and its members take turns at all entries of that row.
template <class Sort>
struct ranking_kernel {
  static constexpr int most_threads = 128;
  static constexpr int least_blocks = 1;
  /// A scatter has one row, which is long enough for wide packs, and keys of under 32 bits.
  static constexpr bool has_pairs = std::is_same_v<Sort, pair_sort>;
  static constexpr int lanes = has_pairs ? 16 : 4;

  Sort sort;
  numbered_box<2> items;  // rows, and packs of entries
  team_layout teams;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const auto item =
        static_cast<int>(block.index() * (most_threads >> teams.team_bits)) + teams.team_of(thread);
    const auto digits = items.decode(lesser(item, items.count - 1));
    const int start = digits.values[0] * sort.length;
    const ramp<int, lanes> places{digits.values[1] * lanes};
    const auto own =
        lanewise([&](int i) { return sort.key_at(start + lesser(i, sort.length - 1)); }, places);
    // Of equal keys, those in earlier places come before.
    pack<int, lanes> before{};
    int i = teams.member_of(thread);
    const auto count_to = [&](int end, const auto& is_earlier) {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (std::uint32_t next = sort.key_at(start + lesser(i, sort.length - 1)); i < end;
           i += teams.members()) {
        const std::uint32_t other = next;
        next = sort.key_at(start + lesser(i + teams.members(), sort.length - 1));
        before =
            lanewise([&](int count, std::uint32_t mine,
                         int place) { return count + precedes(other, mine, is_earlier(place)); },
                     before, own, places);
      }
    };
    count_to(places.base, [](int) { return true; });
    count_to(lesser(places.base + lanes, sort.length), [&](int place) { return i < place; });
    count_to(sort.length, [](int) { return false; });
    before = all_reduce(block, teams, before, summing{}, block.shared());
    if (item >= items.count || teams.member_of(thread) != 0) return;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < lanes; ++k) {
      if (places.base + k < sort.length)
        sort.move(start + places.base + k, start + before.values[k]);
    }
  }

  /// 1 or 0. The sign of a difference takes two instructions to count, and a comparison three.
  HEDDLE_DETAIL_INLINE static int precedes(std::uint32_t other, std::uint32_t mine,
                                           bool is_earlier) {
    if constexpr (has_pairs) {
      return static_cast<int>((other - unsigned{is_earlier} - mine) >> 31U);
    } else {
      return int{is_earlier ? other <= mine : other < mine};
    }
  }
};

template <class Sort>
index spare_bytes_for(const Sort& sort) {
  return ranks_by_counting(sort.rows, sort.length) ? 0
                                                   : radix_sort<Sort>{sort, nullptr}.spare_bytes();
}

template <class Sort, class Launch>
void launch_sort(const Sort& sort, void* spare, const Launch& launch) {
  if (sort.rows == 0 || sort.length == 0) return;
  if (!ranks_by_counting(sort.rows, sort.length))
    return launch(radix_sort<Sort>{sort, spare}, launch_shape{1, 1, 0});
  using kernel = ranking_kernel<Sort>;
  constexpr int threads = kernel::most_threads;
  const auto items = box_of(sort.rows, ceil_div(sort.length, kernel::lanes));
  const team_layout teams{0, ranking_team_bits(items.count, sort.length)};
  launch(kernel{sort, items, teams},
         launch_shape{static_cast<unsigned>(ceil_div(items.count, threads >> teams.team_bits)),
                      threads, teams.shared_values(threads) * sizeof(pack<int, kernel::lanes>)});
}

/// A schedule that sorts derives from this, so that a file gets one error however many there are.
template <bool Sorts>
struct needs_sort {
#ifdef HEDDLE_NO_SORT
  static_assert(
      !Sorts,
      "heddle: this statement needs CUB's sort, so compile its file without "
      "HEDDLE_NO_SORT; sort, argsort, and scatters of floating numbers need it, as do the "
      "gradients of gather and the samplers for their image");
#endif
};

template <class Task>
struct ordering_schedule : needs_sort<has_anchor<typename Task::tree_type>> {
  using index_type = int;

  static index scratch_bytes(const Task& work, index) {
    const ordering_steps steps(work, nullptr);
    return steps.scratch_bytes() + spare_bytes_for(steps.sort());
  }

  static void describe(const Task& work, plan::step& step) {
    describe_pointwise(ordering_steps(work, nullptr).final_task(), step);
    step.schedule = "sort";
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    const ordering_steps steps(work, scratch);
    steps.for_each_step([&](const auto& part) { launch_pointwise(part, most_items, launch); },
                        [&](const entry_sort& sort) {
                          launch_sort(sort, bytes_on(scratch, steps.scratch_bytes()), launch);
                        });
  }
};

}  // namespace heddle::detail
