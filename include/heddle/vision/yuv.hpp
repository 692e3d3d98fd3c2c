// Video frames: YUV, and its forms NV12 and I420, whose chroma has half the rows and columns.
// Levels go from 0 to 255, whatever the element type.
#pragma once

#include <heddle/vision/pixels.hpp>

namespace heddle {
namespace vision {

struct yuv_standard {
  double red;  // the weights in the luma
  double blue;
  bool full_range;  // else the luma goes from 16 to 235, and the chroma from 16 to 240
};

inline constexpr yuv_standard bt601{0.299, 0.114, false};
inline constexpr yuv_standard bt601_full{0.299, 0.114, true};
inline constexpr yuv_standard bt709{0.2126, 0.0722, false};
inline constexpr yuv_standard bt709_full{0.2126, 0.0722, true};

/// The planes of a frame. `chroma` has U and V along c.
template <class Luma, class Chroma>
struct nv12 {
  Luma luma;
  Chroma chroma;
};

template <class Luma, class U, class V>
struct i420 {
  Luma luma;
  U u;
  V v;
};

}  // namespace vision

namespace detail {

struct yuv_coding {
  double red, green, blue;
  double black, luma_gain;
  double u_gain, v_gain;  // of blue less luma, and of red less luma

  explicit yuv_coding(vision::yuv_standard s)
      : red(s.red),
        green(1 - s.red - s.blue),
        blue(s.blue),
        black(s.full_range ? 0 : 16),
        luma_gain(s.full_range ? 1 : 219.0 / 255),
        u_gain((s.full_range ? 1 : 224.0 / 255) / (2 - (2 * s.blue))),
        v_gain((s.full_range ? 1 : 224.0 / 255) / (2 - (2 * s.red))) {}

