// Deformable convolution and multi-scale deformable attention.
#pragma once

#include <heddle/heddle.hpp>
#include <heddle/ops/arguments.hpp>

namespace heddle {
namespace detail {

/// A mask with its channels parted into groups and taps. A number serves all.
template <class Mask, class... Extents>
auto taps_factors(const Mask& mask, Extents... extents) {
  if constexpr (has_axis<Mask, 'c'>) {
    return split<"c", "Grs">(mask, size(extents...));
  } else {
    return mask;
  }
}

/// Tensor cores take a product of one half type as it is, and any other in several pieces.
template <class X, class Image, class Filter>
auto to_meet(const X& x, const Image&, const Filter&) {
  if constexpr (half_type<typename Filter::value_type> &&
                std::is_same_v<typename Image::value_type, typename Filter::value_type>) {
    return cast<typename Filter::value_type>(x);
  } else {
    return x;
  }
}

}  // namespace detail

namespace nn {

/// Where a filter's taps lie before their offsets, on both axes.
struct spacing {
  int stride = 1;
  int padding = 0;
  int dilation = 1;
};

/// `conv` with a "kcrs" filter, each of whose taps is moved by `offsets` and scaled by `mask`. They
/// are torchvision's: along c, for each group of the image's channels and each tap, `offsets` has
/// the rows and the columns to move by, and `mask` has one factor. `mask` may be a number.
template <detail::shaped X, detail::shaped Offsets, detail::operand Mask, detail::shaped Filter>
auto deform_conv(X&& image, Offsets&& offsets, Mask&& mask, Filter&& filter, spacing at = {}) {
  using namespace detail;
  const char* const name = "nn::deform_conv";
  require_least(name, "the stride", at.stride, 1);
  require_least(name, "the padding", at.padding, 0);
  require_least(name, "the dilation", at.dilation, 1);
  const auto rows = extent<"r">(filter);
  const auto columns = extent<"s">(filter);
  const auto outputs = [&](index pixels, index taps) {
    const index room = pixels + (2 * index{at.padding}) - (at.dilation * (taps - 1));
    require_least(name, "the room for the filter in the padded image", room, 1);
    return ((room - 1) / at.stride) + 1;
  };
  require_extent<'h'>(name, "the offsets", offsets, outputs(extent<"h">(image), rows));
  require_extent<'w'>(name, "the offsets", offsets, outputs(extent<"w">(image), columns));
  require_multiple<'c'>(name, "the offsets", offsets, 2 * rows * columns);
  const auto groups = extent<"c">(offsets) / (2_c * rows * columns);
  require_multiple<'c'>(name, "the image", image, groups);
  require_extent<'c'>(name, "the filter", filter, extent<"c">(image));
  if constexpr (has_axis<Mask, 'c'>)
    require_extent<'c'>(name, "the mask", mask, groups * rows * columns);
  return call(
      [&](const auto& x, const auto& moves, const auto& factors, const auto& f) {
        const auto by = split<"c", "GrsU">(moves, size(groups, rows, columns, 2_c));
        const auto place = [&](const auto& output, const auto& tap, auto which) {
          return select<"U">(by, which) + ((output * at.stride) + (tap * at.dilation) - at.padding);
        };
        const auto pixels =
            sample(split<"c", "Gc">(x, size(groups, rest)),
                   place(iota<"h">(extent<"h">(by)), iota<"r">(rows), 0_c),
                   place(iota<"w">(extent<"w">(by)), iota<"s">(columns), 1_c), heddle::linear);
        const auto scaled = pixels * taps_factors(factors, groups, rows, columns);
        const auto terms = to_meet(scaled, x, f) * split<"c", "Gc">(f, size(groups, rest));
        return permute_as(rename<"k", "c">(sum<"Gcrs">(terms)), x);
      },
      std::forward<X>(image), std::forward<Offsets>(offsets), std::forward<Mask>(mask),
      std::forward<Filter>(filter));
}

/// Deformable DETR's attention. For each query q and head m, it sums over levels l and points p
/// the `weights` "nqmlp" times the level's value at the `points` "nqmlpu", which are x and y from 0
/// to 1. `values` is "nimc", where i has each level's pixels row by row, and `sizes` "lu" has each
/// level's height and width. The result is "nqmc".
template <detail::shaped Values, detail::shaped Sizes, detail::shaped Points,
          detail::shaped Weights>
auto deformable_attention(Values&& values, Sizes&& sizes, Points&& points, Weights&& weights) {
  detail::require_extent<'u'>("nn::deformable_attention", "the sizes", sizes, 2);
  detail::require_extent<'u'>("nn::deformable_attention", "the points", points, 2);
  return call(
      [](const auto& v, const auto& sides, const auto& at, const auto& weight) {
        const auto h = let<"h">(cast<int>(select<"u">(sides, 0_c)));
        const auto w = let<"w">(cast<int>(select<"u">(sides, 1_c)));
        const auto start = materialize(cast<int>(cumsum<"l">(h * w)) - (h * w));
        const auto y = let<"y">((select<"u">(at, 1_c) * h) - 0.5);
        const auto x = let<"x">((select<"u">(at, 0_c) * w) - 0.5);
        const auto [down, right] = std::pair(iota<"Y">(2_c), iota<"X">(2_c));
        const auto row = let<"row">(cast<int>(floor(y)) + down);
        const auto column = let<"column">(cast<int>(floor(x)) + right);
        const auto inside = row >= 0 && row < h && column >= 0 && column < w;
        const auto share = where(down, y - floor(y), 1 - (y - floor(y))) *
                           where(right, x - floor(x), 1 - (x - floor(x)));
        const auto pixel = gather<"i">(v, where(inside, start + (row * w) + column, -1), fill(0));
        return sum<"lpYX">(pixel * (weight * share));
      },
      std::forward<Values>(values), std::forward<Sizes>(sizes), std::forward<Points>(points),
      std::forward<Weights>(weights));
}

}  // namespace nn
}  // namespace heddle
