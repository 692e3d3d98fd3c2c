// Operands for chains of filters.
#pragma once

#include "gradients.hpp"
#include "oracle_sums.hpp"

namespace test {

// Weights from -2 to 2, so that the sums of four stages are exact.
template <layout Layout, class... Extents>
auto small_filter(Extents... extents) {
  auto result = input<Layout.text>(extents...);
  result.randomise(-2, 2);
  return result;
}

// An expression, and its values step by step.
template <class Expression>
struct staged {
  Expression e;
  array expected;
};
template <class Expression>
staged(Expression, array) -> staged<Expression>;

struct stage_operands {
  decltype(small_filter<"r">(5_c)) column = small_filter<"r">(5_c);
  decltype(small_filter<"cs">(2, 4_c)) row = small_filter<"cs">(2, 4_c);
  decltype(small_filter<"rs">(3_c, 3_c)) square = small_filter<"rs">(3_c, 3_c);
  decltype(small_filter<"c">(2)) bias = small_filter<"c">(2);
};

}  // namespace test
