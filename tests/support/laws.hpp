// The two laws that a gradient obeys. In both, f is the oracle's form of the function.
#pragma once

#include <functional>
#include <string>

#include "array.hpp"

namespace test {

using function = std::function<oracle::array(const oracle::array&)>;

// A law says that dot(direction, grad) is `value`.
struct prediction {
  const char* law;
  oracle::array direction;
  double value;
  double tolerance;  // relative to the sum of the terms' magnitudes
  double slack = 0;  // and besides that

  // Empty if the gradient obeys.
  std::string difference(const oracle::array& gradient) const;
};

// dot(x, grad) = dot(f(x), dy), for a linear f.
prediction adjoint_law(const function& f, const oracle::array& x, const oracle::array& dy);

// dot(v, grad) = dot(f(x + step * v) - f(x - step * v), dy) / (2 * step), for any direction v.
prediction finite_difference(const function& f, const oracle::array& x, const oracle::array& dy,
                             const oracle::array& v);

}  // namespace test
