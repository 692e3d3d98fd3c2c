// A scatter of floating numbers as a gather. Each position of the indices makes an *entry* with its
// key. The entries are sorted by that, after which each output adds up its own values, in the order
// of their positions. So no atomics are needed, and a sampled point is one entry for all its taps
// and channels.
//
// So that an output with many values does not keep a thread long, the sorted entries are cut into
// *runs*, and those that have a single key are summed first. So are runs of runs, level by level.
#pragma once

#include <bit>
#include <heddle/geometry/scatter.hpp>
#include <heddle/nodes/entry_sums.hpp>

namespace heddle::detail {

/// Makes the entry for each position, and for those that fill the last group.
template <class Flat, bool HaveValues>
struct entry_maker {
  using order = typename Flat::order;

  Flat flat;
  numbered_box<order::rank> positions;
  int list_steps[order::rank + 1];
  int places;

  HEDDLE_DETAIL_INLINE scatter_entry operator()(int number) const {
    const auto digits = positions.decode(lesser(number, positions.count - 1));
    const auto p = point_at(order{}, digits);
    const scatter_place place = flat.place_at(p);
    int key = place.number;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < order::rank; ++i) key += digits.values[i] * list_steps[i];
    if constexpr (HaveValues) {
      const auto value = same_bits<std::uint32_t>(convert<float>(evaluate(flat.values, p)));
      const bool is_kept = place.number >= 0 && number < positions.count;
      return {is_kept ? key : 0, is_kept ? value : 0};
    } else {
      return {
          place.number < 0 ? places : key,
          (place.mirrored << position_bits<typename Flat::tapped>) | static_cast<unsigned>(number)};
    }
  }
};

/// A scatter's scratch memory, and the tasks that remain once `entries` and `lists` are filled.
template <class Task>
class sorted_scatter {
  using anchor = anchor_type<Task>;
  using value = typename anchor::value_type;
  using flat_type = decltype(flattened(std::declval<anchor>()));
  using order = typename flat_type::order;
  using keyed = joined<typename flat_type::lists, typename flat_type::targets>;
  using channels = without<typename anchor::names, keyed>;
  using map = typename flat_type::map_type;
  static constexpr bool have_values = std::is_same_v<value, float> && channels::rank == 0 &&
                                      has_all<order, typename flat_type::values_type::names>;
  static constexpr bool may_mirror = requires { requires map::repeats_pixels; };
  using entries_type = sorted_entries<order, typename flat_type::tapped, scattered_taps<map>,
                                      have_values, may_mirror>;

 public:
  /// The extents of the output that no key tells apart.
  using channel_shape = decltype(arrange<channels>(std::declval<typename anchor::shape_type>()));

  /// `loosen(count, bits)` says how many of the keys' bits had better stay unsorted.
  sorted_scatter(const Task& work, void* scratch, int (*loosen)(int, int) = nullptr)
      : work_(&work),
        scratch_(scratch),
        flat_(flattened(anchor_of(work))),
        sorted_{checked_positions(),
                {},
                nullptr,
                static_cast<int>(checked_places<typename flat_type::lists>(flat_)),
                0,
                0,
                0,
                {}} {
    if (have_values && loosen != nullptr) sorted_.loose_bits = loosen(count(), key_bits());
    sorted_.entries = entries();
    sorted_.lists = lists();
    lay_out_runs();
  }

  [[nodiscard]] int count() const {
    return next_multiple(sorted_.positions.count, have_values ? entry_group : 1);
  }
  [[nodiscard]] int loose_bits() const { return sorted_.loose_bits; }
  [[nodiscard]] int key_bits() const {
    return greater(static_cast<int>(std::bit_width(static_cast<unsigned>(last_key()))), 1);
  }
  [[nodiscard]] int list_count() const { return sorted_.list_of(last_key()) + 1; }

  /// Room for all entries that starts so far into the scratch memory. The sorted ones come first.
  [[nodiscard]] entry_arrays entries(index offset = 0) const {
    return {part<std::uint32_t>(offset), part<std::uint32_t>(offset + (entry_bytes() / 2))};
  }

  [[nodiscard]] entry_list* lists() const { return part<entry_list>(entry_bytes()); }

