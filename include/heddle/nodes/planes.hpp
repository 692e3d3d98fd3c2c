// Evaluates a node for all the coordinates of a short axis at once, so that whatever lacks that
// axis is computed once. A compiler does not find this by itself, since it merges no inline PTX.
#pragma once

#include <heddle/core/load_planes.hpp>
#include <heddle/nodes/banded.hpp>
#include <heddle/nodes/elementwise.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/pixel_words.hpp>
#include <heddle/nodes/reduction.hpp>

namespace heddle::detail {

template <class Node>
concept applies_function =
    requires(Node n) { n.policy.function; } && !is_users_own<typename Node::policy_type>;

/// `at(node, p)` gives the values at `p` with the coordinates 0 to `Count` - 1 along `A`. A policy
/// that says `shares_work<A>` gives them itself, by `planes_at<A, Count>(node, p)`.
template <char A, int Count>
struct each_plane {
  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto at(const Node& n, const Point& p) {
    using policy = typename Node::policy_type;
    if constexpr (Count == 1 || !has<typename Node::names, A>) {
      const auto value = evaluate(n, with(p, put<A>(typename Point::index_type{0})));
      return planes_from([&](int) { return value; });
    } else if constexpr (Point::hasty && !passes_nan<policy>) {
      return at(n, with(p, put<calm_key>(true)));
    } else if constexpr (std::is_same_v<policy, reshaping>) {
      return at(nth<0>(n.children), p);
    } else if constexpr (shares_one_value<Node>()) {
      return at(nth<1>(n.children),
                with(p, put<policy::key>(evaluate(nth<0>(n.children),
                                                  policy::template sharing_point<Node>(p)))));
    } else if constexpr (is_sharing<Node>) {
      const auto planes = at(nth<0>(n.children), policy::template sharing_point<Node>(p));
      return at(nth<1>(n.children),
                with(p, put<policy::key>(by_plane<A, decltype(planes)>{planes})));
    } else if constexpr (applies_function<Node>) {
      return applied(n, p, std::make_index_sequence<Node::arity>{});
    } else if constexpr (requires { requires policy::template shares_work<A>; }) {
      return policy::template planes_at<A, Count>(n, p);
    } else if constexpr (requires { typename policy::operation; } && terms_in_place<policy> != 0 &&
                         terms_in_place<policy> <= most_terms_in_place) {
      return reduced(n, p);
    } else if constexpr (is_interleaved<Node, Point>()) {
      return load_planes<lanes_in<Node, Point>, Count>(
          n.policy.data, n.policy.strides, with(p, put<A>(typename Point::index_type{0})),
          detail::at<A>(n.policy.strides));
    } else if constexpr (maps_planes_alike<Node>()) {
      return mapped(n, p, typename policy::sets{}, std::make_index_sequence<Node::arity - 1>{});
    } else if constexpr (blends_planes_alike<Node, Point>()) {
      return blended(n, p, typename policy::summed{});
    } else {
      return planes_from(
          [&](typename Point::index_type i) { return evaluate(n, with(p, put<A>(i))); });
    }
  }

 private:
  template <char, int>
  friend struct each_plane;

  template <class Node>
  HEDDLE_DETAIL_INLINE static constexpr bool shares_one_value() {
    if constexpr (is_sharing<Node>) return !has<typename child_type<Node, 0>::names, A>;
    return false;
  }

  template <class Node, class Point>
  static constexpr int lanes_in = lanes_along<Point, without<typename Node::names, axis<A>>>;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static constexpr bool is_interleaved() {
    if constexpr (in_memory<Node> && !merges_loads<slot_type<style_key, Point>> &&
                  !loops<slot_type<style_key, Point>>) {
      return fastest_axis<decltype(leaf_view(std::declval<Node>()))> == A &&
             lanes_in<Node, Point> != 0;
    } else {
      return false;
    }
  }

