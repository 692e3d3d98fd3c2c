// The line kernel, for a window that is taken one axis at a time, of any size.
//
// A block has 32 rows. First a thread slides down a column of the input, straight from memory, and
// leaves its results in shared memory. Then a thread slides along a stretch of one row of those,
// and puts its results back. Last, a thread stores a column. Each of the three takes a few turns.
// Without a window down the columns, the rows may instead be stretches of one line, which follow
// each other. A window that is too large for the tile is taken in runs of taps.
#pragma once

#include <heddle/gpu/staged/lines/task.hpp>
#include <heddle/gpu/tile/source.hpp>
#include <heddle/gpu/tuning/lines.hpp>

namespace heddle::detail {

template <class Lines>
struct line_kernel {
  using roles = line_axes<Lines>;
  using order = typename roles::order;
  using total = typename Lines::total;
  using operation = typename Lines::operation;
  using down_line = typename Lines::down_line;
  using along_line = typename Lines::along_line;
  static constexpr char row = roles::row;
  static constexpr char plane = roles::plane;
  static constexpr int most_threads = line_threads;
  static constexpr int warps = line_threads / warp_size;
  static constexpr int least_blocks = least_line_blocks(sizeof(total));

  /// The weights come first, and then the tile.
  static constexpr int pitch = line_pitch(sizeof(total), roles::slides_down);
  static constexpr std::size_t shared_bytes =
      sizeof(total) * ((2 * most_down_run) + line_tile_size(pitch));
  static_assert(shared_bytes <= least_shared_limit);

  /// Any tile has room for so many taps.
  static constexpr bool has_one_run =
      static_value<typename Lines::deep_line::taps_type> == 1 &&
      surely_less<typename along_line::taps_type,
                  constant<plane == no_plane ? pitch / 2 : least_run + 1>> &&
      (!down_line::weighted || surely_less<typename down_line::taps_type, constant<most_down_run>>);

  Lines s;
  grid<int, order::rank> tiles;
  line_config config;
  divisor<plane == no_plane ? 1 : dynamic> planes;
  int rows;  // of outputs in a tile
  /// If a tile's rows are stretches of one line, the outputs from one to the next; else 0.
  int row_shift;
  window_source<typename Lines::producer_type, row, total> source;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int plane_count() const {
    return plane == no_plane ? 1 : static_cast<int>(planes.value);
  }

  /// The outputs that a tile spans along an axis.
  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == 'w') return config.outputs * (row_shift == 0 ? 1 : line_rows);
    if (A == row) return row_shift == 0 ? rows : 1;
    return A == plane ? plane_count() : 1;
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    // `evaluate_inside` needs an h, also where there is none.
    const auto corner =
        flat_with(tile_corner(*this, s.end, tiles.locate(static_cast<int>(block.index())), order{}),
                  put<has<order, 'h'> ? no_axis : 'h'>(0));
    // Where warps have unequal work, it is not always the same scheduler that has less.
    const auto thread =
        static_cast<int>((block.thread() + (block.index() * warp_size)) % most_threads);
    auto* const weights = reinterpret_cast<total*>(block.shared());
    total* const tile = weights + (index{2} * most_down_run);

