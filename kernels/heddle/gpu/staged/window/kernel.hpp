// The window kernel, for whatever is computed from small windows of constant size: a reduction of
// their taps, or one over another axis that keeps the taps.
//
// A block loads a tile of each window's image into shared memory, with its border. A thread then
// has a few rows of one column. Its taps are unrolled, and lie at constant places of the tiles, so
// the compiler loads what neighbouring outputs share only once.
#pragma once

#include <heddle/gpu/staged/window/tiles.hpp>
#include <heddle/gpu/tile/fold.hpp>
#include <heddle/gpu/tile/source.hpp>
#include <heddle/gpu/tuning/window.hpp>

namespace heddle::detail {

template <class Task, class Numbers = std::make_integer_sequence<int, window_axes<Task>::windows>>
struct window_roles;

template <class Task, int... N>
struct window_roles<Task, std::integer_sequence<int, N...>> : window_axes<Task> {
  using axes = window_axes<Task>;
  static constexpr int folded_taps = most_folded_taps<typename axes::body>();

  template <int Number, char A>
  using line = tiled_line<decltype(axes::template window<Number>::policy_type::window), A>;
  template <int Number>
  using value = typename axes::template window<Number>::value_type;

  /// The bytes of one plane of the tiles before this one.
  static constexpr int plane_bytes(int rows, int columns, int before = sizeof...(N)) {
    return (0 + ... +
            (N < before ? next_multiple(line<N, 'h'>::inputs(rows) * line<N, 'w'>::inputs(columns) *
                                            int{sizeof(value<N>)},
                                        8)
                        : 0));
  }

  template <int Number>
  struct source
      : window_source<child_type<typename axes::template window<Number>, 0>, 'h', value<Number>> {
    int top;  // the padding
    int left;
  };

  static tuple<source<N>...> sources_of(const Task& work) {
    const auto body = axes::body_of(work);
    const auto each = [&]<int Number>(ordinal<Number>) {
      const auto& n = tap_search::found<Number>(body);
      return source<Number>{{nth<0>(n.children), outside_of(n)},
                            static_cast<int>(at<'h'>(n.policy.window.before)),
                            static_cast<int>(at<'w'>(n.policy.window.before))};
    };
    return {{each(ordinal<N>{})}...};
  }
};

template <class Task, char Inner>
struct window_kernel {
  using roles = window_roles<Task>;
  using blocking = window_blocking<roles, Inner>;
  using result = typename roles::anchor::value_type;
  using each_window = std::make_integer_sequence<int, roles::windows>;
  static constexpr char bundle = blocking::bundle;
  static constexpr char plane = blocking::plane;
  static constexpr char depth = roles::depth;
  static constexpr int rows = blocking::rows;
  static constexpr int planes = blocking::planes;
  static constexpr int bundled = blocking::bundled;
  static constexpr int most_threads = blocking::warps * warp_size;
  static constexpr int least_blocks = 2;
  static constexpr std::size_t shared_bytes =
      planes * roles::plane_bytes(blocking::tile_rows, warp_size);

  /// Blocks that share an operand's loads run together.
  using bundle_axis = common<typename blocking::others, axis<bundle>>;
  using order = joined<without<typename blocking::others, bundle_axis>, plane_axes, bundle_axis>;

  decltype(epilogue_of(std::declval<Task>())) end;
  decltype(tap_search::reading_tiles(std::declval<typename roles::body>())) body;
  decltype(roles::sources_of(std::declval<Task>())) sources;
  grid<int, order::rank> tiles;

  /// The outputs that a tile spans along an axis.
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
    const auto p =
        flat_with(corner, put<'h'>(ramp<int, rows>{y}), put<'w'>(x), put<'s'>(warp),
                  put<tiles_key>(thread_tiles{block.shared(), y - top, x - get<'w'>(corner)}),
                  put<style_key>(mergeable_loads{zero_element()}));
    const auto load = [&](int first_plane) {
      load_tiles(flat_with(corner, put<'h'>(top)), first_plane, thread, block.shared(),
                 each_window{});
      block.barrier();
    };
    const auto store = [&](int k, const auto& values) {
      const auto live = both(own_x == x, within(ramp<int, rows>{y - own_y}, rows),
                             first_of_bundle(p) + k < end.template end<bundle>());
      end.store(in_bundle(p, k), live, convert_lanes<result>(values));
    };

