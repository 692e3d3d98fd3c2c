// Plain layers: `linear`, `dropout`, `cross_entropy`, adaptive pooling and pixel shuffles.
#pragma once

#include <heddle/heddle.hpp>
#include <heddle/ops/arguments.hpp>

namespace heddle::nn {

/// `weights` is "kc". As in `conv`, its k becomes the result's c, so layers chain.
template <detail::shaped X, detail::shaped Weights>
auto linear(X&& x, Weights&& weights) {
  static_assert(!has_axis<X, 'k'>, "heddle::nn::linear: the input has the axis k; rename it");
  detail::require_extent<'c'>("nn::linear", "the input", x, extent<"c">(weights));
  const auto products = std::forward<X>(x) * std::forward<Weights>(weights);
  return permute_as(rename<"k", "c">(sum<"c">(products)), x);  // NOLINT(bugprone-use-after-move)
}

/// `bias` is "c".
template <detail::shaped X, detail::shaped Weights, detail::operand Bias>
auto linear(X&& x, Weights&& weights, Bias&& bias) {
  return nn::linear(std::forward<X>(x), std::forward<Weights>(weights)) + std::forward<Bias>(bias);
}

/// Each element is 0 with the probability `p`, and else divided by 1 - p. The seed is that of
/// `uniform`, and with the order of the axes of `x` it decides the mask.
template <detail::shaped X, detail::operand Seed>
auto dropout(X&& x, double p, Seed&& seed) {
  if (!(p >= 0 && p <= 1)) detail::fail("nn::dropout", "p is ", p, ", but it must be from 0 to 1");
  const auto dropped = uniform_as(std::forward<Seed>(seed), x) < p;
  return where(dropped, 0, std::forward<X>(x) * (p < 1 ? 1 / (1 - p) : 0));
}

/// The loss of each label for the logits along c, or 0 where it is `ignored`. Any other label that
/// is no class gives NaN.
template <detail::shaped X, detail::shaped Labels>
auto cross_entropies(X&& logits, Labels&& labels, std::int64_t ignored = -100) {
  static_assert(
      !has_axis<Labels, 'c'>,
      "heddle::nn::cross_entropy: give each label as a class's number, without the axis c");
  return call(
      [&](const auto& x, const auto& label) {
        return where(label == ignored, 0, -gather<"c">(log_softmax<"c">(x), label));
      },
      std::forward<X>(logits), std::forward<Labels>(labels));
}

/// The mean of `cross_entropies` over the labels that are not ignored.
template <detail::shaped X, detail::shaped Labels>
auto cross_entropy(X&& logits, Labels&& labels, std::int64_t ignored = -100) {
  return call(
      [&](const auto& x, const auto& label) {
        static_assert(detail::has_all<detail::axes_of<Labels>,
                                      detail::without<detail::axes_of<X>, detail::axis<'c'>>>,
                      "heddle::nn::cross_entropy: the labels need all axes of the logits but c");
        return sum(cross_entropies(x, label, ignored)) / sum(label != ignored);
      },
      std::forward<X>(logits), std::forward<Labels>(labels));
}

/// Output i of n is the mean of the pixels from floor(i * in / n) to before ceil((i + 1) * in / n).
template <detail::shaped X, detail::integer Height, detail::integer Width>
auto adaptive_avg_pool(X&& x, Height height, Width width) {
  return resize(std::forward<X>(x), size(height, width), pytorch::area);
}

/// Each factor * factor channels become a square of pixels.
template <detail::shaped X, detail::integer Factor>
auto pixel_shuffle(X&& x, Factor factor) {
  detail::require_least("nn::pixel_shuffle", "the factor", factor, 1);
  detail::require_multiple<'c'>("nn::pixel_shuffle", "the input", x,
                                detail::checked_product("nn::pixel_shuffle", factor, factor));
  return merge<"wX", "w">(
      merge<"hY", "h">(split<"c", "cYX">(std::forward<X>(x), size(rest, factor, factor))));
}

/// The inverse of `pixel_shuffle`.
template <detail::shaped X, detail::integer Factor>
auto pixel_unshuffle(X&& x, Factor factor) {
  detail::require_least("nn::pixel_unshuffle", "the factor", factor, 1);
  detail::require_multiple<'h'>("nn::pixel_unshuffle", "the input", x, factor);
  detail::require_multiple<'w'>("nn::pixel_unshuffle", "the input", x, factor);
  const auto rows = split<"h", "hY">(std::forward<X>(x), size(rest, factor));
  return merge<"cYX", "c">(split<"w", "wX">(rows, size(rest, factor)));
}

}  // namespace heddle::nn
