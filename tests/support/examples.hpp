// What the tests of the examples share.
#pragma once

#include <cmath>

#include "gradients.hpp"

namespace test {

template <layout Layout, class T = float, class Expression>
void check_one_launch(const Expression& e, const array& expected, double tolerance = 0) {
  check<Layout.text, T>(e, expected, {.tolerance = tolerance});
  CHECK(plan_of<Layout.text, T>(e, expected).launches == 1);
}

// A Gaussian "rs" whose weights add up to 1.
inline array bell(int size, double sigma) {
  const array r = oracle::iota('r', size) - ((size - 1) / 2.0);
  const array s = oracle::rename(r, "r", "s");
  const array weights = oracle::apply(((r * r) + (s * s)) / (-2 * sigma * sigma),
                                      [](double v) { return std::exp(v); });
  return weights / oracle::sum(weights, "rs");
}

}  // namespace test
