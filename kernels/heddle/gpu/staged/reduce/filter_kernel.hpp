// The kernel for a filter's gradient: a stencil with the roles of weights and results swapped.
//
// A block owns one pass of the convolution: an input plane, some output planes, and a run of taps
// on each axis. It goes through a share of the image's tiles. As in the stencil kernel, the input
// tile lies in shared memory and a thread owns a stretch of one output column, whose gradient it
// loads into registers. It keeps a sum for each tap, and the block adds those up only once, at the
// end.
#pragma once

#include <heddle/gpu/staged/stencil/loader.hpp>
#include <heddle/gpu/tile/all_reduce.hpp>

namespace heddle::detail {

template <class Stencil, class Upstream, class Partials>
struct filter_grad_kernel {
  using blocking = stencil_blocking<Stencil, true>;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  static constexpr int rows = blocking::rows;
  static constexpr int planes = blocking::planes;
  static constexpr int row_taps = blocking::row_taps;
  static constexpr int column_taps = blocking::column_taps;
  static constexpr int most_threads = blocking::most_threads;
  static constexpr int least_blocks = blocking::least_blocks;

  /// The axes of the image that tell blocks apart, and those that a block goes through. Blocks that
  /// run together have the same split, and so share cache lines.
  using image_axes = joined<typename Stencil::outer, axes<plane, row, column>>;
  using matched = common<image_axes, typename Stencil::filter_names>;
  using walked = without<image_axes, matched>;
  using order = joined<axis<split_axis>, matched,
                       axes<'3', '0', '1', '2'>>;  // the channel, and runs of t, r, s

  using gradients = pack<sum, rows>[planes];
  using sums = sum[column_taps][planes][row_taps];

  Stencil s;
  Upstream upstream;
  Partials partials;
  stencil_tile tile;
  grid<int, order::rank> blocks;
  numbered_box<walked::rank> tiles;
  int share;  // tiles in a split
  thread_places<blocking> places;
  stencil_loader<Stencil, blocking> loader;
  int threads;
  team_layout teams;  // that add up the threads' sums, each within a warp

  static std::size_t shared_bytes(const stencil_tile& tile) {
    return sizeof(sum) *
           greater(blocking::buffers * tile.size, blocking::working_threads * slot_pitch);
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto own = point_at(order{}, blocks.locate(static_cast<int>(block.index())));
    const int first_r = tile.down.first_of(get<'1'>(own));
    const int first_s = tile.along.first_of(get<'2'>(own));
    const stencil_pass now{get<'3'>(own),
                           1,
                           get<'0'>(own),
                           first_r,
                           blocking::one_row_run ? row_taps : tile.down.count_from(first_r),
                           first_s,
                           blocking::one_column_run ? column_taps : tile.along.count_from(first_s)};
    if (now.count_r == 0 || now.count_s == 0) return;
    const auto thread = static_cast<int>(block.thread());
    const tile_place mine = places[thread];
    const auto base = moved_to_tile(own, own, matched{});

    sums totals = {};
    const int first = get<split_axis>(own) * share;
    const int count = lesser(share, tiles.count - first);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = 0; i < count; ++i) {
      const auto corner =
          moved_to_tile(base, point_at(walked{}, tiles.decode(first + i)), walked{});
      gradients dy;
      sum* shared = reinterpret_cast<sum*>(block.shared()) + (i % blocking::buffers * tile.size);
      const int live_rows = load_gradients(corner, mine, dy);
      loader.load_inputs(s, tile, corner, now, {thread, threads}, shared);
      block.barrier();
      if (live_rows == rows) {
        add_products<true>(now, mine, shared, dy, rows, totals);
      } else if (live_rows > 0) {
        add_products<false>(now, mine, shared, dy, live_rows, totals);
      }
    }
    block.barrier();
    HEDDLE_DETAIL_UNROLL
    for (int u = 0; u < column_taps; ++u) {
      if (u < now.count_s) store_column(block, base, now, mine, u, totals[u]);
    }
  }

 private:
  /// From one thread's sums to the next one's in shared memory: odd, so that banks do not conflict.
  static constexpr int slot_pitch = (planes * row_taps) | 1;

  template <class Point, class Digits, char... A>
  HEDDLE_DETAIL_DEVICE auto moved_to_tile(const Point& p, [[maybe_unused]] const Digits& digits,
                                          axes<A...>) const {
    return with(p, put<A>(s.template tile_start<A>(get<A>(digits), tile.extent<blocking, A>()))...);
  }

