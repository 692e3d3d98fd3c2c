// A filter's values at a few neighbours, fully unrolled. For each line of taps along them, their
// inputs are read once.
#pragma once

#include <heddle/gpu/tile/interior.hpp>

namespace heddle::detail {

/// The lanes lie along `Along`. Unless `Padded`, no input lies outside the image.
template <class Node, char Along, int Lanes, bool Padded>
struct unrolled_filter {
  static constexpr char across = Along == 'h' ? 'w' : 'h';
  using sum = typename Node::value_type;
  using along_line = typename Node::policy_type::template line<Along>;
  using across_line = typename Node::policy_type::template line<across>;
  static constexpr int phases = along_line::phases;
  static constexpr int outputs = Lanes / phases;  // of one phase
  static constexpr int inputs = ((outputs - 1) * along_line::step) + along_line::span;

  template <class Point>
  HEDDLE_DETAIL_INLINE static pack<sum, Lanes> at(const Node& n, const Point& p) {
    if constexpr (is_plain_sum) {
      const auto& window = n.policy.how.window;
      const ramp<int, inputs> places{along_line::first_input(window, get<Along>(p).base)};
      return window_sums(
          inputs_at(n, with(p, put<across>(across_line::first_input(window, get<across>(p))),
                            put<Along>(places))));
    } else {
      return products(n, p);
    }
  }

 private:
  static constexpr bool is_plain_sum =
      is_all_ones<child_type<Node, 1>> && across_line::count == 1 && across_line::even &&
      along_line::even && phases == 1 && along_line::step == 1 && along_line::gap == 1;

  /// Neighbours whose windows all have one input each add a suffix and a prefix from there, so
  /// nothing is subtracted.
  template <class Inputs>
  HEDDLE_DETAIL_INLINE static pack<sum, Lanes> window_sums(const Inputs& in) {
    constexpr int count = along_line::count;
    pack<sum, Lanes> totals;
    HEDDLE_DETAIL_UNROLL
    for (int first = 0; first < Lanes; first += count) {
      sum suffix = -sum{0};
      HEDDLE_DETAIL_UNROLL
      for (int j = count - 1; j >= 0; --j) {
        suffix += lane(in, first + j);
        if (first + j < Lanes) totals.values[first + j] = suffix;
      }
      sum prefix = -sum{0};
      HEDDLE_DETAIL_UNROLL
      for (int j = 1; j < count; ++j) {
        if (first + j >= Lanes) break;
        prefix += lane(in, first + j + count - 1);
        totals.values[first + j] += prefix;
      }
    }
    return totals;
  }

  template <class Point>
  HEDDLE_DETAIL_INLINE static pack<sum, Lanes> products(const Node& n, const Point& p) {
    const auto& window = n.policy.how.window;
    pack<sum, Lanes> totals;
    HEDDLE_DETAIL_UNROLL
    for (sum& total : totals.values) total = -sum{0};  // which a compiler need not add
    HEDDLE_DETAIL_UNROLL
    for (int u = 0; u < across_line::count; ++u) {
      const int line = across_line::first_input(window, get<across>(p)) +
                       (u * static_cast<int>(across_line::gap));
      HEDDLE_DETAIL_UNROLL
      for (int phase = 0; phase < phases; ++phase) {
        const int output = get<Along>(p).base + phase;
        const auto in = inputs_at(
            n, with(p, put<across>(line),
                    put<Along>(ramp<int, inputs>{along_line::first_input(window, output)})));
        HEDDLE_DETAIL_UNROLL
        for (int j = 0; j < along_line::count; ++j) {
          add_tap(
              n, p, along_line::tap(window, output, j), across_line::tap(window, get<across>(p), u),
              [&](int i) {
                return lane(in, (i * along_line::step) + (j * static_cast<int>(along_line::gap)));
              },
              totals.values + phase);
        }
      }
    }
    return totals;
  }

  template <class Point>
  HEDDLE_DETAIL_INLINE static auto inputs_at(const Node& n, const Point& p) {
    const auto& producer = nth<0>(n.children);
    const auto q = with(p, put<live_key>(always{}));
    if constexpr (Padded && !is_held<child_type<Node, 0>>) {
      const auto inside = both(within(get<'h'>(p), detail::at<'h'>(producer.shape)),
                               within(get<'w'>(p), detail::at<'w'>(producer.shape)));
      return convert_lanes<sum>(evaluate_or_zero(producer, q, inside));
    } else {
      return convert_lanes<sum>(evaluate_inside(producer, q));
    }
  }

  /// A tap that a phase lacks is left out, since a weight of 0 would turn an infinity into NaN.
  template <class Point, class Input>
  HEDDLE_DETAIL_INLINE static void add_tap(const Node& n, const Point& p, int along_tap,
                                           int across_tap, const Input& input, sum* totals) {
    const bool exists = (along_line::even || along_tap < along_line::taps) &&
                        (across_line::even || across_tap < across_line::taps);
    const auto tap = with(p, put<tap_of<Along>>(exists ? along_tap : 0),
                          put<tap_of<across>>(exists ? across_tap : 0), put<live_key>(always{}));
    const sum weight = convert<sum>(evaluate(nth<1>(n.children), tap));
    const bool counts = exists && !(has_constant_values<child_type<Node, 1>> && weight == 0);
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < outputs; ++i) {
      sum& total = totals[index{i} * phases];
      total = counts ? total + (weight * input(i)) : total;
    }
  }
};

}  // namespace heddle::detail
