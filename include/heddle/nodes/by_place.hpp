// For nodes whose loops depend on the place, so that only lanes along other axes can share them.
#pragma once

#include <heddle/core/node.hpp>

namespace heddle::detail {

/// `Policy::at_one_place(node, point)` gives the value at a point whose coordinates along `Placing`
/// are the same for all lanes.
template <class Policy, class Placing>
struct by_place {
  static constexpr kind what = kind::axis_window;
  using placing = Placing;

  /// The number of taps is data, and as a rule small, so estimates count one.
  using summed = axes<>;
  static one taps(auto) { return {}; }

  static constexpr int most_lanes(char letter) {
    return find_letter(Placing::letters, letter) < 0 ? any_lanes : 1;
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    using names = typename Node::names;
    if constexpr (lanes_along<Point, Placing> == 0) {
      return Policy::at_one_place(n, p);
    } else {
      pack<typename Node::value_type, lanes_along<Point, names>> result;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = 0; i < lanes_along<Point, names>; ++i) {
        result.values[i] = Policy::at_one_place(n, one_lane(p, i, names{}));
      }
      return result;
    }
  }

  template <char A>
  static constexpr bool shares_work = !has<Placing, A>;

  /// See nodes/planes.hpp. The planes take the place of the lanes, and so share the loops.
  template <char A, int Count, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto planes_at(const Node& n, const Point& p) {
    using others = without<typename Node::names, axis<A>>;
    constexpr int lanes = lanes_along<Point, others>;
    const auto planes = [&](const auto& q) {
      return Policy::at_one_place(n, with(q, put<A>(ramp<typename Point::index_type, Count>{0})));
    };
    if constexpr (lanes == 0) {
      return planes(with(p, put<live_key>(any(get<live_key>(p)))));
    } else {
      pack<pack<typename Node::value_type, lanes>, Count> result;
      HEDDLE_DETAIL_UNROLL_BY(1)
      for (int i = 0; i < lanes; ++i) {
        const auto values = planes(one_lane(p, i, others{}));
        HEDDLE_DETAIL_UNROLL
        for (int k = 0; k < Count; ++k) result.values[k].values[i] = values.values[k];
      }
      return result;
    }
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto one_lane(const Point& p, int i, axes<A...>) {
    return with(p, put<A>(lane(get<A>(p), i))..., put<live_key>(lane(get<live_key>(p), i)));
  }

  bool operator==(const by_place&) const = default;
};

}  // namespace heddle::detail
