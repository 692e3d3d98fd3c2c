// The map schedule, for tasks that read and write along the same axis.
//
// A work item is one pack of a row, which starts on a 16-byte boundary of the output whatever the
// row's width, pitch or address; lanes outside the row are dead. Items are numbered across rows, so
// short rows leave no thread idle. A thread loads all of its items before it stores any.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/gpu/grid.hpp>
#include <heddle/plan/explain.hpp>
#include <heddle/plan/layout.hpp>

namespace heddle::detail {

/// Whether no node of a tree does arithmetic on coordinates.
template <class Node>
inline constexpr bool is_pointwise = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool is_pointwise<node<Policy, Value, Shape, Children...>> =
    (Policy::what == kind::leaf || Policy::what == kind::elementwise) &&
    (is_pointwise<Children> && ...);

template <class Task>
struct map_kernel {
  using out_type = typename Task::out_type;
  using tree_type = typename Task::tree_type;
  using value_type = typename out_type::value_type;
  static constexpr char inner = inner_axis<out_type>;
  using outer = without<typename out_type::shape_type::names, axis<inner>>;
  using order = joined<outer, axis<inner>>;

  // Wide coordinates lift the limit on extents, and cost next to nothing in these two cases.
  using index_type = std::conditional_t<is_pointwise<tree_type> || outer::rank == 0, index, int>;

  static constexpr int lanes = [] {
    const int widest = greater<int>(sizeof(value_type), prefers<tree_type, inner>.widest);
    const index width = static_at<typename out_type::shape_type, inner>;
    const bool folds = may_fold<tree_type, inner, last_letter<outer>>();
    return static_cast<int>(width == dynamic || folds
                                ? vector_bytes / widest
                                : bounded<index>(width, 1, vector_bytes / widest));
  }();

  /// Enough loads in flight to cover the latency of device memory.
  static constexpr int loads_in_flight = TUNE(MAP_LOADS, 8);
  static constexpr int items =
      bounded(loads_in_flight / (lanes * greater(loads_per_element<tree_type>(), 1)), 1, 4);
  static constexpr int most_threads = TUNE(MAP_THREADS, 256);
  static constexpr int least_blocks = TUNE(MAP_BLOCKS, 1);

  Task work;
  grid<index_type, order::rank> packs;
  index_type width;
  unsigned alignment_mask;  // lanes - 1 if rows start anywhere, and else 0

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    using place = destination<value_type, lanes, decltype(at_or<inner>(work.out.strides, zero{}))>;
    place places[items];
    pack<value_type, lanes> values[items];
    const unsigned first = (block.index() * (most_threads * items)) + block.thread();
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < items; ++i) compute(first + (i * most_threads), places[i], values[i]);
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < items; ++i) places[i].store(values[i]);
  }

  template <class Place>
  HEDDLE_DETAIL_DEVICE void compute(unsigned item, Place& place,
                                    pack<value_type, lanes>& value) const {
    // An item past the end repeats the last one with no live lane, so nothing has to branch.
    const auto last = static_cast<unsigned>(packs.count - 1);
    const auto digits = packs.decode(static_cast<int>(lesser(item, last)));
    const auto row = point_at(order{}, digits);
    const value_type* start =
        work.out.pointer + shared_offset(work.out.strides, with(row, put<inner>(index_type{0})));
    const auto lead =
        (reinterpret_cast<std::uintptr_t>(start) / sizeof(value_type)) & alignment_mask;
    const ramp<index_type, lanes> x{(get<inner>(row) * lanes) - static_cast<index_type>(lead)};
    const auto p = with(row, put<inner>(x), put<live_key>(both(item <= last, within(x, width))),
                        put<vector_key>(std::true_type{}));
    place = destination_at(work.out, p);
    const auto result = evaluate(work.tree, p);
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes; ++i) value.values[i] = lane(result, i);
  }
};

template <class Task>
struct map_schedule {
  using kernel = map_kernel<Task>;
  using index_type = typename kernel::index_type;
  static constexpr int block_items = kernel::most_threads * kernel::items;

  /// Aligning a row takes one more pack, which rows of fewer packs than this do not repay.
  static constexpr int least_aligned_packs = 4;

  static void describe(const Task&, plan::step& step) {
    step.schedule = "map";
    step.tile = text(block_items * kernel::lanes);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, index most_items, const Launch& launch) {
    constexpr char inner = kernel::inner;
    constexpr int lanes = kernel::lanes;
    auto box = domain_of<typename kernel::order>(work.out);
    fold_into<inner>(work, box, sizeof(index_type) == 8 ? INT64_MAX : most_extent);
    const index width = at<inner>(box);
    const bool aligns =
        words<typename kernel::value_type, lanes>::possible &&
        std::has_single_bit(unsigned{lanes}) && at_or<inner>(work.out.strides, 0) == 1 &&
        width >= index{least_aligned_packs} * lanes && !rows_aligned<inner>(work.out, box, lanes);
    const int slack = aligns ? lanes - 1 : 0;
    box.values[kernel::order::rank - 1] = ceil_div(width + slack, lanes);
    for_each_grid<index_type>(box, most_items, [&](const auto& packs) {
      launch(kernel{work, packs, static_cast<index_type>(width), static_cast<unsigned>(slack)},
             launch_shape{static_cast<unsigned>(ceil_div(packs.count, block_items)),
                          kernel::most_threads, 0});
    });
  }
};

}  // namespace heddle::detail
