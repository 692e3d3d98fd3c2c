// How a loading thread copies an image's units into a stage.
#pragma once

#include <heddle/gpu/gemm/address.hpp>
#include <heddle/gpu/gemm/tile.hpp>

namespace heddle::detail {

enum class copy_mode : std::uint8_t {
  direct,
  folded,     // the image has its padding, and some requests are for a part of a unit
  mapped,     // through the tree
  unaligned,  // an element at a time, through the tree if there is one
};

/// `Pixels` are the image's axes but for the channels, which lie along `C`.
template <class Format, class Tree, class Pixels, char C = 'c'>
struct image_factor {
  using native = typename Format::native;
  using bits = typename Format::bits;
  static constexpr int rank = Pixels::rank;
  static constexpr bool may_map = is_addressable<Tree, native, C> && !in_memory<Tree>;
  using pixels = Pixels;
  using pixel = pack<int, rank>;

  std::uintptr_t data = 0;
  int strides[rank] = {};  // in units
  index piece_bytes = 0;
  int extents[rank] = {};
  copy_mode mode = copy_mode::direct;
  std::conditional_t<may_map, Tree, std::nullptr_t> tree;

  /// A pixel, which may lie outside the image.
  struct row {
    pixel place;
    std::uintptr_t address;
    bool live;
  };

  [[nodiscard]] HEDDLE_DETAIL_DEVICE row row_at(const pixel& place, bool live) const {
    return {place, opaque(data + offset_of(place)), live};
  }

  /// Which unit is wanted of each row.
  struct request {
    pixel shift;  // from the row's own pixel
    int number;
    int bytes;  // that count; the rest are 0
    std::uintptr_t offset;
  };

  [[nodiscard]] HEDDLE_DETAIL_DEVICE request request_for(int piece, int number, int bytes,
                                                         const pixel& shift = {}) const {
    std::uintptr_t offset = offset_of(shift, number);
    if constexpr (Format::pieces > 1) offset += piece * piece_bytes;
    return {shift, number, bytes, opaque(offset)};
  }

  /// Calls `f(copy)`. `copy(to, rows, request)` starts to copy a unit for each row, into every
  /// `loaded_lines`th line from `to` on. It is 0 where a pixel lies outside the image along one of
  /// the axes `Tested`.
  template <class Tested, class Unit, class F>
  HEDDLE_DETAIL_DEVICE void with_copier(const Unit& unit, const F& f) const {
    constexpr int distance = loaded_lines<Unit> * line_bytes;
    if (mode == copy_mode::direct) {
      return f([&]<int Count>(int to, row(&rows)[Count], const request& wanted) {
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < Count; ++i)
          unit.copy_unit(to + (i * distance), rows[i].address + wanted.offset,
                         exists(rows[i], wanted, Tested{}));
      });
    }
    if constexpr (may_map) {
      if (mode == copy_mode::mapped) {
        return f([&](int to, auto& rows, const request& wanted) {
          with_part_at<native, C>(tree, wanted.number * Format::lanes, [&](const auto& part) {
            copy_through<Tested>(part, unit, to, rows, wanted);
          });
        });
      }
    }
    if constexpr (is_addressable<Tree, native, C>) {
      if (mode == copy_mode::unaligned) {
        return f([&](int to, auto& rows, const request& wanted) {
          copy_slowly<Tested>(unit, to, rows, wanted);
        });
      }
    }
    if constexpr (Tested::rank > 0) {
      f([&]<int Count>(int to, row(&rows)[Count], const request& wanted) {
        HEDDLE_DETAIL_UNROLL
        for (int i = 0; i < Count; ++i)
          unit.copy_part(to + (i * distance), rows[i].address + wanted.offset,
                         rows[i].live ? wanted.bytes : 0);
      });
    }
  }

  /// Whether a row has the unit, as far as these axes tell.
  template <char... A>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE bool exists(const row& own, const request& wanted,
                                                 axes<A...>) const {
    [[maybe_unused]] const auto inside = [&](int k) {
      return unsigned{
          within(wrapping_sum(own.place.values[k], wanted.shift.values[k]), extents[k])};
    };
    return ((unsigned{own.live} & unsigned{wanted.bytes > 0}) & ... &
            inside(position<Pixels, A>)) != 0;
  }

 private:
  [[nodiscard]] HEDDLE_DETAIL_DEVICE std::uintptr_t offset_of(const pixel& place,
                                                              unsigned number = 0) const {
    std::uintptr_t units = number;
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < rank; ++k) units = add_product(place.values[k], strides[k], units);
    return units * vector_bytes;
  }

  template <class Tested, class Node>
  [[nodiscard]] HEDDLE_DETAIL_DEVICE unit_address through(const Node& n, const row& own,
                                                          const request& wanted) const {
    const auto p = point_at(Pixels{}, lanewise([](int a, int b) { return wrapping_sum(a, b); },
                                               own.place, wanted.shift));
    return address_of<native>(n, with(p, put<C>(wanted.number * Format::lanes)),
                              exists(own, wanted, Tested{}));
  }

  template <class Tested, class Node, int Count, class Unit>
  HEDDLE_DETAIL_DEVICE void copy_through(const Node& n, const Unit& unit, int to,
                                         row (&rows)[Count], const request& wanted) const {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Count; ++i, to += loaded_lines<Unit> * line_bytes) {
      const unit_address from = through<Tested>(n, rows[i], wanted);
      if (from.fill == 0) {
        unit.copy_unit(to, from.address, from.found);
      } else {
        unit.store_unit(to,
                        words<bits, Format::lanes>::from(static_cast<bits>(from.fill)).groups[0]);
        unit.finish_stores();
      }
    }
  }

  /// For a view that is not aligned. The rows go once round, so that the loop needs no unrolling.
  template <class Tested, int Count, class Unit>
  HEDDLE_DETAIL_DEVICE void copy_slowly(const Unit& unit, int to, row (&rows)[Count],
                                        const request& wanted) const {
    constexpr int batch = lesser(Count, 2);
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (int first = 0; first < Count; first += batch) {
      word_group<4> values[batch];
      row done[batch];
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < batch; ++i) {
        done[i] = rows[i];
        if constexpr (may_map) {
          values[i] = load_slowly(through<Tested>(tree, rows[i], wanted));
        } else {
          values[i] =
              load_slowly({rows[i].address + wanted.offset, exists(rows[i], wanted, Tested{}), 0});
        }
      }
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Count; ++i)
        rows[i] = i + batch < Count ? rows[(i + batch) % Count] : done[i % batch];
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < batch; ++i)
        unit.store_unit(to + ((first + i) * loaded_lines<Unit> * line_bytes), values[i]);
    }
    unit.finish_stores();
  }

  HEDDLE_DETAIL_DEVICE static word_group<4> load_slowly(const unit_address& from) {
    const auto element = [&](int i) {
      using stored = std::conditional_t<std::is_void_v<native>, bits, native>;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): an address that is not found may be anything
      const auto* pointer = reinterpret_cast<const stored*>(from.address + (i * sizeof(bits)));
      return static_cast<bits>(same_bits<bits>(load_if(from.found, 0, pointer)) | from.fill);
    };
    return words<bits, Format::lanes>::from(lanewise(element, ramp<int, Format::lanes>{0}))
        .groups[0];
  }
};

}  // namespace heddle::detail
