// The part of a stencil kernel's shape that the compiler must know: what one thread keeps in
// registers.
#pragma once

#include <heddle/gpu/grid.hpp>
#include <heddle/plan/layout.hpp>
#include <heddle/plan/stencil.hpp>

namespace heddle::detail {

template <class Stencil>
struct stencil_blocking {
  using sum_type = typename Stencil::sum_type;
  using producer_type = typename Stencil::producer_type;
  static constexpr char plane = Stencil::plane;
  static constexpr char row = Stencil::row;
  static constexpr char column = Stencil::column;

  template <char A>
  static constexpr index taps = static_value<decltype(std::declval<Stencil>().template taps<A>())>;
  template <char A>
  static constexpr index stride =
      static_value<decltype(std::declval<Stencil>().template stride<A>())>;
  template <char A>
  static constexpr index dilation =
      static_value<decltype(std::declval<Stencil>().template dilation<A>())>;
  template <char A>
  static constexpr index count =
      static_value<decltype(std::declval<Stencil>().template count<A>())>;
  template <char A>
  static constexpr bool known_steps = stride<A> != dynamic && dilation<A> != dynamic;

  /// The values in one 16-byte access to shared memory.
  static constexpr int quad = vector_bytes / sizeof(sum_type);

  /// The most tile entries that a run of taps reaches past its first. For a filter of unknown
  /// height it is less, since the registers are set aside whether the filter needs them or not.
  static constexpr int column_halo = 32;
  static constexpr int row_halo = taps<row> == dynamic || !known_steps<row> ? 12 : 32;

  /// Columns of a larger stride are loaded as a lattice; up to it, whole lines are cheaper.
  static constexpr int dense_stride = 2;

  /// A run has up to `row_taps` taps down a column, `row_gap` entries apart.
  static constexpr tap_walk row_walk = make_tap_walk(
      taps<row> == dynamic ? most_reach : taps<row>, known_steps<row> ? stride<row> : 1,
      known_steps<row> ? dilation<row> : 1, row_halo);
  static constexpr int row_taps = row_walk.run;
  static constexpr int row_gap = row_taps == 1 ? 1 : row_walk.gap;
  static constexpr bool one_row_run = taps<row> == 1 || (known_steps<row> && taps<row> == row_taps);

  static constexpr bool one_column_run =
      taps<column> != dynamic && known_steps<column> &&
      make_tap_walk(taps<column>, stride<column>, dilation<column>, column_halo, dense_stride)
              .run == taps<column>;

  /// Output planes a thread: in a dense filter they share the loads of the input.
  static constexpr int planes =
      Stencil::dense ? static_cast<int>(lesser<index>(
                           count<plane> == dynamic ? 4 : greater<index>(count<plane>, 1),
                           row_taps <= 13 ? 4 : 1))
                     : 1;

  /// Output rows a thread. Each value loaded from shared memory serves up to `row_taps` of them;
  /// with too few, shared memory cannot feed the multipliers of a tall filter.
  static constexpr int rows = [] {
    const int wanted =
        quad * (planes == 1 && one_row_run && row_taps >= TUNE(ST_TALL, 4) ? TUNE(ST_BIG, 8)
                                                                           : TUNE(ST_SMALL, 4));
    return count<row> == dynamic
               ? wanted
               : static_cast<int>(bounded<index>(next_multiple(count<row>, quad), quad, wanted));
  }();

  /// The inputs and the weights that a thread holds for one column of taps.
  static constexpr int held_inputs = next_multiple(rows + ((row_taps - 1) * row_gap), quad);
  static constexpr int held_weights = next_multiple(planes * row_taps, quad);

  /// The columns of taps are unrolled too while the code stays within the instruction cache.
  static constexpr int most_unrolled_products = TUNE(ST_UNROLL, 1600);
  static constexpr int unrolled_columns =
      one_column_run && taps<column> <= most_unrolled_products / (row_taps * rows * planes)
          ? static_cast<int>(taps<column>)
          : 1;

  static constexpr bool one_pass =
      !Stencil::dense && taps<'d'> == 1 && one_row_run && one_column_run;

  /// A thread loads a stretch of a column at once, and below the last stretch a tail. In a single
  /// pass the sums need no registers yet, so a tile's loads can all be in flight together.
  static constexpr bool light_producer = loads_per_element<producer_type>() <= 2;
  static constexpr bool loads_at_once = light_producer && one_pass && row_taps * row_gap <= 16;
  static constexpr int load_rows =
      loads_at_once ? rows : lesser(quad * (light_producer ? TUNE(ST_LOAD, 5) : 1), held_inputs);
  static constexpr int tail_rows = loads_at_once ? (row_taps - 1) * row_gap : 0;

  /// Whether neighbouring threads take neighbouring planes, rather than columns.
  static constexpr bool loads_planes_first =
      prefers<producer_type, plane>.along && prefers<producer_type, column>.across == plane;
  static constexpr bool stores_planes_first =
      Stencil::template target<plane> == inner_axis<typename Stencil::out_type>;

  /// Threads that compute, and with them those that only load the halo's columns.
  static constexpr int working_threads = TUNE(ST_THREADS, 128);
  static constexpr int most_threads = working_threads + TUNE(ST_EXTRA, 32);
  static constexpr int least_blocks = one_pass ? TUNE(ST_BLOCKS, 6) : TUNE(ST_MULTI, 4);
};

}  // namespace heddle::detail
