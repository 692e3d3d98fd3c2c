// The window kernel, for whatever is computed from small windows: a reduction of
// their taps, or one over another axis that keeps the taps.
//
// A block loads a tile of each window's image into shared memory, with its border. A thread then
// has a few rows of one column. Its taps are unrolled, and lie at constant places of the tiles, so
// the compiler loads what neighbouring outputs share only once. Taps of a run-time number are
// loops over a tile that has room for the most.
#pragma once

#include <heddle/gpu/staged/window/sources.hpp>
#include <heddle/gpu/tile/fold.hpp>
#include <heddle/gpu/tile/haste.hpp>
#include <heddle/nodes/planes.hpp>
#include <heddle/nodes/window_fold.hpp>

namespace heddle::detail {

template <class Task, char Inner>
struct window_kernel {
  using roles = window_roles<Task>;
  using blocking = window_blocking<roles, Inner>;
  using result = typename roles::anchor::value_type;
  using each_window = std::make_integer_sequence<int, roles::windows>;
  using body_type = decltype(tap_search::with_stand_ins(std::declval<typename roles::body>()));
  using images_type =
      decltype(lay_out_tiles<roles, blocking>(std::declval<typename roles::body>(), each_window{}));
  static constexpr char bundle = blocking::bundle;
  static constexpr char plane = blocking::plane;
  static constexpr char depth = roles::depth;
  static constexpr int rows = blocking::rows;
  static constexpr int planes = blocking::planes;
  static constexpr int bundled = blocking::bundled;
  static constexpr int most_threads = blocking::warps * warp_size;
  static constexpr int least_blocks = 2;

  /// Blocks that share an operand's loads run together.
  using bundle_axis = common<typename blocking::others, axis<bundle>>;
  using order = joined<without<typename blocking::others, bundle_axis>, plane_axes, bundle_axis>;

  decltype(cell_epilogue_of(std::declval<Task>())) end;
  body_type body;
  images_type images;
  grid<int, order::rank> tiles;

  /// The cells that a tile spans along an axis.
  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE static int extent() {
    return (A == 'h' ? blocking::tile_rows : 1) * (A == 'w' ? warp_size : 1) *
           (A == bundle ? bundled : 1);
  }

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto thread = static_cast<int>(block.thread());
    const int warp = thread / warp_size;
    const auto corner =
        tile_corner(*this, end, tiles.locate(static_cast<int>(block.index())), order{});
    // A thread past the end moves back, so that all its lanes are live. It stores only its own.
    const int last_row = end.template end<'h'>() - rows;
    const int top = lesser(get<'h'>(corner), last_row);
    const int own_y = get<'h'>(corner) + (roles::keeps_taps ? 0 : warp * rows);
    const int own_x = get<'w'>(corner) + (thread % warp_size);
    const int y = lesser(own_y, last_row);
    const int x = lesser(own_x, end.template end<'w'>() - 1);
    const bool works = own_y < end.template end<'h'>();
    const auto p = flat_with(
        corner, put<'h'>(ramp<int, rows>{y}), put<'w'>(x), put<'s'>(warp),
        put<tiles_key>(thread_tiles{&images, block.shared(), y - top, x - get<'w'>(corner)}),
        put<style_key>(mergeable_in_loop<joined<plane_taps, axis<depth>>>{{zero_element()}}));
    const auto start_load = [&](int first_plane, int buffer) {
      start_loads(flat_with(corner, put<'h'>(top)), first_plane, thread,
                  block.shared() + (index{buffer} * images.bytes), each_window{});
    };
    const auto store = [&](int k, const auto& value) {
      const auto live = both(own_x == x, within(ramp<int, rows>{y - own_y}, rows),
                             first_of_bundle(p) + k < end.template end<bundle>());
      end.template store<rows>(
          flat_with(in_bundle(p, k),
                    put<style_key>(mergeable_in_loop<plane_axes>{{zero_element()}})),
          live, [&](int i, int down, int along) { return convert<result>(value(i, down, along)); });
    };

