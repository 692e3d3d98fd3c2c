// The pixels schedule, for an output that has a few interleaved channels, or that has those of
// an input as planes.
//
// A thread computes all channels of a few neighbouring pixels, which share their coordinates and
// weights, and packs them into words. Those meet in a tile in shared memory, whose rows are stored
// as aligned vectors. Where the input's pixels lie across the output's, as in a quarter turn,
// neighbouring threads compute neighbouring rows. The blocks run backwards, as a map's do.
#pragma once

#include <heddle/gpu/tile/store.hpp>
#include <heddle/gpu/tuning/pixels.hpp>
#include <heddle/nodes/planes.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Task>
struct pixel_kernel {
  using blocking = pixel_blocking<Task>;
  using value = typename Task::out_type::value_type;
  using order = typename blocking::order;
  using index_type = typename map_blocking<Task>::index_type;
  static constexpr char channel = blocking::channel;
  static constexpr char row = blocking::row;
  static constexpr char column = blocking::column;
  static constexpr int channels = blocking::channels;
  static constexpr int lanes = blocking::lanes;
  static constexpr int most_threads = blocking::threads;
  static constexpr int least_blocks = 1;

  typename Task::tree_type tree;
  result_tile<typename Task::out_type, channel, row, column> results;
  grid<index_type, order::rank> tiles;
  pixel_tile tile;
  index_type height;
  index_type width;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    auto digits = tiles.locate(tiles.count - 1 - static_cast<int>(block.index()));
    digits.values[order::rank - 2] <<= tile.row_bits;
    digits.values[order::rank - 1] *= lanes << tile.pack_bits;
    const auto corner = flat_with(point_at(order{}, digits), put<channel>(index_type{0}));
    const auto thread = static_cast<int>(block.thread());
    const part own{
        static_cast<int>(lesser<index_type>(1 << tile.row_bits, height - get<row>(corner))),
        static_cast<int>(lesser<index_type>(lanes << tile.pack_bits, width - get<column>(corner)))};
    compute(corner, own, results.cell(block.shared(), 0, 0, 0), thread);
    block.barrier();
    results.store(block.shared(), corner, own.rows, own.columns, thread);
  }

 private:
  static constexpr int layers = blocking::to_planes ? channels : 1;
  using unit = pack<words<value, lanes * channels / layers>, layers>;

  /// How much of a tile lies in the output.
  struct part {
    int rows;
    int columns;
  };

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void compute(const Corner& corner, part own, value* shared,
                                    int thread) const {
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < blocking::items; first += blocking::batch) {
      unit units[blocking::batch];
      int places[blocking::batch];
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < blocking::batch; ++k) {
        const int item = thread + ((first + k) * most_threads);
        const int y = blocking::turns ? item & ((1 << tile.row_bits) - 1) : item >> tile.pack_bits;
        const int x = blocking::turns ? item >> tile.row_bits : item & ((1 << tile.pack_bits) - 1);
        places[k] = results.place_of(0, y, x * lanes);
        units[k] = pixels_at(corner, own, y, x * lanes);
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < blocking::batch * layers; ++i)
        units[i / layers].values[i % layers].template store<memory_space::shared>(
            shared + places[i / layers] + results.place_of(i % layers, 0, 0));
    }
  }

  template <class Corner>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unit pixels_at(const Corner& corner, part own, int y,
                                                    int x) const {
    const auto live = both(y < own.rows, within(ramp<int, lanes>{x}, own.columns));
    const auto p = flat_with(corner, put<row>(get<row>(corner) + y),
                             put<column>(ramp<index_type, lanes>{get<column>(corner) + x}),
                             put<style_key>(vector_loads{}), put<live_key>(live));
    const auto planes = each_plane<channel, channels>::at(tree, p);
    unit result;
    HEDDLE_DETAIL_UNROLL
    for (int layer = 0; layer < layers; ++layer) {
      constexpr int step = channels / layers;
      result.values[layer] = lane_type<unit>::from(
          lanewise([&](int i) { return lane(planes.values[layer + (i % step)], i / step); },
                   ramp<int, lanes * step>{0}));
    }
    return result;
  }
};

template <class Task>
struct pixel_schedule {
  using kernel = pixel_kernel<Task>;
  using index_type = typename kernel::index_type;
  static constexpr char row = kernel::row;
  static constexpr char column = kernel::column;

  static auto folded_domain(const Task& work) {
    auto domain = domain_of<typename kernel::order>(work.out);
    constexpr char spared = kernel::blocking::turns ? row : '\0';
    fold_into<column, spared>(domain, most_extent, memory_node(work.out), work.tree);
    return domain;
  }

  static void describe(const Task& work, plan::step& step) {
    const auto domain = folded_domain(work);
    const pixel_tile tile = kernel::blocking::choose(at<row>(domain), at<column>(domain));
    step.schedule = "pixels";
    step.tile = text(1 << tile.row_bits, "x", kernel::lanes << tile.pack_bits);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    const auto domain = folded_domain(work);
    const pixel_tile tile = kernel::blocking::choose(at<row>(domain), at<column>(domain));
    const int columns = kernel::lanes << tile.pack_bits;
    auto box = domain;
    box.values[box.rank - 2] = ceil_div(at<row>(domain), index{1} << tile.row_bits);
    box.values[box.rank - 1] = ceil_div<index>(at<column>(domain), columns);
    kernel k{work.tree,
             decltype(kernel::results)(work.out),
             {},
             tile,
             static_cast<index_type>(at<row>(domain)),
             static_cast<index_type>(at<column>(domain))};
    const int bytes = k.results.place(0, 1 << tile.row_bits, columns, kernel::most_threads, domain);
    for_each_grid<index_type>(box, most_items, [&](const auto& tiles) {
      k.tiles = tiles;
      launch(k, launch_shape{static_cast<unsigned>(tiles.count), kernel::most_threads,
                             static_cast<std::size_t>(bytes)});
    });
  }
};

}  // namespace heddle::detail
