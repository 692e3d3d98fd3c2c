// Mistakes that must not compile. Each is compiled without the others, and its line's comment holds
// the words of its error. `use` goes on with the result, as a program would. A long error is one
// that only the plan can find, so its trace may be over the limit on lines. Some errors would be
// long in bytes without care, and are held to a size.
#include <heddle/heddle.hpp>
#include <heddle/interop/reader.hpp>
#include <vector>

#include "support/repeated.hpp"

#ifdef __CUDACC__
#include <heddle/gpu.cuh>
#endif

namespace hd = heddle;
using namespace hd::literals;

template <class E>
void use(const E& e) {
  static_cast<void>(hd::eval(hd::cpu{}, hd::relu(e) * 2));
}

struct pixel {
  char red, green, blue;
};

void misused_views(float* p, const float* q) {
  const auto x = hd::view<"hw">(p, 4_c, 5_c);
  use(hd::view<"hh">(p, 2, 2));                                   // error: none may repeat
  use(hd::view<"hw">(p, 2));                                      // error: one extent for each axis
  use(hd::view<"hw">(p, hd::size(2, 2), hd::strides(2)));         // error: one stride for each axis
  use(hd::view<"w">(std::vector<float>(3), 3));                   // error: temporary container would dangle
  use(hd::empty<float, "w">(hd::cpu{}, 3) + 1);                   // error: temporary tensor would dangle
  use(hd::flip<"w">(hd::eval(hd::cpu{}, x)));                     // error: temporary tensor would dangle
  use(hd::view<"w">(reinterpret_cast<pixel*>(p), 3));             // under 4 KB error: such as uchar3, cast the pointer
  auto changing = x;
  changing = x + 1;                                               // under 4 KB error: write run(executor, assign(view
  auto growing = x + 1;
  growing = growing + 1;                                          // under 4 KB error: a variable of its own
  x(1) = 0;                                                       // error: one coordinate for each
  hd::run(hd::cpu{}, hd::assign(hd::view<"hw">(q, 4, 5), x));     // error: const elements cannot be written
  hd::run(hd::cpu{}, hd::accumulate(hd::view<"hw">(q, 4, 5), x)); // error: const elements cannot be written
  hd::run(hd::cpu{}, hd::assign(x + 1, x));                       // error: only a view or a tensor can be
  hd::run(hd::cpu{}, hd::assign(hd::view<"w">(p, 5), x));         // error: an axis that the output lacks
  hd::run(hd::cpu{}, hd::assign(hd::view<"hw">(p, 4, 6_c), x));   // error: different constant extents
  hd::run(hd::cpu{}, x + 1);                                      // error: give one or more statements
  hd::copy(hd::cpu{}, x, hd::view<"hw">(static_cast<int*>(nullptr), 4, 5));  // error: element types differ
}

void misused_axes(float* p) {
  const auto x = hd::view<"hw">(p, 4_c, 5_c);
  const auto row = hd::view<"w">(p, 6_c);
  use(x + row);                                              // error: different constant extents
  use(hd::where(x > 0, x, row));                             // error: different constant extents
  use(hd::narrow<"hc">(x, hd::size(2, 2)));                  // error: no such axis
  use(hd::narrow<"hh">(x, hd::size(2, 2)));                  // error: none may repeat
  use(hd::narrow<"h">(x, hd::start(1)));                     // error: give size
  use(hd::narrow<"h">(x, hd::size(2, 2)));                   // error: one value for each axis
  use(hd::narrow<"h">(x, hd::start(2_c), hd::size(3_c)));    // error: the window does not fit
  use(hd::select<"h">(x, 4_c));                              // error: outside the axis
  use(hd::sum<"c">(x));                                      // error: no such axis
  use(hd::softmax<"c">(x));                                  // error: no such axis
  use(hd::argmax<"c">(x));                                   // error: no such axis
  use(hd::var<"c">(x));                                      // error: no such axis
  use(hd::pad<"c">(x, hd::before(1)));                       // error: no such axis
  use(hd::pad<"h">(x, hd::size(1)));                         // under 4 KB error: pad: remove an option; it takes only before
  use(hd::permute<"w">(x));                                  // error: name every axis
  use(hd::rename<"h", "w">(x));                              // error: two axes would have one name
  use(hd::rename<"hw", "a">(x));                             // error: one new name for each
  use(hd::broadcast<"h">(x, hd::size(2)));                   // error: already has that axis
  use(hd::gather<"h">(x, hd::view<"i">(p, 2)));              // error: indices must be integers
  use(hd::split<"w", "ab">(row, hd::size(hd::rest, hd::rest)));  // error: only one size may be rest
  use(hd::split<"w", "ab">(row, hd::size(2_c, 2_c)));        // error: do not multiply
  use(hd::split<"w", "ah">(x, hd::size(1, 5)));              // error: already has the axis
  use(hd::merge<"w", "h">(x));                               // error: already has that axis
  use(hd::concat<"h">(x, row));                              // error: an operand lacks the axis
  use(hd::stack<"w">(row, row));                             // error: an operand already has the axis
  use(x & 1);                                                // error: bit operators take integers
}

