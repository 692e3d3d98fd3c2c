// The strip kernel, for small windows of constant size over 8-bit and 16-bit pixels.
//
// A block copies the images' pixels to shared memory as they are. A thread has a few columns of one
// plane, and sweeps down a strip of rows, with what its windows need of the last few in registers.
// The results meet in shared memory again, so device memory sees only whole vectors.
#pragma once

#include <heddle/gpu/staged/strips/roles.hpp>
#include <heddle/gpu/tile/store.hpp>

namespace heddle::detail {

/// A window with the tile of its image.
template <class Window, char Plane>
struct tiled_strip_window {
  using down = typename Window::template line<'h'>;
  using along = typename Window::template line<'w'>;

  typename Window::rule_type rule;
  image_tile<typename Window::image_type, Plane> tile;
  int top;  // the padding
  int left;
  bool loads = true;  // unless an earlier window has the same tile

  explicit tiled_strip_window(const Window& window)
      : rule(window.rule), tile(window.image, window.outside), top(window.top), left(window.left) {}

  [[nodiscard]] HEDDLE_DETAIL_INLINE image_box inputs_of(const image_box& outputs) const {
    return {(outputs.top * down::step) - top, (outputs.left * along::step) - left,
            ((outputs.rows - 1) * down::step) + down::span,
            ((outputs.columns - 1) * along::step) + along::span};
  }
};

/// A cell past the image may have any bits, which a `bool` may not.
template <class T>
HEDDLE_DETAIL_INLINE T read_cell(const T* cell) {
  if constexpr (std::is_same_v<T, bool>) {
    return *reinterpret_cast<const unsigned char*>(cell) != 0;
  } else {
    return *cell;
  }
}

/// What a thread holds of one window.
template <class Tiled, int Lanes, class Weights>
class held_rows {
  using rule = decltype(Tiled::rule);
  using value = typename decltype(Tiled::tile)::value;
  static constexpr int rows = Tiled::down::span;
  using inputs = pack<value, ((Lanes - 1) * Tiled::along::step) + Tiled::along::span>;
  using row = decltype(rule::template along<Lanes>(std::declval<Weights>(), inputs{}));

 public:
  HEDDLE_DETAIL_INLINE held_rows(const Tiled& window, const Weights& weights, const value* first)
      : weights_(weights), next_(first), pitch_(window.tile.pitch), step_(window.tile.step()) {}

  /// Reads the rows that are new to the next output, or at the `Start` those before them, for all
  /// of these windows.
  template <bool Start, class... Held>
  HEDDLE_DETAIL_INLINE void read_for(Held&... held) {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i != (Start ? rows - fresh : fresh); ++i, next_ += pitch_) {
      const inputs cells = lanewise([&](int x) { return read_cell(next_ + (x * step_)); },
                                    ramp<int, lanes_of<inputs>>{0});
      (held.take(cells), ...);
    }
    if (!Start) next_ += (Tiled::down::step - fresh) * pitch_;
  }

  HEDDLE_DETAIL_INLINE void take(const inputs& next) {
    HEDDLE_DETAIL_UNROLL
    for (int y = 1; y < rows; ++y) held_.values[y - 1] = held_.values[y];
    held_.values[rows - 1] = rule::template along<Lanes>(weights_, next);
  }

  template <class Point>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto read(const Point& p) const {
    return rule::template down<Lanes>(weights_, held_, p);
  }

 private:
  static constexpr int fresh = lesser(Tiled::down::step, rows);

  Weights weights_;
  const value* next_;
  int pitch_;
  int step_;
  pack<row, rows> held_{};
};

template <class Task, class Numbers = typename strip_roles<Task>::each_window>
struct strip_kernel;

template <class Task, int... N>
struct strip_kernel<Task, std::integer_sequence<int, N...>> {
  using roles = strip_roles<Task>;
  using value = typename roles::out_type::value_type;
  static constexpr char plane = roles::plane;
  static constexpr int lanes = roles::lanes;
  static constexpr int most_threads = strip_threads;
  static constexpr int least_blocks = least_strip_blocks;
  using order = joined<without<typename roles::names, axes<plane, 'h', 'w'>>, plane_axes>;

  typename roles::body body;
  tuple<tiled_strip_window<typename roles::template window<N>, plane>...> windows;
  result_tile<typename roles::out_type, plane, 'h', 'w'> results;
  grid<int, order::rank> tiles;
  divisor<> strips;
  int groups;
  int rows;  // of a strip

