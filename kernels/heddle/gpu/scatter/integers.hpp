// The schedule for a scatter of integers, whose sums are the same in any order. Blocks add them up
// in shared memory, and then to totals in device memory. Unless those are the outputs, a map makes
// the outputs from them.
#pragma once

#include <heddle/geometry/reduce.hpp>
#include <heddle/geometry/scatter.hpp>
#include <heddle/gpu/map/choose.hpp>
#include <heddle/gpu/tile/atomic.hpp>
#include <heddle/gpu/tile/each.hpp>
#include <heddle/gpu/tuning/scatter.hpp>

namespace heddle::detail {

/// Adds 64 bits as two words, since atomics in shared memory are fast only on those.
HEDDLE_DETAIL_INLINE void add_as_words(std::uint32_t* low, std::uint32_t* high,
                                       std::uint64_t value) {
  const auto part = static_cast<std::uint32_t>(value);
  const bool carries = atomic_add(low, part) + part < part;
  const std::uint32_t rest = static_cast<std::uint32_t>(value >> 32U) + unsigned{carries};
  if (rest != 0) atomic_add(high, rest);
}

/// Whether all values of a tree are one.
template <class Node>
constexpr bool is_one_value() {
  if constexpr (std::is_same_v<typename Node::policy_type, reshaping>) {
    return is_one_value<child_type<Node, 0>>();
  } else {
    return Node::names::rank == 0;
  }
}

/// The values and their places, a pack along the last of the `Walked` axes at a time.
template <class Flat, class Walked>
struct scattered_packs {
  using first_index = decltype(nth_type<0, decltype(Flat::indices)>::indices);
  static constexpr char inner = last_letter<Walked>;
  static constexpr int lanes =
      vector_bytes / std::max({prefers<first_index, inner>.widest,
                               prefers<typename Flat::values_type, inner>.widest, 1});

  Flat flat;
  grid<int, Walked::rank> packs;
  int width;

  /// `f(point, lane, place, value)` for each value that is not dropped, in a block's share of
  /// packs.
  template <class Point, class F>
  HEDDLE_DETAIL_DEVICE void for_each(const Point& base, unsigned first, unsigned step,
                                     const F& f) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (unsigned i = first; i < static_cast<unsigned>(packs.count); i += step) {
      const auto item = with_digits(base, Walked{}, packs.locate(static_cast<int>(i)));
      const ramp<int, lanes> x{get<inner>(item) * lanes};
      const auto live = within(x, width);
      const auto p =
          flat_with(item, put<inner>(x), put<live_key>(live), put<style_key>(vector_loads{}));
      const auto places = flat.place_at(p);
      const auto values = evaluate(flat.values, p);
      const auto take = [&](const auto& wanted) {
        HEDDLE_DETAIL_UNROLL
        for (int k = 0; k < lanes; ++k) {
          const int place = lane(wanted, k) ? lane(places, k).number : -1;
          f(p, k, place, static_cast<std::uint64_t>(+lane(values, k)));
        }
      };
      all(live) ? take(always{}) : take(live);
    }
  }

  /// `f(this)` for each grid of these extents.
  template <class F>
  void for_each_part(index most_items, const F& f) {
    auto box = domain_of<Walked>(flat.values);
    if (is_empty(box)) return;
    if constexpr (decltype(Flat::indices)::count == 1 && has_all<typename Flat::summed, Walked>)
      fold_into<inner>(box, most_extent, flat.values, nth<0>(flat.indices).indices);
    width = static_cast<int>(at<inner>(box));
    box.values[Walked::rank - 1] = ceil_div(width, lanes);
    for_each_grid<int>(box, most_items, [&](const auto& part) {
      packs = part;
      f(*this);
    });
  }
};

/// Some axes, with the one last that the indices have fastest.
template <class Flat, class Axes,
          class Fastest = common<
              axis<favoured_axis<decltype(nth_type<0, decltype(Flat::indices)>::indices)>()>, Axes>>
