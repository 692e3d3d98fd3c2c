// What the kernels share that sweep down an image which is resampled on two axes with few taps.
#pragma once

#include <heddle/geometry/layout.hpp>
#include <heddle/gpu/staged/resample/passes.hpp>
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

template <class Input, class Line, int Taps, class Wanted>
HEDDLE_DETAIL_INLINE Line weighed_ring(const Line (&ring)[Taps], int oldest, const Wanted& wanted) {
  using real = lane_type<Line>;
  Line sum{};
  HEDDLE_DETAIL_UNROLL
  for (int k = 0; k < Taps; ++k)
    sum =
        lanewise([&](real so_far, real x) { return with_tap<Input>(so_far, wanted.weights[k], x); },
                 sum, ring[(oldest + k) % Taps]);
  return sum;
}

/// `take(y, values)` for the output rows from `first` to before `end`, whose taps are `taps_of(y)`.
/// Each input row is blended along its columns when it is first needed, by `blend(load(row))`. With
/// `Ahead` it is loaded a turn before that. The row is not clamped.
template <class Input, int Taps, bool Ahead, class TapsOf, class Load, class Blend, class Take>
HEDDLE_DETAIL_DEVICE void sweep_rows(int first, int end, const TapsOf& taps_of, const Load& load,
                                     const Blend& blend, const Take& take) {
  using line = decltype(blend(load(0)));
  line held[Taps] = {};  // a ring of the input rows before `coming`
  auto wanted = taps_of(first);
  int coming = wanted.first;
  decltype(load(0)) next;
  if constexpr (Ahead) next = load(coming);
  HEDDLE_DETAIL_UNROLL_BY(1)
  for (int y = first; y < end;) {
    // Loads that are ahead leave no registers to unroll the ring with, so there its rows move.
    HEDDLE_DETAIL_UNROLL
    for (int newest = Ahead ? Taps - 1 : 0; newest < Taps; ++newest) {
      if constexpr (Ahead) {
        HEDDLE_DETAIL_UNROLL
        for (int k = 1; k < Taps; ++k) held[k - 1] = held[k];
        held[newest] = blend(next);
        coming = greater(coming + 1, wanted.first);
        next = load(coming);
      } else {
        coming = greater(coming, wanted.first);
        held[newest] = blend(load(coming++));
      }
      HEDDLE_DETAIL_UNROLL_BY(1)
      while (coming >= wanted.first + Taps) {
        take(y, weighed_ring<Input>(held, newest + 1, wanted));
        if (++y == end) return;
        wanted = taps_of(y);
      }
    }
  }
}

/// `sweep_rows` over a resampled image, for one column of the planes that are the lanes of `p`.
template <char Row, char Column, class Image, class Point, class Take>
HEDDLE_DETAIL_DEVICE void sweep_planes(const Image& image, const Point& p, int first, int end,
                                       const Take& take) {
  using input = typename child_type<Image, 0>::value_type;
  using real = typename Image::value_type;
  constexpr int lanes = lanes_along<Point, without<typename Image::names, axes<Row, Column>>>;
  const auto& down = image.policy.template band<Row>();
  const auto along = image.policy.template band<Column>().taps_of(get<Column>(p));
  constexpr int taps = Image::policy_type::template band_type<Row>::fixed_taps;
  const auto blended = [&](int y) {
    lanes_type<real, lanes> result{};
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < taps; ++k) {
      result = lanewise(
          [&](real so_far, auto x) {
            return with_tap<input>(so_far, along.weights[k], convert<real>(x));
          },
          result,
          evaluate(nth<0>(image.children), with(p, put<Row>(y), put<Column>(along.inputs[k]))));
    }
    return result;
  };
  sweep_rows<input, taps, false>(
      first, end, [&](int y) { return down.taps_of(y); },
      [&](int y) { return bounded(y, 0, down.inputs() - 1); }, blended, take);
}

/// The fastest axis of the image that a tree may be made from.
template <class Tree, char Column>
inline constexpr char swept_inner = banded_path<Column>::template leads<Tree>() ? Column : 'c';

/// Whether a tree is made elementwise from an image that is resampled on these axes.
template <class Tree, char Row, char Column>
constexpr bool is_swept() {
  using path = banded_path<swept_inner<Tree, Column>>;
  if constexpr (path::template leads<Tree>()) {
    using image = std::remove_cvref_t<decltype(staged_part<path>(std::declval<Tree>()))>;
    return std::is_same_v<typename image::policy_type::summed, axes<Row, Column>>;
  } else {
    return false;
  }
}

/// Such a tree, split into that image and the rest.
template <class Tree, char Column, bool IsSwept>
struct swept_input {
  explicit swept_input(const Tree&) {}
};
template <class Tree, char Column>
struct swept_input<Tree, Column, true> {
  using path = banded_path<swept_inner<Tree, Column>>;

  std::remove_cvref_t<decltype(staged_part<path>(std::declval<Tree>()))> image;
  decltype(consumer_part<path>(std::declval<Tree>())) consumer;

  explicit swept_input(const Tree& tree)
      : image(staged_part<path>(tree)), consumer(consumer_part<path>(tree)) {}
};

}  // namespace heddle::detail