  template <class Block>
  HEDDLE_DETAIL_DEVICE void operator()(const Block& block) const {
    const auto tile = point_at(order{}, tiles.locate(static_cast<int>(block.index())));
    const int columns = static_cast<int>(strips.value) * lanes;
    const int top = get<'h'>(tile) * rows * groups;
    const int left = get<'w'>(tile) * columns;
    const image_box own{top, left,
                        lesser(rows * groups, static_cast<int>(at<'h'>(body.shape)) - top),
                        lesser(columns, static_cast<int>(at<'w'>(body.shape)) - left)};
    const auto corner = flat_with(tile, put<plane>(0), put<'h'>(top), put<'w'>(left));
    const block_share mine{static_cast<int>(block.thread()), most_threads};
    (start_load(nth<N>(windows), block.shared(), corner, own, mine), ...);
    await_copies();
    block.barrier();

    const auto [number, own_plane] = results.planes.divide(mine.thread);
    const auto [group, strip] = strips.divide(number);
    if (group * rows < own.rows && strip * lanes < own.columns) {
      const auto base = flat_with(tile, put<plane>(own_plane));
      if (may_share && ((nth<N>(windows).tile.start == nth<0>(windows).tile.start) && ...)) {
        sweep<may_share>(block.shared(), base, own, group * rows, strip * lanes);
      } else {
        sweep<false>(block.shared(), base, own, group * rows, strip * lanes);
      }
    }
    block.barrier();
    results.store(block.shared(), corner, own.rows, own.columns, mine.thread);
  }

 private:
  template <int Number, char A, class Line = typename roles::template line<Number, A>,
            class First = typename roles::template line<0, A>>
  static constexpr bool slides_like_first = Line::span == First::span && Line::step == First::step;

  /// Windows that turn out to have one tile, as those of a gradient's magnitude do, read it once.
  static constexpr bool may_share =
      sizeof...(N) > 1 &&
      ((std::is_same_v<typename roles::template image<N>, typename roles::template image<0>> &&
        slides_like_first<N, 'h'> && slides_like_first<N, 'w'>) &&
       ...);

  template <bool Shares, bool Start, class Held>
  HEDDLE_DETAIL_DEVICE static void read_rows(Held& held) {
    if constexpr (Shares) {
      nth<0>(held).template read_for<Start>(nth<N>(held)...);
    } else {
      (nth<N>(held).template read_for<Start>(nth<N>(held)), ...);
    }
  }

  template <class Held>
  struct reader {
    const Held* held;

    template <int Number, class Point>
    [[nodiscard]] HEDDLE_DETAIL_INLINE auto read(const Point& p) const {
      return nth<Number>(*held).read(p);
    }
  };

  template <class Window, class Corner>
  HEDDLE_DETAIL_DEVICE static void start_load(const Window& window, unsigned char* shared,
                                              const Corner& corner, const image_box& own,
                                              block_share mine) {
    if (window.loads) window.tile.start_load(shared, corner, window.inputs_of(own), mine);
  }

  template <class Window, class Base>
  HEDDLE_DETAIL_DEVICE static auto first_rows(const Window& window, unsigned char* shared,
                                              const Base& base, const image_box& own, int y,
                                              int x) {
    auto weights = window.rule.weights_at(base);
    return held_rows<Window, lanes, decltype(weights)>(
        window, weights,
        window.tile.first_of(shared, base, window.inputs_of(own)) +
            window.tile.place_of(get<plane>(base), y * Window::down::step,
                                 x * Window::along::step));
  }

  template <bool Shares, class Base>
  HEDDLE_DETAIL_DEVICE void sweep(unsigned char* shared, const Base& base, const image_box& own,
                                  int y, int x) const {
    tuple<decltype(first_rows(nth<N>(windows), shared, base, own, y, x))...> held{
        {first_rows(nth<N>(windows), shared, base, own, y, x)}...};
    read_rows<Shares, true>(held);
    const auto p = flat_with(base, put<'w'>(ramp<int, lanes>{own.left + x}),
                             put<tiles_key>(reader<decltype(held)>{&held}));
    const auto live = within(ramp<int, lanes>{x}, own.columns);
    // A strip has whole turns, whose last rows may lie past the image.
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (const int end = lesser(y + rows, own.rows); y < end;) {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < roles::unrolled; ++i, ++y) {
        read_rows<Shares, false>(held);
        const auto q = flat_with(p, put<'h'>(own.top + y), put<live_key>(both(live, y < end)));
        keep(results.cell(shared, get<plane>(base), y, x), convert_lanes<value>(evaluate(body, q)));
      }
    }
  }

  template <class Values>
  HEDDLE_DETAIL_DEVICE void keep(value* first, const Values& values) const {
    if constexpr (!decltype(results)::interleaved && words<value, lanes>::possible) {
      words<value, lanes>::from(values).template store<memory_space::shared>(first);
    } else {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < lanes; ++i) *(first + (i * results.step())) = lane(values, i);
    }
  }
};

}  // namespace heddle::detail
