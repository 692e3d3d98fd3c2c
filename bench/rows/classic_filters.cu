// The rows of filters.cu through Torch7's conv2Dmm, which takes every size as a run-time value.
#include <heddle/compat/torch7.hpp>

#include "filters.cuh"

namespace bench {
namespace {

job classic_filter(nudge by, int taps) {
  const auto weights = input<"rs">(taps, taps);
  const auto w = hd::view<"kcrs">(weights.view.data(), 1, 1, taps, taps);
  return filter_job(by, weights, [&](const auto& out, const auto& x) {
    // There is no plan to show, but what runs without workspace is a single launch.
    const hd::gpu executor{cudaStream_t{}, hd::workspace(nullptr, 0)};
    return program{[=] { hd::compat::torch7::conv2Dmm(executor, out, 0, x, w, 1, 1, "vx"); }, 1,
                   "conv2Dmm"};
  });
}

row classic_row(int taps) {
  const std::string side = std::to_string(taps);
  return {"B1-" + side + "t", "conv2Dmm " + side + "x" + side, 1.1,
          [taps](nudge by) { return classic_filter(by, taps); }, "B1-" + side};
}

const registration rows{classic_row(3), classic_row(5),  classic_row(7),
                        classic_row(9), classic_row(11), classic_row(13)};

}  // namespace
}  // namespace bench
