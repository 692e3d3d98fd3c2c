// A tile of results in shared memory, whose rows are stored as whole, aligned vectors, wherever
// they start.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/gpu/tile/planes.hpp>

namespace heddle::detail {

/// Stores the vector with this number, among those that `count` elements at `target` reach into.
/// `row` has the elements on a boundary of a vector, and may be read a vector beyond either end.
template <class T>
HEDDLE_DETAIL_INLINE void store_vector_of_row(T* target, const T* row, int count, int number) {
  constexpr int lanes = vector_lanes<T>;
  using vector = words<T, lanes>;
  const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(target) / sizeof(T) % lanes);
  const int first = (number * lanes) - lead;
  if (first >= count) return;
  const vector values =
      lead == 0 ? vector::load(row + first) : vector::load_unaligned(row - lanes, first + lanes);
  if (first >= 0 && first + lanes <= count) return values.store(target + first);
  const pack<T, lanes> each = values.unpack();
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (within(first + i, count)) target[first + i] = each.values[i];
  }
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
    vectors_ = {lies_alike() ? ceil_div(length + (aligned_ ? 0 : lanes - 1), lanes) : length,
                threads};
    // Without groups it is an odd number of vectors, so that rows start in different banks.
    pitch = groups.pitch_from((ceil_div(length, lanes) | int{groups.rows == 0}) * lanes,
                              this->step(), sizeof(value));
    start = first_byte + vector_bytes;
    return start + vector_bytes + (rows * this->layers() * pitch * int{sizeof(value)});
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE value* cell(unsigned char* shared, int plane, int y,
                                                 int x) const {
    const int line = this->interleaved ? y : (y * this->layers()) + plane;
    return reinterpret_cast<value*>(shared + start) +
           ((line * pitch) + (x * this->step()) + (this->interleaved ? plane : 0));
  }

  /// After a barrier. `corner` has 0 for the plane.
  template <class Corner>
  HEDDLE_DETAIL_DEVICE void store(unsigned char* shared, const Corner& corner, int rows,
                                  int columns, int thread) const {
    value* const first = out_.pointer + shared_offset(out_.strides, corner);
    const int count = columns * this->step();
    const auto each = [&](const auto& f) {
      vectors_.for_each(thread, this->layers(), 0, rows, [&](int layer, int y, int number) {
        f(first + (widen(y) * at_or<Row>(out_.strides, 0)) +
              (layer * at_or<Plane>(out_.strides, 0)),
          cell(shared, layer, y, 0), number);
      });
    };
    if (!lies_alike()) {
      each([&](value* target, const value* row, int i) {
        const auto [x, channel] = this->pixel_of(i);
        if (i < count)
          target[(x * index(at<Column>(out_.strides))) +
                 (channel * index(at_or<Plane>(out_.strides, 0)))] = row[i];
      });
    } else if (aligned_ && count % lanes == 0) {
      each([&](value* target, const value* row, int number) {
        const int i = number * lanes;
        if (i < count) words<value, lanes>::load(row + i).store(target + i);
      });
    } else {
      each([&](value* target, const value* row, int number) {
        store_vector_of_row(target, row, count, number);
      });
    }
  }

 private:
  [[nodiscard]] HEDDLE_DETAIL_INLINE bool lies_alike() const {
    return this->match(at<Column>(out_.strides), at_or<Plane>(out_.strides, 0));
  }

  Out out_;
  vector_columns vectors_;  // that a row may reach into; or if it has gaps, its elements
  bool aligned_ = false;
};

}  // namespace heddle::detail