void mistakes_inside_pipelines(float* p) {
  const auto x = hd::let<"x">(hd::view<"chw">(p, 3_c, 8_c, 8_c));
  const auto out = hd::view<"hw">(p, 2_c, 2_c);
  const auto rest = [&](const auto& y) {
    const auto part = hd::narrow<"hw">(hd::let<"y">(hd::conv(y, hd::sobel<"w">())), hd::size(4, 4));
    const auto z = hd::sum<"c">(hd::resize(hd::softmax<"c">(part), hd::size(2_c), hd::linear));
    hd::run(hd::cpu{}, hd::assign(out, hd::select<"c">(hd::grad<"x">(z, 1), 0)));
  };
  rest(hd::flip<"d">(x));                    // error: no such axis
  rest(hd::conv(x, hd::view<"c">(p, 3)));    // error: no tap axis
}

struct with_list {
  std::vector<float> list;
  HEDDLE_HOST_DEVICE float operator()(float x) const { return x; }
};

struct no_derivative {
  HEDDLE_HOST_DEVICE float operator()(float x) const { return x; }
};

void misused_names(float* p, int* q) {
  const auto x = hd::let<"x">(hd::view<"hw">(p, 4_c, 6_c));
  use(x + hd::let<"x">(x * 2));                              // under 4 KB error: with heddle::call
  use(hd::flip<"w">(hd::let<"x">(x * 2)));                   // under 4 KB error: with heddle::call
  *p = hd::extent<"w">(hd::let<"x">(x * 2));                 // under 4 KB error: with heddle::call
  use(hd::grad<"y">(x, 1));                                  // error: no value with this name
  use(hd::grad<"x">(x * 2));                                 // error: give dy, unless
  use(hd::grad<"x">(x, hd::view<"c">(p, 2)));                // error: dy has an axis that
  use(hd::grad<"i">(hd::let<"i">(hd::view<"w">(q, 2)), 1));  // error: the named value must be floating
  use(hd::grad<"x">(hd::map(no_derivative{}, x), 1));        // long error: supplies no derivative
  use(hd::map(with_list{}, x));                              // error: keep only numbers and pointers
  use(hd::map(no_derivative{}, x, x));                       // error: the functor cannot be called
  use(hd::saved(x * 2, x));                                  // error: the saved values are a view
  use(hd::saved(hd::view<"w">(p, 6), x));                    // error: must have the same axes
}

void past_the_limits(float* p) {
  using test::repeated;
  const auto x = hd::view<"w">(p, 4);
  const auto add = [](const auto& e) { return e + 1; };
  const auto twice = [](const auto& e) { return e + e; };
  const auto deep = repeated<48>(add, x);
  const auto large = repeated<11>(twice, x);
  hd::run(hd::cpu{}, hd::assign(x, deep));  // under 4 KB error: over 48 operators deep
  static_cast<void>(hd::explain(hd::cpu{}, hd::assign(x, deep)));  // under 4 KB error: over 48 operators deep
  *p = hd::workspace_bytes(hd::cpu{}, hd::assign(x, deep));        // under 4 KB error: over 48 operators deep
  *p = hd::eval(hd::cpu{}, deep).data()[0];                        // under 4 KB error: over 48 operators deep
  const std::vector deep_range(2, hd::assign(x, deep));
  const std::vector range(2, hd::assign(x, 1));
  hd::run(hd::cpu{}, deep_range);                   // under 4 KB error: over 48 operators deep
  hd::run(hd::cpu{}, range, hd::assign(x, deep));  // under 4 KB error: over 48 operators deep
  use(repeated<15>(add, deep) + 1);         // under 4 KB error: over 64 operators deep
  use(large + large);                       // under 4 KB error: over 4096 of them
}

