// The nodes that a scatter becomes once its indices are sorted: each output adds up the values that
// some stretches of entries name. geometry/sorted_scatter.hpp describes the entries and their runs.
#pragma once

#include <heddle/core/box.hpp>
#include <heddle/core/long_sum.hpp>
#include <heddle/nodes/by_place.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

/// The payload has a position among the indices, and above it a bit for each axis whose taps are
/// mirrored. A lone float takes its place, so that it need not be fetched.
struct scatter_entry {
  int key;
  std::uint32_t payload;
};

template <class Tapped>
inline constexpr unsigned position_bits = 32 - greater(Tapped::rank, 2);

/// Keys and payloads lie apart, since most steps need only one of the two.
struct entry_arrays {
  std::uint32_t* keys;
  std::uint32_t* payloads;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int key(int i) const { return static_cast<int>(keys[i]); }

  HEDDLE_DETAIL_INLINE void set(int i, scatter_entry entry) const {
    keys[i] = static_cast<std::uint32_t>(entry.key);
    payloads[i] = entry.payload;
  }
};

/// The entries that have one key. Both are 0 if there are none.
struct alignas(8) entry_list {
  int first;
  int end;
};

/// A run of one level has 2^this runs of the level below.
inline constexpr int level_bits = 5;
inline constexpr int most_run_levels = 5;

/// Entries that have their values come in aligned groups of so many.
inline constexpr int entry_group = 4;

/// `Order` is the axes of the indices, and `Tapped` the axes along which a cell has `Taps`. The
/// sums of a run have a *slot* for each tap.
///
/// Entries that have their values are cheap to pass over. So they need not be sorted by the lowest
/// bits of their keys: a list then has several keys, and a run a slot for each.
template <class Order, class Tapped, int Taps, bool HaveValues, bool MayMirror>
struct sorted_entries {
  using order = Order;
  using tapped = Tapped;
  static constexpr int taps = Taps;
  static constexpr bool may_mirror = MayMirror;

  numbered_box<Order::rank> positions;
  entry_arrays entries;
  const entry_list* lists;
  int places;      // the key of an entry that is dropped, unless it has the value 0 instead
  int loose_bits;  // of a key, by which the entries are not sorted
  int run_bits;
  int levels;
  int level_starts[most_run_levels + 1];  // in runs

  [[nodiscard]] HEDDLE_DETAIL_INLINE int slots() const {
    if (HaveValues) return 1 << loose_bits;
    return Tapped::rank == 3 ? Taps * Taps * Taps : Taps * Taps;
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE int list_of(int key) const {
    return HaveValues ? key >> loose_bits : key;
  }
  [[nodiscard]] HEDDLE_DETAIL_INLINE int list_at(int i) const { return list_of(entries.key(i)); }

  /// Whether a run of 2^bits entries lies in one list that is kept. No other run's sum is used.
  [[nodiscard]] HEDDLE_DETAIL_INLINE bool has_one_list(int run, int bits) const {
    const int list = list_at(run << bits);
    return list != places && list == list_at(((run + 1) << bits) - 1);
  }

  /// Adds the values of some entries, which lie between the ends of lists or of runs. `slot_of(i)`
  /// says which slot is wanted.
  template <class Sum, class Values, class Point, class SlotOf>
    requires HaveValues
  HEDDLE_DETAIL_INLINE void add_values(Sum& sum, const Values&, const Point&, int first, int end,
                                       const SlotOf& slot_of) const {
    if (first == end) return;
    using group = words<std::uint32_t, entry_group>;
    const auto wanted = static_cast<std::uint32_t>((list_at(first) << loose_bits) + slot_of(first));
    HEDDLE_DETAIL_UNROLL_BY(2)
    for (int i = first & -entry_group; i < end; i += entry_group) {
      const auto keys = group::load(entries.keys + i).unpack();
      const auto payloads = group::load(entries.payloads + i).unpack();
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < entry_group; ++k) {
        if (keys.values[k] == wanted) sum.add(same_bits<float>(payloads.values[k]));
      }
    }
  }