  /// What a level of U adds to red, green and blue.
  [[nodiscard]] std::array<double, 3> of_u() const {
    return {0, -blue / green / u_gain, 1 / u_gain};
  }
  [[nodiscard]] std::array<double, 3> of_v() const {
    return {1 / v_gain, -red / green / v_gain, 0};
  }
};

/// Each chroma sample at all of its two by two pixels.
template <class Plane, class Luma>
auto chroma_at_pixels(const char* operation, Plane&& plane, const Luma& luma) {
  require_extent<'h'>(operation, "the chroma", plane, (extent<"h">(luma) + 1) / 2);
  require_extent<'w'>(operation, "the chroma", plane, (extent<"w">(luma) + 1) / 2);
  return narrow_as<"hw">(resize(std::forward<Plane>(plane), scale(2_c), nearest), luma);
}

template <class Luma, class... Colours>
auto with_colours(Luma&& luma, const yuv_coding& k, const Colours&... colours) {
  const auto grey = (std::forward<Luma>(luma) - k.black) * (1 / k.luma_gain);
  return clamp(permute_as((grey + ... + colours), grey), 0_c, 255_c);
}

/// The chroma has U and V along u.
template <class Luma, class Chroma>
auto decoded(Luma&& luma, Chroma&& chroma, vision::yuv_standard standard) {
  const yuv_coding k(standard);
  const auto [u, v] = std::pair(k.of_u(), k.of_v());
  const auto matrix = taps<"cu">(size(3_c, 2_c), {u[0], v[0], u[1], v[1], u[2], v[2]});
  return with_colours(std::forward<Luma>(luma), k,
                      sum<"u">((std::forward<Chroma>(chroma) - 128) * matrix));
}

template <class Chroma>
decltype(auto) paired_along_u(const char* operation, Chroma&& chroma) {
  constexpr char pair = has_axis<Chroma, 'u'> ? 'u' : 'c';
  require_extent<pair>(operation, "the chroma", chroma, 2);
  if constexpr (pair == 'u') {
    return std::forward<Chroma>(chroma);
  } else {
    return rename<"c", "u">(std::forward<Chroma>(chroma));
  }
}

/// For the pairs of so many pixels: 1, or 2 for a last one that is only half there.
template <class Pairs>
auto edge_gain(const Pairs& pairs, index pixels) {
  return where(pairs < static_cast<int>(pixels / 2), 1.0F, 2.0F);
}

template <class X>
auto encoded(const char* operation, X&& rgb, vision::yuv_standard standard) {
  require_pixels(operation, rgb);
  require_extent<'c'>(operation, "the image", rgb, 3);
  const yuv_coding k(standard);
  const auto matrix = taps<"Cc">(
      size(2_c, 3_c), {-k.red * k.u_gain, -k.green * k.u_gain, (1 - k.blue) * k.u_gain,  //
                       (1 - k.red) * k.v_gain, -k.green * k.v_gain, -k.blue * k.v_gain});
  const auto weights =
      per_channel(k.red * k.luma_gain, k.green * k.luma_gain, k.blue * k.luma_gain);
  const auto luma = sum<"c">(rgb * weights) + k.black;
  // Quarters and a gain at the edge are exact, and cheaper than a count of each block's pixels.
  const auto quarters =
      avg_pool(std::forward<X>(rgb), window(2_c), stride(2_c), same, count_padding);
  const auto gain =
      edge_gain(iota<"h">(static_cast<int>(extent<"h">(quarters))), extent<"h">(luma)) *
      edge_gain(iota<"w">(static_cast<int>(extent<"w">(quarters))), extent<"w">(luma));
  const auto means = sum<"c">(quarters * matrix) * gain;
  const auto chroma = permute_as(rename<"C", "c">(means) + 128, luma);
  return vision::nv12<std::remove_const_t<decltype(luma)>, std::remove_const_t<decltype(chroma)>>{
      luma, chroma};
}

}  // namespace detail

namespace vision {

/// For planes of one size; `chroma` has U and V along u, or else along c. The result is clipped,
/// and has c last.
template <detail::shaped Luma, detail::shaped Chroma>
auto yuv_to_rgb(Luma&& luma, Chroma&& chroma, yuv_standard standard) {
  return detail::decoded(std::forward<Luma>(luma),
                         detail::paired_along_u("vision::yuv_to_rgb", std::forward<Chroma>(chroma)),
                         standard);
}

template <detail::shaped Luma, detail::shaped Chroma>
auto nv12_to_rgb(Luma&& luma, Chroma&& chroma, yuv_standard standard) {
  const char* const name = "vision::nv12_to_rgb";
  const auto whole = detail::chroma_at_pixels(
      name, detail::paired_along_u(name, std::forward<Chroma>(chroma)), luma);
  return detail::decoded(std::forward<Luma>(luma), whole, standard);
}

template <detail::shaped Luma, detail::shaped U, detail::shaped V>
auto i420_to_rgb(Luma&& luma, U&& u, V&& v, yuv_standard standard) {
  const char* const name = "vision::i420_to_rgb";
  const detail::yuv_coding k(standard);
  const auto whole_u = detail::chroma_at_pixels(name, std::forward<U>(u), luma);
  const auto whole_v = detail::chroma_at_pixels(name, std::forward<V>(v), luma);
  return detail::with_colours(std::forward<Luma>(luma), k,
                              (whole_u - 128) * taps<"c">(size(3_c), k.of_u()),
                              (whole_v - 128) * taps<"c">(size(3_c), k.of_v()));
}

/// The chroma is that of the mean of two by two pixels, or of those that an odd edge has.
template <detail::shaped X>
auto rgb_to_nv12(X&& rgb, yuv_standard standard) {
  return detail::encoded("vision::rgb_to_nv12", std::forward<X>(rgb), standard);
}

template <detail::shaped X>
auto rgb_to_i420(X&& rgb, yuv_standard standard) {
  auto planes = detail::encoded("vision::rgb_to_i420", std::forward<X>(rgb), standard);
  auto u = select<"c">(planes.chroma, 0_c);
  auto v = select<"c">(planes.chroma, 1_c);
  return i420<decltype(planes.luma), decltype(u), decltype(v)>{planes.luma, u, v};
}

}  // namespace vision
}  // namespace heddle
