// The `nearest` method of `resize`: an index map, in exact integer arithmetic.
#pragma once

#include <heddle/nodes/preimage.hpp>
#include <heddle/ops/resize/lines.hpp>

namespace heddle {
namespace detail {

enum class rounding : std::uint8_t { ties_up, ties_down, down, up };

struct rounding_tag;

template <rounding Mode>
struct rounding_option {
  using tag = rounding_tag;
  static constexpr rounding mode = Mode;
};

struct nearest_method {
  using tag = method_tag;
};

/// j / Factor: what the usual conventions come to for a constant whole scale.
template <index Factor>
struct repeat_line {
  static constexpr index factor = Factor;

  template <class Index>
  HEDDLE_DETAIL_INLINE Index operator()(Index output, index) const {
    return static_cast<Index>(static_cast<std::uint32_t>(output) / std::uint32_t{Factor});
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE static constant<Factor> taps() { return {}; }

  [[nodiscard]] HEDDLE_DETAIL_INLINE static reader_range readers(int i) {
    return {wrapping_product<int>(i, Factor), Factor};
  }

  bool operator==(const repeat_line&) const = default;
};

/// `Fine` says that p and q may be far larger than any extent, which takes twice the digits.
template <alignment Mode, rounding Round, bool Fine, class P, class Q>
auto nearest_line([[maybe_unused]] index in, [[maybe_unused]] index out, [[maybe_unused]] P p,
                  [[maybe_unused]] Q q) {
  constexpr bool to_nearest = Round == rounding::ties_up || Round == rounding::ties_down;
  constexpr bool repeating = Mode == alignment::asymmetric
                                 ? Round == rounding::down
                                 : Mode != alignment::align_corners && to_nearest;
  if constexpr (repeating && fixed<P> && static_value<Q> == 1) {
    return repeat_line<greater<index>(P::value, 1)>{};
  } else {
    auto [slope, offset, unit] = source_line(Mode, in, out, index(p), index(q));
    if (Round == rounding::ties_up) offset += unit / 2;
    if (Round == rounding::ties_down) offset += (unit / 2) - 1;
    if (Round == rounding::up) offset += unit - 1;
    return make_general_line<Fine ? 4 : 2>({slope, offset, unit}, in, out);
  }
}

template <class Axes, class Lines>
struct nearest_map {
  using sets = Axes;
  using uses = Axes;
  template <char A>
  static constexpr axis_reach reach{.up = nth_type<position<Axes, A>, Lines>::factor,
                                    .rises = false};

  Lines lines;

  static constexpr int stretch(char letter) {
    constexpr index most = 1 << 16;
    index factor = 0;
    for_each_ordinal<Axes::rank>([&]<int I>(ordinal<I>) {
      if (Axes::letters[I] == letter) factor = nth_type<I, Lines>::factor;
    });
    return static_cast<int>(factor <= most ? factor : 0);
  }

  template <char A, class Point>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point& p, index extent) const {
    const auto& line = nth<position<Axes, A>>(lines);
    return lanewise([&](auto j) { return line(j, extent); }, get<A>(p));
  }

  bool operator==(const nearest_map&) const = default;
};

template <class Axes, class Lines>
struct nearest_inverse {
  /// Without a constant factor a batch has three readers, which is enough for any scale up to 3.
  template <char A, index Factor = nth_type<position<Axes, A>, Lines>::factor>
  static constexpr int batch = Factor == 0 ? 3 : static_cast<int>(lesser<index>(Factor, 4));

  nearest_map<Axes, Lines> map;

  template <char A>
  HEDDLE_DETAIL_INLINE auto taps(axis<A>) const {
    return nth<position<Axes, A>>(map.lines).taps();
  }

  template <char A, class Index>
  HEDDLE_DETAIL_INLINE reader_range readers(axis<A>, Index i) const {
    return nth<position<Axes, A>>(map.lines).readers(static_cast<int>(i));
  }

  bool operator==(const nearest_inverse&) const = default;
};

template <class Axes, class Lines>
auto adjoint(const nearest_map<Axes, Lines>& map, auto, const auto& dy, const auto&,
             const auto& x) {
  return preimage_node(nearest_inverse<Axes, Lines>{map}, x.shape, dy);
}

}  // namespace detail

/// Each output is one input pixel.
inline constexpr detail::nearest_method nearest{};

/// Which pixel `nearest` takes: the closest, with a tie going up (the default) or down; or the one
/// at or below the coordinate; or the one at or above it.
inline constexpr detail::rounding_option<detail::rounding::ties_up> ties_up{};
inline constexpr detail::rounding_option<detail::rounding::ties_down> ties_down{};
inline constexpr detail::rounding_option<detail::rounding::down> round_down{};
inline constexpr detail::rounding_option<detail::rounding::up> round_up{};

}  // namespace heddle
