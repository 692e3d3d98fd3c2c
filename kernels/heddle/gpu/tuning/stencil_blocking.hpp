// The part of a stencil kernel's shape that the compiler must know: what one thread keeps in
// registers.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/geometry/stencil.hpp>
#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// So many loads for each output cost less than a pass over a tile for each plane of taps.
inline constexpr int most_taps_in_place = 13;

/// With more taps along a row, most loads of a pack's inputs would be of single elements.
inline constexpr int most_short_taps = 9;

/// A size that depthwise layers often have, and the padding before it that keeps the image's
/// extent.
struct usual_filter {
  index taps;
  index before;

  /// Only a line is ever causal. A constant padding tells which size is meant, unless it is 0.
  [[nodiscard]] constexpr bool is_likely(bool is_line, index padding) const {
    return (is_line || taps == (2 * before) + 1) &&
           (padding == dynamic || padding == 0 || padding == before);
  }
};
inline constexpr usual_filter usual_filters[] = {{3, 1}, {5, 2}, {7, 3}, {2, 1}, {3, 2}, {4, 3}};

/// With fewer taps a sweep is bound by memory, and would be a tenth slower for a prefetch.
inline constexpr int least_prefetched_taps = 25;

/// A warp that sweeps for a filter's gradient has 32 planes, and with fewer than this is mostly
/// idle.
inline constexpr index least_swept_planes = 16;

/// Where types cannot tell which of them suits, a stencil has a second kernel, with more rows for
/// each thread or with fewer: see `may_grow` and `may_shrink`.
enum class stencil_height : std::uint8_t { usual, grown, shrunk };

/// With `ForFilter` the sums are a filter's gradient: a thread keeps one for each tap of a run.
template <class Stencil, bool ForFilter = false, stencil_height Height = stencil_height::usual>
struct stencil_blocking {
  using stencil_type = Stencil;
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
  static constexpr index plane_count =
      static_value<decltype(std::declval<Stencil>().tiled_planes())>;
  static constexpr bool has_few_planes = plane_count != dynamic && plane_count <= most_channels;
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

  /// The most taps of a run on one axis, where each needs a register.
  template <char A>
  static constexpr int most_summed_taps = taps<A> == dynamic || quad == 2 ? 5 : 7;
  template <char A>
  static constexpr int longest_run = ForFilter ? most_summed_taps<A> : INT32_MAX;

  /// A run has up to `row_taps` taps down a column, `row_gap` entries apart.
  static constexpr tap_walk row_walk = make_tap_walk(
      taps<row> == dynamic ? most_reach : taps<row>, known_steps<row> ? stride<row> : 1,
      known_steps<row> ? dilation<row> : 1, row_halo, 1, longest_run<row>);
  static constexpr int row_taps = row_walk.run;
  static constexpr int row_gap = row_taps == 1 ? 1 : row_walk.gap;
  static constexpr bool one_row_run =
      Stencil::template evenly_phased<row> &&
      (taps<row> == 1 || (known_steps<row> && taps<row> == row_taps));

  /// Likewise along a row, but there nothing has to be known; the gap is 0 if it is not.
  static constexpr tap_walk column_walk =
      known_steps<column>
          ? make_tap_walk(taps<column> == dynamic ? most_reach : taps<column>, stride<column>,
                          dilation<column>, column_halo, dense_stride, longest_run<column>)
          : tap_walk{.run = 0, .gap = 0};
  static constexpr int column_gap = column_walk.run > 1 ? column_walk.gap : 0;
  static constexpr int column_taps = column_walk.run != 0 ? column_walk.run : longest_run<column>;

  /// In a transposed filter the threads of a block are in different phases along a row, so there a
  /// run is of the filter's own taps, of which each thread takes some.
  static constexpr bool phased_columns = Stencil::template phased<column>;
  static constexpr bool one_column_run = [] {
    if (!phased_columns) return column_walk.run == taps<column>;
    constexpr index all = static_at<decltype(Stencil::window_type::taps), column>;
    return all != dynamic && all <= column_halo + 1 &&
           static_at<decltype(Stencil::window_type::dilation), column> == 1;
  }();

  /// For a filter's gradient, more than 50 sums cost more in occupancy than they save in loads.
  static constexpr bool has_few_sums = index{row_taps} * column_taps <= 25 * quad / 4;
  /// The output planes of a thread. In a dense filter they share the loads of the input.
  static constexpr int planes = [] {
    if (!Stencil::dense) return 1;
    int most = row_taps <= 13 ? 4 : 1;
    if (ForFilter) most = has_few_sums ? 2 : 1;
    return plane_count == dynamic ? most : static_cast<int>(bounded<index>(plane_count, 1, most));
  }();

