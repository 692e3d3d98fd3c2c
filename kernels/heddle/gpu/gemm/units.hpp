// How a sum over taps and channels is cut into units.
//
// A group's channels fill whole units, the last with zeros. Where they fill at most half of one, as
// colours do, a unit is *folded*: it holds them for several taps along one axis.
#pragma once

#include <heddle/gpu/gemm/format.hpp>
#include <heddle/gpu/tile/grid.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

struct channel_units {
  divisor<> channels;  // of one group
  int count = 1;       // the units for those
  int folded = 1;      // the taps in one
  /// A bit for their axis among those that have taps. With an index, what it picks from would be
  /// kept in local memory.
  unsigned line_bit = 1;
  int last_bytes =
      vector_bytes;  // of the last tap's unit: what lies past the filter must not count

  /// `taps` are those that may be folded.
  channel_units(index each, int lanes, index taps = 1, int along = 0)
      : channels(each),
        count(static_cast<int>(ceil_div<index>(each, lanes))),
        folded(static_cast<int>(bounded<index>(lanes / each, 1, taps))),
        line_bit(1U << static_cast<unsigned>(along)) {
    if (folded > 1)
      last_bytes = static_cast<int>((((taps - 1) % folded) + 1) * each * (vector_bytes / lanes));
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE bool folds(unsigned line) const {
    return ((line_bit >> line) & 1U) != 0;
  }

  /// A tree's values for the unit with this number, of the group whose first channel is at `p`.
  /// Folded ones are `spacing` apart along their axis of `A`, from `p` on. They are 0 outside the
  /// tree.
  template <int Lanes, char C = 'c', class Node, class Point, char... A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<typename Node::value_type, Lanes> values(
      const Node& n, const Point& p, bool live, int number, [[maybe_unused]] int spacing,
      axes<A...>) const {
    if constexpr (sizeof...(A) > 0) {
      if (folded > 1) return folded_values<Lanes, Lanes / 2>(n, p, live, spacing, axes<A...>{});
    }
    const ramp<int, Lanes> own{number * Lanes};
    const auto x = evaluate_or_zero(
        n, with(p, put<C>(shifted(own, get<C>(p))), put<style_key>(vector_loads{})),
        both(live, within(own, channels.value)));
    return filled<Lanes>(x);
  }

 private:
  template <int Lanes, int Channels, class Node, class Point, char... A>
  [[nodiscard]] HEDDLE_DETAIL_INLINE pack<typename Node::value_type, Lanes> folded_values(
      const Node& n, const Point& p, bool live, int spacing, axes<A...>) const {
    if constexpr (Channels > 1) {
      if (channels.value < Channels)
        return folded_values<Lanes, Channels - 1>(n, p, live, spacing, axes<A...>{});
    }
    pack<typename Node::value_type, Lanes> result{};
    HEDDLE_DETAIL_UNROLL
    for (int tap = 0; tap < Lanes / Channels; ++tap) {
      const auto q = with(p, put<A>(wrapping_sum(get<A>(p), folds(position<axes<A...>, A>)
                                                                ? wrapping_product(tap, spacing)
                                                                : 0))...);
      const bool inside = live && tap < folded && (within(get<A>(q), at<A>(n.shape)) && ...);
      const auto x =
          evaluate_or_zero(n, with(q, put<'c'>(ramp<int, Channels>{get<'c'>(p)})),
                           both(inside, mask<Channels>{mask<Channels>::below(Channels)}));
      HEDDLE_DETAIL_UNROLL
      for (int c = 0; c < Channels; ++c) result.values[(tap * Channels) + c] = lane(x, c);
    }
    return result;
  }
};

/// Writes each piece of a unit's values, `distance` bytes after the one before.
template <class Format, class Values>
HEDDLE_DETAIL_INLINE void store_pieces(unsigned char* to, index distance, const Values& values) {
  using bits = typename Format::bits;
  const auto pieces = lanewise([](const auto& value) { return Format::split(value); }, values);
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < Format::pieces; ++i) {
    words<bits, Format::lanes>::from(
        lanewise([&](const auto& all) { return all.values[i]; }, pieces))
        .store(reinterpret_cast<bits*>(to + (i * distance)));
  }
}

inline constexpr int packing_threads = 256;

/// Launches a kernel that has a thread for each of its `items`.
template <class Kernel, class Box, class Launch>
void launch_items(Kernel kernel, const Box& box, index most_items, const Launch& launch) {
  if (is_empty(box)) return;
  for_each_grid<int>(box, most_items, [&](const auto& part) {
    kernel.items = part;
    launch(kernel, thread_each(part.count, packing_threads));
  });
}

/// Extents that have no names.
template <int Rank>
struct plain_box {
  static constexpr int rank = Rank;
  index values[Rank];
};

}  // namespace heddle::detail
