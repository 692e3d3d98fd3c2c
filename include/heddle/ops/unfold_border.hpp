// The adjoint of a border that folds. The padded axis is a row of copies of the input, of which
// number 0 is the input itself. Most inputs lie in no other, so their gradient is one shifted read.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/ops/border.hpp>

namespace heddle::detail {

/// The copies along one axis. Those of `edge` hold only the nearest input.
template <folding Rule>
class border_copies {
 public:
  border_copies() = default;
  border_copies(index inputs, index before, index outputs)
      : inputs_(inputs),
        before_(before),
        outputs_(outputs),
        step_(Rule == folding::edge ? 1
                                    : greater<index>(inputs - int{Rule == folding::reflect}, 1)),
        first_(copy_with(-before, -1)),
        last_(copy_with(outputs - before - 1, 1)) {
    const auto read_by = [&](index width, bool at_start) {
      const index count = Rule == folding::edge ? 1 : width + int{Rule == folding::reflect};
      const index some = width > 0 ? lesser(count, inputs) : 0;
      return input_range{at_start == (Rule != folding::wrap) ? 0 : inputs - some, some};
    };
    earlier_ = read_by(before, true);
    later_ = read_by(outputs - before - inputs, false);
  }

  /// The copies that may hold any of these inputs.
  template <class Coordinate>
  [[nodiscard]] HEDDLE_DETAIL_INLINE stretch holding(const Coordinate& x) const {
    return {earlier_.meets(x) ? first_ : greater(first_, 0),
            (later_.meets(x) ? last_ : lesser(last_, 0)) + 1};
  }

  /// Where a copy has these inputs, if it has them.
  template <class Coordinate>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto places(int copy, const Coordinate& x) const {
    using index_type = lane_type<Coordinate>;
    const auto origin = place_of_first<index_type>(copy);
    const int way = is_mirrored(copy) ? -1 : 1;
    if constexpr (!mirrors) {
      return shifted(x, origin);
    } else if constexpr (is_ramp<Coordinate>) {
      return ramp_from<lanes_of<Coordinate>>(shifted(scaled(x.base, way), origin), way);
    } else {
      return shifted(scaled(x, way), origin);
    }
  }

  /// Those of these inputs that a copy has within the outputs.
  template <class Coordinate>
  [[nodiscard]] HEDDLE_DETAIL_INLINE auto has(int copy, const Coordinate& x) const {
    using index_type = lane_type<Coordinate>;
    const auto origin = place_of_first<index_type>(copy);
    const auto inputs = static_cast<index_type>(inputs_);
    const auto outputs = static_cast<index_type>(outputs_);
    // A mirror image leaves its ends to its neighbours.
    const int trim = int{Rule == folding::reflect && is_mirrored(copy) && inputs > 1};
    const index_type low = Rule == folding::edge && copy > 0 ? inputs - 1 : trim;
    const index_type high = Rule == folding::edge && copy < 0 ? 1 : inputs - trim;
    const auto first = greater<index_type>(is_mirrored(copy) ? origin + 1 - outputs : -origin, low);
    const auto end = lesser<index_type>(is_mirrored(copy) ? origin + 1 : outputs - origin, high);
    return within(shifted(x, -first), greater(first, end) - first);
  }

  bool operator==(const border_copies&) const = default;

 private:
  static constexpr bool mirrors = Rule == folding::reflect || Rule == folding::symmetric;

  HEDDLE_DETAIL_INLINE static bool is_mirrored(int copy) { return mirrors && copy % 2 != 0; }

  template <class Index>
  [[nodiscard]] HEDDLE_DETAIL_INLINE Index place_of_first(int copy) const {
    return (copy * static_cast<Index>(step_)) + static_cast<Index>(before_) +
           (is_mirrored(copy) ? static_cast<Index>(inputs_ - 1) : 0);
  }

  struct input_range {
    index first;
    index count;

    template <class Coordinate>
    [[nodiscard]] HEDDLE_DETAIL_INLINE bool meets(const Coordinate& x) const {
      return any(within(shifted(x, -first), count));
    }

    bool operator==(const input_range&) const = default;
  };

