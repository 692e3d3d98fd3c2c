// Sliding windows whose every option is a run-time value, so that one statement type covers them
// all.
#pragma once

#include <heddle/heddle.hpp>
#include <ostream>
#include <vector>

#include "oracle.hpp"

namespace test {

struct geometry {
  int height;
  int width;
  int rows;  // of taps
  int columns;
  oracle::list stride = {1, 1};
  oracle::list dilation = {1, 1};
  oracle::list before = {0, 0};
  oracle::list after = {0, 0};

  oracle::shape taps() const { return {"rs", {rows, columns}}; }
  oracle::window window() const {
    return {stride, dilation, oracle::padding::given, before, after};
  }

  auto stride_option() const { return heddle::stride(stride[0], stride[1]); }
  auto dilation_option() const { return heddle::dilation(dilation[0], dilation[1]); }
  auto padding_option() const {
    return heddle::padding(heddle::before(before[0], before[1]), heddle::after(after[0], after[1]));
  }

  friend std::ostream& operator<<(std::ostream& text, const geometry& g) {
    return text << g.height << 'x' << g.width << " under " << g.rows << 'x' << g.columns
                << ", stride " << g.stride[0] << 'x' << g.stride[1] << ", dilation "
                << g.dilation[0] << 'x' << g.dilation[1];
  }
};

// Small cases in which h and w always differ in something.
inline std::vector<geometry> assorted_windows() {
  return {
      {1, 1, 1, 1},
      {4, 7, 4, 7},  // a single output
      {6, 19, 3, 2},
      {1, 2, 3, 5, {1, 1}, {1, 1}, {1, 2}, {1, 2}},  // an image smaller than the window
      {5, 9, 2, 3, {1, 1}, {1, 1}, {0, 5}, {4, 1}},  // outputs that see only padding
      {11, 11, 3, 3, {2, 2}, {2, 2}},
      {8, 21, 3, 4, {1, 2}, {2, 1}, {1, 0}, {2, 3}},
      {12, 20, 3, 3, {3, 2}, {2, 3}, {2, 1}, {0, 1}},  // strides coprime to the dilations
      {13, 26, 2, 3, {2, 4}, {4, 6}, {3, 2}, {1, 5}},  // and with a common factor
      {10, 23, 2, 2, {4, 5}},                          // pixels that no window covers
      {8, 12, 4, 4, {4, 4}},
      {9, 14, 1, 1, {2, 3}, {5, 7}},
  };
}

}  // namespace test
