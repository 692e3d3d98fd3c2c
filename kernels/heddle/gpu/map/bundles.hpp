// The bundles schedule, for many planes that are read or summed at places which are data. A thread
// has one place, and its lanes are planes, so coordinates, weights and lists are worked out once
// for all of them. Neighbouring threads have neighbouring places.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/geometry/anchor.hpp>
#include <heddle/gpu/tile/fold.hpp>
#include <heddle/gpu/tuning/bundles.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// The places of a launch's threads. Neighbours have a patch of the last two axes: in an image,
/// those places read fewer lines of the cache than a row does, and their lists are more alike in
/// length.
template <int Rank>
struct patch_grid {
  static constexpr int rows = Rank - 2;
  static constexpr int columns = Rank - 1;

  grid<int, Rank> patches;
  patch_shape patch;
  int height;
  int width;

  /// `f(place)`, if the thread has one.
  template <class F>
  HEDDLE_DETAIL_DEVICE void at_own(unsigned thread, const F& f) const {
    const unsigned number = thread >> patch.bits();
    if (number >= static_cast<unsigned>(patches.count)) return;
    auto place = patches.locate(static_cast<int>(number));
    const auto own = static_cast<int>(thread - (number << patch.bits()));
    int& y = place.values[rows];
    int& x = place.values[columns];
    y = (y << patch.row_bits) + (own >> patch.column_bits);
    x = (x << patch.column_bits) + (own & ((1 << patch.column_bits) - 1));
    if (y < height && x < width) f(place);
  }

  /// `f(grid, launch_shape)` for each part of a box.
  template <class Box, class F>
  static void for_each(Box box, index most_items, const F& f) {
    patch_grid g{{}, {}, static_cast<int>(box.values[rows]), static_cast<int>(box.values[columns])};
    if (rows > 0) g.patch = patch_for(g.height, g.width);
    box.values[rows] = ceil_div(g.height, 1 << g.patch.row_bits);
    box.values[columns] = ceil_div(g.width, 1 << g.patch.column_bits);
    for_each_grid<int>(box, greater<index>(most_items >> g.patch.bits(), 1), [&](const auto& part) {
      g.patches = part;
      f(g, thread_each(index{part.count} << g.patch.bits(), bundle_threads));
    });
  }
};

/// Bundles are the slowest axis, so that the planes in use stay in the cache.
template <class Task>
struct bundle_kernel {
  using names = typename Task::out_type::shape_type::names;
  static constexpr char inner = inner_axis<typename Task::out_type>;
  static constexpr char plane = bundled_axis<Task>();
  using order = joined<axis<plane>, without<names, axes<plane, inner>>, axis<inner>>;
  static constexpr int lanes = bundle_lanes<typename Task::tree_type, plane>();
  static constexpr int most_threads = bundle_threads;
  static constexpr int least_blocks = least_bundle_blocks;

  Task work;
  patch_grid<order::rank> items;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    items.at_own((block.index() * most_threads) + block.thread(),
                 [&](const auto& digits) { compute(point_at(order{}, digits)); });
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE void compute(const Point& item) const {
    const ramp<int, lanes> planes{get<plane>(item) * lanes};
    constexpr index count = static_at<typename Task::out_type::shape_type, plane>;
    const mask<lanes> live = count % lanes == 0 ? mask<lanes>{mask<lanes>::below(lanes)}
                                                : within(planes, at<plane>(work.out.shape));
    const auto p = flat_with(item, put<plane>(planes), put<live_key>(live));
    destination_at(work.out, p).store(filled<lanes>(evaluate(work.tree, p)));
  }
};

template <class Task>
struct bundle_schedule {
  using index_type = int;
  using kernel = bundle_kernel<Task>;

  static void describe(const Task&, plan::step& step) {
    step.schedule = "bundles";
    step.tile = text(kernel::lanes, "x", kernel::most_threads);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    auto box = domain_of<typename kernel::order>(work.out);
    box.values[0] = ceil_div<index>(box.values[0], kernel::lanes);
    decltype(kernel::items)::for_each(box, most_items, [&](const auto& items, launch_shape shape) {
      launch(kernel{work, items}, shape);
    });
  }
};

