// The windows of the strip kernel. Each takes its image a row at a time, and does at once whatever
// needs only that row. A `Rule` says what:
//
//   operations               for each output, roughly
//   keeps_inputs             whether it holds a row's inputs, and not a value for each output
//   weights_at(point)        what a thread keeps for all its rows
//   along<Lanes>(w, inputs)  what it holds of one row
//   down<Lanes>(w, rows, p)  its values, from the rows that it holds
#pragma once

#include <heddle/gpu/staged/node_search.hpp>
#include <heddle/gpu/tile/filter_loop.hpp>
#include <heddle/gpu/tile/source.hpp>
#include <heddle/gpu/tile/windows.hpp>
#include <heddle/nodes/product_filter.hpp>

namespace heddle::detail {

template <class Node, char A>
using filter_taps_along = typename Node::policy_type::template line<A>;

template <class Node>
concept is_computed = !has_anchor<Node> && has_all<typename Node::names, plane_axes>;

template <class Node>
concept is_small_filter =
    Node::what == kind::contraction && !Node::policy_type::transposed &&
    !is_dense<typename Node::policy_type> &&
    has_all<plane_axes, typename Node::policy_type::touched> &&
    !has_any<typename child_type<Node, 1>::names, plane_axes> && !has_anchor<child_type<Node, 1>> &&
    filter_taps_along<Node, 'h'>::known && filter_taps_along<Node, 'w'>::known;

template <class Node, char A>
concept is_small_line =
    is_small_filter<Node> && std::is_same_v<typename Node::policy_type::touched, axis<A>>;

template <class Node>
concept is_separated_filter =
    is_small_line<Node, 'w'> && is_small_line<child_type<Node, 0>, 'h'> &&
    std::is_same_v<typename Node::value_type, typename child_type<Node, 0>::value_type> &&
    is_computed<child_type<child_type<Node, 0>, 0>>;

/// One that `conv` has left whole, since its types do not show that the channels are few.
template <class Node>
concept is_separable_filter =
    is_small_filter<Node> && is_product_of_lines<child_type<Node, 1>> &&
    (filter_taps_along<Node, 'h'>::count * filter_taps_along<Node, 'w'>::count >
     most_unseparated_taps);

template <class Node>
concept is_small_rectangle = is_folded_rectangle<Node> && is_tiled_window<child_type<Node, 0>>;

struct no_filter {};

/// A filter's weights, row by row.
template <class Sum, int Rows, int Columns, class Filter, class Point>
HEDDLE_DETAIL_INLINE auto weights_in(const Filter& filter, const Point& p) {
  pack<Sum, Rows * Columns> weights;
  HEDDLE_DETAIL_UNROLL
  for (int i = 0; i < Rows * Columns; ++i)
    weights.values[i] =
        convert<Sum>(evaluate(filter, with(p, put<'r'>(i / Columns), put<'s'>(i % Columns))));
  return weights;
}

/// The image that a rule reads, and the window that slides over it.
template <class Image, class Down, class Along>
struct window_placing {
  using image_type = Image;
  template <char A>
  using line =
      std::conditional_t<A == 'h', tap_line<Down, 'h', false>, tap_line<Along, 'w', false>>;

  Image image;
  typename Image::value_type outside;
  int top;  // the padding
  int left;
};

template <class Image, class Down, class Along>
window_placing<Image, Down, Along> placing(const Image& image, typename Image::value_type outside,
                                           const Down& down, const Along& along) {
  return {image, outside, tap_line<Down, 'h', false>::before(down),
          tap_line<Along, 'w', false>::before(along)};
}

/// Keeps the inputs, for the taps of `im2col`, or for an operand without a window.
template <class Down, class Along>
struct tap_rule {
  static constexpr int operations = 0;
  static constexpr bool keeps_inputs = true;

  HEDDLE_DETAIL_INLINE static no_filter weights_at(const auto&) { return {}; }

  template <int Lanes, class Inputs>
  HEDDLE_DETAIL_INLINE static Inputs along(no_filter, const Inputs& inputs) {
    return inputs;
  }

