// RoIAlign, as torchvision's with `aligned` and a fixed sampling ratio.
#pragma once

#include <heddle/heddle.hpp>
#include <heddle/ops/arguments.hpp>

namespace heddle {
namespace detail {

/// Where `cells` equal parts of a box's side have their centres. Up to a pixel outside the image
/// they read its edge. Further out they go where both taps are padding.
template <class Low, class High, class Cells>
auto roi_places(const Low& low, const High& high, const Cells& cell, double cells, index pixels) {
  return call(
      [&](const auto& at) { return where(at < -1 || at > pixels, -2, clamp(at, 0, pixels - 1)); },
      low + ((high - low) * ((cell + 0.5) * (1 / cells))) - 0.5);
}

}  // namespace detail

namespace nn {

/// Box n of `boxes`, which is "nb" as in `crop_resize`, from the sample `frames[n]` of `features`.
/// Each output is the mean of samples by samples points. Multiply the boxes by the features' scale.
template <detail::shaped X, detail::shaped Frames, detail::shaped Boxes, detail::integer Height,
          detail::integer Width, detail::integer Samples = constant<2>>
auto roi_align(X&& features, Frames&& frames, Boxes&& boxes, Height height, Width width,
               Samples samples = 2_c) {
  detail::require_flat(features);
  detail::require_extent<'b'>("nn::roi_align", "the boxes", boxes, 4);
  detail::require_least("nn::roi_align", "the number of samples", samples, 1);
  return call(
      [&](const auto& x, const auto& frame, const auto& b) {
        const auto [rows, columns] = std::pair(height * samples, width * samples);
        const auto ys =
            detail::roi_places(select<"b">(b, 0_c), select<"b">(b, 2_c), iota<"h">(rows),
                               static_cast<double>(rows), extent<"h">(x));
        const auto xs =
            detail::roi_places(select<"b">(b, 1_c), select<"b">(b, 3_c), iota<"w">(columns),
                               static_cast<double>(columns), extent<"w">(x));
        return avg_pool(sample(gather<"n">(x, frame), ys, xs, heddle::linear), window(samples),
                        stride(samples));
      },
      std::forward<X>(features), std::forward<Frames>(frames), std::forward<Boxes>(boxes));
}

}  // namespace nn
}  // namespace heddle