  /// A small filter that enlarges its planes is bound by its stores. Wide, short tiles write
  /// unaligned rows fastest, and have threads enough for their loads.
  static constexpr bool enlarges = phased_columns && !Stencil::dense && row_taps <= 3;

  /// Output rows a thread. Many spread the cost of a tile's set-up and halo, and feed the
  /// multipliers from fewer loads. But where memory is the limit, short tiles write unaligned rows
  /// faster.
  static constexpr int least_tall_taps = in_memory<producer_type> ? 6 : 4;
  static constexpr bool is_tall = ForFilter ? !Stencil::dense && has_few_sums && one_row_run
                                            : Height == stencil_height::grown ||
                                                  (Height == stencil_height::usual && planes == 1 &&
                                                   one_row_run && row_taps >= least_tall_taps);
  static constexpr int shrunk_rows = 2 * quad;
  static constexpr int rows = [] {
    if (Height == stencil_height::shrunk) return shrunk_rows;
    const int wanted = quad * (is_tall ? 8 : 4 - int{enlarges});
    return count<row> == dynamic
               ? wanted
               : static_cast<int>(bounded<index>(next_multiple(count<row>, quad), quad, wanted));
  }();

  /// The rows that go through the consumer at once. If it loads as many, they need registers too.
  static constexpr preference consumer_wishes =
      prefers<decltype(Stencil::consumer), Stencil::template target<row>>;
  static constexpr int stored_rows = is_tall && consumer_wishes.loads != 0 ? rows / 2 : rows;

  /// The inputs and the weights that a thread holds for one column of taps.
  static constexpr int needed_inputs = rows + ((row_taps - 1) * row_gap);
  static constexpr int held_inputs = next_multiple(needed_inputs, quad);
  static constexpr int held_weights = ForFilter ? 0 : next_multiple(planes * row_taps, quad);

  /// The columns of taps are unrolled too while the code stays within the instruction cache.
  static constexpr int most_unrolled_products = Stencil::dense ? 600 : 1600;
  static constexpr int unrolled_columns =
      one_column_run && taps<column> != dynamic &&
              taps<column> <= most_unrolled_products / (row_taps * rows * planes)
          ? static_cast<int>(taps<column>)
          : 1;

  static constexpr bool one_pass = !ForFilter && !Stencil::dense && taps<'d'> == 1 &&
                                   Stencil::template evenly_phased<'d'> && one_row_run &&
                                   one_column_run;

  /// Whether a thread's sums may have too many terms to stay accurate, and whether even one pass
  /// over one plane may; see gpu/tile/long_sums.hpp.
  static constexpr bool may_be_long = [] {
    constexpr index channels = static_value<decltype(std::declval<Stencil>().channels())>;
    double terms = 1;
    for (const index factor : {channels, taps<'d'>, taps<row>, taps<column>})
      terms *= static_cast<double>(factor == dynamic ? most_reach : factor);
    return std::is_same_v<sum_type, float> && terms > most_running_terms;
  }();
  static constexpr bool has_long_passes =
      row_taps * (taps<column> == dynamic ? column_halo + 1
                                          : lesser<index>(taps<column>, column_halo + 1)) >
      most_running_terms;

  /// Whether the filter of one plane is plain, and small enough for a thread to hold: 7x7 floats.
  static constexpr index most_held_taps = 49 * quad / 4;
  template <char A>
  static constexpr bool is_plain =
      taps<A> != dynamic && stride<A> == 1 && dilation<A> == 1 && !Stencil::template phased<A>;
  static constexpr bool fits_registers = is_plain<row> && is_plain<column> &&
                                         !has<typename Stencil::windowed, 'd'> &&
                                         taps<column> <= most_held_taps / taps<row>;

  /// The same for a thread that sweeps down a strip, which may have a stride of 2.
  template <char A>
  static constexpr bool is_swept =
      taps<A> != dynamic && dilation<A> == 1 && !Stencil::template phased<A> &&
      (stride<A> == 1 || (stride<A> == 2 && taps<A> > 1));
  static constexpr bool can_sweep = !Stencil::dense && is_swept<row> && is_swept<column> &&
                                    !has<typename Stencil::windowed, 'd'> &&
                                    taps<column> <= most_held_taps / taps<row>;

  /// From one column of the tile to the next: an odd number of quads, so that banks do not
  /// conflict.
  static constexpr int pitch = ((held_inputs / quad) | 1) * quad;

  static constexpr bool light_producer = prefers<producer_type, row>.loads <= 2;