    if constexpr (roles::folds) {
      fold(block, p, works, load, store);
    } else {
      load(first_of_bundle(p));
      if (!works) return;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int k = 0; k < bundled; ++k) store(k, evaluate(body, in_bundle(p, k)));
    }
  }

 private:
  static constexpr int local_plane = first_held_key;

  template <int Number>
  struct tile {
    using value = typename roles::template value<Number>;
    using down = typename roles::template line<Number, 'h'>;
    using along = typename roles::template line<Number, 'w'>;
    static constexpr int height = down::inputs(blocking::tile_rows);
    static constexpr int width = along::inputs(warp_size);
    static constexpr int layers =
        has<typename roles::template window<Number>::names, plane> ? planes : 1;
    static constexpr int offset =
        planes * roles::plane_bytes(blocking::tile_rows, warp_size, Number);

    HEDDLE_DETAIL_INLINE static value* at(unsigned char* shared, int layer, int y, int x) {
      return reinterpret_cast<value*>(shared + offset) + ((((layer * height) + y) * width) + x);
    }
  };

  struct thread_tiles {
    unsigned char* shared;
    int y;
    int x;

    template <int Number, class Point>
    [[nodiscard]] HEDDLE_DETAIL_INLINE auto read(const Point& p) const {
      using own = tile<Number>;
      const auto* first =
          own::at(shared, own::layers > 1 ? get<local_plane>(p) : 0, y * int{own::down::stride},
                  (x * int{own::along::stride}) +
                      (own::along::taps == 1 ? 0 : get<'s'>(p) * int{own::along::gap}));
      const int tap = own::down::taps == 1 ? 0 : get<'r'>(p) * int{own::down::gap};
      return lanewise([&](int i) { return first[((i * own::down::stride) + tap) * own::width]; },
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

  template <class Corner, int... N>
  HEDDLE_DETAIL_DEVICE void load_tiles(const Corner& corner, int first_plane, int thread,
                                       unsigned char* shared,
                                       std::integer_sequence<int, N...>) const {
    (load_tile<N>(corner, first_plane, thread, shared), ...);
  }

  template <int Number, class Corner>
  HEDDLE_DETAIL_DEVICE void load_tile(const Corner& corner, int first_plane, int thread,
                                      unsigned char* shared) const {
    using own = tile<Number>;
    constexpr int most_lanes = 12;
    constexpr int strips = ceil_div(own::height, most_lanes);
    constexpr int lanes = ceil_div(own::height, strips);
    // Neighbouring threads take neighbours in memory.
    constexpr int side_by_side = blocking::is_interleaved ? own::layers : 1;
    const auto& source = nth<Number>(sources);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (unsigned item = thread; item < own::layers * strips * own::width; item += most_threads) {
      const unsigned line = item / side_by_side / own::width;
      const auto x = static_cast<int>(item / side_by_side % own::width);
      const int y = lesser(static_cast<int>(line % strips) * lanes, own::height - lanes);
      const auto layer = static_cast<int>(side_by_side > 1 ? item % side_by_side : line / strips);
      const auto p = with(
          corner, put<plane>(first_plane + layer),
          put<'h'>(ramp<int, lanes>{(get<'h'>(corner) * int{own::down::stride}) - source.top + y}),
          put<'w'>((get<'w'>(corner) * int{own::along::stride}) - source.left + x));
      const auto values = source.template at<lanes>(
          p, within(first_plane + layer, at_or<plane>(source.image.shape, INT32_MAX)));
      const int repeated =
          (static_cast<int>(line % strips) * lanes) - y;  // another thread has those
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes; ++i) {
        if (own::height % lanes == 0 || i >= repeated)
          *own::at(shared, layer, y + i, x) = values.values[i];
      }
    }
  }

  template <char Tap>
  static constexpr int summed_taps =
      has<typename roles::summed, Tap>
          ? static_cast<int>(static_at<typename roles::body::shape_type, Tap>)
          : 1;

  template <class Block, class Point, class Load, class Store>
  HEDDLE_DETAIL_DEVICE void fold(const Block& block, const Point& p, bool works, const Load& load,
                                 const Store& store) const {
    using operation = typename roles::anchor::policy_type::operation;
    using total = total_type<typename roles::anchor>;
    constexpr int taps = summed_taps<'r'> * summed_taps<'s'>;
    pack<total, rows * bundled> totals = neutral_lanes<operation, total, rows * bundled>();
    if constexpr (depth == no_axis) {
      load(first_of_bundle(p));
      if (works) add_taps<operation>(p, 0, 0, totals);
    } else {
      const auto count = static_cast<int>(at<depth>(body.shape));
      constexpr int run = greater(most_run_terms / taps, 1);
      spilled_fold<operation, total, rows * bundled> earlier;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = 0; i < count; ++i) {
        if (i % planes == 0) {
          if (i > 0) block.barrier();
          load(i);
        }
        if (works) add_taps<operation>(p, i, i % planes, totals);
        if (count > run && ((i + 1) % run == 0 || i + 1 == count))
          earlier.carry(totals, i < run, i + 1 == count);
      }
    }
    if (!works) return;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < bundled; ++k)
      store(k, lanewise([&](int i) { return totals.values[(k * rows) + i]; }, ramp<int, rows>{0}));
  }

  template <class Operation, class Point, class Totals>
  HEDDLE_DETAIL_DEVICE void add_taps(const Point& p, int place, int layer, Totals& totals) const {
    using total = lane_type<Totals>;
    constexpr int nodes = summed_taps<'r'> * summed_taps<'s'> * rows * bundled * roles::body::size;
    [[maybe_unused]] constexpr int unrolled =
        nodes <= blocking::most_unrolled_nodes ? summed_taps<'s'> : 1;
    HEDDLE_DETAIL_UNROLL_BY(unrolled)
    for (int s = 0; s < summed_taps<'s'>; ++s) {
      HEDDLE_DETAIL_UNROLL
      for (int r = 0; r < summed_taps<'r'>; ++r) {
        HEDDLE_DETAIL_UNROLL
        for (int k = 0; k < bundled; ++k) {
          const auto q = in_bundle(p, k);
          const auto terms =
              evaluate(body, with(q, put<'r'>(roles::keeps_taps ? k : r),
                                  put<'s'>(roles::keeps_taps ? get<'s'>(p) : s), put<depth>(place),
                                  put<local_plane>(layer + get<local_plane>(q))));
          HEDDLE_DETAIL_UNROLL
          for (int i = 0; i < rows; ++i) {
            total& so_far = totals.values[(k * rows) + i];
            so_far = Operation{}(so_far, convert<total>(lane(terms, i)));
          }
        }
      }
    }
  }
};

}  // namespace heddle::detail
