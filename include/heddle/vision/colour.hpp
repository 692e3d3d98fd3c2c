// Grey, HSV, Lab and lookup tables of colours. The channels are RGB: `flip<"c">` makes that of BGR.
#pragma once

#include <heddle/vision/pixels.hpp>
#include <heddle/vision/rough.hpp>

namespace heddle {
namespace detail {

/// a / b, or 0 where b is 0, as a is then. For unsigned pixels b is whole and its square safe, and
/// this takes half the instructions of a division. Its last bit may be off, so a part is held to 1.
template <class Pixel, bool IsPart = false, class A, class B>
auto share_of(const A& a, const B& b) {
  if constexpr (!std::is_unsigned_v<Pixel> || sizeof(Pixel) > 2) {
    return where(b == 0, 0, a / b);
  } else if constexpr (IsPart) {
    return minimum(share_of<Pixel>(a, b), 1);
  } else {
    return a * rsqrt(maximum(b * b, 1));
  }
}

constexpr double hue_turn(vision::levels range) { return range == vision::eight_bit ? 180 : 360; }

/// What Lab's L is multiplied by, and what is added to its a and b.
constexpr std::pair<double, double> lab_coding(vision::levels range) {
  return range == vision::eight_bit ? std::pair{2.55, 128.0} : std::pair{1.0, 0.0};
}

/// The white of D65 has a Y of 1.
inline constexpr double white_x = 0.950456;
inline constexpr double white_z = 1.088754;

/// Below this, Lab's cube root goes on as a straight line.
inline constexpr double lab_knee = 6.0 / 29;
inline constexpr double lab_slope = 3 * lab_knee * lab_knee;

}  // namespace detail

namespace vision {

/// BT.601's luma. The result lacks the axis c.
template <detail::shaped X>
auto rgb_to_grey(X&& rgb) {
  detail::require_extent<'c'>("vision::rgb_to_grey", "the image", rgb, 3);
  return sum<"c">(std::forward<X>(rgb) * detail::per_channel(0.299, 0.587, 0.114));
}

/// A turn of the hue is 180 with `eight_bit`, and 360 with `unit`.
template <detail::shaped X>
auto rgb_to_hsv(X&& rgb, levels range) {
  using pixel = std::remove_const_t<typename std::remove_cvref_t<X>::value_type>;
  const double turn = detail::hue_turn(range);
  // A hue that a store would round up to a whole turn stays just below 0, a tie too.
  const double least = range == eight_bit ? -0.501 : 0;
  return detail::recoloured("vision::rgb_to_hsv", std::forward<X>(rgb), [&](const auto& x) {
    const auto channel = [&](auto c) { return detail::as_floating(select<"c">(x, c)); };
    const auto r = let<"r">(channel(0_c));
    const auto g = let<"g">(channel(1_c));
    const auto b = let<"b">(channel(2_c));
    const auto v = let<"v">(maximum(maximum(r, g), b));
    const auto d = let<"d">(v - minimum(minimum(r, g), b));
    const auto arc = where(v == r, g - b, where(v == g, b - r + (2 * d), r - g + (4 * d)));
    const auto hue = let<"hue">(detail::share_of<pixel>(arc, d) * (turn / 6));
    const auto saturation = detail::share_of<pixel, true>(d, v) * detail::white_in(range);
    const auto c = iota<"c">(3_c);
    return where(c == 0, where(hue < least, hue + turn, hue), where(c == 1, saturation, v));
  });
}

template <detail::shaped X>
auto hsv_to_rgb(X&& hsv, levels range) {
  return detail::recoloured("vision::hsv_to_rgb", std::forward<X>(hsv), [&](const auto& x) {
    // In turns from each primary. It is full up to a sixth away, and least from a third on.
    const auto past = let<"past">((select<"c">(x, 0_c) * (1 / detail::hue_turn(range))) -
                                  detail::per_channel(0, 1.0 / 3, 2.0 / 3));
    const auto fading = clamp((6 * abs(past - round(past))) - 1, 0, 1);
    const auto saturation = select<"c">(x, 1_c) * (1 / detail::white_in(range));
    return select<"c">(x, 2_c) * (1 - (saturation * fading));
  });
}

/// CIE Lab of sRGB. With `unit`, L goes to 100. With `eight_bit` it goes to 255, and a and b have
/// 128 added.
template <detail::shaped X>
auto rgb_to_lab(X&& rgb, levels range) {
  using namespace detail;
  const auto coding = lab_coding(range);
  return recoloured("vision::rgb_to_lab", std::forward<X>(rgb), [&](const auto& x) {
    const auto v = let<"v">(x * (1 / white_in(range)));
    const auto light =
        where(v <= 0.04045, v * (1 / 12.92), rough_power((v + 0.055) * (1 / 1.055), 2.4));
    const auto t =
        let<"t">(mixed(light, {0.412453 / white_x, 0.357580 / white_x, 0.180423 / white_x,  //
                               0.212671, 0.715160, 0.072169,                                //
                               0.019334 / white_z, 0.119193 / white_z, 0.950227 / white_z}));
    const auto f = where(t > lab_knee * lab_knee * lab_knee, rough_power(t, 1.0 / 3),
                         (t * (1 / lab_slope)) + (4.0 / 29));
    return mixed(f, {0, 116 * coding.first, 0, 500, -500, 0, 0, 200, -200}) +
           per_channel(-16 * coding.first, coding.second, coding.second);
  });
}

/// A colour outside sRGB is clipped.
template <detail::shaped X>
auto lab_to_rgb(X&& lab, levels range) {
  using namespace detail;
  const auto coding = lab_coding(range);
  const double l = 1 / (116 * coding.first);
  return recoloured("vision::lab_to_rgb", std::forward<X>(lab), [&](const auto& x) {
    const auto f = let<"f">(mixed(x - per_channel(-16 * coding.first, coding.second, coding.second),
                                  {l, 1.0 / 500, 0, l, 0, 0, l, 0, -1.0 / 200}));
    const auto t = where(f > lab_knee, f * f * f, (f - (4.0 / 29)) * lab_slope);
    const auto light =
        let<"light">(clamp(mixed(t, {3.240479 * white_x, -1.537150, -0.498535 * white_z,  //
                                     -0.969256 * white_x, 1.875991, 0.041556 * white_z,   //
                                     0.055648 * white_x, -0.204043, 1.057311 * white_z}),
                           0, 1));
    return where(light <= 0.0031308, 12.92 * light, (1.055 * rough_power(light, 1 / 2.4)) - 0.055) *
           white_in(range);
  });
}

/// Each colour's entry in `table`, blended trilinearly. The table's d, h and w go from black to
/// full blue, green and red, as in a .cube file, and its c becomes the result's.
template <detail::shaped X, detail::shaped Table>
auto lut3d(X&& rgb, Table&& table, levels range) {
  detail::require_extent<'c'>("vision::lut3d", "the image", rgb, 3);
  return call(
      [&](const auto& x, const auto& t) {
        const auto place = [&](auto channel, double entries) {
          return select<"c">(x, channel) * ((entries - 1) / detail::white_in(range));
        };
        return permute_as(sample(t, place(2_c, extent<"d">(t)), place(1_c, extent<"h">(t)),
                                 place(0_c, extent<"w">(t)), linear, edge),
                          x);
      },
      std::forward<X>(rgb), std::forward<Table>(table));
}

}  // namespace vision
}  // namespace heddle
