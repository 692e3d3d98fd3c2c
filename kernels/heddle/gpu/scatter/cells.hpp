// The outputs of a sorted scatter whose points have taps in a plane, and few channels.
//
// If each pixel read the lists that cover it, a point's coordinates and weights would be worked out
// again for each tap. Here a thread has one cell, and adds up its list for all taps at once. The
// cells' sums then meet in shared memory, a row of taps at a time.
#pragma once

#include <heddle/geometry/sorted_scatter.hpp>
#include <heddle/gpu/tile/each.hpp>
#include <heddle/gpu/tuning/map.hpp>
#include <heddle/gpu/tuning/scatter.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// Adds one entry's values for all its taps.
template <class Sums, class Point, class Planes, int Taps>
HEDDLE_DETAIL_DEVICE void add_entry(const Sums& node, const Point& p, int entry,
                                    Planes (&slots)[Taps][Taps]) {
  const auto& sorted = node.policy.sorted;
  const auto base = flat_with(p, put<style_key>(mergeable_loads{zero_element()}));
  const std::uint32_t payload = sorted.entries.payloads[entry];
  HEDDLE_DETAIL_UNROLL
  for (int slot = 0; slot < Taps * Taps; ++slot) {
    Planes& sum = slots[slot / Taps][slot % Taps];
    sum = added(sum, evaluate(nth<0>(node.children), sorted.point_of(base, payload, slot)));
  }
}

/// The first level of runs, likewise for all taps at once. `level` is its task.
template <class Level, char Plane, int Planes, int Taps>
struct cell_run_step {
  Level level;

  HEDDLE_DETAIL_DEVICE void operator()(index number) const {
    const auto& sorted = level.tree.policy.sorted;
    const auto run = static_cast<int>(number);
    if (!sorted.has_one_list(run, sorted.run_bits)) return;
    const auto p = at_planes(without<typename Level::tree_type::names, axes<entry_axis, Plane>>{});
    pack<float, Planes> slots[Taps][Taps] = {};
    HEDDLE_DETAIL_UNROLL_BY(2)
    for (int i = run << sorted.run_bits; i < (run + 1) << sorted.run_bits; ++i)
      add_entry(level.tree, p, i, slots);
    HEDDLE_DETAIL_UNROLL
    for (int slot = 0; slot < Taps * Taps; ++slot) {
      destination_at(level.out, flat_with(p, put<entry_axis>((run * Taps * Taps) + slot),
                                          put<live_key>(within(get<Plane>(p), Planes))))
          .store(slots[slot / Taps][slot % Taps]);
    }
  }

  template <char... A>
  HEDDLE_DETAIL_DEVICE static auto at_planes(axes<A...>) {
    return make_point<int>(put<A>(0)..., put<Plane>(ramp<int, Planes>{0}));
  }
};

/// `Sums` is a node of `entry_sums`, and a thread has all its coordinates along `Plane`.
template <class Epilogue, class Sums, char Plane>
struct cell_kernel {
  using policy = typename Sums::policy_type;
  using tapped = typename policy::tapped;
  static constexpr char row = letter_at<tapped, 0>;
  static constexpr char column = letter_at<tapped, 1>;
  using others = without<typename Sums::names, axes<row, column, Plane>>;
  using order = joined<others, tapped>;
  static constexpr int taps = policy::taps_each;
  static constexpr int planes = Plane == no_plane ? 1 : static_at<typename Sums::shape_type, Plane>;
  static constexpr int rows = cell_rows(taps);
  static constexpr int most_threads = rows * warp_size;
  static constexpr int least_blocks = taps == 2 ? 4 : 1;
  using planes_type = pack<float, planes>;
  static constexpr std::size_t shared_bytes = sizeof(planes_type) * taps * most_threads;

