// One job for each schedule on frames of 1080 by 1920, and the same on ten times as many, on odd
// widths, and with its images one element past an aligned address.
#include "bands.cuh"

namespace bench {
namespace {

constexpr int height = 1080;

struct frames {
  int tens = 1;  // multiplies the batch
  int width = 1920;
  int lead = 0;
};

template <hd::detail::literal Layout, class T, class... Extents>
auto image(const frames& f, Extents... extents) {
  auto result = allocate_operand<Layout, T>(f.lead, extents...);
  result.data.randomize();
  return result;
}

auto planes(const frames& f, int h, int w) {
  return image<"nchw", float>(f, 8 * f.tens, 3_c, h, w);
}

// The reference for a 3x3 filter on every plane, with `same` padding.
template <class Image, class Filter>
auto filtered(const Image& x, const Filter& weights, int width) {
  return [=](index n, index c, index i, index j) {
    double sum = 0;
    for (int tap = 0; tap < 9; ++tap) {
      const index row = i + (tap / 3) - 1;
      const index column = j + (tap % 3) - 1;
      if (inside(row, height) && inside(column, width))
        sum += x(n, c, row, column) * weights(tap / 3, tap % 3);
    }
    return sum;
  };
}

template <class Out, class Expression, class Reference, class Image>
job job_of(const Out& out, const Expression& e, const Reference& reference, const Image& x,
           double most_error = tolerance::f32) {
  return {run_of(hd::assign(out.view, e)), {expect(out, most_error, reference)}, bytes_of(x, out)};
}

job map(const frames& f) {
  const auto x = planes(f, height, f.width);
  const auto reference = [=](index n, index c, index i, index j) {
    return x(n, c, height - 1 - i, j);
  };
  return job_of(planes(f, height, f.width), hd::flip<"h">(x.view), reference, x, tolerance::exact);
}

job transpose(const frames& f) {
  const auto x = planes(f, height, f.width);
  const auto out = image<"ncwh", float>(f, 8 * f.tens, 3_c, f.width, height);
  const auto reference = [=](index n, index c, index j, index i) { return x(n, c, i, j); };
  return job_of(out, x.view, reference, x, tolerance::exact);
}

job stencil(const frames& f) {
  const auto x = planes(f, height, f.width);
  const auto weights = input<"rs">(3_c, 3_c);
  return job_of(planes(f, height, f.width), hd::conv(x.view, weights.view, hd::same),
                filtered(x, weights, f.width), x);
}

job chain(const frames& f) {
  const auto x = planes(f, height, f.width);
  const auto weights = input<"rs">(3_c, 3_c);
  const auto y = hd::conv(hd::conv(x.view, weights.view, hd::same), weights.view, hd::same);
  return job_of(planes(f, height, f.width), y,
                filtered(filtered(x, weights, f.width), weights, f.width), x);
}

job resample(const frames& f) {
  const auto x = planes(f, height, f.width);
  const auto y = hd::resize(x.view, hd::size(224, 398), hd::cubic(-0.5), hd::antialias);
  const auto reference =
      blended(x, antialiased_cubic_band(height, 224), antialiased_cubic_band(f.width, 398));
  return job_of(planes(f, 224, 398), y, reference, x);
}

job reduce(const frames& f) {
  const auto x = planes(f, height, f.width);
  const auto reference = [=](index n, index c, index i) {
    double sum = 0;
    for (index j = 0; j < f.width; ++j) sum += x(n, c, i, j);
    return sum;
  };
  return job_of(image<"nch", float>(f, 8 * f.tens, 3_c, height), hd::sum<"w">(x.view), reference,
                x);
}

job scatter(const frames& f) {
  const auto x = planes(f, height, f.width);
  const auto order = permutation(height);
  std::vector<int> source(height);
  for (int i = 0; i < height; ++i) source[order.host[i]] = i;
  const auto y =
      hd::scatter_add<"h">(x.view, hd::view<"h">(order.device.get(), height), hd::size(height));
  const auto reference = [x, source, kept = order.device](index n, index c, index i, index j) {
    return x(n, c, source[i], j);
  };
  return job_of(planes(f, height, f.width), y, reference, x, tolerance::exact);
}

job gemm(const frames& f) {
  constexpr int channels = 64;
  const auto x = image<"nhwc", __half>(f, f.tens, height, f.width, channels);
  const auto out = image<"nhwc", __half>(f, f.tens, height, f.width, channels);
  const auto weights = input<"krsc", __half>(channels, 3, 3, channels);
  const auto reference = [=](index n, index i, index j, index k) {
    double sum = 0;
    for (index c = 0; c < channels; ++c) {
      const auto plane = [&](index, index, index row, index column) {
        return x(n, row, column, c);
      };
      const auto taps = [&](index r, index s) { return weights(k, r, s, c); };
      sum += filtered(plane, taps, f.width)(n, c, i, j);
    }
    return sum;
  };
  return job_of(out, hd::conv(x.view, weights.view, hd::same), reference, x, tolerance::f16);
}

registration rows_for(const std::string& schedule, job (*prepare)(const frames&),
                      std::optional<double> unaligned = 1.15) {
  const std::string id = "S-" + schedule;
  const auto on = [=](frames f) { return [=](nudge) { return prepare(f); }; };
  return {{id, "1080x1920", unscored, on({})},
          {id + "-x10", "ten times the frames", 11, on({.tens = 10}), id},
          {id + "-1919", "a pixel narrower", unaligned, on({.width = 1919}), id},
          {id + "-1921", "a pixel wider", unaligned, on({.width = 1921}), id},
          {id + "-off", "an element off", unaligned, on({.lead = 1}), id}};
}

const registration rows[] = {
    rows_for("map", map),         rows_for("transpose", transpose), rows_for("stencil", stencil),
    rows_for("chain", chain),     rows_for("resample", resample),   rows_for("reduce", reduce),
    rows_for("scatter", scatter), rows_for("gemm", gemm, unscored),
};

}  // namespace
}  // namespace bench
