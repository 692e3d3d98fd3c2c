// The stencil for a small filter on each plane of a channels-last image.
//
// Neighbouring threads take neighbouring planes, so they share no inputs, and a tile in shared
// memory would be all cost. A thread instead keeps its plane's whole filter in registers, and
// sweeps down a strip of a few columns. Each row of input is loaded once, a step ahead, and goes
// into the running sums of all the output rows that it reaches.
#pragma once

#include <heddle/gpu/staged/stencil/loader.hpp>
#include <heddle/gpu/staged/stencil/strip_rows.hpp>

namespace heddle::detail {

template <class Stencil>
struct sweep_kernel {
  using blocking = stencil_blocking<Stencil>;
  using sum = typename Stencil::sum_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  using order = joined<typename Stencil::outer, axes<row, column, plane>>;

  using strip = strip_rows<Stencil>;
  static constexpr int row_taps = strip::row_taps;
  static constexpr int column_taps = strip::column_taps;
  static constexpr int stride = strip::row_stride;
  static constexpr int depth = strip::depth;
  static constexpr int width = strip::width;
  static constexpr int most_threads = 128;
  static constexpr int least_blocks = 3;

  /// A strip takes so long that a last, thin wave of them would leave most of the GPU idle.
  static constexpr int pieces = 3;

  using filter = pack<pack<sum, row_taps>, column_taps>;

  Stencil s;
  grid<int, order::rank> strips;
  int height;
  int split_strips;  // so many of the last are each shared by `pieces` threads

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned thread = (block.index() * most_threads) + block.thread();
    const unsigned whole = strips.count - split_strips;
    if (thread >= whole + (pieces * split_strips)) return;
    const bool split = thread >= whole;
    const int piece = split ? static_cast<int>(thread - whole) / split_strips : 0;
    const auto corner = tile_corner(
        *this, s, strips.locate(static_cast<int>(thread - (piece * split_strips))), order{});
    const int rows = split ? ceil_div(height, pieces) : height;
    const int top = get<row>(corner) + (piece * rows);
    const int bottom = lesser(lesser(top + rows, get<row>(corner) + height), s.template end<row>());
    if (top < bottom)
      sweep(corner, top, bottom, static_cast<int>(thread % (width * strip::column_stride)));
  }

  template <class Corner>
  HEDDLE_DETAIL_DEVICE void sweep(const Corner& corner, int top, int bottom, int asked) const {
    const filter weights = held_filter<blocking>(s, corner, 0);

    // The step from input row y on completes the row `output`.
    int y = s.template source<row>(top, 0);
    int output = top + 1 - depth;
    const int end = y + ((bottom - output) * stride);
    const int image_end =
        lesser(end, static_cast<int>(at_or<row>(nth<0>(s.anchor.children).shape, 1)));
    pack<sum, width> running[depth] = {};  // number j has the taps of j + 1 steps
    const ramp<int, width> x{get<column>(corner)};
    const mask<width> live{opaque(s.template among_outputs<column>(x).bits)};
    const auto complete = [&] {
      if (output >= top)
        store_strip_row(s, with(corner, put<row>(output), put<column>(x)), live,
                        running[depth - 1]);
      ++output;
    };
    HEDDLE_DETAIL_UNROLL_BY(1)
    while (y < end) {
      if (y <= -stride || y >= image_end) {
        add_padding(weights, running);
        complete();
        y += stride;
        continue;
      }
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (auto next = strip::load(s, corner, y); y < image_end; y += stride) {
        const auto now = strip::converted(next);
        next = strip::load(s, corner, lesser(y + stride, image_end - 1));
        strip::prefetch(s, corner, y + (prefetched_rows * stride), image_end, asked);
        add_step(now, weights, running);
        complete();
      }
    }
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    if (A == row) return height;
    return A == column ? width : 1;
  }

  /// A row of zeros adds the same to every column: nothing, unless a weight is not finite.
  HEDDLE_DETAIL_DEVICE static void add_padding(const filter& weights,
                                               pack<sum, width> (&running)[depth]) {
    HEDDLE_DETAIL_UNROLL
    for (int j = depth - 1; j >= 0; --j) {
      sum nothing = 0;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < stride * column_taps; ++i) {
        if (const int r = (j * stride) + (i / column_taps); r < row_taps)
          nothing += weights.values[i % column_taps].values[r] * 0;
      }
      running[j] = added(j == 0 ? pack<sum, width>{} : running[j == 0 ? 0 : j - 1], nothing);
    }
  }

  template <class Step>
  HEDDLE_DETAIL_DEVICE static void add_step(const Step& in, const filter& weights,
                                            pack<sum, width> (&running)[depth]) {
    HEDDLE_DETAIL_UNROLL
    for (int j = depth - 1; j >= 0; --j) {
      running[j] = j == 0 ? pack<sum, width>{} : running[j == 0 ? 0 : j - 1];
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < stride; ++k) {
        const int r = (j * stride) + k;
        if (r >= row_taps) break;
        filter_loop<width, column_taps, strip::column_stride>::by_taps(
            elements_from(running[j].values), [&](int u) { return weights.values[u].values[r]; },
            elements_from(in.values[k].values));
      }
    }
  }
};

template <class Task>
struct sweep_schedule {
  using stencil_type = decltype(make_stencil(std::declval<Task>()));
  using kernel = sweep_kernel<stencil_type>;
  using index_type = int;

  /// About a quarter of the threads that an H100 runs at once.
  static constexpr int most_split_strips = 12288;

  static kernel shaped(const Task& work) {
    const auto s = make_stencil(work);
    const index rows = s.template count<kernel::row>();
    kernel k{s, {}, static_cast<int>(rows), 0};
    k.height = strip_height(rows, element_count("run", tile_counts(k, k.s)), kernel::depth);
    return k;
  }

  static void describe(const Task& work, plan::step& step) { describe_strips(shaped(work), step); }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    kernel k = shaped(work);
    for_each_grid<int>(tile_counts(k, k.s), most_items, [&](const auto& strips) {
      k.strips = strips;
      k.split_strips = k.height >= least_strip_height(kernel::depth)
                           ? lesser(strips.count / 4, most_split_strips)
                           : 0;
      const index threads = strips.count + (index{kernel::pieces - 1} * k.split_strips);
      launch(k, thread_each(threads, kernel::most_threads));
    });
  }
};

}  // namespace heddle::detail
