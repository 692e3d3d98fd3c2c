// The schedule for an image that is resampled on two axes with few taps, and then only goes
// through elementwise operators. Input and output are both planar, or both interleaved.
//
// A thread owns a few columns, whose taps it works out once, and sweeps down a strip of rows. It
// blends each input row along those columns when it first needs it, and keeps the last few in
// registers. Its columns lie far apart, so that a warp's accesses are coalesced at any alignment.
// Neighbouring threads take neighbours in memory: columns, or the channels of a pixel.
#pragma once

#include <heddle/gpu/staged/resample/sweep_parts.hpp>
#include <heddle/gpu/tuning/resample.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

/// For a task without an anchor.
template <class Task>
constexpr bool suits_resample_sweep() {
  using tree = typename Task::tree_type;
  using out = typename Task::out_type;
  return banded_path<inner_axis<out>>::template leads<tree>() &&
         tree::names::rank == out::shape_type::rank;
}

template <class Resampling, bool PlanesFirst>
struct resample_sweep_kernel {
  using real = typename Resampling::real;
  using input = typename Resampling::producer_type::value_type;
  static constexpr char row = Resampling::row;
  static constexpr char column = Resampling::column;
  using order = typename Resampling::template order<PlanesFirst>;

  static constexpr int taps =
      std::remove_cvref_t<decltype(std::declval<Resampling>().template band<row>())>::fixed_taps;

  static constexpr int columns = sweep_columns(taps * sizeof(real));
  static constexpr int rows = swept_rows;
  static constexpr int most_threads = sweep_threads;
  static constexpr int least_blocks = least_sweep_blocks;

  using column_taps = pack<weighted_taps<real, taps>, columns>;
  using line = pack<real, columns>;

  Resampling s;
  grid<int, order::rank> strips;
  int spacing;  // of a thread's columns
  int height;

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const unsigned thread = (block.index() * most_threads) + block.thread();
    if (thread >= static_cast<unsigned>(strips.count)) return;
    const auto corner = tile_corner(*this, s, strips.locate(static_cast<int>(thread)), order{});
    const auto xs = ramp_from<columns>(get<column>(corner), index{spacing});
    const mask<columns> live{opaque(within(xs, s.template end<column>()).bits)};
    const column_taps along =
        lanewise([&](int x) { return s.template band<column>().taps_of(x); }, xs);

    sweep_rows<input, taps, true>(
        get<row>(corner), lesser(get<row>(corner) + height, s.template end<row>()),
        [&](int y) { return s.template band<row>().taps_of(y); },
        [&](int y) { return load_row(corner, y, along); },
        [&](const auto& inputs) { return blended(along, inputs); },
        [&](int y, const line& sum) {
          s.store(with(corner, put<row>(y), put<column>(xs)), live, sum);
        });
  }

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE int extent() const {
    return A == row ? height : 1;
  }

  /// Not yet converted, so that nothing waits for the loads. All taps lie in the image.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE auto load_row(const Corner& corner, int y, const column_taps& along) const {
    pack<int, columns * taps> xs;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < columns * taps; ++i) xs.values[i] = along.values[i / taps].inputs[i % taps];
    const int inside = bounded(y, 0, s.template band<row>().inputs() - 1);
    return in_whole_registers(
        s.raw_input(with(corner, put<row>(inside), put<column>(xs)), always{}));
  }

  template <class Inputs>
  HEDDLE_DETAIL_DEVICE static line blended(const column_taps& along, const Inputs& inputs) {
    line result{};
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < columns * taps; ++i) {
      result.values[i / taps] =
          with_tap<input>(result.values[i / taps], along.values[i / taps].weights[i % taps],
                          convert<real>(lane(inputs, i)));
    }
    return result;
  }
};

template <class Task>
struct resample_sweep_schedule {
  using index_type = int;
  static constexpr char inner = inner_axis<typename Task::out_type>;
  using path = banded_path<inner>;

  /// A warp that lies across two strips at any other place splits more sectors, whose partial
  /// writes bound the second-level cache. That repays up to a quarter more threads.
  static constexpr index whole_threads = warp_size / 2;

  /// The task with its banded node as the anchor.
  static auto resampling_of(const Task& work) {
    return make_resampling(
        make_task(work.out, with_part<path>(work.tree, as_anchor(staged_part<path>(work.tree)))));
  }

  using resampling_type = decltype(resampling_of(std::declval<Task>()));
  static constexpr bool planes_first = inner == resampling_type::plane;
  using kernel = resample_sweep_kernel<resampling_type, planes_first>;

  static void describe(const Task&, plan::step& step) {
    step.schedule = "resample";
    step.tile = text(kernel::rows, "x", kernel::most_threads * kernel::columns);
  }

  template <class Launch>
  static void for_each_launch(const Task& work, void*, index most_items, const Launch& launch) {
    kernel k{resampling_of(work), {}, 0, 0};
    // An even height keeps the strips of one warp in step when the image is doubled.
    k.height = even_share(k.s.template count<kernel::row>(), most_rows(k.s), 2);
    auto box = tile_counts(k, k.s);
    index& threads_along = box.values[position<typename kernel::order, kernel::column>];
    threads_along = ceil_div(threads_along, kernel::columns);
    const index whole = next_multiple(threads_along, whole_threads);
    if (!planes_first && threads_along > warp_size && 4 * whole <= 5 * threads_along)
      threads_along = whole;
    k.spacing = static_cast<int>(threads_along);
    for_each_grid<int>(box, most_items, [&](const auto& strips) {
      k.strips = strips;
      launch(k, thread_each(strips.count, kernel::most_threads));
    });
  }

  static int most_rows(const resampling_type& s) {
    const auto& rows = s.template band<kernel::row>();
    constexpr int sector = greater<int>(sector_bytes / sizeof(*s.out.pointer), 1);
    const bool splits_sectors = !planes_first && !rows_aligned<inner_axis<typename Task::out_type>>(
                                                     s.out, s.out.shape, sector);
    return splits_sectors && rows.outputs() > rows.inputs() ? swept_odd_rows : kernel::rows;
  }
};

}  // namespace heddle::detail
