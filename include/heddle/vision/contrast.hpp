// What is made of counts and running sums: integral images, histogram equalisation and CLAHE.
#pragma once

#include <algorithm>
#include <heddle/vision/pixels.hpp>

namespace heddle {
namespace detail {

template <class X>
auto level_count() {
  using level = typename std::remove_cvref_t<X>::value_type;
  static_assert(std::is_same_v<level, std::uint8_t> || std::is_same_v<level, std::uint16_t>,
                "heddle::vision: a histogram is equalised for uint8_t or uint16_t; cast the image");
  return constant<sizeof(level) == 1 ? 256 : 65536>{};
}

/// What is over `limit` in a bin along I is dealt out to all bins, and the rest to every few.
template <class Counts>
auto clipped_counts(const Counts& given, index limit) {
  const auto bins = extent<"I">(given);
  const auto counts = let<"counts">(given);
  const auto over = let<"over">(sum<"I">(maximum(counts - limit, 0)));
  const auto rest = let<"rest">(cast<int>(over % bins));
  const auto gap = let<"gap">(floor_div(bins, maximum(rest, 1)));
  const auto bin = iota<"I">(bins);
  return minimum(counts, limit) + floor_div(over, bins) + (bin % gap == 0 && bin < rest * gap);
}

}  // namespace detail

namespace vision {

/// The sum of all pixels above and to the left, with one more row and column than the image.
template <detail::shaped X>
auto integral(X&& image) {
  return cumsum<"hw">(pad<"hw">(std::forward<X>(image), before(1_c)));
}

/// Spreads each plane's levels from 0 to the largest, so that their running count is a straight
/// line. A plane of one level stays as it is.
template <detail::shaped X>
auto equalize_histogram(X&& image) {
  const auto bins = detail::level_count<X>();
  return call(
      [&]<class Image>(const Image& x) {
        const std::int64_t pixels = extent<"h">(x) * extent<"w">(x);
        const auto below = let<"below">(cumsum<"I">(histogram<"hw", "I">(x, size(bins))));
        const auto darkest = let<"darkest">(amin<"I">(where(below > 0, below, pixels)));
        const auto spread = (below - darkest) * (cast<float>(bins - 1) / (pixels - darkest));
        const auto table =
            cast<typename Image::value_type>(where(darkest == pixels, iota<"I">(bins), spread));
        return permute_as(gather<"I">(materialize(table), x), x);
      },
      std::forward<X>(image));
}

/// Equalises each of `rows` by `columns` tiles, and blends the four nearest tables at each pixel.
/// No bin counts for more than `clip` times the mean one, unless that is 0.
template <detail::shaped X>
auto clahe(X&& image, double clip = 40, int rows = 8, int columns = 8) {
  detail::require_not_negative("vision::clahe", "the clip limit", clip);
  detail::require_least("vision::clahe", "the number of tiles on a side", std::min(rows, columns),
                        1);
  const auto bins = detail::level_count<X>();
  const std::int64_t h = extent<"h">(image);
  const std::int64_t w = extent<"w">(image);
  detail::require_least("vision::clahe", "the image's shorter side", std::min(h, w), 1);
  // If either side is no multiple of its tiles, OpenCV extends both.
  const int extended = h % rows != 0 || w % columns != 0 ? 1 : 0;
  const std::int64_t high = (h / rows) + extended;
  const std::int64_t wide = (w / columns) + extended;
  const auto area = static_cast<double>(high * wide);
  const auto limit =
      static_cast<std::int64_t>(clip == 0 ? area : std::clamp(clip * area / bins, 1.0, area));
  return call(
      [&]<class Image>(const Image& x) {
        using level = typename Image::value_type;
        const auto whole = pad<"hw">(x, after((rows * high) - h, (columns * wide) - w), reflect);
        const auto tiles =
            split<"w", "wX">(split<"h", "hY">(whole, size(rows, high)), size(columns, wide));
        // With each tile's table in one piece, neighbouring pixels look up the same cache lines.
        const auto each_tile = permute_as(histogram<"YX", "I">(tiles, size(bins)), x);
        const auto counts = detail::clipped_counts(each_tile, limit);
        const auto tables = materialize(cast<level>(cumsum<"I">(counts) * ((bins - 1) / area)));
        const auto blended =
            sample(tables, (iota<"h">(h) * (1.0 / static_cast<double>(high))) - 0.5,
                   (iota<"w">(w) * (1.0 / static_cast<double>(wide))) - 0.5, linear, edge);
        return permute_as(cast<level>(gather<"I">(blended, x)), x);
      },
      std::forward<X>(image));
}

}  // namespace vision
}  // namespace heddle