  template <class Node>
  HEDDLE_DETAIL_INLINE static constexpr bool maps_planes_alike() {
    using policy = typename Node::policy_type;
    if constexpr (Node::what == kind::index_map) {
      return !has<typename policy::touched, A> && has<typename child_type<Node, 0>::names, A> &&
             !any_has_planes<Node>(std::make_index_sequence<Node::arity - 1>{}) &&
             !requires { policy::stretch(A); } && !has_colour<policy>;
    } else {
      return false;
    }
  }

  template <class Node, std::size_t... I>
  HEDDLE_DETAIL_INLINE static constexpr bool any_has_planes(std::index_sequence<I...>) {
    return (has<typename child_type<Node, I + 1>::names, A> || ...);
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static constexpr bool blends_planes_alike() {
    if constexpr (blended_taps<typename Node::policy_type> != 0) {
      using axes = typename Node::policy_type::summed;
      return !has<axes, A> &&
             lanes_along<Point, without<without<typename Node::names, axes>, axis<A>>> == 0;
    } else {
      return false;
    }
  }

  template <class Node, class Point, char... S, std::size_t... I>
  HEDDLE_DETAIL_INLINE static auto mapped(const Node& n, const Point& p, axes<S...> sets,
                                          std::index_sequence<I...>) {
    return mapped_by(n, p, sets, evaluate(nth<I + 1>(n.children), p)...);
  }

  template <class Node, class Point, char... S, class... Operands>
  HEDDLE_DETAIL_INLINE static auto mapped_by(const Node& n, const Point& p, axes<S...>,
                                             const Operands&... operands) {
    using child = child_type<Node, 0>;
    const child& below = nth<0>(n.children);
    const auto q =
        with(p, put<S>(n.policy.source(axis<S>{}, p, detail::at<S>(below.shape), operands...))...);
    using policy = typename Node::policy_type;
    constexpr bool fills = policy::fills && !reads_interior<policy, Point>;
    if constexpr (reads_interior<policy, Point> && samples_words<Node, A, Count>() &&
                  std::is_same_v<slot_type<live_key, Point>, always>) {
      return load_pixel_words<Count>(n, with(q, put<A>(typename Point::index_type{0})));
    } else if constexpr (reads_view_interior<policy, child, Point>) {
      return planes_from([&](typename Point::index_type i) {
        return load_tap<policy>(axes<S...>{}, below, with(q, put<A>(i)));
      });
    } else if constexpr (fills && reads_clamped<Point>) {
      const auto values = at(below, clamped(axes<S...>{}, q, below.shape));
      const auto fill = fill_as<typename child::value_type>(n.policy.outside);
      return planes_from([&](int i) {
        return filled_outside(axes<S...>{}, q, below.shape, values.values[i], fill);
      });
    } else if constexpr (fills) {
      const auto inside = both(within(get<S>(q), detail::at<S>(below.shape))...);
      const auto values = at(below, with(q, restrict_to(q, inside)));
      if constexpr (std::is_same_v<decltype(n.policy.outside), zero> &&
                    dead_lanes_are_zero<child>() && lanes_in<child, decltype(q)> != 0) {
        return values;
      } else {
        const auto fill = fill_as<typename child::value_type>(n.policy.outside);
        return planes_from([&](int i) { return keep(inside, values.values[i], fill); });
      }
    } else {
      return at(below, q);
    }
  }

  /// As `banded::value_at`.
  template <class Node, class Point, char... S>
  HEDDLE_DETAIL_INLINE static auto blended(const Node& n, const Point& p, axes<S...>) {
    return blended_live(n, p, n.policy.template taps_at<S>(get<S>(p))...);
  }

  template <class Node, class Point, class... Taps>
  HEDDLE_DETAIL_INLINE static auto blended_live(const Node& n, const Point& p,
                                                const Taps&... taps) {
    using sums = pack<lanes_type<typename Node::value_type, lanes_in<Node, Point>>, Count>;
    if (!any(get<live_key>(p))) return sums{};
    return blend<sums>(n, with(p, put<style_key>(scalar_loads{}), put<live_key>(always{})),
                       taps...);
  }

  template <class Sums, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto blend(const Node& n, const Point& p) {
    return planewise(conversion<typename Node::value_type>{}, at(nth<0>(n.children), p));
  }

  template <class Sums, class Node, class Point, class Taps, class... Rest>
  HEDDLE_DETAIL_INLINE static Sums blend(const Node& n, const Point& p, const Taps& along,
                                         const Rest&... rest) {
    Sums sums{};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Taps::count; ++k) {
      const auto values = blend<Sums>(n, along.moved(p, k), rest...);
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < Count; ++i)
        sums.values[i] = along.template added<Node, Point>(sums.values[i], k, values.values[i]);
    }
    return sums;
  }