/// A sum over such planes, as in the gradient of a sampler's coordinates. A thread goes through all
/// of them, and has all taps of its place, which thus share their other operands' loads.
template <class Task>
struct bundle_sum_kernel {
  using anchor = anchor_type<Task>;
  using total = total_type<anchor>;
  using taps = common<typename anchor::names, sampled_tap_axes>;
  using tap_extents = decltype(arrange<taps>(std::declval<typename anchor::shape_type>()));
  using order = joined<axis<no_axis>, without<typename anchor::names, taps>>;
  static constexpr char plane = last_letter<typename anchor::policy_type::summed>;
  static constexpr int tap_count = static_stride<tap_extents>(-1);
  static constexpr int lanes = summed_bundle_lanes<child_type<anchor, 0>, plane>(tap_count);
  static constexpr int most_threads = bundle_threads;
  static constexpr int least_blocks = least_bundle_blocks;

  decltype(epilogue_of(std::declval<Task>())) end;
  anchor node;
  patch_grid<order::rank> items;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    items.at_own((block.index() * most_threads) + block.thread(),
                 [&](const auto& digits) { compute(tile_corner(*this, end, digits, order{})); });
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE void compute(const Point& place) const {
    const auto count = static_cast<int>(at<plane>(node.policy.extents));
    const auto base =
        flat_with(place, put<style_key>(mergeable_in_loop<axis<plane>>{{zero_element()}}));
    long_sum<pack<total, tap_count>> sums;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < count; first += lanes) {
      const ramp<int, lanes> planes{first};
      constexpr bool is_whole = static_at<decltype(node.policy.extents), plane> % lanes == 0;
      // A lane past the end repeats the last plane, so that no load needs a test.
      const auto p = flat_with(base, put<plane>(whole_or_bounded<is_whole>(planes, count)));
      int tap = 0;
      for_each_term<tap_extents>(p, taps{}, [&](const auto& q) {
        const auto terms = filled<lanes>(anchor::policy_type::term(node, q));
        const auto live = is_whole ? terms : keep(within(planes, count), terms, total{0});
        total& sum = sums.run.values[tap++];
        sum = wrapping_sum(sum, fold_lanes<summing>(live).values[0]);
      });
      if (first % most_run_terms == most_run_terms - lanes) sums.end_run();
    }
    int tap = 0;
    const auto totals = sums.value();
    for_each_term<tap_extents>(place, taps{}, [&](const auto& q) {
      end.store(q, mask<1>{1}, convert<typename anchor::value_type>(totals.values[tap++]));
    });
  }

  template <char>
  [[nodiscard]] HEDDLE_DETAIL_INLINE static int extent() {
    return 1;
  }

  template <bool IsWhole>
  HEDDLE_DETAIL_DEVICE static auto whole_or_bounded(ramp<int, lanes> planes,
                                                    [[maybe_unused]] int count) {
    if constexpr (IsWhole) {
      return planes;
    } else {
      return lanewise([&](int i) { return lesser(i, count - 1); }, planes);
    }
  }
};

template <class Task>
struct bundle_sum_schedule {
  using index_type = int;
  using kernel = bundle_sum_kernel<Task>;

  static constexpr bool certain =
      surely_less<decltype(at<kernel::plane>(std::declval<kernel>().node.policy.extents)),
                  constant<most_lone_planes + 1>>;
  static bool is_wanted(const Task& work) {
    return at<kernel::plane>(anchor_of(work).policy.extents) <= most_lone_planes ||
           volume(work.out.shape) >= least_summing_places * kernel::tap_count;
  }

  static void describe(const Task&, plan::step& step) {
    step.schedule = "bundles";
    step.tile = text(kernel::most_threads);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    kernel k{epilogue_of(work), anchor_of(work), {}};
    decltype(k.items)::for_each(tile_counts(k, k.end), most_items,
                                [&](const auto& items, launch_shape shape) {
                                  k.items = items;
                                  launch(k, shape);
                                });
  }
};

}  // namespace heddle::detail
