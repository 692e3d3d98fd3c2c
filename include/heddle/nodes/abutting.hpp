// Windows that abut, as in a pool whose stride is its size. The taps of a ramp of outputs are then
// one longer ramp of pixels, which a leaf loads as vectors.
#pragma once

#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/tap_line.hpp>

namespace heddle::detail {

inline constexpr int most_abutting_lanes = 48;

/// The taps along the last axis of a fold that it reads at once: 1, unless its windows abut there.
/// The point has the coordinates `Given`.
template <class Fold, class Given, class Point>
consteval int count_abutting_taps() {
  using terms = unconverted_type<child_type<Fold, 0>>;
  if constexpr (is_window<terms> && std::is_same_v<slot_type<style_key, Point>, vector_loads>) {
    constexpr char along = ramp_axis<Point, Given>;
    using line = tap_line<decltype(terms::policy_type::window), along, false>;
    if constexpr (line::slides && line::known && line::gap == 1 && line::step == line::count) {
      if (tap_of<along> == last_letter<typename Fold::policy_type::summed> &&
          keeps_axis<along, child_type<terms, 0>> &&
          line::count * lanes_of<slot_type<along, Point>> <= most_abutting_lanes)
        return line::count;
    }
  }
  return 1;
}

/// `total` with each lane's `Taps` terms, which lie side by side.
template <class Operation, int Taps, class Total, class Terms>
HEDDLE_DETAIL_INLINE Total with_terms(Total total, const Terms& terms) {
  if constexpr (Taps == 1) {
    return lanewise(Operation{}, total, terms);
  } else {
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Taps * lanes_of<Total>; ++i)
      total.values[i / Taps] = Operation{}(total.values[i / Taps], lane(terms, i));
    return total;
  }
}

}  // namespace heddle::detail