  template <int Lanes, class Rows, class Point>
  HEDDLE_DETAIL_INLINE static auto down(no_filter, const Rows& rows,
                                        [[maybe_unused]] const Point& p) {
    int y = 0;
    int x = 0;
    if constexpr (Down::slides) y = get<'r'>(p) * int{Down::gap};
    if constexpr (Along::slides) x = get<'s'>(p) * int{Along::gap};
    return lanewise([&](int i) { return rows.values[y].values[(i * Along::step) + x]; },
                    ramp<int, Lanes>{0});
  }
};

template <class Down, class Along, class Sum, class Filter>
struct filter_rule {
  static constexpr int operations = Down::count * Along::count;
  static constexpr bool keeps_inputs = true;
  using weights = pack<Sum, operations>;

  Filter filter;

  [[nodiscard]] HEDDLE_DETAIL_INLINE weights weights_at(const auto& p) const {
    return weights_in<Sum, Down::count, Along::count>(filter, p);
  }

  template <int Lanes, class Inputs>
  HEDDLE_DETAIL_INLINE static auto along(const weights&, const Inputs& inputs) {
    return convert_lanes<Sum>(inputs);
  }

  template <int Lanes, class Rows, class Point>
  HEDDLE_DETAIL_INLINE static auto down(const weights& w, const Rows& rows, const Point&) {
    auto totals = filled<Lanes>(-Sum{0});  // which a compiler need not add
    HEDDLE_DETAIL_UNROLL
    for (int r = 0; r < Down::count; ++r) {
      const auto weight = elements_from(w.values + (r * Along::count));
      filter_loop<Lanes, Along::count, Along::step, Along::gap>::by_taps(
          elements_from(totals.values), weight, elements_from(rows.values[r * Down::gap].values),
          [&](int s) {
            return has_constant_values<Filter> && weight(s) == 0 ? tap_use::left_out
                                                                 : tap_use::added;
          });
    }
    return totals;
  }
};

/// The filter along the rows comes first, which leaves less to hold.
template <class First, class Second>
struct separated_rule {
  static constexpr int operations = First::operations + Second::operations;
  static constexpr bool keeps_inputs = false;

  struct weights {
    typename First::weights first;
    typename Second::weights second;
  };

  First first;
  Second second;

  [[nodiscard]] HEDDLE_DETAIL_INLINE weights weights_at(const auto& p) const {
    return {first.weights_at(p), second.weights_at(p)};
  }

  template <int Lanes, class Inputs>
  HEDDLE_DETAIL_INLINE static auto along(const weights& w, const Inputs& inputs) {
    const auto row = First::template along<Lanes>(w.first, inputs);
    return First::template down<Lanes>(w.first, pack<std::remove_const_t<decltype(row)>, 1>{{row}},
                                       0);
  }

  template <int Lanes, class Rows, class Point>
  HEDDLE_DETAIL_INLINE static auto down(const weights& w, const Rows& rows, const Point& p) {
    return Second::template down<Lanes>(w.second, rows, p);
  }
};

template <class Down, class Along, class Operation, class Result>
struct rectangle_rule {
  static constexpr int operations = Down::count + Along::count;
  static constexpr bool keeps_inputs = false;

  HEDDLE_DETAIL_INLINE static no_filter weights_at(const auto&) { return {}; }

  /// A small window of narrow integers has a sum of 32 bits.
  template <int Lanes, class Inputs>
  HEDDLE_DETAIL_INLINE static auto along(no_filter, const Inputs& inputs) {
    using total = std::conditional_t<sizeof(lane_type<Inputs>) < 4 && !floating<Result>, int,
                                     arithmetic_type<Result>>;
    return folded<Lanes, Along>(
        [&](int i, int x) { return convert<total>(inputs.values[(i * Along::step) + x]); });
  }

