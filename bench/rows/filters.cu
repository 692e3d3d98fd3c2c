// Rows that apply one small filter to large images.
#include "filters.cuh"

namespace bench {
namespace {

// The filter's side, `taps`, is a constant or a run-time integer.
template <class Taps>
job filter(nudge by, Taps taps) {
  const auto weights = input<"rs">(taps, taps);
  return filter_job(by, weights, [&](const auto& out, const auto& x) {
    return run_of(hd::assign(out, hd::conv(x, weights.view, hd::valid)));
  });
}

const registration rows{
    {"B1-3", "filter 3x3", 1.08, [](nudge by) { return filter(by, 3_c); }},
    {"B1-5", "filter 5x5", 1.08, [](nudge by) { return filter(by, 5_c); }},
    {"B1-7", "filter 7x7", 1.15, [](nudge by) { return filter(by, 7_c); }},
    {"B1-9", "filter 9x9", 1.5, [](nudge by) { return filter(by, 9_c); }},
    {"B1-11", "filter 11x11", 1.45, [](nudge by) { return filter(by, 11_c); }},
    {"B1-13", "filter 13x13", 1.4, [](nudge by) { return filter(by, 13_c); }},
    {"X2", "filter 7x7, run-time size", unscored, [](nudge by) { return filter(by, 7); }},
};

}  // namespace
}  // namespace bench
