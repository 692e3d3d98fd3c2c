// A filter's values at a few neighbours, fully unrolled. For each line of taps along them, their
// inputs are read once.
#pragma once

#include <heddle/gpu/tile/filter_loop.hpp>
#include <heddle/gpu/tile/interior.hpp>
#include <heddle/gpu/tile/windows.hpp>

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
      return fold_windows<summing, Lanes, along_line>(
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
        add_line(n, p, output, across_line::tap(window, get<across>(p), u), in,
                 totals.values + phase);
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

  /// One line of taps, for the outputs in the phase of the given one.
  template <class Point, class Inputs>
  HEDDLE_DETAIL_INLINE static void add_line(const Node& n, const Point& p, int output,
                                            int across_tap, const Inputs& in, sum* totals) {
    const auto tap_at = [&](int j) { return along_line::tap(n.policy.how.window, output, j); };
    const auto weight = [&](int j) {
      return convert<sum>(evaluate(nth<1>(n.children),
                                   with(p, put<tap_of<Along>>(tap_at(j)),
                                        put<tap_of<across>>(across_tap), put<live_key>(always{}))));
    };
    const auto use = [&](int j) {
      const bool exists = (along_line::even || tap_at(j) < along_line::taps) &&
                          (across_line::even || across_tap < across_line::taps);
      const bool counts = exists && !(has_constant_values<child_type<Node, 1>> && weight(j) == 0);
      return counts ? tap_use::added : tap_use::left_out;
    };
    filter_loop<outputs, along_line::count, along_line::step, along_line::gap>::by_taps(
        [&](int i) -> sum& { return totals[index{i} * phases]; }, weight,
        [&](int i) { return lane(in, i); }, use);
  }
};

}  // namespace heddle::detail
