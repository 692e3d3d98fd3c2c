// Loads a block from a view, and stores one. Interleaved pixels are parted into lines on the way.
#pragma once

#include <heddle/cpu/loops.hpp>

namespace heddle::detail::on_cpu {

/// Where a block lies in a view, in elements.
struct block_place {
  index offset = 0;
  index step = 0;   // along a line
  index apart = 0;  // from a line to the next

  block_place(const block& b, const char* letters, const index* strides) {
    for (; *letters != '\0'; ++letters, ++strides) {
      offset += b.at(*letters) * *strides;
      if (*letters == b.along && b.count > 1) step = *strides;
      if (*letters == b.across && b.planes > 1) apart = *strides;
    }
  }

  /// Whether the block is one stretch of whole pixels, with their channels in either order.
  [[nodiscard]] bool has_pixels(const block& b) const {
    return (apart == 1 || apart == -1) && step == b.planes;
  }

  /// The line whose element comes first in such a pixel.
  [[nodiscard]] index lowest_plane(const block& b) const { return apart < 0 ? b.planes - 1 : 0; }
};

/// The offsets of pixels that are `step` apart, or with a `list` that.
struct pixel_offsets {
  index step;
  const index* list = nullptr;
};

template <int Planes, class T>
[[gnu::noinline]] void collect_pixels(const T* first, pixel_offsets offsets, index count,
                                      T* __restrict out) {
  for (index i = 0; i < count; ++i) {
    const index offset = offsets.list == nullptr ? i * offsets.step : offsets.list[i];
    std::memcpy(static_cast<void*>(out + (i * Planes)), first + offset, Planes * sizeof(T));
  }
}

/// Loads pixels whose planes are `apart`. If those are adjacent, a pixel moves as a whole.
template <class T>
void load_pixels(const block& b, const T* first, index apart, pixel_offsets offsets, T* out) {
  if (apart != 1 && apart != -1) {
    for (int k = 0; k < b.planes; ++k)
      collect_pixels<1>(first + (k * apart), offsets, b.count, out + (k * b.pitch()));
    return;
  }
  temporaries spare(b);
  T* const pixels = spare.take<T>();
  const index k = apart < 0 ? b.planes - 1 : 0;
  if (b.planes == 2) collect_pixels<2>(first - k, offsets, b.count, pixels);
  if (b.planes == 3) collect_pixels<3>(first - k, offsets, b.count, pixels);
  if (b.planes == 4) collect_pixels<4>(first - k, offsets, b.count, pixels);
  deinterleave(pixels, b.planes, b.count, out + (k * b.pitch()), apart * b.pitch());
}

/// Lines that are adjacent elements of the view stay where they are.
template <class T>
lines<T> load_block(const block& b, const T* data, block_place place, T* out) {
  const T* first = data + place.offset;
  if (place.step == 1 || b.count == 1) return {first, place.apart};
  temporaries spare(b);
  T* parted = out;
  // Pixels from right to left are parted from left to right, and their lines are then reversed.
  if (place.step == -b.planes && (place.apart == 1 || place.apart == -1)) {
    first += (b.count - 1) * place.step;
    place.step = b.planes;
    parted = spare.take<T>();
  }
  if (place.has_pixels(b)) {
    const index k = place.lowest_plane(b);
    deinterleave(first - k, b.planes, b.count, parted + (k * b.pitch()), place.apart * b.pitch());
    if (parted == out) return {out, b.pitch()};
    first = parted + b.count - 1;
    place.step = -1;
    place.apart = b.pitch();
  }
  if (place.apart == 1 || place.apart == -1) {
    load_pixels(b, first, place.apart, {place.step}, out);
  } else {
    take_lines(b, {first, place.apart}, place.step, out);
  }
  return {out, b.pitch()};
}

template <class T>
void store_block(block b, lines<T> x, T* data, block_place place) {
  T* const first = data + place.offset;
  if (place.has_pixels(b)) {
    const index k = place.lowest_plane(b);
    return interleave(x.data + (k * x.pitch), place.apart * x.pitch, b.planes, b.count, first - k);
  }
  for (int k = 0; k < b.planes; ++k) {
    const T* const from = x.data + (k * x.pitch);
    T* const to = first + (k * place.apart);
    if (place.step == 1) {
      // A view may be assigned to itself.
      std::memmove(static_cast<void*>(to), from, b.count * sizeof(T));
    } else {
      for (index i = 0; i < b.count; ++i) to[i * place.step] = from[i];
    }
  }
}

}  // namespace heddle::detail::on_cpu
