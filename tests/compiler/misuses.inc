// Mistakes that must not compile. Each line's comment holds the words of its error.
#include <heddle/heddle.hpp>
#include <vector>

namespace hd = heddle;
using namespace hd::literals;

void misuses(float* p) {
  const auto x = hd::view<"hw">(p, 4_c, 5_c);
  hd::view<"hh">(p, 2, 2);                            // error: none may repeat
  hd::view<"w">(std::vector<float>(3), 3);            // error: a temporary container would dangle
  hd::empty<float, "w">(hd::cpu{}, 3) + 1;            // error: a temporary tensor would dangle
  x + hd::view<"w">(p, 6_c);                          // error: different constant extents
  hd::narrow<"h">(x, hd::start(2_c), hd::size(3_c));  // error: the window does not fit
  hd::permute<"w">(x);                                // error: name every axis
  hd::gather<"h">(x, hd::view<"i">(p, 2));            // error: indices must be integers
  hd::conv(x, hd::view<"rs">(p, 5_c, 5_c));           // error: the window is larger
  hd::conv(x, hd::view<"s">(p, 2), hd::same, hd::full);  // error: set the same thing
  hd::let<"y">(x) + hd::let<"y">(x * 2);                 // error: two different values
}

struct no_derivative {
  float operator()(float x) const { return x; }
};

void misused_gradients(float* p, int* q) {
  const auto x = hd::let<"x">(hd::view<"hw">(p, 4_c, 6_c));
  hd::grad<"y">(x, 1);                    // error: no value with this name
  hd::grad<"x">(x * 2);                   // error: give dy, unless
  hd::grad<"x">(x, hd::view<"c">(p, 2));  // error: dy has an axis that the expression lacks
  hd::grad<"i">(hd::let<"i">(hd::view<"w">(q, 2)), 1);  // error: the named value must be floating
  hd::saved(x * 2, x);                                  // error: the saved values are a view
  hd::saved(hd::view<"w">(p, 6), x);                    // error: must have the same axes
  const auto y = hd::map(no_derivative{}, x);
  hd::eval(hd::cpu{}, hd::grad<"x">(y, 1));  // error: supplies no derivative
}

void misused_sums(float* p, int* q) {
  const auto x = hd::view<"chw">(p, 2_c, 4_c, 6_c);
  const auto f = hd::view<"rs">(p, 2, 2);
  hd::scatter_add<"i">(x, hd::view<"w">(p, 6), hd::size(3));  // error: scatter_add: indices must be
  hd::scatter_add<"h">(x, hd::view<"w">(q, 6), hd::size(3));  // error: but the indices lack it
  hd::split<"w", "ab">(x, hd::size(hd::rest, hd::rest));      // error: only one size may be rest
  hd::split<"w", "ab">(x, hd::size(2_c, 2_c));                // error: do not multiply
  hd::split<"w", "ah">(x, hd::size(2, 3));                    // error: already has the axis
  hd::merge<"hw", "c">(x);                                    // error: already has that axis
  hd::conv(x, f, hd::groups(2));                              // error: needs a filter with k
  hd::conv_transpose(x, f, hd::size(5), hd::output_padding(0));  // error: give either size
  hd::conv_transpose(x, f, hd::same, hd::output_padding(0));     // error: with same, give size
  hd::conv_filter_grad<"rs">(x, x);                              // error: give window
  const auto table = hd::view<"kfs">(p, 1, 1, 1);
  hd::conv_table(x, table, hd::view<"k">(q, 1));  // error: the planes have the axes
}

void misused_resampling(float* p) {
  const auto x = hd::view<"hw">(p, 4, 6);
  const auto row = hd::view<"w">(p, 6);
  hd::resize(x, hd::size(2), hd::nearest, hd::antialias);  // error: do not apply to nearest
  hd::resize(x, hd::size(2), hd::linear, hd::round_up);    // error: resize: a rounding applies only
  hd::sample(row, 0.5, 0.5, hd::linear);                   // error: the image needs the axes h and w
  hd::sample(x, row, row, hd::area);                       // error: sample: give a method
  hd::warp_affine(x, x, hd::size(2), hd::linear);          // error: a matrix has the axes i and j
  hd::crop_resize(x, hd::view<"b">(p, 4), hd::linear);     // error: give the result's size
  hd::max_pool(hd::view<"c">(p, 4), hd::window(2));        // error: has no axis d, h or w
  hd::concat<"h">(x, row);                                 // error: an operand lacks the axis
  hd::stack<"w">(row, row);                                // error: an operand already has the axis
}

void misused_filters() {
  hd::gaussian(hd::size(5), 1);                // error: size is a constant
  hd::box<"hw">(hd::size(3_c));                // error: axes are among t, r and s
  hd::sobel<"r">();                            // error: name the axis h or w
  hd::taps<"s">(hd::size(3_c), 1_c, 2_c);      // error: the number of constants
}
