// The sweep of stencil/sweep.hpp for a transposed filter with a stride, as in the gradient of a
// depthwise layer that halves its image. Each row of input is spread over the running sums of the
// output rows that it reaches, and completes as many as the stride.
#pragma once

#include <heddle/gpu/staged/stencil/strip_rows.hpp>

namespace heddle::detail {

/// Input i meets the tap t in the output i * stride + t - before.
template <class Stencil, char A>
struct transposed_line {
  using window = typename Stencil::window_type;
  using line = tap_line<window, A, true>;
  static constexpr bool is_swept = line::known && line::stride <= 2 && line::gap == 1;
  static constexpr int stride = line::phases;
  static constexpr int taps = is_swept ? static_cast<int>(line::taps) : 1;
  /// The inputs of one output.
  static constexpr int depth = line::count;

  /// A strip starts at the first tap of an input, and so this many outputs before the first one.
  HEDDLE_DETAIL_INLINE static int lead(const Stencil& s) {
    return (static_cast<int>(s.template first<A>()) + line::before(s.window())) % stride;
  }

  HEDDLE_DETAIL_INLINE static int first_input(const Stencil& s, int start) {
    return ((start + line::before(s.window())) / stride) + 1 - depth;
  }
};

template <class Stencil>
constexpr bool suits_transposed_sweep() {
  if constexpr (Stencil::template phased<Stencil::row> ||
                Stencil::template phased<Stencil::column>) {
    using blocking = stencil_blocking<Stencil>;
    using down = transposed_line<Stencil, Stencil::row>;
    using along = transposed_line<Stencil, Stencil::column>;
    return !Stencil::dense && !has<typename Stencil::windowed, 'd'> && down::is_swept &&
           along::is_swept && along::taps <= blocking::most_held_taps / down::taps &&
           blocking::loads_planes_first && blocking::stores_planes_first &&
           blocking::light_producer && !blocking::has_few_planes;
  }
  return false;
}

template <class Stencil>
struct transposed_sweep_kernel {
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  using order = joined<typename Stencil::outer, axes<row, column, plane>>;
  using down = transposed_line<Stencil, row>;
  using along = transposed_line<Stencil, column>;

  static constexpr int width = 2 * stencil_blocking<Stencil>::quad;
  static constexpr int inputs = (width / along::stride) + along::depth - 1;
  static constexpr int held_rows = down::depth * down::stride;
  static constexpr int most_threads = 128;
  static constexpr int least_blocks = 3;

  using filter = pack<pack<sum, along::taps>, down::taps>;

  Stencil s;
  grid<int, order::rank> strips;
  int height;  // a multiple of the stride

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned thread = (block.index() * most_threads) + block.thread();
    if (thread >= static_cast<unsigned>(strips.count)) return;
    const auto corner = tile_corner(*this, *this, strips.locate(static_cast<int>(thread)), order{});
    const filter weights = weights_at(corner);
    const ramp<int, width> x{get<column>(corner)};
    const mask<width> live{opaque(s.template among_outputs<column>(x).bits)};
    const int top = greater(get<row>(corner), static_cast<int>(s.template first<row>()));
    const int bottom = lesser(get<row>(corner) + height, s.template end<row>());
    int y = down::first_input(s, get<row>(corner));
    pack<sum, width> running[held_rows] = {};  // from the row `output` on
    auto next = load(corner, y);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int output = get<row>(corner) + down::stride - held_rows; output < bottom;
         output += down::stride) {
      const auto now = convert_lanes<sum>(next);
      next = load(corner, ++y);
      spread(now, weights, running);
      HEDDLE_DETAIL_UNROLL
      for (int r = 0; r < held_rows; ++r) {
        if (r < down::stride && output + r >= top && output + r < bottom)
          store_strip_row(s, with(corner, put<row>(output + r), put<column>(x)), live, running[r]);
        running[r] = r + down::stride < held_rows ? running[(r + down::stride) % held_rows]
                                                  : pack<sum, width>{};
      }
    }
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == row) return height;
    return A == column ? width : 1;
  }

  template <char A>
  [[nodiscard]] index tile_count(int outputs) const {
    return ceil_div<index>(s.template count<A>() + transposed_line<Stencil, A>::lead(s), outputs);
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int tile_start(int tile, int outputs) const {
    return static_cast<int>(s.template first<A>()) + (tile * outputs) -
           transposed_line<Stencil, A>::lead(s);
  }

 private:
  template <class Corner>
  HEDDLE_DETAIL_DEVICE filter weights_at(const Corner& corner) const {
    filter weights;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < down::taps * along::taps; ++i) {
      weights.values[i / along::taps].values[i % along::taps] =
          s.filter_at(corner, get<plane>(corner), 0, 0, i / along::taps, i % along::taps, always{});
    }
    return weights;
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE auto load(const Corner& corner, int y) const {
    return load_strip_row<true>(s, corner, y,
                                ramp<int, inputs>{along::first_input(s, get<column>(corner))});
  }

  HEDDLE_DETAIL_DEVICE static void spread(const pack<sum, inputs>& in, const filter& weights,
                                          pack<sum, width> (&running)[held_rows]) {
    HEDDLE_DETAIL_UNROLL
    for (int line = 0; line < down::taps * along::stride; ++line) {
      const int r = line / along::stride;
      const int phase = line % along::stride;
      const auto tap = [&](int j) { return phase + ((along::depth - 1 - j) * along::stride); };
      filter_loop<width / along::stride, along::depth>::by_taps(
          [&](int i) -> sum& { return running[r].values[(i * along::stride) + phase]; },
          [&](int j) { return weights.values[r].values[tap(j) % along::taps]; },
          elements_from(in.values),
          [&](int j) { return tap(j) < along::taps ? tap_use::added : tap_use::left_out; });
    }
  }
};

template <class Task>
struct transposed_sweep_schedule {
  using kernel = transposed_sweep_kernel<decltype(make_stencil(std::declval<Task>()))>;
  using index_type = int;

  static kernel shaped(const Task& work) {
    constexpr int stride = kernel::down::stride;
    kernel k{make_stencil(work), {}, 0};
    const index steps = k.template tile_count<kernel::row>(stride);
    k.height = stride * static_cast<int>(steps);
    k.height =
        stride * strip_height(steps, element_count("run", tile_counts(k, k)), kernel::down::depth);
    return k;
  }

  static void describe(const Task& work, plan::step& step) { describe_strips(shaped(work), step); }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    kernel k = shaped(work);
    for_each_grid<int>(tile_counts(k, k), most_items, [&](const auto& strips) {
      k.strips = strips;
      launch(k, thread_each(strips.count, kernel::most_threads));
    });
  }
};

}  // namespace heddle::detail
