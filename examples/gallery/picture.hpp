// The gallery's pictures in the executor's memory, and the steps that its exhibits share. Each new
// type of statement is one more kernel to compile, so these take whole pictures.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "../demo/image.hpp"
#include "../executor.hpp"

namespace gallery {

namespace hd = heddle;
using namespace hd::literals;

constexpr examples::executor device{};

// RGB from 0 to 1.
using picture = decltype(hd::empty<float, "chw">(device, 3_c, 0, 0));

int height(const auto& x) { return static_cast<int>(hd::extent<"h">(x)); }
int width(const auto& x) { return static_cast<int>(hd::extent<"w">(x)); }

// The value of an expression. One without `c` is grey.
picture drawn(const auto& x) {
  auto result = hd::empty<float, "chw">(device, 3_c, height(x), width(x));
  hd::run(device, hd::assign(result, x));
  return result;
}

// RGBA from 0 to 255, laid on white.
picture on_white(const auto& rgba) {
  const auto colour = hd::narrow<"c">(rgba, hd::size(3_c));
  return drawn(1 - (255 - colour) * hd::select<"c">(rgba, 3_c) * (1.0f / (255 * 255)));
}

inline picture uploaded(const demo::image& file) {
  auto rgba = hd::empty<std::uint8_t, "hwc">(device, file.height, file.width, 4_c);
  hd::copy(device, rgba, file.pixels);
  return on_white(rgba);
}

inline picture scaled(const picture& x, float gain, float offset = 0) {
  return drawn(gain * x + offset);
}

inline picture resized(const picture& x, int h, int w) {
  return drawn(hd::resize(x, hd::size(h, w), hd::area));
}

// The most of `x` whose sides are multiples of `step`.
inline auto trimmed(const picture& x, int step) {
  return hd::narrow<"hw">(x, hd::size(height(x) / step * step, width(x) / step * step));
}

// The extents of `x` when its longer side is brought to `side`.
struct fitted {
  fitted(const picture& x, std::int64_t side)
      : h(std::max(1, static_cast<int>(side * height(x) / std::max(height(x), width(x))))),
        w(std::max(1, static_cast<int>(side * width(x) / std::max(height(x), width(x))))) {}

  int h;
  int w;
};

// Square cells with white lines between them.
struct sheet {
  sheet(int rows, int columns, int side)
      : all(hd::empty<float, "chw">(device, 3_c, rows * (side + 2), columns * (side + 2))),
        side(side) {
    hd::run(device, hd::assign(all, 1));
  }

  // A view of the pixel h, w of the cell in the row y and the column x.
  auto cells() {
    const auto sizes = hd::size(hd::rest, side + 2);
    const auto framed = hd::split<"w", "xw">(hd::split<"h", "yh">(all.view(), sizes), sizes);
    return hd::narrow<"hw">(framed, hd::start(1), hd::size(side));
  }

  picture all;
  int side;
};

// The pictures from left to right on white, in 8 bits.
demo::image side_by_side(const std::same_as<picture> auto&... panels) {
  constexpr int gap = 8;
  const int h = std::max({height(panels)...});
  const int w = (... + (width(panels) + gap)) - gap;
  auto canvas = hd::empty<std::uint8_t, "hwc">(device, h, w, 3_c);
  hd::run(device, hd::assign(canvas, 255));
  int left = 0;
  for (const picture* panel : {&panels...}) {
    const auto size = hd::size(height(*panel), width(*panel));
    hd::run(device, hd::assign(hd::narrow<"hw">(canvas, hd::start(0, left), size), 255 * *panel));
    left += width(*panel) + gap;
  }
  demo::image result{h, w, 3, std::vector<std::uint8_t>(canvas.size())};
  hd::copy(device, result.pixels, canvas);
  return result;
}

}  // namespace gallery
