// What the kernels share that sweep down an image which is resampled on two axes with few taps.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/geometry/resample.hpp>
#include <heddle/gpu/tile/grid.hpp>

namespace heddle::detail {

/// Leads through elementwise nodes, without a broadcast, to such a banded node, whose input's
/// fastest axis is `Inner`.
template <char Inner>
struct banded_path {
  template <class Node>
  static constexpr bool leads() {
    if constexpr (requires(Node n) { n.policy.bands; }) {
      using resized = typename Node::policy_type::summed;
      return resized::rank == 2 &&
             (Inner == last_letter<resized> || (Inner == 'c' && !has<resized, 'c'>)) &&
             prefers<child_type<Node, 0>, Inner>.along;
    } else {
      return child<Node>() >= 0;
    }
  }

  template <class Node>
  static constexpr int child() {
    constexpr int arity = Node::what == kind::elementwise ? Node::arity : 0;
    return last_leading<Node>(std::make_integer_sequence<int, arity>{});
  }

  template <class Node, int... I>
  static constexpr int last_leading(std::integer_sequence<int, I...>) {
    return std::max(
        {-1, (child_type<Node, I>::names::rank == Node::names::rank && leads<child_type<Node, I>>()
                  ? I
                  : -1)...});
  }
};

/// Such a node as one that is an anchor.
template <class Node>
auto as_anchor(const Node& n) {
  const banded<typename Node::policy_type::summed, decltype(n.policy.bands), false> policy{
      n.policy.bands};
  return make_node<typename Node::operand_type>(policy, n.shape, nth<0>(n.children));
}

/// From a whole register, the conversion of a narrow integer to `float` is four times as fast.
template <class Inputs>
HEDDLE_DETAIL_INLINE auto in_whole_registers(const Inputs& inputs) {
  if constexpr (std::is_integral_v<lane_type<Inputs>> && sizeof(lane_type<Inputs>) < sizeof(int)) {
    return lanewise([](int x) { return opaque(x); }, inputs);
  } else {
    return inputs;
  }
}

/// `take(y, values)` for the output rows from `first` to before `end`, whose taps are `taps_of(y)`.
/// Each input row is blended along its columns when it is first needed, by `blend(load(row))`. With
/// `Ahead` it is loaded a turn before that. The row is not clamped.
template <class Input, int Taps, bool Ahead, class TapsOf, class Load, class Blend, class Take>
HEDDLE_DETAIL_DEVICE void sweep_rows(int first, int end, const TapsOf& taps_of, const Load& load,
                                     const Blend& blend, const Take& take) {
  using line = decltype(blend(load(0)));
  using real = lane_type<line>;
  line held[Taps] = {};  // the input rows before `coming`
  int coming = taps_of(first).first;
  decltype(load(0)) next;
  if constexpr (Ahead) next = load(coming);
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int y = first; y < end; ++y) {
    const auto wanted = taps_of(y);
    if constexpr (!Ahead) coming = greater(coming, wanted.first);
    HEDDLE_DETAIL_UNROLL_BY(1)
    while (coming < wanted.first + Taps) {
      HEDDLE_DETAIL_UNROLL
      for (int k = 1; k < Taps; ++k) held[k - 1] = held[k];
      if constexpr (Ahead) {
        held[Taps - 1] = blend(next);
        coming = greater(coming + 1, wanted.first);
        next = load(coming);
      } else {
        held[Taps - 1] = blend(load(coming++));
      }
    }
    line sum{};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < Taps; ++k)
      sum = lanewise(
          [&](real so_far, real x) { return with_tap<Input>(so_far, wanted.weights[k], x); }, sum,
          held[k]);
    take(y, sum);
  }
}

}  // namespace heddle::detail