  template <class Sum, class Values, class Point, class SlotOf>
    requires(!HaveValues)
  HEDDLE_DETAIL_INLINE void add_values(Sum& sum, const Values& values, const Point& p, int first,
                                       int end, const SlotOf& slot_of) const {
    // The loads of a batch's entries overlap. Wider packs, and computed ones, need the registers.
    constexpr int lanes = lanes_of<decltype(sum.run)>;
    constexpr int batch =
        lanes <= 1 ? 4 : bounded(in_memory<Values> ? 16 / greater(lanes, 1) : 1, 1, 4);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (; first < end; first += batch) {
      std::uint32_t payloads[batch];
      decltype(sum.run) terms[batch];
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) payloads[k] = entries.payloads[lesser(first + k, end - 1)];
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k) {
        const auto q = point_of<batch == 1>(p, payloads[k], slot_of(lesser(first + k, end - 1)));
        terms[k] = filled<lanes>(convert_lanes<lane_type<decltype(sum.run)>>(
            evaluate_or_zero(values, q, k == 0 || first + k < end)));
      }
      HEDDLE_DETAIL_UNROLL
      for (const auto& term : terms) sum.add(term);
    }
  }

  /// Adds one slot of so many neighbouring runs, of which the first has this number.
  template <class Sum, class Runs, class Point>
  HEDDLE_DETAIL_INLINE void add_runs(Sum& sum, const Runs& runs, const Point& p, int first,
                                     int count, int slot) const {
    constexpr int batch = lanes_of<decltype(sum.run)> <= 4 ? 8 : 1;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < count; i += batch) {
      HEDDLE_DETAIL_UNROLL
      for (int k = i; k < i + batch; ++k) {
        const typename Point::index_type place = ((first + k) * slots()) + slot;
        sum.add(evaluate_or_zero(
            runs, with(p, put<entry_axis>(place), put<style_key>(scalar_loads{})), k < count));
      }
    }
    sum.end_run();
  }

  /// Where the value for one slot of an entry is. It must not outlive `p`.
  template <bool IsAlone = false, class Point>
  HEDDLE_DETAIL_INLINE auto point_of(const Point& p, std::uint32_t payload, unsigned slot) const {
    return point_of<IsAlone>(p, payload, slot, Order{}, Tapped{});
  }

 private:
  template <bool IsAlone, class Point, char... A, char... T>
  HEDDLE_DETAIL_INLINE auto point_of(const Point& p, std::uint32_t payload,
                                     [[maybe_unused]] unsigned slot, axes<A...>, axes<T...>) const {
    using index_type = typename Point::index_type;
    constexpr unsigned bits = position_bits<Tapped>;
    [[maybe_unused]] const auto digits =
        positions.decode(static_cast<int>(MayMirror ? payload & ((1U << bits) - 1) : payload));
    [[maybe_unused]] const auto tap = [&](unsigned place) -> index_type {
      const unsigned later = unsigned{Tapped::rank} - place - 1;
      const unsigned own = slot / (later > 0 ? Taps : 1) / (later > 1 ? Taps : 1) % Taps;
      return MayMirror && ((payload >> (bits + later)) & 1U) != 0 ? Taps - 1 - own : own;
    };
    // A pack that is alone in flight had better be whole vectors.
    using style = slot_type<style_key, Point>;
    using wide =
        std::conditional_t<std::is_same_v<style, vector_loads> && IsAlone, looping<Order>, style>;
    wide loads{};
    if constexpr (std::is_same_v<wide, style>) loads = get<style_key>(p);
    return with(p, put<A>(index_type{digits.values[position<Order, A>]})...,
                put<sampled_tap<T>>(tap(position<Tapped, T>))..., put<style_key>(loads));
  }
};

template <class Node, class Point>
using entry_sum = rarely_long_sum<
    lanes_type<typename Node::value_type, lanes_along<Point, typename Node::names>>>;

/// The sums of one level of runs. The children are the values, and all runs' sums.
template <class Entries>
struct run_sums : by_place<run_sums<Entries>, axis<entry_axis>> {
  static constexpr bool loops = true;
  using touched = joined<typename Entries::order, axis<entry_axis>>;

  Entries sorted;
  int level;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto at_one_place(const Node& n, const Point& p) {
    const Entries& sorted = n.policy.sorted;
    typename entry_sum<Node, Point>::memory memory;
    entry_sum<Node, Point> sum(memory);
    if (!any(get<live_key>(p))) return sum.value();
    const int run = static_cast<int>(get<entry_axis>(p)) / sorted.slots();
    const int slot = static_cast<int>(get<entry_axis>(p)) % sorted.slots();
    const int bits = sorted.run_bits + (n.policy.level * level_bits);
    if (!sorted.has_one_list(run, bits)) return sum.value();
    if (n.policy.level == 0) {
      sorted.add_values(sum, nth<0>(n.children), p, run << bits, (run + 1) << bits,
                        [&](int) { return slot; });
    } else {
      sorted.add_runs(sum, nth<1>(n.children), p,
                      sorted.level_starts[n.policy.level - 1] + (run << level_bits),
                      1 << level_bits, slot);
    }
    return sum.value();
  }
};

/// The outputs. The children are as above. `Keyed` are the axes that choose the entries, with the
/// tapped ones last, and `Map` has their border.
template <class Entries, class Keyed, class Map>
struct entry_sums : by_place<entry_sums<Entries, Keyed, Map>, Keyed> {
  static constexpr bool loops = true;
  static constexpr int taps_each = Entries::taps;
  static constexpr bool repeats_pixels = Entries::may_mirror;
  using tapped = typename Entries::tapped;
  using touched = united<typename Entries::order, Keyed>;

  Entries sorted;
  int key_steps[Keyed::rank];

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto at_one_place(const Node& n, const Point& p) {
    typename entry_sum<Node, Point>::memory memory;
    entry_sum<Node, Point> sum(memory);
    if (any(get<live_key>(p)))
      add_cells(sum, n, p, n.policy.key_at(p, without<Keyed, tapped>{}), 0, tapped{});
    return sum.value();
  }

