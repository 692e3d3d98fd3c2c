// Rows that change the layout, which in heddle is an assignment.
#include "operands.cuh"

namespace bench {
namespace {

job to_channels_last(nudge by) {
  const auto x = input<"nchw", __half>(64, 256_c, by(112), by(112));
  const auto out = output<"nhwc", __half>(64, by(112), by(112), 256_c);
  const auto reference = [=](index n, index i, index j, index c) { return x(n, c, i, j); };
  return {run_of(hd::assign(out.view, x.view)),
          {expect(out, tolerance::exact, reference)},
          bytes_of(x, out)};
}

job to_channels_first(nudge by) {
  const auto x = input<"nhwc", __half>(64, by(112), by(112), 256_c);
  const auto out = output<"nchw", __half>(64, 256_c, by(112), by(112));
  const auto reference = [=](index n, index c, index i, index j) { return x(n, i, j, c); };
  return {run_of(hd::assign(out.view, x.view)),
          {expect(out, tolerance::exact, reference)},
          bytes_of(x, out)};
}

const registration rows{
    {"A12", "NCHW to NHWC, f16", 1.06, to_channels_last},
    {"X3", "NHWC to NCHW, f16", unscored, to_channels_first},
};

}  // namespace
}  // namespace bench
