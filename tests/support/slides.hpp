// The geometry that the oracle's windowed operators share.
#pragma once

#include <vector>

#include "oracle.hpp"

namespace oracle {

inline int option(const list& values, std::size_t i) {
  return values.at(values.size() == 1 ? 0 : i);
}

// One tap axis sliding along one axis of the image.
struct slide {
  char tap;
  char axis;
  int extent;
  int stride;
  int dilation;
  int before;
  int outputs;
};

// The tap axes of `form`, in the order t, r, s.
shape taps_of(const shape& form);
char axis_under(char tap);
std::vector<slide> slides_of(const shape& image, const shape& taps, const window& options);

// Moves `at` from an output and a tap to the pixel under that tap. False if that is padding.
bool move_to_pixel(point& at, const std::vector<slide>& slides);

}  // namespace oracle