    start_load(depth == no_axis ? first_of_bundle(p) : 0, 0);
    if constexpr (depth == no_axis) {
      await_copies();
      block.barrier();
      if (!works) return;
    }
    if constexpr (blocking::has_channels_last) {
      const auto totals = fold(block, p, works, start_load);
      if (own_x == x) store_pixels(p, own_y - y, totals);
    } else if constexpr (roles::folds) {
      const auto totals = fold(block, p, works, start_load);
      if (!works) return;
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < bundled; ++k) {
        store(k, [&](int i, int down, int along) {
          return totals.values[first_total(k, down, along) + i];
        });
      }
    } else if constexpr (shares_weights) {
      const auto values = each_plane<bundle, bundled>::at(body, p);
      HEDDLE_DETAIL_UNROLL
      for (int k = 0; k < bundled; ++k)
        store(k, [&](int i, int, int) { return lane(values.values[k], i); });
    } else {
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int k = 0; k < bundled; ++k) {
        const auto values = evaluate(body, in_bundle(p, k));
        store(k, [&](int i, int, int) { return lane(values, i); });
      }
    }
  }

 private:
  /// Some window is the same for all of a pixel's channels, so they take its taps together.
  static constexpr bool shares_weights =
      !roles::folds && blocking::is_interleaved && roles::template any_lacks<bundle>;
  static constexpr int local_plane = first_held_key;
  static constexpr int layer_key = shares_weights ? int{bundle} : local_plane;
  using row_cells = nth_type<0, typename roles::cells>;
  using column_cells = nth_type<1, typename roles::cells>;
  static constexpr int total_count = rows * bundled * roles::phases;

  HEDDLE_DETAIL_INLINE static int first_total(int k, int row_phase, int column_phase) {
    return ((((k * row_cells::phases) + row_phase) * column_cells::phases) + column_phase) * rows;
  }

  struct thread_tiles {
    const images_type* images;
    unsigned char* shared;
    int y;
    int x;

    template <int Number, class Point>
    [[nodiscard]] HEDDLE_DETAIL_INLINE auto read(const Point& p) const {
      using own = window_tile<roles, blocking, Number>;
      const auto* first =
          nth<Number>(images->all)
              .place(shared, own::layers > 1 ? get<layer_key>(p) : 0, y * int{own::down::stride},
                     (x * int{own::along::stride}) +
                         (own::along::taps == 1 ? 0 : get<'s'>(p) * int{own::along::gap}));
      const int tap = own::down::taps == 1 ? 0 : get<'r'>(p) * int{own::down::gap};
      return lanewise([&](int i) { return first[((i * own::down::stride) + tap) * own::pitch]; },
                      ramp<int, rows>{0});
    }
  };

  template <class Point>
  HEDDLE_DETAIL_DEVICE static int first_of_bundle([[maybe_unused]] const Point& p) {
    if constexpr (bundle_axis::rank > 0) {
      return get<bundle>(p);
    } else {
      return 0;
    }
  }

  template <class Point>
  HEDDLE_DETAIL_DEVICE auto in_bundle(const Point& p, int k) const {
    const int last = end.template end<bundle>() - 1;
    return flat_with(p,
                     put<bundle>(bundle_axis::rank > 0 ? lesser(first_of_bundle(p) + k, last) : k),
                     put<local_plane>(plane == bundle ? k : 0));
  }

  /// From the thread's row `first` on.
  template <class Point, class Totals>
  HEDDLE_DETAIL_DEVICE void store_pixels(const Point& p, int first, const Totals& totals) const {
    const ramp<int, bundled> channels{first_of_bundle(p)};
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < rows; ++i) {
      if (i < first) continue;
      end.store_pixel(
          flat_with(p, put<'h'>(get<'h'>(p).base + i), put<bundle>(channels),
                    put<style_key>(vector_loads{})),
          within(channels, end.template end<bundle>()),
          lanewise([&](int k) { return convert<result>(totals.values[first_total(k, 0, 0) + i]); },
                   ramp<int, bundled>{0}));
    }
  }

  template <class Corner, int... N>
  HEDDLE_DETAIL_DEVICE void start_loads(const Corner& corner, int first_plane, int thread,
                                        unsigned char* shared,
                                        std::integer_sequence<int, N...>) const {
    (nth<N>(images.all).start_load(corner, first_plane, thread, shared), ...);
  }

  /// It is 0 for a run-time number.
  template <char Tap>
  static constexpr int summed_taps =
      has<typename roles::summed, Tap>
          ? static_cast<int>(greater<index>(static_at<typename roles::body::shape_type, Tap>, 0))
          : 1;
  static constexpr int taps = summed_taps<'r'> * summed_taps<'s'>;
  template <char Tap>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE int tap_count() const {
    return summed_taps<Tap> != 0 ? summed_taps<Tap> : static_cast<int>(at_or<Tap>(body.shape, 1));
  }

  /// `start_load(first plane, buffer)` has been called for the first stage.
  template <class Operation, class Block, class Point, class Load, class Totals>
  HEDDLE_DETAIL_DEVICE void add_stages(const Block& block, const Point& p, bool works,
                                       const Load& start_load, Totals& totals) const {
    const auto count = static_cast<int>(at<depth>(body.shape));
    constexpr int run = greater(most_run_terms / (taps * planes), 1);  // of stages
    [[maybe_unused]] constexpr int unrolled = taps == 1 ? 2 : 1;
    spilled_fold<Operation, lane_type<Totals>, total_count> earlier;
    if (count == 0) await_copies();
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int stage = 0, first = 0; first < count; ++stage, first += planes) {
      const bool is_last = first + planes >= count;
      await_copies();
      block.barrier();
      if (!is_last) start_load(first + planes, (stage + 1) % 2);
      thread_tiles own = get<tiles_key>(p);
      own.shared = opaque_shared(own.shared + (index{stage % 2} * images.bytes));
      const int layers = works ? lesser(count - first, int{planes}) : 0;
      HEDDLE_DETAIL_UNROLL_BY(unrolled)
      for (int layer = 0; layer < layers; ++layer)
        add_taps<Operation>(flat_with(p, put<tiles_key>(own)), first + layer, layer, totals);
      if (count > run * planes && ((stage + 1) % run == 0 || is_last))
        earlier.carry(totals, stage < run, is_last);
    }
  }

  /// See gpu/tile/haste.hpp.
  template <class Operation, class Point, class Totals>
  HEDDLE_DETAIL_DEVICE void add_hastily(const Point& p, Totals& totals) const {
    Totals guarded = totals;
    add_taps<Operation>(flat_with(p, put<haste_key>(true)), 0, 0, totals);
    if (has_nan(totals)) [[unlikely]] {
      add_taps<Operation, true>(p, 0, 0, guarded);
      totals =
          lanewise([](auto hasty, auto x) { return is_nan(hasty) ? x : hasty; }, totals, guarded);
    }
  }

  template <class Block, class Point, class Load>
  HEDDLE_DETAIL_DEVICE auto fold([[maybe_unused]] const Block& block, const Point& p,
                                 [[maybe_unused]] bool works,
                                 [[maybe_unused]] const Load& start_load) const {
    using operation = typename roles::anchor::policy_type::operation;
    auto totals = neutral_lanes<operation, total_type<typename roles::anchor>, total_count>();
    if constexpr (depth != no_axis) {
      add_stages<operation>(block, p, works, start_load, totals);
    } else if constexpr (is_hastened<body_type>) {
      add_hastily<operation>(p, totals);
    } else {
      add_taps<operation>(p, 0, 0, totals);
    }
    return totals;
  }

  template <class Operation, bool IsRare = false, class Point, class Totals>
  HEDDLE_DETAIL_DEVICE void add_taps(const Point& p, int place, int layer, Totals& totals) const {
    constexpr int nodes = taps * rows * bundled * roles::body::size;
    // Which phases a tap meets must be known, or each would be a branch.
    [[maybe_unused]] constexpr int unrolled_columns =
        !IsRare && roles::taps_fixed && (nodes <= most_unrolled_nodes || roles::phases > 1)
            ? summed_taps<'s'>
            : 1;
    constexpr int usual_rows = summed_taps<'r'> == 0 ? 2 : summed_taps<'r'>;
    [[maybe_unused]] constexpr int unrolled_rows = IsRare ? 1 : usual_rows;
    HEDDLE_DETAIL_UNROLL_BY(unrolled_columns)
    for (int s = 0; s < tap_count<'s'>(); ++s) {
      HEDDLE_DETAIL_UNROLL_BY(unrolled_rows)
      for (int r = 0; r < tap_count<'r'>(); ++r) {
        HEDDLE_DETAIL_UNROLL
        for (int part = 0; part < bundled * roles::phases; ++part) {
          const int k = part / roles::phases;
          const int row_phase = part % roles::phases / column_cells::phases;
          const int column_phase = part % column_cells::phases;
          if (!row_cells::meets(row_phase, r) || !column_cells::meets(column_phase, s)) continue;
          const auto q = in_bundle(p, k);
          const auto terms = evaluate(
              body, flat_with(q, put<'r'>(roles::keeps_taps ? k : r),
                              put<'s'>(roles::keeps_taps ? get<'s'>(p) : s), put<depth>(place),
                              put<local_plane>(layer + get<local_plane>(q)),
                              put<row_phase_key>(row_phase), put<column_phase_key>(column_phase)));
          HEDDLE_DETAIL_UNROLL
          for (int i = 0; i < rows; ++i) {
            auto& so_far = totals.values[first_total(k, row_phase, column_phase) + i];
            so_far = Operation{}(so_far, convert<lane_type<Totals>>(lane(terms, i)));
          }
        }
      }
    }
  }
};

}  // namespace heddle::detail
