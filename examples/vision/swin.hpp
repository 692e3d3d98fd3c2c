// The shifted windows of a Swin transformer, and the way back.
#pragma once

#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// "nhwc" becomes "nyhxwc": the pixel h, w of the window y, x. Assign it to a view "nyxhwc".
template <class Tokens, class Side>
auto shifted_windows(const Tokens& tokens, Side side) {
  const auto shifted = hd::roll<"hw">(tokens, hd::shift(-(side / 2)));
  const auto sizes = hd::size(hd::rest, side);
  return hd::split<"w", "xw">(hd::split<"h", "yh">(shifted, sizes), sizes);
}

template <class Windows, class Side>
auto from_windows(const Windows& windows, Side side) {
  return hd::roll<"hw">(hd::merge<"xw", "w">(hd::merge<"yh", "h">(windows)), hd::shift(side / 2));
}

}  // namespace examples
