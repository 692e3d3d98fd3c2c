// Rows that sum a large tensor over some of its axes.
#include <numeric>

#include "../harness/long_sums.cuh"
#include "operands.cuh"

namespace bench {
namespace {

constexpr int batch = 32;
constexpr auto channels = 64_c;

auto summand(nudge by) { return input<"nchw">(batch, channels, by(256), by(256)); }

struct channel_term {
  device_array x;

  __device__ double operator()(int c, int n, int i, int j) const { return x(n, c, i, j); }
};

std::vector<double> channel_sums(const array& x, nudge by) {
  return long_sums(channels, {batch, by(256), by(256)}, channel_term{device_array(x)});
}

job sum_all(nudge by) {
  const auto x = summand(by);
  const auto out = output<"">();
  const auto sums = channel_sums(x.data, by);
  return {run_of(hd::assign(out.view, hd::sum(x.view))),
          {expect_all(out, tolerance::lone_sum, {std::reduce(sums.begin(), sums.end())}, x)},
          bytes_of(x, out),
          x.data.size()};
}

job sum_rows(nudge by) {
  const auto x = summand(by);
  const auto out = output<"nch">(batch, channels, by(256));
  const auto reference = [=](index n, index c, index i) {
    double sum = 0;
    for (index j = 0; j < by(256); ++j) sum += x(n, c, i, j);
    return sum;
  };
  return {run_of(hd::assign(out.view, hd::sum<"w">(x.view))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, out),
          x.data.size()};
}

job sum_planes(nudge by) {
  const auto x = summand(by);
  const auto out = output<"c">(channels);
  return {run_of(hd::assign(out.view, hd::sum<"nhw">(x.view))),
          {expect_all(out, tolerance::f32, channel_sums(x.data, by), x)},
          bytes_of(x, out),
          x.data.size()};
}

job sum_channels(nudge by) {
  const auto x = summand(by);
  const auto out = output<"nhw">(batch, by(256), by(256));
  const auto reference = [=](index n, index i, index j) {
    double sum = 0;
    for (index c = 0; c < channels; ++c) sum += x(n, c, i, j);
    return sum;
  };
  return {run_of(hd::assign(out.view, hd::sum<"c">(x.view))),
          {expect(out, tolerance::f32, reference)},
          bytes_of(x, out),
          x.data.size()};
}

const registration rows{
    {"X5", "sum over all axes", unscored, sum_all},
    {"X6", "sum over w", unscored, sum_rows},
    {"X7", "sum over nhw", unscored, sum_planes},
    {"X8", "sum over c", unscored, sum_channels},
};

}  // namespace
}  // namespace bench