void misused_sums(float* p, int* q) {
  const auto x = hd::view<"chw">(p, 2_c, 4_c, 6_c);
  const auto f = hd::view<"rs">(p, 2, 2);
  hd::reader(hd::conv(x, f))[0];                                    // error: needs a launch of its own
  use(hd::conv(x, hd::view<"hw">(p, 3, 3)));                        // error: the filter has no tap axis
  use(hd::conv(x, hd::view<"trs">(p, 1, 1, 1)));                    // error: the input lacks the axis
  use(hd::conv(x, hd::view<"krs">(p, 1, 1, 1)));                    // error: with k needs c too
  use(hd::conv(x, hd::view<"kcrs">(p, 1, 3_c, 1, 1)));              // error: different constant extents
  use(hd::conv(x, hd::view<"rs">(p, 5_c, 5_c)));                    // error: the window is larger
  use(hd::conv(x, f, hd::same, hd::full));                          // error: set the same thing
  use(hd::conv(x, f, hd::stride(0_c)));                             // error: a constant is too small
  use(hd::conv(x, f, hd::groups(2)));                               // error: needs a filter with k
  use(hd::conv_transpose(x, x));                                    // error: the filter has no tap axis
  use(hd::conv_transpose(x, f, hd::size(5), hd::output_padding(0)));  // error: give either size
  use(hd::conv_transpose(x, f, hd::same, hd::output_padding(0)));   // error: with same, give size
  use(hd::conv_filter_grad<"rs">(x, x));                            // error: give window
  use(hd::conv_table(x, hd::view<"kfs">(p, 1, 1, 1), hd::view<"k">(q, 1)));  // error: the planes have the axes
  use(hd::im2col(x));                                               // error: give window
  use(hd::col2im(x, hd::size(5)));                                  // error: the columns need taps
  use(hd::max_pool(hd::view<"c">(p, 4), hd::window(2)));            // error: has no axis d, h or w
  use(hd::scatter_add<"i">(x, hd::view<"w">(p, 6), hd::size(3)));   // error: indices must be integers
  use(hd::scatter_add<"h">(x, hd::view<"w">(q, 6), hd::size(3)));   // error: but the indices lack it
}

void misused_sequences(float* p, int* q) {
  const auto x = hd::view<"hw">(p, 4, 6);
  const auto levels = hd::view<"hw">(q, 4, 6);
  use(hd::histogram<"hw", "i">(x, hd::size(3)));        // error: it counts integers
  use(hd::histogram<"hw", "ij">(levels, hd::size(3)));  // error: name one axis for the bins
  use(hd::histogram<"w", "h">(levels, hd::size(3)));    // error: keeps an axis with the bins' name
  use(hd::histogram<"c", "i">(levels, hd::size(3)));    // error: no such axis
  use(hd::cumsum<"c">(x));                              // error: no such axis
  use(hd::sort<"hw">(x));                               // error: sort along one axis
  use(hd::sort<"c">(x));                                // error: no such axis
  use(hd::argsort<"">(x));                              // error: sort along one axis
  use(hd::argsort<"c">(x));                             // error: no such axis
}

void misused_volumes(float* p) {
  const auto x = hd::view<"dhw">(p, 2, 4, 6);
  const auto at = hd::view<"i">(p, 6);
  use(hd::sample(hd::select<"d">(x, 0), at, at, at, hd::linear));  // error: three coordinates need a volume
  use(hd::sample(x, at, at, at, hd::cubic));                       // error: a volume takes nearest or linear
  use(hd::sample(x, at, at, at));                                  // error: give a method
}

