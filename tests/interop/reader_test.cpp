// Expressions that a user's own kernel or loop reads.
#include <heddle/interop/reader.hpp>

#include "../support/check.hpp"

namespace test {
namespace {

using oracle::array;

#ifdef __CUDACC__
template <class Reader>
__global__ void own_kernel(float* by_number, float* by_place, Reader source) {
  for (i64 i = threadIdx.x; i < source.size(); i += blockDim.x) {
    by_number[i] = source[i];
    by_place[i] = source(i / source.extent(1), i % source.extent(1));
  }
}
#endif

template <class Expression>
void check_read(const Expression& e, const array& expected, double tolerance = 0) {
  auto by_number = output<"hw">(expected.extent('h'), expected.extent('w'));
  auto by_place = output<"hw">(expected.extent('h'), expected.extent('w'));
  by_number.poison(expected);
  by_place.poison(expected);
  const auto source = hd::reader(hd::permute<"hw">(e));
  static_assert(std::is_trivially_copyable_v<decltype(source)>);
#ifdef __CUDACC__
  own_kernel<<<1, 64>>>(by_number.view.data(), by_place.view.data(), source);
#else
  for (i64 i = 0; i < source.size(); ++i) {
    by_number.view.data()[i] = static_cast<float>(source[i]);
    by_place.view.data()[i] =
        static_cast<float>(source(i / source.extent(1), i % source.extent(1)));
  }
#endif
  by_number.require(expected, tolerance);
  by_place.require(expected, tolerance);
}

TEST_CASE("reader: index maps, windows, names and a gradient") {
  for (const auto& [h, w] : {std::pair{1, 1}, {5, 37}}) {
    const auto x = input<"wh", u8>(w, h);
    const array& v = x.values();
    check_read(x.view, v);
    check_read(hd::pad<"hw">(x.view, hd::before(2, 1), hd::after(0, 3)),
               oracle::pad(v, "hw", {2, 1}, {0, 3}));
    check_read(hd::resize(x.view, hd::scale(2_c), hd::nearest), oracle::rescale(v, "hw", {2}));
    check_read(hd::resize(x.view, hd::scale(3, 2), hd::linear),
               oracle::interpolate(v, "hw", {3, 2}, {1}, {}), 1e-5);
    check_read(hd::gather<"w">(x.view, w - 1 - hd::iota<"w">(w)), oracle::flip(v, "w"));

    const auto named = hd::let<"x">(hd::cast<float>(x.view));
    check_read(hd::grad<"x">(named * named, 1), v * 2);
  }
}

TEST_CASE("reader: a scalar, and more than 2^31 elements") {
  CHECK(hd::reader(hd::sum(hd::iota<"w">(4_c)))() == 6);
  constexpr i64 side = 100'000;
  const auto numbers = hd::reader((hd::iota<"h">(side) * side) + hd::iota<"w">(side));
  CHECK(numbers.size() == side * side);
  CHECK(numbers[9'876'543'210] == 9'876'543'210);
}

}  // namespace
}  // namespace test