  /// Returns how many of the thread's rows lie in the image.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE int load_gradients(const Corner& corner, tile_place mine,
                                          gradients& dy) const {
    const int top = get<row>(corner) + (mine.group * rows);
    const int x = get<column>(corner) + mine.column;
    const int first_plane = get<plane>(corner) + mine.plane;
    const int end = s.planes_end(get<plane>(corner));
    if (mine.group >= tile.groups || x >= s.template end<column>() || first_plane >= end) return 0;
    const ramp<int, rows> ys{top};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < planes; ++k) {
      const int p = first_plane + (k * tile.planes);
      const auto live = both(k == 0 || p < end, within(ys, s.template count<row>()));
      const auto values = evaluate(
          upstream, with(corner, put<plane>(p), put<row>(ys), put<column>(x), put<live_key>(live)));
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < rows; ++i) dy[k].values[i] = convert<sum>(lane(values, i));
    }
    return lesser(s.template end<row>() - top, rows);
  }

  /// Rows past the image are skipped: a gradient of 0 would turn an infinity into NaN. The sums of
  /// taps and planes that do not exist may hold anything.
  template <bool Whole>
  HEDDLE_DETAIL_DEVICE void add_products(const stencil_pass& now, tile_place mine,
                                         const sum* shared, const gradients& dy,
                                         [[maybe_unused]] int live_rows, sums& totals) const {
    const int input_plane = (mine.group * tile.input_planes) + (Stencil::dense ? 0 : mine.plane);
    const int x = (input_plane * tile.input_columns) + (mine.column * tile.along.output_step);
    HEDDLE_DETAIL_UNROLL
    for (int u = 0; u < column_taps; ++u) {
      if (u >= now.count_s) break;
      const sum* inputs = shared + ((x + (u * column_gap<blocking>(tile))) * blocking::pitch);
      const auto in = words<sum, blocking::held_inputs>::load(inputs).unpack();
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < rows; ++i) {
        if (!Whole && i >= live_rows) break;
        HEDDLE_DETAIL_UNROLL
        for (int k = 0; k < planes; ++k) {
          HEDDLE_DETAIL_UNROLL
          for (int j = 0; j < row_taps; ++j)
            totals[u][k][j] += dy[k].values[i] * in.values[i + (j * blocking::row_gap)];
        }
      }
    }
  }

  /// Adds up one column of taps over the threads that have the same planes of the filter.
  template <class Block, class Base>
  HEDDLE_DETAIL_DEVICE void store_column(const Block& block, const Base& base,
                                         const stencil_pass& now, tile_place mine, int u,
                                         const sum (&totals)[planes][row_taps]) const {
    sum* shared = reinterpret_cast<sum*>(block.shared());
    const int members = places.box.count / tile.filter_planes;
    if (mine.group < tile.groups) {
      const int slot = (((mine.plane * tile.groups) + mine.group) * tile.columns) + mine.column;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < planes * row_taps; ++i)
        shared[(slot * slot_pitch) + i] = totals[i / row_taps][i % row_taps];
    }
    block.barrier();
    const auto thread = static_cast<int>(block.thread());
    const int items = tile.filter_planes * planes * row_taps;
    const int member = teams.member_of(thread);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < items; first += threads >> teams.team_bits) {
      const int item = first + teams.team_of(thread);
      const int p = item / (planes * row_taps);
      const int i = item % (planes * row_taps);
      pack<sum, 1> own{};
      for (int m = member; item < items && m < members; m += teams.members())
        own.values[0] += shared[(((p * members) + m) * slot_pitch) + i];
      const sum total = warp_all_reduce(block, 1, teams.members(), own, summing{}).values[0];
      if (item < items && member == 0 && i % row_taps < now.count_r) {
        const auto taps = with(base, put<'t'>(now.depth_tap),
                               put<'r'>(now.first_r + (i % row_taps * tile.down.period)),
                               put<'s'>(now.first_s + (u * tile.along.period)));
        store_sum(taps, p + (i / row_taps * tile.planes), now.channel, total);
      }
    }
    block.barrier();
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE void store_sum(const Point& taps, [[maybe_unused]] int planes_on,
                                      [[maybe_unused]] int channel, sum total) const {
    const auto write = [&](const auto& p) {
      partials.pointer[shared_offset(partials.strides, p)] = total;
    };
    if constexpr (Stencil::planes_share_filter) {
      write(taps);
    } else if (const int p = get<plane>(taps) + planes_on; p < s.planes_end(get<plane>(taps))) {
      if constexpr (Stencil::dense) {
        write(with(taps, put<'k'>(p), put<'c'>(channel)));
      } else {
        write(with(taps, put<plane>(p)));
      }
    }
  }
};

}  // namespace heddle::detail
