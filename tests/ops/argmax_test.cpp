// argmax and argmin.
#include <cmath>
#include <type_traits>
#include <vector>

#include "../support/check.hpp"
#include "../support/oracle_composed.hpp"

namespace test {
namespace {

using oracle::infinity;
using oracle::nan;

static_assert(std::is_same_v<
              decltype(hd::argmin(hd::view<"w">(static_cast<f16*>(nullptr), 1)))::value_type, i32>);

// Row h holds a few of the values, at random places. So each value is the extreme of some row, and
// most extremes are tied.
oracle::array rows_of(const std::vector<double>& values, const buffer& picks) {
  return {picks.values().form(), [&](const oracle::point& at) {
            const auto choice = static_cast<std::size_t>(at['h'] + picks.values()[at]);
            return values[choice % values.size()];
          }};
}

// Neighbours in the list are as close as the type allows, where that is telling.
const std::vector<double> special_floats{-infinity, -3e38, -1.00000012, -1,       -1e-45, -0.0, 0,
                                         1e-45,     1,     1.00000012,  infinity, nan,    -nan};

TEST_CASE("argmax and argmin: the first of equals, NaN wins, and the zeros are equal") {
  for (const int width : {1, 2, 33, 700, 9001}) {
    for (const int variety : {0, 1, 2}) {
      auto x = input<"hw">(13, width);
      x.randomise(0, variety);
      x.store(rows_of(special_floats, x));
      check<"h", i32>(hd::argmax<"w">(x.view), oracle::argmax(x.values(), "w"));
      check<"h", i32>(hd::argmin<"w">(x.view), oracle::argmin(x.values(), "w"));
    }
  }
}

TEST_CASE("argmax: takes one reduction, and finds an extreme wherever it is") {
  auto x = input<"hw">(2, 70'001);
  x.store(oracle::apply(oracle::iota('w', 70'001) - (oracle::iota('h', 2) + 1) * 35'000,
                        [](double distance) { return -std::abs(distance); }));
  const oracle::array expected({"h", {2}}, {35'000, 70'000});
  check<"h", i32>(hd::argmax<"w">(x.view), expected);
  CHECK(plan_of<"h", i32>(hd::argmax<"w">(x.view), expected).steps.size() == 1);
}

// Over a few constant terms, so that one map tests both, and each in two places.
template <class T>
void check_type(const std::vector<double>& values) {
  auto x = input<"hw", T>(20 * static_cast<int>(values.size()), 3_c);
  x.randomise(0, 1);
  x.store(rows_of(values, x));
  check<"h", i32>(hd::argmax<"w">(x.view) * 3 + hd::argmin<"w">(x.view),
                  oracle::argmax(x.values(), "w") * 3 + oracle::argmin(x.values(), "w"));
}

TEST_CASE("argmax and argmin: tell neighbours apart in every kind of type") {
  check_type<i32>({INT32_MIN, INT32_MIN + 1, -1, 0, INT32_MAX - 1, INT32_MAX});
  check_type<u32>({0, 1, INT32_MAX, 0x1p31, UINT32_MAX - 1, UINT32_MAX});
  check_type<f16>({-infinity, -65504, -0.0, 0, 6e-8, infinity, nan});
  check_type<bf16>({-infinity, -1.0078125, -1, -0.0, 0, 1, 1.0078125, infinity, -nan});
  check_type<i16>({-32768, -32767, -1, 0, 32766, 32767});
  check_type<double>({-infinity, -1e300, -0.0, 0, 1, 1 + 0x1p-52, infinity, nan, -nan});
}

TEST_CASE("argmax: of halves finds the last of as many terms as a short key can number") {
  const auto check_last = [](auto count) {
    auto x = input<"hw", f16>(2, count);
    x.store(oracle::relu(oracle::iota('w', count) - (count - 2)) * (oracle::iota('h', 2) + 1) - 3);
    check<"h", i32>(hd::argmax<"w">(x.view), oracle::argmax(x.values(), "w"));
  };
  check_last(8192_c);
  check_last(8193_c);
}

TEST_CASE("argmax: several axes count as merged in the order named") {
  auto x = input<"chw", i32>(2_c, 30, 3_c);
  x.randomise(1'700'000'000, 1'700'000'002);
  const auto& v = x.values();
  // Arithmetic on wide integers is compared in double, so it takes the form for 64 bits.
  check<"h", i32>(hd::argmax<"wc">(x.view) * 6 + hd::argmax<"cw">(x.view * 0.5),
                  oracle::argmax(v, "wc") * 6 + oracle::argmax(v, "cw"));
}

TEST_CASE("argmax: arithmetic on bytes stays float, although the result is a wide integer") {
  auto x = input<"hw", u8>(9, 3_c);
  x.randomise(0, 255);
  // In float each sum rounds to 1, and in double none would.
  check<"h", i32>(hd::argmax<"w">((x.view * 1e-12) + 1), oracle::iota('h', 9) * 0);
}

TEST_CASE("argmax and argmin: refuse an empty axis, and more terms than int32 can number") {
  const auto empty = input<"hw">(0, 5);
  check_refused([&] { return hd::argmin(empty.view); }, "argmin", {"'h'", "0"});
  check<"h", i32>(hd::argmax<"w">(empty.view), oracle::argmax(empty.values(), "w"));

  const auto one = input<"i">(1);
  const auto repeated = [&](int height, int width) {
    return hd::argmax(hd::view<"hw">(one.view.data(), hd::size(height, width), hd::strides(0, 0)));
  };
  check_refused([&] { return repeated(1 << 16, 1 << 15); }, "argmax",
                {"hw", "2147483648", "2147483647"});
  CHECK_NOTHROW(repeated(1, INT32_MAX));
}

}  // namespace
}  // namespace test