  [[nodiscard]] index entry_bytes() const {
    return 2 * whole_units(count() * index{sizeof(std::uint32_t)});
  }

  [[nodiscard]] index scratch_bytes() const {
    return whole_units(
        checked_sum("run", runs_offset(), byte_count<value>("run", run_shape(0, sorted_.levels))));
  }

  [[nodiscard]] auto maker() const {
    entry_maker<flat_type, have_values> made{flat_, sorted_.positions, {}, sorted_.places};
    const auto steps = key_steps();
    for_each_axis(typename flat_type::lists{}, [&]<char A>(axis<A>) {
      made.list_steps[position<order, A>] = static_cast<int>(at<A>(steps));
    });
    return made;
  }

  /// `f(task)` for each level of runs.
  template <class F>
  void for_each_level(const F& f) const {
    for (int level = 0; level < sorted_.levels; ++level) {
      const auto out = runs(level, level + 1);
      if (!is_empty(out.shape))
        f(make_task(out, node_of(run_sums<entries_type>{{}, sorted_, level}, out.shape)));
    }
  }

  [[nodiscard]] auto final_task() const { return with_anchor(*work_, outputs()); }

  /// What takes the scatter's place, after the levels.
  [[nodiscard]] auto outputs() const {
    entry_sums<entries_type, keyed, map> sums{{}, sorted_, {}};
    const auto steps = key_steps();
    for (int i = 0; i < keyed::rank; ++i) sums.key_steps[i] = static_cast<int>(steps.values[i]);
    return node_of(sums, anchor_of(*work_).shape);
  }

 private:
  [[nodiscard]] int last_key() const { return greater(sorted_.places - int{have_values}, 0); }

  [[nodiscard]] auto checked_positions() const {
    const auto shape = arrange<order>(flat_.values.shape);
    constexpr index most = index{1} << position_bits<typename flat_type::tapped>;
    if (const index all = element_count("scatter_add", shape); all > most)
      fail("scatter_add", "there are ", all, " indices, but the most is ", most);
    return box_of(shape);
  }

  /// Short runs keep each thread's loops short. With many channels there are threads enough, and
  /// the sums of short runs would be much to write. A level of under five runs would not repay a
  /// launch.
  void lay_out_runs() {
    const double each = sorted_.slots() * volume(arrange<channels>(flat_.values.shape));
    sorted_.run_bits = greater(each >= 32 ? 6 : 4, 3 + loose_bits());
    for (int bits = sorted_.run_bits; sorted_.levels < most_run_levels && count() >> bits > 4;
         bits += level_bits, ++sorted_.levels) {
      sorted_.level_starts[sorted_.levels + 1] =
          sorted_.level_starts[sorted_.levels] + (count() >> bits);
    }
  }

  [[nodiscard]] auto key_steps() const {
    return packed_strides("run", arrange<keyed>(flat_.cells(), flat_.values.shape));
  }

  template <class Policy, class Shape>
  [[nodiscard]] auto node_of(const Policy& policy, const Shape& shape) const {
    return make_node<value>(policy, shape, flat_.values, memory_node(runs(0, sorted_.levels)));
  }

  [[nodiscard]] index runs_offset() const {
    return entry_bytes() + whole_units(list_count() * index{sizeof(entry_list)});
  }

  template <class T>
  [[nodiscard]] T* part(index offset) const {
    return static_cast<T*>(bytes_on(scratch_, offset));
  }

  /// Of the levels from `first` to before `end`.
  [[nodiscard]] auto run_shape(int first, int end) const {
    const index all = sorted_.level_starts[end] - sorted_.level_starts[first];
    return arrange<joined<axis<entry_axis>, channels>>(
        make_dims<axis<entry_axis>>(all * sorted_.slots()), flat_.values.shape);
  }

  [[nodiscard]] auto runs(int first, int end) const {
    return packed_view("run",
                       part<value>(runs_offset() + byte_count<value>("run", run_shape(0, first))),
                       run_shape(first, end));
  }

  const Task* work_;
  void* scratch_;
  flat_type flat_;
  entries_type sorted_;
};

}  // namespace heddle::detail
