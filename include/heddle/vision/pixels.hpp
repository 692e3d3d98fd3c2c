// What the operators for pictures share: the range of levels, and arithmetic on a pixel's channels.
#pragma once

#include <heddle/heddle.hpp>
#include <heddle/ops/arguments.hpp>

namespace heddle {
namespace vision {

/// Whether white is 255 or 1. An element type cannot tell, since filtered bytes are `float`.
enum class levels : std::uint8_t { eight_bit, unit };

inline constexpr levels eight_bit = levels::eight_bit;
inline constexpr levels unit = levels::unit;

}  // namespace vision

namespace detail {

constexpr double white_in(vision::levels range) { return range == vision::eight_bit ? 255 : 1; }

inline auto per_channel(double first, double second, double third) {
  return taps<"c">(size(3_c), {first, second, third});
}

/// Each pixel's channels times a matrix, which is given row by row.
template <class X>
auto mixed(const X& x, const std::array<double, 9>& matrix) {
  return sum<"C">(rename<"c", "C">(x) * taps<"cC">(size(3_c, 3_c), matrix));
}

/// The type of a filter's weights for this image.
template <class X>
using weight_for =
    std::conditional_t<std::is_same_v<typename std::remove_cvref_t<X>::value_type, double>, double,
                       float>;

/// A plain number is a kernel's parameter, but the compiler sees the value of constant `taps`.
template <class Number>
auto compiled_in(Number value) {
  if constexpr (fixed<Number>) {
    return select<"I">(taps<"I">(size(1_c), value), 0_c);
  } else {
    return value;
  }
}

/// `convert(x)` for pixels of three channels, with private names and in the layout of `x`.
template <class X, class Convert>
auto recoloured(const char* operation, X&& image, const Convert& convert) {
  require_extent<'c'>(operation, "the image", image, 3);
  return call([&](const auto& x) { return permute_as(convert(x), x); }, std::forward<X>(image));
}

}  // namespace detail
}  // namespace heddle
