// A box of an image in shared memory, in the image's own type and with its border.
//
// Where the image is a view, its rows arrive as aligned vectors, whatever its width, pitch and
// address: each row of the tile lies as far past a vector's boundary as that of the view. No vector
// leaves its row of the view. What those leave out, and any other image, is evaluated.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/tile/load.hpp>
#include <heddle/gpu/tile/planes.hpp>
#include <heddle/gpu/tile/source.hpp>
#include <numeric>

namespace heddle::detail {

template <class T>
concept is_narrow_pixel = std::is_integral_v<T> && sizeof(T) < 4 && !std::is_same_v<T, bool>;

template <class Node>
inline constexpr bool reads_narrow_pixels = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool reads_narrow_pixels<node<Policy, Value, Shape, Children...>> =
    (is_narrow_pixel<strong<Value>> && has_all<typename Shape::names, plane_axes>) ||
    (reads_narrow_pixels<Children> || ...);

template <char A, class Node>
HEDDLE_DETAIL_INLINE index padding_before([[maybe_unused]] const Node& n) {
  if constexpr (only_pads<Node>) {
    return at_or<A>(n.policy.before, 0) + padding_before<A>(nth<0>(n.children));
  } else {
    return 0;
  }
}

/// It may reach outside the image.
struct image_box {
  int top;
  int left;
  int rows;
  int columns;

  bool operator==(const image_box&) const = default;
};

/// Which of a block's threads this is.
struct block_share {
  int thread;
  int threads;
};

template <class Node, char Plane>
using planes_of =
    tile_planes<has<typename Node::names, Plane> ? static_at<typename Node::shape_type, Plane> : 1,
                prefers<Node, Plane>.along>;

/// The tile has all of the axis `Plane`, if the image has that.
template <class Node, char Plane>
class image_tile : public planes_of<Node, Plane> {
  static constexpr bool is_view = in_memory<unpadded_type<Node>>;

 public:
  using value = typename Node::value_type;
  static constexpr int lanes = vector_lanes<value>;

  window_source<Node, 'h', value> source;
  int start = 0;  // in bytes
  int pitch = 0;
  int layer_pitch = 0;

  image_tile(const Node& image, value outside)
      : planes_of<Node, Plane>(at_or<Plane>(image.shape, 1)), source{image, outside} {}

  /// Makes room for boxes up to this size from a byte on, and returns the end of that.
  int place(int first_byte, int rows, int columns, int threads, row_groups groups = {}) {
    const auto congruent = [](int least, index stride) {
      return least + static_cast<int>(static_cast<std::uint64_t>(stride - least) % lanes);
    };
    const int length = (columns * this->step()) + lanes - 1;
    start = first_byte;
    pitch = groups.pitch_from(congruent(length, stride<'h'>()), this->step(), sizeof(value));
    layer_pitch = congruent(rows * pitch, stride<Plane>());
    vectors_ = {ceil_div(length, lanes), threads, lanes / std::gcd(pitch, lanes)};
    return start + next_multiple(((this->layers() * layer_pitch) + lanes) * int{sizeof(value)},
                                 vector_bytes);
  }

  /// The first element of a box. `base` has the coordinates of the other axes.
  template <class Base>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE value* first_of(unsigned char* shared, const Base& base,
                                                     const image_box& box) const {
    return reinterpret_cast<value*>(shared + start) + lead_of(offset_of(base, box));
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE int place_of(int plane, int y, int x) const {
    const int across = has<typename Node::names, Plane> ? plane : 0;
    return (across * (this->interleaved ? 1 : layer_pitch)) + (y * pitch) + (x * this->step());
  }

  /// The box is there after `await_copies` and a barrier.
  template <class Base>
  HEDDLE_DETAIL_DEVICE void start_load(unsigned char* shared, const Base& base,
                                       const image_box& box, block_share mine) const {
    const index offset = offset_of(base, box);
    const arrival to{reinterpret_cast<value*>(shared + start), lead_of(offset), rows_of_view(box),
                     elements_of_view(box)};
    if constexpr (is_view) copy_vectors(to, offset, box, mine);

    // Every element within these is in a whole vector.
    const stretch rows = to.rows;
    const int left =
        lesser(this->pixel_of(to.elements.first + lanes + this->step() - 2).quotient, box.columns);
    const int right = bounded(this->pixel_of(greater(to.elements.end + 1 - lanes, 0)).quotient,
                              left, box.columns);
    if (rows.first == 0 && rows.end == box.rows && left == 0 && right == box.columns) return;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int side = 0; side < 4; ++side) {
      const stretch ends = side == 0 ? stretch{0, rows.first} : stretch{rows.end, box.rows};
      const stretch flank = side == 2 ? stretch{0, left} : stretch{right, box.columns};
      evaluate_part(to, base, box, side < 2 ? ends : rows,
                    side < 2 ? stretch{0, box.columns} : flank, mine);
    }
  }

