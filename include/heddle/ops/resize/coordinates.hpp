// Where an output pixel of `resize` lies in the input, in each of ONNX's conventions.
#pragma once

#include <heddle/ops/resize/scale.hpp>

namespace heddle {
namespace detail {

enum class alignment : std::uint8_t {
  half_pixel,
  align_corners,
  asymmetric,
  pytorch_half_pixel,
  half_pixel_symmetric
};

struct method_tag;
struct alignment_tag;

template <alignment Mode>
struct alignment_option {
  using tag = alignment_tag;
  static constexpr alignment mode = Mode;
};

/// Output j lies at (slope * j + offset) / unit. `unit` is even, so that a half is exact.
struct rational_line {
  wide_index slope;
  wide_index offset;
  wide_index unit;
};

/// The line for `in` pixels that are scaled by p / q to `out`.
inline rational_line source_line(alignment mode, wide_index in, wide_index out, wide_index p,
                                 wide_index q) {
  const bool corners = mode == alignment::align_corners;
  if (out == 0 || (out == 1 && (corners || mode == alignment::pytorch_half_pixel))) {
    return {0, 0, 2};
  }
  if (corners && in * p == out * q) return {2 * (in - 1), 0, 2 * (out - 1)};
  if (corners) return {2 * (in - 1) * q, 0, 2 * ((in * p) - q)};
  if (mode == alignment::asymmetric) return {2 * q, 0, 2 * p};
  const wide_index centring = mode == alignment::half_pixel_symmetric ? (in * p) - (out * q) : 0;
  return {2 * q, q - p + centring, 2 * p};
}

}  // namespace detail

/// (j + 1/2) / scale - 1/2: the default.
inline constexpr detail::alignment_option<detail::alignment::half_pixel> half_pixel{};
/// j * (in - 1) / (in * scale - 1), and 0 for a single output.
inline constexpr detail::alignment_option<detail::alignment::align_corners> align_corners{};
/// j / scale.
inline constexpr detail::alignment_option<detail::alignment::asymmetric> asymmetric{};
/// `half_pixel`, but 0 for a single output.
inline constexpr detail::alignment_option<detail::alignment::pytorch_half_pixel>
    pytorch_half_pixel{};
/// `half_pixel`, moved so that the centres of input and output meet.
inline constexpr detail::alignment_option<detail::alignment::half_pixel_symmetric>
    half_pixel_symmetric{};

}  // namespace heddle
