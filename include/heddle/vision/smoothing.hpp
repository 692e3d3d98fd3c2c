// Blurs, pyramids, and filters that keep edges. Borders are OpenCV's defaults.
#pragma once

#include <heddle/vision/pixels.hpp>
#include <heddle/vision/rough.hpp>
#include <numbers>

namespace heddle {
namespace detail {

/// OpenCV's taps for the sides 1 to 9 without a sigma, in 256ths. Those of side 2n + 1 start at
/// n^2.
inline constexpr std::array<double, 25> tabled_bells{256, 64, 128, 64, 16, 64, 96, 64, 16,
                                                     8,   28, 56,  72, 56, 28, 8,  4,  13,
                                                     30,  51, 60,  51, 30, 13, 4};
inline constexpr index largest_tabled_bell = 9;

constexpr double default_sigma(index side) { return (0.15 * static_cast<double>(side)) + 0.35; }

/// The taps "r" of a Gaussian whose sigma follows from its side.
template <class T, index Side>
auto default_bell(constant<Side> side) {
  if constexpr (Side > largest_tabled_bell || Side < 1) {
    return gaussian<"r", T>(size(side), default_sigma(Side));
  } else {
    std::array<double, Side> values{};
    for (index i = 0; i < Side; ++i) values[i] = tabled_bells[((Side / 2) * (Side / 2)) + i] / 256;
    return taps<"r">(size(side), values);
  }
}

template <class T>
auto default_bell(index side) {
  const auto place = iota<"r">(side) + ((side / 2) * (side / 2));
  return where(side > largest_tabled_bell, gaussian<"r", T>(size(side), default_sigma(side)),
               gather<"i">(taps<"i">(size(25_c), tabled_bells), place, edge) * (1.0 / 256));
}

template <class Line>
auto squared_filter(const Line& line) {
  return line * rename<"r", "s">(line);
}

/// A `float` has too few digits for a variance that is taken from the squares of 16-bit levels.
template <class X>
auto for_squares(const X& x) {
  using level = typename X::value_type;
  if constexpr (std::is_integral_v<level> && sizeof(level) > 1) {
    return cast<double>(x);
  } else {
    return as_floating(x);
  }
}

/// The sum of `f(plane)` over a constant number of channels, if there are any. A window under a
/// `sum` over its channels would not be read from a tile.
template <class X, class F>
auto over_planes(const X& x, const F& f) {
  if constexpr (has_axis<X, 'c'>) {
    return [&]<index... C>(std::integer_sequence<index, C...>) {
      return (... + f(select<"c">(x, constant<C>{})));
    }(std::make_integer_sequence<index, bounded<index>(decltype(extent<"c">(x))::value, 1, 4)>{});
  } else {
    return f(x);
  }
}

/// A term whose weight is 0 unless it is `inside`. Only a pixel that is not finite can get past
/// that, so an image of integers needs no choice.
template <class Image, class Inside, class Term>
auto term_inside([[maybe_unused]] const Inside& inside, const Term& term) {
  if constexpr (std::is_integral_v<typename std::remove_cvref_t<Image>::value_type>) {
    return term;
  } else {
    return where(inside, term, 0);
  }
}

/// Folds of a window share a launch only if they have the same axes.
template <class X, class Image>
auto for_each_channel(const X& x, const Image& image) {
  if constexpr (has_axis<Image, 'c'>) {
    return permute_as(broadcast<"c">(x, size(extent<"c">(image))), image);
  } else {
    return x;
  }
}

/// `filter(x)` with a constant number of channels, which `over_planes` needs.
template <class X, class Filter>
auto with_few_channels(const char* operation, const X& x, const Filter& filter) {
  if constexpr (has_axis<X, 'c'>) {
    const auto count = extent<"c">(x);
    if (count > 4) fail(operation, "the image has ", count, " channels, but the most allowed is 4");
    if constexpr (!fixed<decltype(count)>) {
      return narrow_as<"c">(filter(narrow<"c">(pad<"c">(x, after(4_c)), size(4_c))), x);
    } else {
      return filter(x);
    }
  } else {
    return filter(x);
  }
}

}  // namespace detail

namespace vision {

template <detail::shaped X, detail::integer Side>
auto gaussian_blur(X&& image, Side side, double sigma) {
  detail::require_pixels("vision::gaussian_blur", image);
  detail::require_odd("vision::gaussian_blur", "the side", side);
  detail::require_positive("vision::gaussian_blur", "sigma", sigma);
  return conv(std::forward<X>(image), gaussian<"rs", detail::weight_for<X>>(size(side), sigma),
              same, reflect);
}

/// With the taps that OpenCV takes for a sigma of 0.
template <detail::shaped X, detail::integer Side>
auto gaussian_blur(X&& image, Side side) {
  detail::require_pixels("vision::gaussian_blur", image);
  detail::require_odd("vision::gaussian_blur", "the side", side);
  return conv(std::forward<X>(image),
              detail::squared_filter(detail::default_bell<detail::weight_for<X>>(side)), same,
              reflect);
}

/// Half the size, rounded up.
template <detail::shaped X>
auto pyramid_down(X&& image) {
  detail::require_pixels("vision::pyramid_down", image);
  return conv(std::forward<X>(image), detail::squared_filter(detail::default_bell<float>(5_c)),
              stride(2_c), padding(2_c), reflect);
}

/// Twice the size. Linear interpolation is one half of the five-tap filter, and three taps are the
/// other.
template <detail::shaped X>
auto pyramid_up(X&& image) {
  detail::require_pixels("vision::pyramid_up", image);
  return gaussian_blur(resize(std::forward<X>(image), scale(2_c), linear, asymmetric), 3_c);
}

/// `side` is a constant, up to 9.
template <detail::shaped X, std::int64_t Side>
auto median_blur(X&& image, constant<Side> side) {
  detail::require_pixels("vision::median_blur", image);
  static_assert(Side % 2 == 1, "heddle::vision::median_blur: the side must be odd");
  return median<"rs">(im2col(std::forward<X>(image), window(side), same, edge));
}

/// A mean over a disc, in which pixels count less as they are further away, and as their colours
/// differ: by the sum of the distances of up to four channels.
template <detail::shaped X, detail::integer Side>
auto bilateral(X&& image, Side diameter, double sigma_colour, double sigma_space) {
  detail::require_pixels("vision::bilateral", image);
  detail::require_odd("vision::bilateral", "the diameter", diameter);
  detail::require_positive("vision::bilateral", "sigma_colour", sigma_colour);
  detail::require_positive("vision::bilateral", "sigma_space", sigma_space);
  const auto falloff = [](double sigma) { return -0.5 * std::numbers::log2e / (sigma * sigma); };
  const auto filter = [&](const auto& x) {
    const auto radius = detail::compiled_in(diameter / 2_c);
    const auto [r, s] = std::pair(iota<"r">(diameter) - radius, iota<"s">(diameter) - radius);
    const auto away = let<"away">((r * r) + (s * s));
    const auto around = [&](const auto& v) {
      return detail::as_floating(im2col(v, window(diameter), same, reflect));
    };
    const auto d =
        let<"d">(detail::over_planes(x, [&](const auto& v) { return abs(around(v) - v); }));
    const auto inside = away <= radius * radius;
    constexpr double vanishing = -1e4;  // its `exp2` is 0
    const auto nearness = where(inside, away * falloff(sigma_space), vanishing);
    const auto weight =
        let<"weight">(detail::rough_exp2((d * d * falloff(sigma_colour)) + nearness));
    return sum<"rs">(detail::term_inside<X>(inside, around(x) * weight)) /
           sum<"rs">(detail::for_each_channel(detail::term_inside<X>(inside, weight), x));
  };
  return call(
      [&](const auto& x) { return detail::with_few_channels("vision::bilateral", x, filter); },
      std::forward<X>(image));
}

/// He, Sun and Tang's filter: in each window of 2 * radius + 1 pixels a side, the image is fitted
/// as a linear function of the guide. A guide with channels guides each of the image's alone.
template <detail::shaped X, detail::shaped Guide, detail::integer Radius>
auto guided_filter(X&& image, Guide&& guide, Radius radius, double epsilon) {
  detail::require_pixels("vision::guided_filter", image);
  detail::require_least("vision::guided_filter", "the radius", radius, 0);
  detail::require_positive("vision::guided_filter", "epsilon", epsilon);
  const auto side = (2_c * radius) + 1_c;
  const double share = 1 / (static_cast<double>(side) * static_cast<double>(side));
  const auto local = [&](const auto& v) { return conv(v, box(size(side))) * share; };
  // The means of a mirrored image are mirrored too, so one wide border serves both rounds.
  const auto widened = [&](const auto& v) {
    return detail::for_squares(pad<"hw">(v, before(2_c * radius), after(2_c * radius), symmetric));
  };
  return call(
      [&](const auto& x, const auto& g) {
        const auto p = let<"p">(widened(x));
        const auto i = let<"i">(widened(g));
        const auto mi = let<"mi">(local(i));
        const auto mp = let<"mp">(local(p));
        const auto a = let<"a">((local(p * i) - (mp * mi)) / (local(i * i) - (mi * mi) + epsilon));
        return (local(a) * g) + local(mp - (a * mi));
      },
      std::forward<X>(image), std::forward<Guide>(guide));
}

}  // namespace vision
}  // namespace heddle
