// The rows of a thread that sweeps down a strip of one plane, in a channels-last image.
#pragma once

#include <heddle/gpu/tile/filter_loop.hpp>
#include <heddle/gpu/tile/margins.hpp>
#include <heddle/gpu/tuning/stencil_tile.hpp>
#include <heddle/plan/report.hpp>

namespace heddle::detail {

template <class Stencil>
constexpr bool suits_sweep() {
  using blocking = stencil_blocking<Stencil>;
  // The threads of a few planes lie far apart, which only a plain filter of several rows repays.
  const bool is_high = blocking::template taps<Stencil::row> > 1;
  return blocking::can_sweep && blocking::loads_planes_first && blocking::stores_planes_first &&
         blocking::light_producer &&
         (blocking::has_few_planes ? is_high && blocking::fits_registers
                                   : is_high || blocking::template taps<Stencil::column> > 1);
}

template <class Kernel>
void describe_strips(const Kernel& k, plan::step& step) {
  step.schedule = "stencil";
  step.tile = text(Kernel::most_threads, "x", k.height, "x", Kernel::width);
  step.unrolled = constant_size(k.s.window().taps);
}

/// The producer in these columns of the row `y`, and 0 outside it.
template <bool MayBeOutside, class Stencil, class Corner, int Count>
HEDDLE_DETAIL_DEVICE auto load_strip_row(const Stencil& s, const Corner& corner, int y,
                                         ramp<int, Count> x) {
  constexpr char row = Stencil::row;
  constexpr char column = Stencil::column;
  const auto& producer = nth<0>(s.anchor.children);
  return filled<Count>(
      evaluate_or_zero(producer, with(corner, put<row>(y), put<column>(x)),
                       both(!MayBeOutside || within(y, at_or<row>(producer.shape, 1)),
                            within(x, at_or<column>(producer.shape, 1)))));
}

template <class Stencil, class Point, int Width, class Sums>
HEDDLE_DETAIL_DEVICE void store_strip_row(const Stencil& s, const Point& p, mask<Width> live,
                                          const Sums& sums) {
  if (all(live)) {
    s.store(p, mask<Width>{mask<Width>::below(Width)}, sums);  // with no test for each lane
  } else {
    s.store(p, live, sums);
  }
}

/// A *step* takes as many rows as the stride. Its row k meets the tap j * stride + k of the output
/// row that began j steps before.
template <class Stencil>
struct strip_rows {
  using blocking = stencil_blocking<Stencil>;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;
  static constexpr int row_taps = static_cast<int>(blocking::template taps<row>);
  static constexpr int column_taps = static_cast<int>(blocking::template taps<column>);
  static constexpr int row_stride = static_cast<int>(blocking::template stride<row>);
  static constexpr int column_stride = static_cast<int>(blocking::template stride<column>);
  /// The steps of one output row.
  static constexpr int depth = ceil_div(row_taps, row_stride);

  /// A wide strip spreads the cost of its halo and its addresses, but needs registers for each row
  /// of taps. These widths keep a thread within the 168 that three blocks leave it.
  static constexpr int width = [] {
    if (row_stride * column_stride > 1) return row_taps <= 3 && blocking::quad == 4 ? 7 : 4;
    return row_taps <= 5 ? 2 * blocking::quad : 7;
  }();
  static constexpr int inputs = ((width - 1) * column_stride) + column_taps;

  /// The step from the input row `y` on. It is not yet converted, so that nothing waits for the
  /// loads.
  template <bool MayBeOutside = (row_stride > 1), class Corner>
  HEDDLE_DETAIL_DEVICE static auto load(const Stencil& s, const Corner& corner, int y) {
    const ramp<int, inputs> x{s.template source<column>(get<column>(corner), 0)};
    return lanewise([&](int own) { return load_strip_row<MayBeOutside>(s, corner, own, x); },
                    ramp<int, row_stride>{y});
  }

  /// Asks for one column of that step, as far as it lies before the row `end`.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE static void prefetch(const Stencil& s, const Corner& corner, int y, int end,
                                            int asked) {
    if (row_taps * column_taps < least_prefetched_taps) return;
    const int x = get<column>(corner);
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < row_stride && y + k < end; ++k)
      prefetch_row<row, column>(nth<0>(s.anchor.children), corner, y + k,
                                s.template source<column>(x, column_taps / 2) - x + asked);
  }

  template <class Step>
  HEDDLE_DETAIL_DEVICE static auto converted(const Step& step) {
    return lanewise([](const auto& one) { return convert_lanes<typename Stencil::sum_type>(one); },
                    step);
  }
};

}  // namespace heddle::detail