  template <int Lanes, class Rows, class Point>
  HEDDLE_DETAIL_INLINE static auto down(no_filter, const Rows& rows, const Point&) {
    return convert_lanes<Result>(
        folded<Lanes, Down>([&](int i, int y) { return rows.values[y].values[i]; }));
  }

 private:
  template <int Lanes, class Line, class Term>
  HEDDLE_DETAIL_INLINE static auto folded(const Term& term) {
    const auto of_lane = [&](int i) {
      auto total = term(i, 0);
      HEDDLE_DETAIL_UNROLL
      for (int tap = 1; tap < Line::count; ++tap)
        total = Operation{}(total, term(i, tap * int{Line::gap}));
      return total;
    };
    return lanewise(of_lane, ramp<int, Lanes>{0});
  }
};

template <class Placing, class Rule>
struct strip_window : Placing {
  using rule_type = Rule;
  Rule rule;
};

template <class Placing, class Rule>
strip_window<Placing, Rule> ruled(const Placing& placed, const Rule& rule) {
  return {placed, rule};
}

template <class Sum, class Window, class Filter>
auto filter_rule_for(const Window&, const Filter& filter) {
  return filter_rule<tap_line<Window, 'h', false>, tap_line<Window, 'w', false>, Sum, Filter>{
      filter};
}

template <class Node>
auto filter_rule_of(const Node& n) {
  return filter_rule_for<typename Node::value_type>(n.policy.how.window, nth<1>(n.children));
}

template <char A, class Node>
auto factor_rule_of(const Node& n) {
  return filter_rule_for<typename Node::value_type>(window_along<A>(n.policy.how.window),
                                                    factor_along<A>(nth<1>(n.children)));
}

template <class First, class Second>
separated_rule<First, Second> separated(const First& first, const Second& second) {
  return {first, second};
}

struct strip_finder : window_finder {
  template <class Node>
  static constexpr bool finds =
      is_separated_filter<Node> || is_small_rectangle<Node> || is_tiled_window<Node> || requires {
        requires is_small_filter<Node> && is_computed<child_type<Node, 0>>;
      } || (in_memory<Node> && is_computed<Node> && !has_any<typename Node::names, plane_taps>);
};
using strip_search = node_search<strip_finder>;

template <class Node>
auto strip_window_of(const Node& n) {
  if constexpr (in_memory<Node>) {
    constexpr sliding_window none{no_dims{}, no_dims{}, no_dims{}, no_dims{}};
    const auto placed = placing(n, {}, none, none);
    using lines = decltype(placed);
    return ruled(
        placed, tap_rule<typename lines::template line<'h'>, typename lines::template line<'w'>>{});
  } else if constexpr (is_separated_filter<Node>) {
    const auto& inner = nth<0>(n.children);
    return ruled(placing(nth<0>(inner.children), {}, inner.policy.how.window, n.policy.how.window),
                 separated(filter_rule_of(n), filter_rule_of(inner)));
  } else if constexpr (is_separable_filter<Node>) {
    return ruled(placing(nth<0>(n.children), {}, n.policy.how.window, n.policy.how.window),
                 separated(factor_rule_of<'w'>(n), factor_rule_of<'h'>(n)));
  } else if constexpr (has_filter<Node>) {
    return ruled(placing(nth<0>(n.children), {}, n.policy.how.window, n.policy.how.window),
                 filter_rule_of(n));
  } else if constexpr (is_window<Node>) {
    using window = decltype(n.policy.window);
    return ruled(placing(nth<0>(n.children), outside_of(n), n.policy.window, n.policy.window),
                 tap_rule<tap_line<window, 'h', false>, tap_line<window, 'w', false>>{});
  } else {
    const auto& taps = nth<0>(n.children);
    using window = decltype(taps.policy.window);
    return ruled(
        placing(nth<0>(taps.children), outside_of(taps), taps.policy.window, taps.policy.window),
        rectangle_rule<tap_line<window, 'h', false>, tap_line<window, 'w', false>,
                       typename Node::policy_type::operation, typename Node::value_type>{});
  }
}

}  // namespace heddle::detail
