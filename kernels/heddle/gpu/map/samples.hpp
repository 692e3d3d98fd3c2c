// The samples schedule, for an image of a few planes that is read at coordinates which are data.
//
// A thread has all planes of a few columns, and goes down some rows. Whatever depends only on the
// column, a matrix or a box leaves that loop, since the results go to shared memory. Its columns
// lie apart, so that a warp reads under one short stretch of a row, which meets few rows of the
// image.
//
// A thread reads its rows as if all their taps were inside the image. From the first for which that
// turns out wrong, it reads them with the border.
#pragma once

#include <heddle/gpu/tile/store.hpp>
#include <heddle/gpu/tuning/samples.hpp>
#include <heddle/nodes/planes.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct sample_kernel {
  using blocking = sample_blocking<Task>;
  using order = typename blocking::order;
  using value = typename Task::out_type::value_type;
  static constexpr char plane = blocking::plane;
  static constexpr int planes = blocking::planes;
  static constexpr int lanes = blocking::lanes;
  static constexpr int most_threads = blocking::threads;
  static constexpr int least_blocks = blocking::least_blocks;

  typename Task::tree_type tree;
  result_tile<typename Task::out_type, plane, 'h', 'w'> results;
  grid<int, order::rank> tiles;
  divisor<> spacing;  // of a thread's columns
  int groups;         // of threads, which take turns at the rows
  int rows;
  int height;
  int width;
  bool has_empty_part;  // which has no nearest element
  bool has_interior;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto tile = point_at(order{}, tiles.locate(static_cast<int>(block.index())));
    const auto apart = static_cast<int>(spacing.value);
    const int top = get<'h'>(tile) * rows;
    const int left = get<'w'>(tile) * apart * lanes;
    const int own_rows = lesser(rows, height - top);
    const int own_columns = lesser(apart * lanes, width - left);
    const auto thread = static_cast<int>(block.thread());
    const auto [group, column] = spacing.divide(thread);
    // A lane past the end repeats the last column, so that all are live.
    const auto xs = lanewise([&](int i) { return lesser(left + column + (i * apart), width - 1); },
                             ramp<int, lanes>{0});
    if (has_empty_part) {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = thread; i < own_rows * own_columns * planes; i += most_threads) {
        const int y = i / planes / own_columns;
        const int x = i / planes % own_columns;
        *results.cell(block.shared(), i % planes, y, x) = evaluate(
            tree, flat_with(tile, put<plane>(i % planes), put<'h'>(top + y), put<'w'>(left + x)));
      }
    } else if (group < groups) {
      const auto cells = lanewise(
          [&](int i) {
            return opaque_shared(results.cell(block.shared(), 0, 0, column + (i * apart)));
          },
          ramp<int, lanes>{0});
      const auto row_at = [&](int y) { return flat_with(tile, put<'h'>(top + y), put<'w'>(xs)); };
      int y = group;
      if constexpr (blocking::tries_interior) {
        HEDDLE_DETAIL_UNROLL_BY(1)
        for (const int end = has_interior ? own_rows : 0; y < end; y += groups) {
          if (take_row<true>(row_at(y), cells, y)) break;
        }
      }
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (; y < own_rows; y += groups) take_row<false>(row_at(y), cells, y);
    }
    block.barrier();
    results.store(block.shared(), flat_with(tile, put<plane>(0), put<'h'>(top), put<'w'>(left)),
                  own_rows, own_columns, thread);
  }

  /// With `Interior`, it returns whether that was wrong.
  template <bool Interior, class Point>
  HEDDLE_DETAIL_DEVICE bool take_row(const Point& p, const pack<value*, lanes>& cells,
                                     int y) const {
    bool near_border = false;
    const clamped_loads<axis<'h'>, blocking::margin, Interior> style{{}, &near_border};
    const auto values = each_plane<plane, planes>::at(tree, flat_with(p, put<style_key>(style)));
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < lanes * planes; ++i)
      *(cells.values[i / planes] + results.place_of(i % planes, y, 0)) =
          lane(values.values[i % planes], i / planes);
    return near_border;
  }
};

template <class Task>
struct sample_schedule {
  using index_type = int;
  using kernel = sample_kernel<Task>;

  static sample_tile tile_of(const Task& work) {
    return kernel::blocking::choose(domain_of<typename kernel::order>(work.out));
  }

  /// Whether each sampler's taps fit its image, and its pixels lie as it would load them.
  template <class Node>
  static bool has_interior([[maybe_unused]] const Node& n) {
    bool all = true;
    if constexpr (has_samples<Node>)
      for_each_member(n.children, [&](const auto& child) { all = all && has_interior(child); });
    if constexpr (is_sampling<typename Node::policy_type>) {
      const auto& image = unconverted(nth<0>(n.children));
      if constexpr (samples_words<Node, kernel::plane, kernel::planes>()) {
        if (at<'w'>(image.policy.strides) != kernel::planes) return false;
      }
      constexpr int taps = Node::policy_type::taps;
      using map = typename Node::policy_type;
      return all && (!has<typename map::sets, 'd'> || at_or<'d'>(image.shape, 0) >= taps) &&
             at<'h'>(image.shape) >= taps &&
             at<'w'>(image.shape) >= taps + (2 * kernel::blocking::margin);
    } else {
      return all;
    }
  }

  static void describe(const Task& work, plan::step& step) {
    const sample_tile tile = tile_of(work);
    step.schedule = "samples";
    step.tile = text(kernel::planes, "x", tile.rows, "x", tile.spacing * kernel::lanes);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    const sample_tile tile = tile_of(work);
    auto box = domain_of<typename kernel::order>(work.out);
    kernel k{work.tree,
             decltype(kernel::results)(work.out),
             {},
             divisor<>(tile.spacing),
             kernel::most_threads / tile.spacing,
             tile.rows,
             static_cast<int>(at<'h'>(box)),
             static_cast<int>(at<'w'>(box)),
             has_empty_node(work.tree),
             has_interior(work.tree)};
    const int bytes =
        k.results.place(0, tile.rows, tile.spacing * kernel::lanes, kernel::most_threads, box);
    box.values[box.rank - 2] = ceil_div(k.height, tile.rows);
    box.values[box.rank - 1] = ceil_div(k.width, tile.spacing * kernel::lanes);
    for_each_grid<int>(box, most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads,
                             static_cast<std::size_t>(bytes)});
    });
  }
};

}  // namespace heddle::detail
