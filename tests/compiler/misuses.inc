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
  hd::let<"y">(x) + hd::let<"y">(x * 2);              // error: two different values
}
