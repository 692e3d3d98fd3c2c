// Optical flow: cost volumes, and warping by a flow.
#pragma once

#include <heddle/heddle.hpp>
#include <heddle/ops/arguments.hpp>

namespace heddle::nn {

/// The mean over c of `first` times `second`, which is moved by (r - radius) * step rows and
/// (s - radius) * step columns, and is 0 outside. r and s take the place of c.
template <detail::shaped X, detail::shaped Y, detail::integer Radius,
          detail::integer Step = constant<1>>
auto correlation(X&& first, Y&& second, Radius radius, Step step = 1_c) {
  detail::require_flat(second);
  detail::require_least("nn::correlation", "the radius", radius, 0);
  const auto moved =
      im2col(std::forward<Y>(second), window((2_c * radius) + 1_c), dilation(step), same);
  return mean<"c">(detail::as_floating(std::forward<X>(first)) * moved);
}

/// Each pixel of `image` from where `flow` points. Along c that holds the pixels to the right, and
/// then those down. The options are those of `sample`, by default `linear`.
template <detail::shaped X, detail::shaped Flow, class... Options>
auto flow_warp(X&& image, Flow&& flow, const Options&... options) {
  if constexpr (!detail::gives_method<Options...>) {
    return flow_warp(std::forward<X>(image), std::forward<Flow>(flow), heddle::linear, options...);
  } else {
    detail::require_extent<'c'>("nn::flow_warp", "the flow", flow, 2);
    return call(
        [&](const auto& x, const auto& f) {
          return sample(x, select<"c">(f, 1_c) + iota<"h">(extent<"h">(f)),
                        select<"c">(f, 0_c) + iota<"w">(extent<"w">(f)), options...);
        },
        std::forward<X>(image), std::forward<Flow>(flow));
  }
}

}  // namespace heddle::nn