using walk_for = joined<axis<no_axis>, without<Axes, Fastest>, Fastest>;

/// A block has a slice of one list's bins, and a share of its terms.
template <class Flat, class Others>
struct binning_kernel {
  using order = joined<Others, axes<split_axis, entry_axis>>;  // the last counts the slices
  static constexpr int most_threads = binning_threads;
  static constexpr int least_blocks = 2;
  static constexpr bool counts = is_one_value<typename Flat::values_type>();
  static constexpr int words = counts ? 1 : 2;

  scattered_packs<Flat, walk_for<Flat, typename Flat::summed>> terms;
  binning_config config;
  grid<int, order::rank> blocks;
  decltype(uniform_dims<Others>(index{0})) strides;
  std::uint64_t* totals;
  int all_bins;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    // Backwards, so that the cache has what was written last, and keeps what is read next.
    const auto own =
        point_at(order{}, blocks.locate(blocks.count - 1 - static_cast<int>(block.index())));
    const int first = get<entry_axis>(own) * config.bins;
    const int bins = lesser(config.bins, all_bins - first);
    const int cells = config.cells();
    const int copies = 1 << config.copy_bits;
    auto* const shared = reinterpret_cast<std::uint32_t*>(block.shared());
    for (int i = thread; i < cells * words; i += most_threads) shared[i] = 0;
    block.barrier();

    auto* const mine =
        reinterpret_cast<unsigned char*>(opaque_shared(shared + (thread & (copies - 1))));
    const unsigned bin_bytes = opaque(copies * int{sizeof(std::uint32_t)});
    terms.for_each(own, (get<split_axis>(own) * most_threads) + thread,
                   static_cast<unsigned>(config.splits) * most_threads,
                   [&](const auto&, int, int place, std::uint64_t value) {
                     const auto bin = lesser<unsigned>(place - first, bins);
                     // A product, since the units that shift are the busiest here.
                     const unsigned offset = bin * bin_bytes;
                     auto* const cell = reinterpret_cast<std::uint32_t*>(mine + offset);
                     if constexpr (counts) {
                       atomic_add(cell, 1U);
                     } else if (bin != static_cast<unsigned>(bins)) {
                       add_as_words(cell, cell + cells, value);
                     }
                   });
    block.barrier();

    for (int bin = thread; bin < bins; bin += most_threads) {
      std::uint64_t sum = 0;
      for (int k = 0; k < copies; ++k) {
        const int cell = (bin << config.copy_bits) + ((k + thread) & (copies - 1));
        sum += shared[cell] + (counts ? 0 : std::uint64_t{shared[cell + cells]} << 32U);
      }
      if (sum != 0) atomic_add(totals + shared_offset(strides, own) + first + bin, sum * factor());
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE std::uint64_t factor() const {
    if constexpr (counts)
      return static_cast<std::uint64_t>(+evaluate(terms.flat.values, make_point<int>()));
    return 1;
  }
};

/// For bins that are too many, or lists that are too short. Values go straight to their totals, but
/// for the first places that a block meets, which it keeps: else a common one would hold all up.
template <class Flat, class Others>
struct direct_scatter_kernel {
  static constexpr int most_threads = binning_threads;
  static constexpr int least_blocks = 2;
  static constexpr int kept = 1024;

  struct memory {
    std::uint64_t places[kept];  // one past each, or 0
    std::uint32_t low[kept];
    std::uint32_t high[kept];
  };

