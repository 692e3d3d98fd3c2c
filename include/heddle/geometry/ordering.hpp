// An ordering as a stable sort of 64-bit entries by some of their bits. From the lowest, an entry
// has an element's position, up to 32 bits of its key, and its row. An element of 64 bits takes two
// rounds, of which the second has the key's upper half.
#pragma once

#include <bit>
#include <heddle/geometry/anchor.hpp>
#include <heddle/graph/workspace.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

/// Sorts each row of `from` into `to`, and keeps the order of equal keys. The bits after a key
/// number the rows.
struct entry_sort {
  const std::uint64_t* from;
  std::uint64_t* to;
  int rows;
  int length;
  int first_bit;
  int key_bits;

  [[nodiscard]] HEDDLE_DETAIL_INLINE std::uint32_t key_of(std::uint64_t entry) const {
    return static_cast<std::uint32_t>(entry >> static_cast<unsigned>(first_bit)) &
           static_cast<std::uint32_t>((std::uint64_t{1} << static_cast<unsigned>(key_bits)) - 1);
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE std::uint32_t key_at(int i) const { return key_of(from[i]); }
  HEDDLE_DETAIL_INLINE void move(int i, int place) const { to[place] = from[i]; }
};

/// An unsigned number that has the element's order.
template <class T>
HEDDLE_DETAIL_INLINE std::uint64_t ordered_bits(const T& x) {
  constexpr std::uint64_t sign = std::uint64_t{1} << ((8 * sizeof(T)) - 1);
  const std::uint64_t bits = same_bits<bits_of<T>>(x);
  if constexpr (floating<T>) {
    const std::uint64_t magnitude = bits & (sign - 1);
    if (magnitude > same_bits<bits_of<T>>(convert<T>(float{infinity<float>})))
      return sign | (sign - 1);
    return (bits & sign) != 0 ? sign - magnitude : sign + magnitude;
  } else {
    return std::is_signed_v<T> ? bits ^ sign : bits;
  }
}

/// An entry, from a position that may be an earlier entry.
struct entry_function {
  unsigned position_bits;
  unsigned key_bits;
  unsigned skipped_bits;

  template <class T, class Position>
  HEDDLE_DETAIL_INLINE std::uint64_t operator()(const T& x, std::uint64_t row,
                                                Position place) const {
    const auto key = static_cast<std::uint32_t>(ordered_bits(x) >> skipped_bits);
    return (((row << key_bits) | key) << position_bits) |
           (static_cast<std::uint32_t>(place) & ((1U << position_bits) - 1));
  }
};

/// An entry's position: as a function, and as an index map along `A`.
template <char A>
struct entry_position {
  using sets = axis<A>;
  using uses = axes<>;

  unsigned position_bits;

  HEDDLE_DETAIL_INLINE int operator()(std::uint64_t entry) const {
    return static_cast<int>(entry & ((1U << position_bits) - 1));
  }

  template <class Point, class Entries>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point&, index, const Entries& entries) const {
    return lanewise([&](std::uint64_t e) -> typename Point::index_type { return (*this)(e); },
                    entries);
  }
};

template <class Task>
class ordering_steps {
  using anchor = anchor_type<Task>;
  static constexpr char along = last_letter<typename anchor::policy_type::touched>;
  using others = without<typename anchor::names, axis<along>>;
  static constexpr unsigned element_bits = 8 * sizeof(typename child_type<anchor, 0>::value_type);
  static constexpr unsigned key_bits = element_bits < 32 ? element_bits : 32;

 public:
  ordering_steps(const Task& work, void* scratch) : work_(&work), scratch_(scratch) {}

  [[nodiscard]] index scratch_bytes() const { return 2 * entry_bytes(); }

  [[nodiscard]] entry_sort sort() const {
    return {entries(0).pointer,
            entries(1).pointer,
            static_cast<int>(element_count("run", arrange<others>(shape()))),
            static_cast<int>(at<along>(shape())),
            static_cast<int>(position_bits()),
            key_bits};
  }

  /// `compute(task)` and `sort(entry_sort)`, in turn.
  template <class Compute, class Sort>
  void for_each_step(const Compute& compute, const Sort& sort_them) const {
    const auto& x = nth<0>(anchor_of(*work_).children);
    compute(entry_task(x, make_node<int>(coordinate<along>{}, arrange<axis<along>>(shape())), 0));
    sort_them(sort());
    if constexpr (element_bits > key_bits) {
      const auto earlier = memory_node(entries(1));
      compute(
          entry_task(index_map_node(entry_position<along>{position_bits()}, shape(), x, earlier),
                     earlier, key_bits));
      sort_them(sort());
    }
    compute(final_task());
  }

  [[nodiscard]] auto final_task() const {
    return with_anchor(
        *work_, make_node<std::int32_t>(elementwise<entry_position<along>>{{position_bits()}},
                                        shape(), memory_node(entries(1))));
  }

 private:
  [[nodiscard]] const auto& shape() const { return anchor_of(*work_).shape; }

  [[nodiscard]] unsigned position_bits() const {
    return std::bit_width(static_cast<unsigned>(at<along>(shape())) - 1);
  }

  [[nodiscard]] index entry_bytes() const {
    return whole_units(byte_count<std::uint64_t>("run", shape()));
  }

  [[nodiscard]] auto entries(int which) const {
    return packed_view("run",
                       static_cast<std::uint64_t*>(bytes_on(scratch_, which * entry_bytes())),
                       arrange<joined<others, axis<along>>>(shape()));
  }

  template <class Values, class Positions>
  [[nodiscard]] auto entry_task(const Values& x, const Positions& places, unsigned skipped) const {
    const auto rows = arrange<others>(shape());
    auto steps = packed_strides("run", rows);
    return make_task(
        entries(0),
        make_node<std::uint64_t>(
            elementwise<entry_function>{{position_bits(), key_bits, skipped}}, shape(), x,
            make_node<std::uint64_t>(element_number<decltype(steps)>{steps}, rows), places));
  }

  const Task* work_;
  void* scratch_;
};

}  // namespace heddle::detail