 private:
  /// Where a box goes, and what the view has of it. The elements count from a row's first.
  struct arrival {
    value* memory;
    int lead;
    stretch rows;
    stretch elements;

    [[nodiscard]] HEDDLE_DETAIL_INLINE bool has_vector(int y, int element) const {
      return y >= rows.first && y < rows.end && element >= elements.first &&
             element + lanes <= elements.end;
    }
  };

  template <char A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE index stride() const {
    if constexpr (is_view) return at_or<A>(unpadded(source.image).policy.strides, 0);
    return 0;
  }

  template <class Base>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE index offset_of([[maybe_unused]] const Base& base,
                                                     [[maybe_unused]] const image_box& box) const {
    if constexpr (is_view) {
      const auto corner = with(base, put<Plane>(0), put<'h'>(0), put<'w'>(0));
      const index down =
          wrapping_product(box.top - padding_before<'h'>(source.image), stride<'h'>());
      const index along =
          wrapping_product(box.left - padding_before<'w'>(source.image), stride<'w'>());
      return wrapping_sum(shared_offset(unpadded(source.image).policy.strides, corner),
                          wrapping_sum(down, along));
    } else {
      return 0;
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE int lead_of([[maybe_unused]] index offset) const {
    if constexpr (is_view) {
      const auto address = reinterpret_cast<std::uintptr_t>(unpadded(source.image).policy.data);
      return static_cast<int>(((address / sizeof(value)) + offset) % lanes);
    } else {
      return 0;
    }
  }

  [[nodiscard]] HEDDLE_DETAIL_DEVICE stretch rows_of_view(const image_box& box) const {
    if (!is_view || !this->match(stride<'w'>(), stride<Plane>())) return {0, 0};
    const int first = bounded(source.down.first - box.top, 0, box.rows);
    return {first, bounded(source.down.end - box.top, first, box.rows)};
  }

  /// As far as a vector past either end of the box.
  [[nodiscard]] HEDDLE_DETAIL_DEVICE stretch elements_of_view(const image_box& box) const {
    const auto element = [&](int column) {
      return bounded(column - box.left, -lanes, box.columns + lanes) * this->step();
    };
    return {greater(element(source.along.first), 1 - lanes), element(source.along.end)};
  }

  HEDDLE_DETAIL_DEVICE void copy_vectors(const arrival& to, index offset, const image_box& box,
                                         block_share mine) const {
    const value* data = unpadded(source.image).policy.data;
    const int last = lesser(to.elements.end - lanes, (box.columns * this->step()) - 1);
    vectors_.for_each_run(mine.thread, this->layers(), to.rows.first, to.rows.end, [&](auto run) {
      int row = to.lead + place_of(run.layer, run.first, 0);
      const value* from = moved_by(
          data, offset + (run.layer * stride<Plane>()) + (widen(run.first) * stride<'h'>()));
      const int step = run.step * pitch;
      const auto element_in = [&](int start) {
        return (run.column * lanes) - (start & (lanes - 1));
      };
      const auto is_wanted = [&](int element) {
        return element >= to.elements.first && element <= last;
      };
      if (step % lanes == 0) {  // all its rows start at the same place in a vector
        if (const int element = element_in(row); is_wanted(element))
          start_copies<vector_bytes>(to.memory + (row + element), step, moved_by(from, element),
                                     run.step * stride<'h'>(), run.count);
        return;
      }
      value* const memory = opaque_shared(to.memory);
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (; run.count > 0; --run.count, row += step) {
        if (const int element = element_in(row); is_wanted(element))
          start_copy<vector_bytes>(memory + (row + element), moved_by(from, element));
        from = opaque(moved_by(from, run.step * stride<'h'>()));
      }
    });
  }

  template <class Base>
  HEDDLE_DETAIL_DEVICE void evaluate_part(const arrival& to, const Base& base, const image_box& box,
                                          stretch rows, stretch columns, block_share mine) const {
    constexpr int batch = 8;
    const int length = (columns.end - columns.first) * this->step();
    const int items = ceil_div(rows.end - rows.first, batch) * this->layers() * length;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int item = mine.thread; item < items; item += mine.threads) {
      const auto line = static_cast<int>(static_cast<unsigned>(item) / length);
      const int element = (columns.first * this->step()) + item - (line * length);
      const auto [x, channel] = this->pixel_of(element);
      const auto [strip, layer] = this->row_of(line);
      const int top = rows.first + (strip * batch);
      const auto values = source.template at<batch>(
          with(base, put<Plane>(channel + layer), put<'h'>(ramp<int, batch>{box.top + top}),
               put<'w'>(box.left + x)),
          true);
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int cell = to.lead + place_of(channel + layer, top + i, x);
        if (top + i < rows.end && !to.has_vector(top + i, element - (cell & (lanes - 1))))
          to.memory[cell] = values.values[i];
      }
    }
  }

  vector_columns vectors_;  // that a row may reach into
};

}  // namespace heddle::detail