  /// Whether a cell may have a tap on a copy of this pixel in the border.
  HEDDLE_DETAIL_INLINE static bool has_copies(int pixel, index extent) {
    return repeats_pixels && (pixel < taps_each || pixel >= extent - taps_each);
  }

  /// The part of a key that these axes give.
  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE int key_at([[maybe_unused]] const Point& p, axes<A...>) const {
    return (0 + ... + (static_cast<int>(get<A>(p)) * key_steps[position<Keyed, A>]));
  }

  template <class Sum, class Node, class Point, class SlotOf>
  HEDDLE_DETAIL_INLINE static void add_stretch(Sum& sum, const Node& n, const Point& p,
                                               entry_list wanted, const SlotOf& slot_of) {
    const Entries& sorted = n.policy.sorted;
    const int run = 1 << sorted.run_bits;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = wanted.first; i < wanted.end;) {
      if ((i & (run - 1)) == 0 && wanted.end - i >= run)
        i = add_whole_runs(sum, n, p, i, sorted.lists[sorted.list_at(i)].end, slot_of(i));
      const int end = wanted.end - i < run ? wanted.end : (i | (run - 1)) + 1;
      sorted.add_values(sum, nth<0>(n.children), p, i, end, slot_of);
      if (end < wanted.end) sum.end_run();
      i = end;
    }
  }

 private:
  template <class Sum, class Node, class Point>
  HEDDLE_DETAIL_INLINE static void add_cells(Sum& sum, const Node& n, const Point& p, int key, int,
                                             axes<>) {
    const Entries& sorted = n.policy.sorted;
    add_stretch(sum, n, p, sorted.lists[sorted.list_of(key)],
                [&](int) { return key & (sorted.slots() - 1); });
  }

  /// A pixel has the taps that fall on it, and on its copies in the border.
  template <class Sum, class Node, class Point, char A, char... Rest>
  HEDDLE_DETAIL_INLINE static void add_cells(Sum& sum, const Node& n, const Point& p, int key,
                                             int slot, axes<A, Rest...>) {
    const auto own = static_cast<int>(get<A>(p));
    const auto extent = static_cast<int>(at<A>(n.shape));
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int k = 0; k < (has_copies(own, extent) ? (2 * taps_each) - 1 : 1); ++k) {
      const int copy = k < taps_each ? -k : extent + k - taps_each;
      if (k != 0 && Map::placed(copy, extent) != own) continue;
      // The cell whose first tap lies there.
      const int last = (k == 0 ? own : copy) + taps_each - 1;
      if constexpr (sizeof...(Rest) == 0) {
        add_stretch(sum, n, p, n.policy.joined_lists(key, last, extent), [&](int i) {
          return (slot * taps_each) + key + last - n.policy.sorted.entries.key(i);
        });
      } else {
        HEDDLE_DETAIL_UNROLL_BY(1)
        for (int tap = 0; tap < taps_each; ++tap) {
          if (!within(last - tap, extent + taps_each - 1)) continue;
          add_cells(sum, n, p, key + ((last - tap) * n.policy.key_steps[position<Keyed, A>]),
                    (slot * taps_each) + tap, axes<Rest...>{});
        }
      }
    }
  }

  /// The lists of neighbouring cells in a row lie together.
  [[nodiscard]] HEDDLE_DETAIL_INLINE entry_list joined_lists(int key, int last, int extent) const {
    entry_list all{INT32_MAX, 0};
    HEDDLE_DETAIL_UNROLL
    for (int tap = 0; tap < taps_each; ++tap) {
      const entry_list one = sorted.lists[key + bounded(last - tap, 0, extent + taps_each - 2)];
      all = {one.end == 0 ? all.first : lesser(all.first, one.first), greater(all.end, one.end)};
    }
    return all;
  }

  /// Goes through a list from the start of a run, by the longest that fit. Returns how far it got.
  template <class Sum, class Node, class Point>
  HEDDLE_DETAIL_INLINE static int add_whole_runs(Sum& sum, const Node& n, const Point& p, int i,
                                                 int end, int slot) {
    const Entries& sorted = n.policy.sorted;
    HEDDLE_DETAIL_UNROLL_BY(1)
    while (sorted.levels > 0 && (end - i) >> sorted.run_bits != 0) {
      int level = 0;
      int bits = sorted.run_bits;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (; level + 1 < sorted.levels && (i >> bits) % (1 << level_bits) == 0 &&
             (end - i) >> (bits + level_bits) != 0;
           ++level)
        bits += level_bits;
      int count = (end - i) >> bits;
      if (level + 1 < sorted.levels)
        count = lesser(count, (1 << level_bits) - ((i >> bits) % (1 << level_bits)));
      sorted.add_runs(sum, nth<1>(n.children), p, sorted.level_starts[level] + (i >> bits), count,
                      slot);
      i += count << bits;
    }
    return i;
  }
};

}  // namespace heddle::detail
