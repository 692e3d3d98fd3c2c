// Layer, RMS, group, instance and batch norm. A gain or a bias is an operand, as a rule "c", or a
// plain number. Variances have no correction.
#pragma once

#include <heddle/heddle.hpp>
#include <heddle/ops/arguments.hpp>

namespace heddle {
namespace detail {

/// `x` less its mean over its deviation, where `mean_over(v)` is the mean along the norm's axes.
template <class X, class Mean>
auto standardised(const char* operation, X&& input, double epsilon, const Mean& mean_over) {
  require_not_negative(operation, "epsilon", epsilon);
  return call(
      [&](const auto& x) {
        const auto d = let<"d">(x - let<"m">(mean_over(x)));
        return d * let<"scale">(rsqrt(mean_over(d * d) + epsilon));
      },
      std::forward<X>(input));
}

}  // namespace detail

namespace nn {

template <detail::literal Axes = "c", detail::shaped X, detail::operand Gain = int,
          detail::operand Bias = int>
auto layer_norm(X&& x, Gain&& gain = 1, Bias&& bias = 0, double epsilon = 1e-5) {
  const auto z = detail::standardised("nn::layer_norm", std::forward<X>(x), epsilon,
                                      [](const auto& v) { return mean<Axes>(v); });
  return (z * std::forward<Gain>(gain)) + std::forward<Bias>(bias);
}

template <detail::literal Axes = "c", detail::shaped X, detail::operand Gain = int>
auto rms_norm(X&& input, Gain&& gain = 1, double epsilon = 1e-5) {
  detail::require_not_negative("nn::rms_norm", "epsilon", epsilon);
  const auto z =
      call([&](const auto& x) { return x * let<"scale">(rsqrt(mean<Axes>(x * x) + epsilon)); },
           detail::as_floating(std::forward<X>(input)));
  return z * std::forward<Gain>(gain);
}

/// Over all axes but n and c.
template <detail::shaped X, detail::operand Gain = int, detail::operand Bias = int>
auto instance_norm(X&& x, Gain&& gain = 1, Bias&& bias = 0, double epsilon = 1e-5) {
  const auto z = detail::standardised("nn::instance_norm", std::forward<X>(x), epsilon,
                                      [](const auto& v) { return mean<"^nc">(v); });
  return (z * std::forward<Gain>(gain)) + std::forward<Bias>(bias);
}

/// As in training: by the batch's own statistics, over all axes but c.
template <detail::shaped X, detail::operand Gain = int, detail::operand Bias = int>
auto batch_norm(X&& x, Gain&& gain = 1, Bias&& bias = 0, double epsilon = 1e-5) {
  const auto z = detail::standardised("nn::batch_norm", std::forward<X>(x), epsilon,
                                      [](const auto& v) { return mean<"^c">(v); });
  return (z * std::forward<Gain>(gain)) + std::forward<Bias>(bias);
}

/// As in evaluation: by given statistics.
template <detail::shaped X, detail::shaped Means, detail::shaped Variances,
          detail::operand Gain = int, detail::operand Bias = int>
auto frozen_batch_norm(X&& x, Means&& means, Variances&& variances, Gain&& gain = 1,
                       Bias&& bias = 0, double epsilon = 1e-5) {
  detail::require_not_negative("nn::frozen_batch_norm", "epsilon", epsilon);
  const auto factor =
      rsqrt(std::forward<Variances>(variances) + epsilon) * std::forward<Gain>(gain);
  return ((std::forward<X>(x) - std::forward<Means>(means)) * factor) + std::forward<Bias>(bias);
}

/// Over all axes but n, within each of `groups` runs of channels.
template <detail::shaped X, detail::integer Groups, detail::operand Gain = int,
          detail::operand Bias = int>
auto group_norm(X&& x, Groups groups, Gain&& gain = 1, Bias&& bias = 0, double epsilon = 1e-5) {
  detail::require_least("nn::group_norm", "the number of groups", groups, 1);
  detail::require_multiple<'c'>("nn::group_norm", "the input", x, groups);
  detail::require_not_negative("nn::group_norm", "epsilon", epsilon);
  // All that a pixel meets is a value of its plane, since a merged image would go through
  // workspace. Any pivot gives the same result, so its gradient is left out, and with it a pass
  // over the planes.
  return call(
      [&](const auto& whole, const auto& gains, const auto& biases) {
        const auto over_group = [&](const auto& v) {
          const auto means = mean<"C">(split<"c", "GC">(v, size(groups, rest)));
          return merge<"GC", "c">(broadcast<"C">(means, size(extent<"c">(v) / groups)));
        };
        const auto own = let<"own">(mean<"^nc">(whole));
        const auto pivot = let<"pivot">(stop_grad(own));
        const auto d = let<"d">(whole - pivot);
        const auto shift = let<"shift">(pivot - over_group(own));
        const auto squares = materialize(mean<"^nc">(d * d));
        const auto variance = over_group(squares + (shift * (shift + (2 * (own - pivot)))));
        const auto scale = let<"scale">(materialize(rsqrt(variance + epsilon)) * gains);
        return (d * scale) + ((shift * scale) + biases);
      },
      std::forward<X>(x), std::forward<Gain>(gain), std::forward<Bias>(bias));
}

}  // namespace nn
}  // namespace heddle