void misused_resampling(float* p) {
  const auto x = hd::view<"hw">(p, 4, 6);
  const auto row = hd::view<"w">(p, 6);
  use(hd::resize(row, hd::size(2, 2), hd::linear));             // error: no such axis
  use(hd::resize(x, hd::size(2)));                              // error: give a method
  use(hd::resize(x, hd::size(2), hd::antialias));               // error: give a method
  use(hd::resize(x, hd::size(2), hd::scale(2), hd::linear));    // error: give either size
  use(hd::resize(x, hd::size(2), hd::nearest, hd::antialias));  // error: do not apply to nearest
  use(hd::resize(x, hd::size(2), hd::linear, hd::round_up));    // error: a rounding applies only
  use(hd::sample(row, 0.5, 0.5, hd::linear));                   // error: the image needs the axes h and w
  use(hd::sample(x, row, row, hd::area));                       // error: give a method
  use(hd::warp_affine(x, x, hd::size(2), hd::linear));          // error: a matrix has the axes i and j
  use(hd::crop_resize(x, hd::view<"b">(p, 4), hd::linear));     // error: give the result's size
  use(hd::sample(x, row, row, hd::lanczos));                    // error: give a method
  use(hd::warp_perspective(x, x, hd::size(2), hd::linear));     // error: a matrix has the axes i and j
  const auto matrix = hd::view<"ij">(p, 3, 3);
  use(hd::warp_affine(x, matrix, hd::size(2), hd::edge));       // under 4 KB error: give a method
  use(hd::warp_perspective(x, matrix, hd::size(2)));            // under 4 KB error: give a method
  use(hd::crop_resize(x, hd::view<"b">(p, 4), hd::size(2)));    // under 4 KB error: give a method
}

void misused_crops(float* p) {
  const auto x = hd::view<"hw">(p, 4, 6);
  const auto box = hd::view<"b">(p, 4);
  const auto two = hd::size(2);
  const auto crop = hd::crop_resize(x, hd::let<"b">(box), two, hd::linear, hd::antialias);
  use(hd::crop_resize(box, box, two, hd::linear, hd::antialias));      // error: the image needs the axes h and w
  use(hd::crop_resize(x, box, two, hd::nearest, hd::antialias));       // error: antialias takes linear or cubic
  use(hd::crop_resize(x, box, two, hd::linear, hd::exclude_outside));  // error: exclude_outside needs antialias
  use(hd::crop_resize(x, hd::view<"wb">(p, 2, 4), two, hd::linear, hd::antialias));  // error: boxes cannot have the axis
  use(hd::grad<"b">(crop, 1));                                         // long error: the boxes have no gradient
}

void misused_colours_and_seeds(float* p, int* q) {
  const auto x = hd::view<"hw">(p, 4, 6);
  const auto colour = hd::taps<"c">(hd::size(2_c), {1, 2});
  use(hd::pad<"w">(x, hd::fill(x)));                      // error: give a number, or taps
  use(hd::pad<"w">(x, hd::fill(colour)));                 // error: has an axis that the result lacks
  use(hd::uniform<"w">(0.5, hd::size(4)));                // error: a seed is an integer
  use(hd::normal<"w">(hd::view<"n">(q, 2), hd::size(4)));  // error: a seed is an integer
}

void misused_filters() {
  use(hd::box<"hw">(hd::size(3_c)));                 // error: axes are among t, r and s
  use(hd::median<"w">(hd::iota<"w">(82_c)));         // error: 1 to 81 terms
  use(hd::sobel<"r">());                             // error: name the axis h or w
  use(hd::taps<"s">(hd::size(3_c), 1_c, 2_c));       // error: the number of constants
  use(hd::taps<"s">(hd::size(3_c), {1.0F, 2.0F}));   // error: the number of values
}

#ifdef __CUDACC__
struct host_only {
  float operator()(float x) const { return x; }
};

void misused_device(float* p) {
  const auto x = hd::view<"w">(p, 4);
  const auto on_device = hd::empty<float, "w">(hd::gpu{}, 4);
  *p = on_device(0);                                                  // nvcc error: the tensor is on the device
  use(hd::map([](float v) { return v; }, x));                         // nvcc error: give a struct whose call operator
  hd::run(hd::gpu{}, hd::assign(x, hd::map(host_only{}, x)));         // nvcc error: __host__ function
}
#endif
