// Checks a row's output against its reference before the row is timed.
#pragma once

#include <any>
#include <functional>
#include <span>

#include "array.cuh"

namespace bench {

// The largest relative L2 error allowed.
namespace tolerance {
constexpr double exact = 0;
constexpr double f32 = 1e-5;
constexpr double tf32 = 1e-3;
constexpr double f16 = 2e-3;
constexpr double chained = 1e-4;  // floats, where nearly equal sums are subtracted
// A single sum of random terms now and then lands near 0, where its rounding is no smaller.
constexpr double lone_sum = 1e-3;
}  // namespace tolerance

// What an output must hold: `reference` gives its value at a position, in double.
struct expectation {
  array output;
  double tolerance;
  std::function<double(std::span<const index>)> reference;
  std::any kept;  // the operands that `reference` does not hold, so that their memory lives on
};

// Fills the array with NaN.
void poison(const array& output);

// A hash of all its bits.
std::uint64_t digest(const array& output);

// Returns the relative L2 error over several thousand positions, with every corner and many edges
// among them. Throws if it is over the tolerance, or if any element at all is still NaN.
double check(const expectation& expected);

}  // namespace bench