  scattered_packs<Flat, walk_for<Flat, typename Flat::values_type::names>> terms;
  decltype(uniform_dims<Others>(index{0})) strides;
  std::uint64_t* totals;
  unsigned threads;  // of all blocks

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    auto& shared = *reinterpret_cast<memory*>(block.shared());
    for (unsigned i = block.thread(); i < kept; i += most_threads)
      shared.places[i] = shared.low[i] = shared.high[i] = 0;
    block.barrier();
    terms.for_each(make_point<int>(), (block.index() * most_threads) + block.thread(), threads,
                   [&](const auto& p, int k, int place, std::uint64_t value) {
                     if (place < 0) return;
                     const std::uint64_t offset = lane_offset(strides, p, k) + place;
                     const unsigned i =
                         (static_cast<unsigned>(offset) * 2654435761U) / (UINT32_MAX / kept + 1);
                     if (claim(shared.places + i, offset + 1) == offset + 1) {
                       add_as_words(shared.low + i, shared.high + i, value);
                     } else {
                       atomic_add(totals + offset, value);
                     }
                   });
    block.barrier();
    for (unsigned i = block.thread(); i < kept; i += most_threads) {
      if (shared.places[i] != 0)
        atomic_add(totals + (shared.places[i] - 1),
                   shared.low[i] + (std::uint64_t{shared.high[i]} << 32U));
    }
  }
};

template <class Task>
struct integer_scatter_schedule {
  using index_type = int;
  using parts = integer_scatter<Task>;
  using flat_type = typename parts::flat_type;
  using others = typename parts::others;

  /// Whether the outputs are the totals themselves, and lie as those would.
  static bool adds_to_output([[maybe_unused]] const Task& work) {
    using anchor = typename parts::anchor;
    if constexpr (std::is_same_v<typename Task::tree_type, anchor> &&
                  Task::out_type::shape_type::rank == anchor::names::rank) {
      const auto totals = parts::totals(work, nullptr);
      bool same = true;
      for_each_axis(typename anchor::names{}, [&]<char A>(axis<A>) {
        same = same && index(at<A>(totals.strides)) == index(at<A>(work.out.strides));
      });
      return same;
    } else {
      return false;
    }
  }

  static index scratch_bytes(const Task& work, index) {
    return adds_to_output(work) ? 0 : parts::scratch_bytes(work);
  }

  static void describe(const Task& work, plan::step& step) {
    describe_pointwise(parts::final_task(work, nullptr), step);
    step.schedule = "scatter";
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void* scratch, index most_items,
                              const Launch& launch) {
    const bool in_place = adds_to_output(work);
    if (in_place) scratch = work.out.pointer;
    const auto view = parts::totals(work, scratch);
    auto* const totals = static_cast<std::uint64_t*>(scratch);
    launch_each(element_count("run", view.shape), clearing_step{totals}, launch);

    using binning = binning_kernel<flat_type, others>;
    const flat_type flat = flattened(anchor_of(work));
    const auto strides =
        tabulate(others{}, [&]<char A>(axis<A>) { return index(at<A>(view.strides)); });
    const auto lists = domain_of<others>(view);
    const index bins = element_count("run", flat.cells());
    const double terms = volume(arrange<typename flat_type::summed>(flat.values.shape));
    const binning_config config = choose_binning(bins, binning::words, volume(lists), terms);
    if (config.pays(terms)) {
      const auto box = arrange<typename binning::order>(
          lists, make_dims<axes<split_axis, entry_axis>>(config.splits, index{config.slices}));
      const std::size_t bytes = sizeof(std::uint32_t) * binning::words * config.cells();
      decltype(binning::terms){flat, {}, 0}.for_each_part(most_items, [&](const auto& part) {
        for_each_grid<int>(box, most_items, [&](const auto& blocks) {
          launch(binning{part, config, blocks, strides, totals, static_cast<int>(bins)},
                 launch_shape{static_cast<unsigned>(blocks.count), binning_threads, bytes});
        });
      });
    } else {
      using direct = direct_scatter_kernel<flat_type, others>;
      decltype(direct::terms){flat, {}, 0}.for_each_part(most_items, [&](const auto& part) {
        const auto blocks = static_cast<unsigned>(
            lesser(ceil_div(part.packs.count, binning_threads), binning_blocks));
        launch(direct{part, strides, totals, blocks * binning_threads},
               launch_shape{blocks, binning_threads, sizeof(typename direct::memory)});
      });
    }
    if (!in_place) launch_pointwise(parts::final_task(work, scratch), most_items, launch);
  }
};

}  // namespace heddle::detail
