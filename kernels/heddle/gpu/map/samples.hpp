// The samples schedule, for an image of a few planes that is read at coordinates which are data.
//
// A thread has all planes of a few columns, and goes down some rows. Whatever depends only on the
// column, a matrix or a box leaves that loop, since the results go to shared memory. Its columns
// lie apart, so that a warp reads under one short stretch of a row, which meets few rows of the
// image.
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
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int y = group; y < own_rows; y += groups) {
        const auto values = each_plane<plane, planes>::at(
            tree, flat_with(tile, put<'h'>(top + y), put<'w'>(xs),
                            put<style_key>(clamped_loads<axis<'h'>>{})));
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < lanes * planes; ++i)
          *results.cell(block.shared(), i % planes, y, column + (i / planes * apart)) =
              lane(values.values[i % planes], i / planes);
      }
    }
    block.barrier();
    results.store(block.shared(), flat_with(tile, put<plane>(0), put<'h'>(top), put<'w'>(left)),
                  own_rows, own_columns, thread);
  }
};

template <class Task>
struct sample_schedule {
  using index_type = int;
  using kernel = sample_kernel<Task>;

  static sample_tile tile_of(const Task& work) {
    return kernel::blocking::choose(domain_of<typename kernel::order>(work.out));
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
             false};
    for_each_node(work.tree,
                  [&](const auto& n) { k.has_empty_part = k.has_empty_part || is_empty(n.shape); });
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
