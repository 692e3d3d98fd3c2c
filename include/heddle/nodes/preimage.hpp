// The adjoint of an index map that reads some elements several times: an axis window whose taps are
// the outputs that read one input.
#pragma once

#include <heddle/nodes/axis_window.hpp>

namespace heddle::detail {

/// `Readers` holds for each lane a list of coordinates, with `count` and `operator[]`.
template <char A, class Readers, int Batch>
struct preimage_span {
  /// The taps go in batches, so that their loads overlap although their number is not known.
  static constexpr int batch = Batch;

  Readers readers;

  [[nodiscard]] HEDDLE_DETAIL_INLINE int count() const {
    int most = 0;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < greater(lanes_of<Readers>, 1); ++i) most = greater(most, lane(readers, i).count);
    return most;
  }

  template <class Point, class Shape, class F>
  HEDDLE_DETAIL_INLINE void visit(int tap, const Point& p, const Shape&, const F& f) const {
    using index_type = typename Point::index_type;
    f(with(p, put<A>(lanewise([&](const auto& list) -> index_type { return list[tap]; }, readers))),
      mask_of(lanewise([&](const auto& list) { return tap < list.count; }, readers)));
  }
};

/// `Inverse` has the `map` that it inverts, `readers(axis, coordinate)`, `taps(axis)`, which is how many
/// readers an input has: exactly, if it is a constant, and else roughly; and the `batch` in which to take them.
template <class Inverse>
struct preimage_window : Inverse {
  using summed = typename decltype(Inverse::map)::sets;
  using touched = summed;

  template <char>
  static constexpr int period = 1;

  static constexpr bool leaps(char letter) { return find_letter(summed::letters, letter) >= 0; }

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto span(axis<A> a, const Point& p) const {
    auto lists = lanewise([&](auto i) { return this->readers(a, i); }, get<A>(p));
    constexpr bool counted = fixed<decltype(this->taps(a))>;
    return preimage_span<A, decltype(lists), (counted ? 0 : Inverse::batch)>{lists};
  }

  bool operator==(const preimage_window&) const = default;
};

template <class Inverse, class Shape, class Node>
auto preimage_node(const Inverse& inverse, const Shape& shape, const Node& dy) {
  return make_node<sum_type<typename Node::value_type>>(
      axis_window<preimage_window<Inverse>>{{inverse}}, shape, dy);
}

template <class Inverse>
auto adjoint(const preimage_window<Inverse>& window, auto, const auto& dy, const auto&,
             const auto& x) {
  return index_map_node(window.map, x.shape, dy);
}

}  // namespace heddle::detail
