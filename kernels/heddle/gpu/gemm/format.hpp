// The numbers that tensor cores multiply, and how a `float` is split into them.
#pragma once

#include <heddle/core/node.hpp>
#include <heddle/core/words.hpp>

namespace heddle::detail {

enum class matrix_type : std::uint8_t { f16, bf16, tf32 };

/// Each piece of a number is stored this many times larger than what it adds to the piece before,
/// so that the last pieces of a tiny number are still normal.
inline constexpr float piece_scale = 128;

/// A factor is the sum of `Pieces` numbers of `Type`. Piece i of one factor meets piece j of the
/// other if their *level* i + j is less than `Pieces`; the rest lie below the result's precision.
/// `Native` is the element that memory can hold in this format, if there is one.
template <matrix_type Type, int Pieces, class Native = void>
struct matrix_format {
  using native = Native;
  using bits = std::conditional_t<Type == matrix_type::tf32, std::uint32_t, std::uint16_t>;
  static constexpr matrix_type type = Type;
  static constexpr int pieces = Pieces;
  static constexpr int products = Pieces * (Pieces + 1) / 2;
  /// The elements of a *unit*: the 16 bytes that one copy moves.
  static constexpr int lanes = vector_bytes / sizeof(bits);

  template <class T>
  HEDDLE_DETAIL_INLINE static pack<bits, Pieces> split(const T& value) {
    if constexpr (Type == matrix_type::tf32) {
      return {rounded<13>(convert<float>(value))};
    } else if constexpr (Pieces == 1) {
      return {same_bits<bits>(value)};
    } else {
      return split_float(convert<float>(value));
    }
  }

 private:
  static constexpr std::uint32_t exponent = 0x7f800000;

  /// Without its `Dropped` lowest bits. A finite number stays finite, and a NaN a NaN.
  template <unsigned Dropped>
  HEDDLE_DETAIL_INLINE static std::uint32_t rounded(float value) {
    const auto all = same_bits<std::uint32_t>(value);
    const std::uint32_t nearest = all + (1U << (Dropped - 1));
    const std::uint32_t quiet = (all & 0x7fffffffU) > exponent ? 1U << 22U : 0;
    const bool overflows = (nearest & exponent) == exponent || quiet != 0;
    return (overflows ? all | quiet : nearest) >> Dropped << Dropped;
  }

  /// What is not finite goes into the last piece, which meets only the other factor's first. That
  /// has the factor's sign and is 0 only if the factor is, so the product is the true one.
  HEDDLE_DETAIL_INLINE static pack<bits, Pieces> split_float(float value) {
    const auto all = same_bits<std::uint32_t>(value);
    const bool finite = (all & exponent) != exponent;
    float rest = finite ? value : same_bits<float>((all & 0x80000000U) | 0x3f800000U);
    pack<bits, Pieces> result;
    HEDDLE_DETAIL_UNROLL
    for (int i = 0; i < Pieces; ++i) {
      std::uint32_t piece = rounded<16>(i == Pieces - 1 && !finite ? value : rest);
      if (i == 0 && piece << 1U == 0 && all << 1U != 0) piece |= 1U << 16U;
      result.values[i] = static_cast<bits>(piece >> 16U);
      rest = (rest - same_bits<float>(piece)) * piece_scale;
    }
    return result;
  }
};

/// The format for factors of types `A` and `B`. `Rough` says that tf32's precision will do.
/// Hopper's instructions take a `Transposed` side only of 16-bit numbers.
template <class A, class B, bool Rough, bool Transposed>
consteval auto choose_format() {
  if constexpr (half_type<A> && std::is_same_v<A, B>) {
    return matrix_format<(std::is_same_v<A, __half> ? matrix_type::f16 : matrix_type::bf16), 1,
                         A>{};
  } else if constexpr (Rough && !Transposed) {
    return matrix_format<matrix_type::tf32, 1, float>{};
  } else {
    return matrix_format<matrix_type::bf16, (Rough ? 2 : 3)>{};
  }
}

template <class Anchor, bool Transposed>
using format_of = decltype(choose_format<typename child_type<Anchor, 0>::value_type,
                                         typename child_type<Anchor, 1>::value_type,
                                         Anchor::policy_type::filtering_type::rough, Transposed>());

}  // namespace heddle::detail
