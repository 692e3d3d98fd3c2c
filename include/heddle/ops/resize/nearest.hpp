// The `nearest` method of `resize`: an index map, in exact integer arithmetic.
#pragma once

#include <heddle/nodes/preimage.hpp>
#include <heddle/ops/resize/coordinates.hpp>

namespace heddle {
namespace detail {

enum class rounding : std::uint8_t { ties_up, ties_down, down, up };

struct rounding_tag;
struct method_tag;

template <rounding Mode>
struct rounding_option {
  using tag = rounding_tag;
  static constexpr rounding mode = Mode;
};

struct nearest_method {
  using tag = method_tag;
};

/// A number in fixed point, rounded up: a whole part and `Limbs` 32-bit fractional digits.
template <int Limbs>
struct fixed_point {
  std::uint32_t whole = 0;
  std::uint32_t limbs[Limbs] = {};  // the least significant first

  fixed_point(wide_index numerator, wide_index unit) {
    const wide_index floor = (numerator / unit) - (numerator % unit < 0 ? 1 : 0);
    whole = static_cast<std::uint32_t>(floor);
    wide_index rest = numerator - (floor * unit);
    for (int i = Limbs - 1; i >= 0; --i) {
      rest <<= 32;
      limbs[i] = static_cast<std::uint32_t>(rest / unit);
      rest %= unit;
    }
    for (int i = 0; i < Limbs && rest != 0 && ++limbs[i] == 0;) ++i;
  }

  bool operator==(const fixed_point&) const = default;
};

/// floor((slope * j + offset) / unit), clamped to the input. Rounding both up adds less than
/// (j + 1) / 2^(32 * Limbs), which stays below 1 / unit and so never reaches the next whole number.
template <int Limbs>
struct floor_line {
  fixed_point<Limbs> slope;
  fixed_point<Limbs> offset;

  template <class Index>
  HEDDLE_DETAIL_INLINE Index operator()(Index output, index extent) const {
    const auto j = static_cast<std::uint32_t>(output);
    std::uint64_t carry = 0;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Limbs; ++i) {
      carry = ((std::uint64_t{j} * slope.limbs[i]) + offset.limbs[i] + carry) >> 32U;
    }
    const std::uint32_t x = (j * slope.whole) + offset.whole + static_cast<std::uint32_t>(carry);
    return bounded(static_cast<std::int32_t>(x), 0, static_cast<std::int32_t>(extent - 1));
  }

  bool operator==(const floor_line&) const = default;
};

/// The outputs that read one input.
struct reader_range {
  int first;
  int count;

  HEDDLE_DETAIL_INLINE int operator[](int i) const { return wrapping_sum(first, i); }
};

/// An axis with any scale. The line from an input to the first output that reads it, or a later
/// input, is of the same form as the line from an output to its source.
template <int Limbs>
struct general_line {
  static constexpr index factor = 0;

  floor_line<Limbs> source;
  floor_line<Limbs> first_reader;
  std::int32_t in;
  std::int32_t out;

  template <class Index>
  HEDDLE_DETAIL_INLINE Index operator()(Index output, index extent) const {
    return source(output, extent);
  }

  [[nodiscard]] HEDDLE_DETAIL_INLINE index taps() const { return ceil_div(out, greater(in, 1)); }

  [[nodiscard]] HEDDLE_DETAIL_INLINE reader_range readers(int i) const {
    // The first and the last input also take the outputs that were clamped. It has no branch.
    const int first = lesser(first_reader(i, out + 1), i == 0 ? 0 : out);
    const int end = greater(first_reader(wrapping_sum(i, 1), out + 1), i == in - 1 ? out : 0);
    return {first, end - first};
  }

  bool operator==(const general_line&) const = default;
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
    using line = floor_line<Fine ? 4 : 2>;
    // Without a slope, every output reads input 0.
    const line back =
        slope == 0 ? line{{0, 1}, {out, 1}} : line{{unit, slope}, {slope - 1 - offset, slope}};
    return general_line<Fine ? 4 : 2>{{{slope, unit}, {offset, unit}},
                                      back,
                                      static_cast<std::int32_t>(in),
                                      static_cast<std::int32_t>(out)};
  }
}

template <class Axes, class Lines>
struct nearest_map {
  using sets = Axes;
  using uses = Axes;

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
  static constexpr bool consecutive = true;

  /// Three serve any scale up to 3 in one batch.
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
