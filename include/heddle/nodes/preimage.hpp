// The adjoint of an index map that reads some elements several times: a window whose taps are the
// outputs that read one input.
#pragma once

#include <heddle/core/long_sum.hpp>
#include <heddle/nodes/index_map.hpp>

namespace heddle::detail {

/// `Inverse` has:
///
///   map                  the index map that it inverts
///   readers(axis, i)     a list of consecutive coordinates, with `count` and `operator[]`
///   taps(axis)           that count: exactly, if it is a constant, and else roughly
///   batch<A>             the readers to take at once, so that their loads overlap
template <class Inverse>
struct preimage : Inverse {
  static constexpr kind what = kind::axis_window;
  using summed = typename decltype(Inverse::map)::sets;
  using touched = summed;

  /// Two lanes with two `float` taps each read 16 bytes. With other counts a thread takes one lane.
  static constexpr int most_lanes(char letter) {
    int most = any_lanes;
    for_each_axis(summed{}, [&]<char A>(axis<A> a) {
      if (A == letter) most = static_value<decltype(std::declval<Inverse>().taps(a))> == 2 ? 2 : 1;
    });
    return most;
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    constexpr int lanes = lanes_along<Point, typename Node::names>;
    using result = lanes_type<typename Node::value_type, lanes>;
    if constexpr (lanes > 1) {
      long_sum<result> sum;
      add_readers(sum, n, with(p, put<style_key>(scalar_loads{})), summed{});
      return sum.value();
    } else {
      // With one output, the lanes are free to hold its taps.
      long_sum<typename Node::value_type> sum;
      add_readers(sum, n, single(p, typename Node::names{}), summed{});
      return result{sum.value()};
    }
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto single(const Point& p, axes<A...>) {
    using style = std::conditional_t<std::is_same_v<slot_type<style_key, Point>, vector_loads>,
                                     scalar_loads, slot_type<style_key, Point>>;
    return with(p, put<A>(lane(get<A>(p), 0))..., put<live_key>(any(get<live_key>(p))),
                put<style_key>(style{}));
  }

  /// The readers along one axis from number `first` on.
  template <char A, class Lists>
  struct batch_of {
    Lists lists;
    int first;
  };

  /// The lists are found before any branch, so that outputs which share a coordinate share its
  /// list.
  template <class Sum, class Node, class Point, char... A>
  HEDDLE_DETAIL_INLINE static void add_readers(Sum& sum, const Node& n, const Point& p,
                                               axes<A...>) {
    add_batches(sum, nth<0>(n.children), p, first_batch<A>(n.policy, get<A>(p))...);
  }

  template <char A, class Coordinate>
  HEDDLE_DETAIL_INLINE static auto first_batch(const Inverse& inverse, const Coordinate& x) {
    auto lists = lanewise([&](auto i) { return inverse.readers(axis<A>{}, i); }, x);
    return batch_of<A, decltype(lists)>{lists, 0};
  }

  /// As a rule the first batch is the only one, so it is outside the loop and its carries.
  template <class Sum, class Child, class Point, class... Batches>
  HEDDLE_DETAIL_INLINE static void add_batches(Sum& sum, const Child& child, const Point& p,
                                               Batches... batches) {
    add_taps(sum.run, child, p, always{}, batches...);
    HEDDLE_DETAIL_UNROLL_BY(1)
    while (advance(get<live_key>(p), batches...)) {
      sum.end_run();
      add_taps(sum.run, child, p, always{}, batches...);
    }
  }

  /// To the next batch, with the last axis the fastest. Returns whether there is one.
  template <class Mask, char A, class Lists, class... Batches>
  HEDDLE_DETAIL_INLINE static bool advance(const Mask& live, batch_of<A, Lists>& batch,
                                           Batches&... faster) {
    if constexpr (sizeof...(Batches) != 0) {
      if (advance(live, faster...)) return true;
    }
    batch.first += Inverse::template batch<A>;
    const auto has_more = [&](const auto& list) { return batch.first < list.count; };
    if (any(both(live, mask_of(lanewise(has_more, batch.lists))))) return true;
    batch.first = 0;
    return false;
  }

  template <class Sum, class Child, class Point, class Mask, char A, class Lists, class... Batches>
  HEDDLE_DETAIL_INLINE static void add_taps(Sum& sum, const Child& child, const Point& p,
                                            const Mask& inside, const batch_of<A, Lists>& batch,
                                            const Batches&... others) {
    using index_type = typename Point::index_type;
    constexpr int taps = Inverse::template batch<A>;
    if constexpr (sizeof...(Batches) == 0 && lanes_of<Sum> == 0) {
      const auto values = evaluate_or_zero(
          child, with(p, put<A>(ramp<index_type, taps>{batch.lists[batch.first]})),
          both(inside, within(ramp<int, taps>{0}, batch.lists.count - batch.first)));
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < taps; ++i) sum = added(sum, lane(values, i));
    } else {
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < taps; ++i) {
        const int tap = batch.first + i;
        const auto q =
            with(p, put<A>(lanewise([&](const auto& list) -> index_type { return list[tap]; },
                                    batch.lists)));
        const auto found = both(
            inside,
            mask_of(lanewise([&](const auto& list) { return tap < list.count; }, batch.lists)));
        if constexpr (sizeof...(Batches) == 0) {
          sum = added(sum, evaluate_or_zero(child, q, found));
        } else {
          add_taps(sum, child, q, found, others...);
        }
      }
    }
  }

  bool operator==(const preimage&) const = default;
};

template <class Inverse, class Shape, class Node>
auto preimage_node(const Inverse& inverse, const Shape& shape, const Node& dy) {
  return make_node<sum_type<typename Node::value_type>>(preimage<Inverse>{inverse}, shape, dy);
}

template <class Inverse>
auto adjoint(const preimage<Inverse>& window, auto, const auto& dy, const auto&, const auto& x) {
  return index_map_node(window.map, x.shape, dy);
}

}  // namespace heddle::detail