  Epilogue end;
  Sums node;
  grid<int, order::rank> tiles;

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE static int extent() {
    if (A == row) return rows + 1 - taps;
    return A == column ? warp_size + 1 - taps : 1;
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const auto corner =
        tile_corner(*this, end, tiles.locate(static_cast<int>(block.index())), order{});
    const int y = get<row>(corner) + (thread / warp_size);
    const int x = get<column>(corner) + (thread % warp_size);
    const auto p = flat_with(corner, put<row>(y), put<column>(x), put<Plane>(ramp<int, planes>{0}));
    const bool has_cell =
        y < end.template end<row>() + taps - 1 && x < end.template end<column>() + taps - 1;
    const bool has_pixel = thread / warp_size < extent<row>() &&
                           thread % warp_size < extent<column>() && y < end.template end<row>() &&
                           x < end.template end<column>();

    planes_type slots[taps][taps] = {};
    if (has_cell)
      add_list(p, node.policy.sorted.lists[node.policy.key_at(p, typename policy::placing{})],
               slots);

    // The cell of a pixel's own number has its last tap there.
    auto* const shared = reinterpret_cast<planes_type*>(block.shared()) + thread;
    planes_type total{};
    HEDDLE_DETAIL_UNROLL
    for (int r = 0; r < taps; ++r) {
      if (r > 0) block.barrier();
      HEDDLE_DETAIL_UNROLL
      for (int s = 0; s < taps; ++s) shared[index{s} * most_threads] = slots[r][s];
      block.barrier();
      HEDDLE_DETAIL_UNROLL
      for (int s = 0; s < taps && has_pixel; ++s)
        total =
            added(total, shared[(s * most_threads) + ((taps - 1 - r) * warp_size) + taps - 1 - s]);
    }
    if (!has_pixel) return;
    if constexpr (policy::repeats_pixels) {
      if (policy::has_copies(y, at<row>(node.shape)) ||
          policy::has_copies(x, at<column>(node.shape)))
        total = filled<planes>(evaluate(node, p));
    }
    end.store(p,
              within(ramp<int, planes>{-static_cast<int>(end.template first<Plane>())},
                     end.template count<Plane>()),
              total);
  }

 private:
  template <class Point>
  HEDDLE_DETAIL_DEVICE void add_list(const Point& p, entry_list list,
                                     planes_type (&slots)[taps][taps]) const {
    const auto& sorted = node.policy.sorted;
    entry_list runs{list.end, list.end};
    if (const int run = 1 << sorted.run_bits; list.end - list.first > 2 * run) [[unlikely]] {
      runs = {(list.first + run - 1) & -run, list.end & -run};
      start_with_runs(p, runs, slots);
    }
    const auto past_runs = [&](int i) { return i == runs.first ? runs.end : i; };
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = past_runs(list.first); i < list.end; i = past_runs(i + 1))
      add_entry(node, p, i, slots);
  }

  /// The sums of the whole runs in a long list.
  template <class Point>
  HEDDLE_DETAIL_DEVICE void start_with_runs(const Point& p, entry_list list,
                                            planes_type (&slots)[taps][taps]) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int slot = 0; slot < taps * taps; ++slot) {
      long_sum<planes_type> sum;
      policy::add_stretch(sum, node, p, list, [&](int) { return slot; });
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < taps * taps; ++i) {
        if (i == slot) slots[i / taps][i % taps] = sum.value();
      }
    }
  }
};

template <class Task>
struct cell_launches {
  using inverse_type = sorted_scatter<Task>;
  using channels = typename inverse_type::channel_shape;
  using kernel = cell_kernel<decltype(epilogue_of(std::declval<Task>())),
                             decltype(std::declval<inverse_type>().outputs()),
                             few_planes<channels, typename channels::names>>;

  static std::string tile() {
    return text(kernel::planes, "x", kernel::template extent<kernel::row>(), "x",
                kernel::template extent<kernel::column>());
  }

  /// Returns whether it could: a thread has all of a run's channels.
  template <class Level, class Launch>
  static bool launch_first_level(const Level& level, const Launch& launch) {
    if (static_stride<channels>(-1) != kernel::planes) return false;
    launch_each(at<entry_axis>(level.out.shape) / (kernel::taps * kernel::taps),
                cell_run_step<Level, few_planes<channels, typename channels::names>, kernel::planes,
                              kernel::taps>{level},
                launch);
    return true;
  }

  template <class Launch>
  static void launch_all(const Task& work, const inverse_type& inverse, index most_items,
                         const Launch& launch) {
    kernel k{epilogue_of(work), inverse.outputs(), {}};
    for_each_grid<int>(tile_counts(k, k.end), most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads,
                             kernel::shared_bytes});
    });
  }
};

}  // namespace heddle::detail
