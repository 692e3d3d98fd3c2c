// A tile of results in shared memory, whose rows are stored as whole, aligned vectors, wherever
// they start.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/gpu/tile/planes.hpp>

namespace heddle::detail {

/// How many elements a place lies past the boundary of a vector.
template <class T>
HEDDLE_DETAIL_INLINE int lead_in_vector(const T* place) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(place) / sizeof(T) % vector_lanes<T>);
}

/// It has all of the axis `Plane`, and a box of `Row` and `Column`.
template <class Out, char Plane, char Row, char Column>
class result_tile : public tile_planes<has<typename Out::shape_type::names, Plane>
                                           ? static_at<typename Out::shape_type, Plane>
                                           : 1,
                                       fastest_axis<Out> == Plane> {
 public:
  using value = typename Out::value_type;
  static constexpr int lanes = vector_lanes<value>;

  int start = 0;  // in bytes
  int pitch = 0;

  explicit result_tile(const Out& out)
      : result_tile::tile_planes(at_or<Plane>(out.shape, 1)), out_(out) {}

  /// Makes room for boxes up to this size from a byte on, and returns the end of that. `Domain` has
  /// the extents over which their corners range.
  template <class Domain>
  int place(int first_byte, int rows, int columns, int threads, const Domain& domain,
            row_groups groups = {}) {
    const int length = columns * this->step();
    const bool planes_start = this->layers() == 1 || at_or<Plane>(out_.strides, 0) % lanes == 0;
    aligned_ = rows_aligned<Column>(out_, domain, lanes) && planes_start &&
               (length % lanes == 0 || at<Column>(domain) <= columns);
    vectors_ = {lies_alike() ? ceil_div(length, lanes) : length, threads, 1};
    ends_ = {lanes, threads, 1};
    // Without groups it is an odd number of vectors, so that rows start in different banks.
    pitch = groups.pitch_from((ceil_div(length, lanes) | int{groups.rows == 0}) * lanes,
                              this->step(), sizeof(value));
    start = first_byte;
    return start + (rows * this->layers() * pitch * int{sizeof(value)});
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE int place_of(int plane, int y, int x) const {
    const int line = this->interleaved ? y : (y * this->layers()) + plane;
    return (line * pitch) + (x * this->step()) + (this->interleaved ? plane : 0);
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE value* cell(unsigned char* shared, int plane, int y,
                                                 int x) const {
    return reinterpret_cast<value*>(shared + start) + place_of(plane, y, x);
  }

  /// After a barrier. `corner` has 0 for the plane.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store(unsigned char* shared, const Corner& corner, int rows,
                                  int columns, int thread) const {
    value* const first = out_.pointer + shared_offset(out_.strides, corner);
    const int count = columns * this->step();
    const auto each = [&](const vector_columns& across, const auto& f) {
      across.for_each_run(thread, this->layers(), 0, rows, [&](auto run) {
        const index down = at_or<Row>(out_.strides, 0);
        value* target =
            first + (widen(run.first) * down) + (run.layer * at_or<Plane>(out_.strides, 0));
        const value* row = opaque_shared(cell(shared, run.layer, run.first, 0));
        HEDDLE_DETAIL_UNROLL_BY(1)
        for (; run.count > 0; --run.count) {
          f(target, row, run.column);
          target = moved_by(target, run.step * down);
          row = moved_by(row, run.step * this->layers() * pitch);
        }
      });
    };
    if (!lies_alike()) {
      each(vectors_, [&](value* target, const value* row, int i) {
        const auto [x, channel] = this->pixel_of(i);
        if (i < count)
          target[(x * index(at<Column>(out_.strides))) +
                 (channel * index(at_or<Plane>(out_.strides, 0)))] = row[i];
      });
    } else if (aligned_ && count % lanes == 0) {
      each(vectors_, [&](value* target, const value* row, int number) {
        const int i = number * lanes;
        if (i < count) words<value, lanes>::load(row + i).store(target + i);
      });
    } else {
      // The elements before a row's first whole vector, and after its last, go to a thread each.
      const auto head_of = [](const value* target) {
        return -lead_in_vector(target) & (lanes - 1);
      };
      each(vectors_, [&](value* target, const value* row, int number) {
        const int i = head_of(target) + (number * lanes);
        using vector = words<value, lanes>;
        if (i + lanes > count) return;
        (i % lanes == 0 ? vector::load(row + i) : vector::load_unaligned(row, i)).store(target + i);
      });
      each(ends_, [&](value* target, const value* row, int i) {
        const int head = lesser(head_of(target), count);
        const int last = head + ((count - head) & -lanes) + i;
        if (i < head) target[i] = row[i];
        if (last < count) target[last] = row[last];
      });
    }
  }

 private:
  [[nodiscard]] HEDDLE_DETAIL_INLINE bool lies_alike() const {
    return this->match(at<Column>(out_.strides), at_or<Plane>(out_.strides, 0));
  }

  Out out_;
  vector_columns vectors_;  // of a row; or if it has gaps, its elements
  vector_columns ends_;
  bool aligned_ = false;
};

}  // namespace heddle::detail