  template <class F>
  HEDDLE_DETAIL_INLINE static auto planes_from(const F& f) {
    pack<decltype(f(0)), Count> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Count; ++i) result.values[i] = f(i);
    return result;
  }

  template <class F, class... Planes>
  HEDDLE_DETAIL_INLINE static auto planewise(const F& f, const Planes&... x) {
    return planes_from([&](int i) { return lanewise(f, x.values[i]...); });
  }

  template <class Node, class Point, std::size_t... I>
  HEDDLE_DETAIL_INLINE static auto applied(const Node& n, const Point& p,
                                           std::index_sequence<I...>) {
    return planewise(function_at<Point>(n), at(nth<I>(n.children), p)...);
  }

  /// The planes for each of a few channels along `C`. An operand without planes, as the pixels are
  /// beside a colour matrix, gives all of its channels at once.
  template <char C, int Channels, class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto by_channel(const Node& n, const Point& p) {
    using channels = each_plane<C, Channels>;
    if constexpr (!has<typename Node::names, A>) {
      const auto values = channels::at(n, with(p, put<A>(typename Point::index_type{0})));
      return channels::planes_from(
          [&](int c) { return planes_from([&](int) { return values.values[c]; }); });
    } else if constexpr (applies_function<Node> && !Point::hasty) {
      return applied_by_channel<C, Channels>(n, p, std::make_index_sequence<Node::arity>{});
    } else {
      return channels::planes_from(
          [&](typename Point::index_type c) { return at(n, with(p, put<C>(c))); });
    }
  }

  template <char C, int Channels, class Node, class Point, std::size_t... I>
  HEDDLE_DETAIL_INLINE static auto applied_by_channel(const Node& n, const Point& p,
                                                      std::index_sequence<I...>) {
    const auto apply = [&](const auto&... operands) {
      return each_plane<C, Channels>::planes_from(
          [&](int c) { return planewise(function_at<Point>(n), operands.values[c]...); });
    };
    return apply(by_channel<C, Channels>(nth<I>(n.children), p)...);
  }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto reduced(const Node& n, const Point& p) {
    using policy = typename Node::policy_type;
    using total = total_type<Node>;
    using given = without<typename Node::names, axis<A>>;
    constexpr int lanes = lanes_along<Point, given>;
    auto totals = planewise([](auto) { return policy::operation::template neutral<total>(); },
                            pack<lanes_type<bool, lanes>, Count>{});
    constexpr int taps = count_abutting_taps<Node, given, Point>();
    const auto add = [&](const auto& values) {
      const auto terms = planewise(conversion<total>{}, values);
      totals = planes_from([&](int i) {
        return with_terms<typename policy::operation, taps>(totals.values[i], terms.values[i]);
      });
    };
    if constexpr (folds_narrow_channels<Node, Point>) {
      constexpr char channel = last_letter<typename policy::summed>;
      const auto terms = by_channel<channel, terms_in_place<policy>>(nth<0>(n.children), p);
      HEDDLE_DETAIL_UNROLL
      for (const auto& one : terms.values) add(one);
    } else {
      for_each_term_of<decltype(policy::extents), taps, given>(
          p, [&](const auto& q) { add(at(nth<0>(n.children), q)); });
    }
    return planewise(conversion<typename Node::value_type>{}, totals);
  }
};

}  // namespace heddle::detail