  /// The rows of a column that a thread loads at once. In a single pass the sums need no registers
  /// yet, so all of a tile's loads can be in flight together.
  static constexpr int load_rows = [] {
    if (!light_producer) return quad;
    const int beside_sums = planes == 1 ? 7 : 6;
    const int most = quad * (one_pass || (ForFilter && is_tall) ? 12 : beside_sums);
    const int stretches = ceil_div(needed_inputs, most);
    return stretches == 1 ? needed_inputs : next_multiple(ceil_div(needed_inputs, stretches), quad);
  }();
  static constexpr int stretches = ceil_div(needed_inputs, load_rows);

  /// Whether neighbouring threads take neighbouring planes, rather than columns.
  static constexpr bool loads_planes_first =
      prefers<producer_type, plane>.along && prefers<producer_type, column>.across == plane;
  static constexpr bool stores_planes_first =
      Stencil::template target<plane> == inner_axis<typename Stencil::out_type>;
  static constexpr bool planes_first = loads_planes_first || stores_planes_first;

  /// A filter of a run-time height has a second, tall kernel, for where the filter and the image
  /// turn out to be high. That is a sixth faster there, but would waste most of its rows on a small
  /// image.
  static constexpr bool may_grow = !Stencil::dense && taps<row> == dynamic &&
                                   count<row> == dynamic && known_steps<row> && !planes_first &&
                                   !Stencil::template phased<row> && !phased_columns;
  static bool repays_growing(const Stencil& s) {
    return s.template taps<row>() >= least_tall_taps && s.template count<row>() >= 8 * rows;
  }

  /// The last layers of a network have planes of 7 or 14 rows, which would leave most of a thread's
  /// own idle.
  static constexpr bool may_shrink = !Stencil::dense && !Stencil::planes_share_filter &&
                                     count<row> == dynamic && row_taps > 1 && one_row_run &&
                                     !planes_first && !Stencil::template phased<row>;
  static bool repays_shrinking(const Stencil& s) {
    const index all = s.template count<row>();
    return 3 * next_multiple<index>(all, shrunk_rows) <= 2 * next_multiple<index>(all, rows);
  }

  /// A dense filter with so few planes that one thread computes them all, and planar input. It
  /// takes an input plane at a time, in small blocks, so that many are in different phases.
  static constexpr bool is_thin =
      !ForFilter && Stencil::dense && plane_count == planes && !loads_planes_first;

  /// A dense filter takes up to this many input planes between two barriers. So does a thin one
  /// whose few taps would not repay a pass.
  static constexpr bool has_short_passes =
      taps<row> != dynamic && taps<column> != dynamic && taps<column> <= 4 / row_taps;
  static constexpr int most_pass_channels = (is_thin && !has_short_passes) || ForFilter ? 1 : 8;

  /// Where a dense filter's tiles are too few for the card, blocks split its input planes.
  static constexpr bool may_split = [] {
    constexpr index channels = static_value<decltype(std::declval<Stencil>().channels())>;
    return Stencil::dense && !ForFilter && (channels == dynamic || channels >= 16);
  }();

  /// The threads along the planes of a dense filter, which share a tile of input.
  static constexpr int sharing_planes = ForFilter ? 2 : 4;

  /// A block that goes through many tiles loads each beside the last, and so saves a barrier.
  static constexpr int buffers = ForFilter ? 2 : 1;

  static constexpr int working_threads = [] {
    if (enlarges) return 8 * warp_size;
    return (is_thin ? 2 : 4) * warp_size;
  }();

  /// One more warp loads the halo's columns and the weights. The sums of a dense filter leave no
  /// registers for it.
  static constexpr int most_threads =
      working_threads + (Stencil::dense || enlarges ? 0 : warp_size);

  /// Blocks a multiprocessor, whose phases overlap. With 64 registers a thread can hold its sums
  /// and a column of up to 16 weights, or a column of inputs on its way in; past 10 weights a few
  /// more pay. Other kernels get 96, or with more sums 128, or with very many weights 168.
  static constexpr int least_blocks = [] {
    if (Stencil::dense || ForFilter) return (held_weights > 10 * quad ? 384 : 512) / most_threads;
    if (!one_pass || !light_producer || held_weights > 4 * quad || enlarges) return 4;
    return row_taps > 10 ? 5 : 6;
  }();

  /// Where arithmetic and memory take about equally long, a block asks for the input of a tile that
  /// starts about half a wave of blocks later. With narrow elements arithmetic takes longer.
  static constexpr bool prefetches =
      (is_tall || (!Stencil::dense && !ForFilter && taps<row> == dynamic)) && light_producer &&
      prefers<producer_type, row>.widest >= 4 && !planes_first && !phased_columns &&
      !Stencil::template phased<row>;
  static constexpr int prefetch_distance = 400;
};

}  // namespace heddle::detail
