// RAFT's convex upsampling: each fine flow vector is a learned mean of 3x3 coarse ones.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// `flow` is "nchw", and `mask` is "nrsijhw". The result is the pixel i, j of the 8x8 cell h, w.
template <class Flow, class Mask>
auto convex_upsampling(const Flow& flow, const Mask& mask) {
  const auto neighbours = hd::im2col(8 * flow, hd::window(3_c, 3_c), hd::padding(1_c));
  return hd::sum<"rs">(hd::softmax<"rs">(mask) * neighbours);
}

// A fine view "nchw" as such cells.
template <class View>
auto cells_of(const View& fine) {
  const auto sizes = hd::size(hd::rest, 8_c);
  return hd::split<"w", "wj">(hd::split<"h", "hi">(fine, sizes), sizes);
}

template <class Executor, class Flow, class Mask, class Fine, class FlowOut, class MaskOut>
void convex_upsampling_backward(const Executor& executor, const Flow& flow, const Mask& mask,
                                const Fine& upstream, const FlowOut& d_flow,
                                const MaskOut& d_mask) {
  const auto y = hd::let<"y">(convex_upsampling(hd::let<"flow">(flow), hd::let<"mask">(mask)));
  const auto dy = hd::let<"dy">(cells_of(upstream));
  hd::run(executor, hd::assign(d_flow, hd::grad<"flow">(y, dy)),
          hd::assign(d_mask, hd::grad<"mask">(y, dy)));
}

}  // namespace examples