  /// `place` counts from the first input. Of two copies that meet there, it is the one on this
  /// `side`.
  [[nodiscard]] int copy_with(index place, int side) const {
    if (Rule == folding::reflect && place * side < 0) place += side;
    if (place >= 0 && place < inputs_) return 0;
    if (Rule == folding::edge) return static_cast<int>(place < 0 ? place : place + 1 - inputs_);
    return static_cast<int>(place < 0 ? -((inputs_ - 1 - place) / step_) : place / step_);
  }

  index inputs_ = 0;
  index before_ = 0;
  index outputs_ = 0;
  index step_ = 1;
  int first_ = 0;
  int last_ = 0;
  input_range earlier_{};  // the inputs that the copies before 0 hold
  input_range later_{};
};

/// `Map` pads with a border of this rule.
template <class Map, folding Rule>
struct unfolding {
  static constexpr kind what = kind::axis_window;
  static constexpr bool loops = true;
  using summed = typename Map::sets;
  using touched = summed;

  Map map;
  border_copies<Rule> copies[summed::rank];

  /// All but a few inputs lie in one copy, so estimates count one tap.
  template <char A>
  [[nodiscard]] one taps(axis<A>) const {
    return {};
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return total(n, p, summed{});
  }

  bool operator==(const unfolding&) const = default;

 private:
  template <class Node, class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto total(const Node& n, const Point& p, axes<A...>) {
    const auto& dy = nth<0>(n.children);
    const auto& copies = n.policy.copies;
    const auto own = with(p, put<A>(shifted(get<A>(p), at<A>(n.policy.map.before)))...);
    const auto first = evaluate_or_zero(dy, own, both(within(get<A>(own), at<A>(dy.shape))...));

    long_sum<lanes_type<typename Node::value_type, lanes_along<Point, typename Node::names>>> rest;
    copy_walk walk{{copies[place<A>].holding(get<A>(p))...}, {}};
    int terms = 0;
    HEDDLE_DETAIL_UNROLL_BY(1)
    for (bool more = walk.start(); more; more = walk.advance()) {
      rest.add(
          evaluate_or_zero(dy,
                           with(p, put<style_key>(scalar_loads{}),
                                put<A>(copies[place<A>].places(walk.now[place<A>], get<A>(p)))...),
                           both(copies[place<A>].has(walk.now[place<A>], get<A>(p))...)));
      if (++terms % most_run_terms == 0) rest.end_run();
    }
    return added(rest.value(), first);
  }

  template <char A>
  static constexpr int place = position<summed, A>;

  /// Through a box of copies, but for the input itself. Each step says whether it found one.
  struct copy_walk {
    stretch all[summed::rank];
    int now[summed::rank];

    HEDDLE_DETAIL_INLINE bool start() {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < summed::rank; ++i) now[i] = all[i].first;
      return !is_own() || step();
    }

    HEDDLE_DETAIL_INLINE bool advance() { return step() && (!is_own() || step()); }

    [[nodiscard]] HEDDLE_DETAIL_INLINE bool is_own() const {
      bool own = true;
      HEDDLE_DETAIL_UNROLL
      for (const int copy : now) own = own && copy == 0;
      return own;
    }

    HEDDLE_DETAIL_INLINE bool step() {
      bool carries = true;
      HEDDLE_DETAIL_UNROLL
      for (int i = summed::rank - 1; i >= 0; --i) {
        now[i] += int{carries};
        carries = carries && now[i] >= all[i].end;
        if (carries) now[i] = all[i].first;
      }
      return !carries;
    }
  };
};

template <folding Rule, class Map, class Shape, class Node, char... A>
auto unfolding_node(const Map& map, const Shape& shape, const Node& dy, axes<A...>) {
  return make_node<sum_type<typename Node::value_type>>(
      unfolding<Map, Rule>{map, {{at<A>(shape), at<A>(map.before), at<A>(dy.shape)}...}}, shape,
      dy);
}

template <class Map, folding Rule>
auto adjoint(const unfolding<Map, Rule>& window, auto, const auto& dy, const auto&, const auto& x) {
  return index_map_node(window.map, x.shape, dy);
}

}  // namespace heddle::detail