    [[maybe_unused]] earlier_runs earlier[has_one_run ? 1 : most_line_strips / warps];
    for_each_run([&](const tap_run& now) {
      if constexpr (down_line::weighted) prefetch_inputs(corner, now, thread);
      load_weights(block, corner, now, weights);
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int input = thread; input < config.inputs; input += most_threads)
        slide_down(corner, now, input, weights, tile);
      if constexpr (!roles::slides_down) await_copies();
      block.barrier();
      // A turn overwrites only what no later one reads.
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int turn = 0; turn * warps < config.strips * plane_count(); ++turn) {
        const auto [strip, own_plane] = planes.divide((turn * warps) + (thread / line_rows));
        const bool slides = strip < config.strips;
        total* const own = tile + (thread % line_rows * pitch) + own_plane +
                           (strip * slide_outputs * plane_count());
        slide_totals<total> results{};
        if (slides) slide_along(now, own, weights + most_down_run, results);
        if constexpr (!has_one_run) {
          if (!now.is_first || !now.is_last) {
            earlier[turn][0].carry(results.halves[0], now.is_first, now.is_last);
            earlier[turn][1].carry(results.halves[1], now.is_first, now.is_last);
          }
        }
        block.barrier();
        if (slides && now.is_last) put_back(own, strip, results);
        block.barrier();
      }
    });
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int output = thread; output < config.outputs * plane_count(); output += most_threads)
      store(corner, output, tile);
  }

 private:
  using earlier_runs = spilled_fold<operation, total, has_one_run ? 1 : slide_batch>[2];

  /// An offset in shared memory, for which 32 bits are enough.
  HEDDLE_DETAIL_INLINE static int place(int i, int step) { return i * step; }

  struct tap_run {
    int deep;
    int down;
    int along;
    bool is_first;
    bool is_last;
  };

  [[nodiscard]] HEDDLE_DETAIL_DEVICE int down_run() const {
    return down_line::weighted ? most_down_run : static_cast<int>(s.down.taps);
  }

  template <class F>
  HEDDLE_DETAIL_DEVICE void for_each_run(const F& f) const {
    tap_run now{0, 0, 0, true, true};
    if constexpr (has_one_run) {
      f(now);
    } else {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (bool more = true; more;) {
        tap_run next{now.deep, now.down, now.along + config.run, false, false};
        if (next.along >= s.along.taps) next = {now.deep, now.down + down_run(), 0, false, false};
        if (next.down >= s.down.taps) next = {now.deep + 1, 0, 0, false, false};
        more = next.deep < s.deep.taps;
        now.is_last = !more;
        f(now);
        now = next;
      }
    }
  }

  /// The taps of a run, as a constant if they all are one.
  template <class Line>
  HEDDLE_DETAIL_DEVICE static auto taps_in(const Line& line, [[maybe_unused]] int first,
                                           [[maybe_unused]] int most) {
    if constexpr (has_one_run || static_value<typename Line::taps_type> == 1) {
      return line.taps;
    } else {
      return lesser(static_cast<int>(line.taps) - first, most);
    }
  }

  template <class Block, class Corner>
  HEDDLE_DETAIL_DEVICE void load_weights([[maybe_unused]] const Block& block,
                                         [[maybe_unused]] const Corner& corner,
                                         [[maybe_unused]] const tap_run& now,
                                         [[maybe_unused]] total* weights) const {
    [[maybe_unused]] const auto thread = static_cast<int>(block.thread());
    if constexpr (along_line::weighted)
      load_line<'s'>(s.along, corner, now.along, config.run, thread, weights + most_down_run);
    if constexpr (down_line::weighted) {
      load_line<'r'>(s.down, corner, now.down, most_down_run, thread, weights);
      block.barrier();
    }
  }

  template <char Tap, class Line, class Corner>
  HEDDLE_DETAIL_DEVICE void load_line(const Line& line, const Corner& corner, int first, int most,
                                      int thread, total* weights) const {
    const auto taps = static_cast<int>(line.taps);
    const int count = lesser(taps - first, most);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int i = thread; i < count; i += most_threads) {
      const int tap = Line::reversed ? taps - 1 - first - i : first + i;
      weights[skipped_taps(count) + i] =
          convert<total>(evaluate(line.filter, with(corner, put<Tap>(tap))));
    }
  }

  template <class Line>
  HEDDLE_DETAIL_DEVICE static auto weights_at([[maybe_unused]] const total* weights) {
    if constexpr (Line::weighted) {
      return weights;
    } else {
      return no_weights{};
    }
  }

  /// A point with lanes for some rows of the tile, from the given one on. `shift` is from one to
  /// the next along w.
  template <int Lanes, class Point>
  HEDDLE_DETAIL_DEVICE auto rows_at(const Point& p, int y, int x, int first,
                                    [[maybe_unused]] int shift) const {
    if constexpr (roles::slides_down) {
      return flat_with(p, put<row>(ramp<int, Lanes>{y + first}), put<'w'>(x));
    } else {
      const int step = int{row_shift == 0};
      return flat_with(p, put<row>(ramp_from<Lanes>(y + (first * step), step)),
                       put<'w'>(ramp_from<Lanes>(x + (first * shift), shift)));
    }
  }

  /// The first input of a tile's run.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE auto input_corner(const Corner& corner, const tap_run& now) const {
    int z = 0;
    if constexpr (has<typename Lines::names, 'd'>)
      z = (get<'d'>(corner) * s.deep.step()) - s.deep.before + now.deep;
    return flat_with(corner, put<'d'>(z),
                     put<row>((get<row>(corner) * s.down.step()) - s.down.before + now.down),
                     put<'w'>((get<'w'>(corner) * s.along.step()) - s.along.before + now.along));
  }

  /// A thread loads a batch at a time, and would wait for device memory for each.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void prefetch_inputs(const Corner& corner, const tap_run& now,
                                            int thread) const {
    constexpr int line = cache_line_bytes / sizeof(typename Lines::producer_type::value_type);
    constexpr int columns = ceil_div(pitch, line);
    const auto first = input_corner(corner, now);
    const int input = thread % columns * line;
    constexpr int step = most_threads / columns;
    if (thread >= step * columns || input >= config.inputs ||
        !within(get<'d'>(first), at_or<'d'>(source.image.shape, 1)))
      return;
    const int x = get<'w'>(first) + planes.divide(input).quotient;
    const int height =
        lesser(static_cast<int>(s.down.taps) - now.down, most_down_run) + line_rows - 1;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int y = thread / columns; y < height; y += step)
      source.prefetch_at(flat_with(first, put<row>(get<row>(first) + y), put<'w'>(x)));
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void slide_down(const Corner& corner, const tap_run& now, int input,
                                       [[maybe_unused]] const total* weights, total* tile) const {
    const auto [column, own_plane] = planes.divide(input);
    const int p = get<plane>(corner) + own_plane;
    if (p >= s.end.template end<plane>()) return;
    const auto base = flat_with(input_corner(corner, now), put<plane>(p));
    const int y = get<row>(base);
    const int x = get<'w'>(base) + column;
    const bool in_depth = within(get<'d'>(base), at_or<'d'>(source.image.shape, 1));
    const auto batch_at = [&](int first) {
      return rows_at<slide_batch>(base, y, x, first, row_shift * s.along.step());
    };
    if constexpr (roles::slides_down) {
      slide<operation, total>(
          taps_in(s.down, now.down, down_run()), weights_at<down_line>(weights),
          [&](int first) { return source.template at<slide_batch>(batch_at(first), in_depth); },
          [&](int first, const slide_half<total>& values) {
            HEDDLE_DETAIL_UNROLL
            for (int i = 0; i < slide_batch; ++i)
              tile[((first + i) * pitch) + input] = values.values[i];
          });
    } else {
      HEDDLE_DETAIL_UNROLL
      for (int first = 0; first < line_rows; first += slide_batch) {
        source.template start_load<slide_batch, pitch>(tile + place(first, pitch) + input,
                                                       batch_at(first), in_depth);
      }
    }
  }

  HEDDLE_DETAIL_DEVICE void slide_along(const tap_run& now, const total* own, const total* weights,
                                        slide_totals<total>& results) const {
    const auto step = plane_count();
    slide<operation, total>(
        taps_in(s.along, now.along, config.run), weights_at<along_line>(weights),
        [&](int first) {
          return lanewise([&](int i) { return own[place(i, step)]; },
                          ramp<int, slide_batch>{first});
        },
        [&](int first, const slide_half<total>& values) {
          results.halves[first / slide_batch] = values;
        });
  }

  /// The last strip may be longer than the row, which has room for that if it is one plane.
  HEDDLE_DETAIL_DEVICE void put_back(total* own, int strip,
                                     const slide_totals<total>& results) const {
    [[maybe_unused]] const int count =
        ((config.outputs - 1) * s.along.step()) + 1 - (strip * slide_outputs);
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < slide_outputs; ++i) {
      if (plane == no_plane || i < count)
        own[place(i, plane_count())] = results.halves[i / slide_batch].values[i % slide_batch];
    }
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store(const Corner& corner, int output, const total* tile) const {
    constexpr int lanes = 16;
    constexpr bool has_all_rows = static_value<decltype(s.down.stride)> == 1;
    const auto [column, own_plane] = planes.divide(output);
    const int p = get<plane>(corner) + own_plane;
    if (p >= s.end.template end<plane>()) return;
    const total* own = tile + (column * s.along.step() * plane_count()) + own_plane;
    const auto base = flat_with(corner, put<plane>(p), put<style_key>(looping<axes<row, 'w'>>{}));
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < rows; first += lanes) {
      const auto q =
          rows_at<lanes>(base, get<row>(corner), get<'w'>(corner) + column, first, row_shift);
      const ramp<int, lanes> ys{first};
      const auto live = both(within(ys, rows), within(get<row>(q), s.end.template end<row>()),
                             within(get<'w'>(q), s.end.template end<'w'>()));
      if (!any(live)) return;
      const auto value_in = [&](int y) {
        return convert<typename Lines::result_type>(
            own[place(has_all_rows ? y : lesser(y, rows - 1) * s.down.step(), pitch)]);
      };
      s.end.store(q, live, lanewise(value_in, ys));
    }
  }
};

}  // namespace heddle::detail
