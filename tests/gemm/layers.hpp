// Dense layers of assorted shapes, for the tests of the implicit GEMM schedule.
#pragma once

#include "../support/gradients.hpp"

namespace test {

struct layer {
  int n, h, w;
  int inputs, outputs, groups;  // the channels are those of one group
  int r, s, stride, dilation, before, after;
  placement where = {};

  [[nodiscard]] oracle::window window() const {
    return {.stride = {stride}, .dilation = {dilation}, .before = {before}, .after = {after}};
  }
  [[nodiscard]] oracle::shape image() const { return {"nchw", {n, groups * inputs, h, w}}; }
  [[nodiscard]] oracle::shape filter() const { return {"kcrs", {groups * outputs, inputs, r, s}}; }
  [[nodiscard]] oracle::shape result() const {
    return oracle::conv_shape(image().with('c', inputs), filter(), window());
  }

  // `f(options...)`, all of them run-time values.
  template <class F>
  auto with_options(const F& f) const {
    return f(hd::stride(stride), hd::dilation(dilation),
             hd::padding(hd::before(before), hd::after(after)), hd::groups(groups));
  }
};

inline std::string expected_instructions() {
#ifdef HEDDLE_TEST_WGMMA
  cudaDeviceProp properties{};
  if (cudaGetDeviceProperties(&properties, 0) == cudaSuccess && properties.major == 9)
    return "wgmma";
#endif
  return "mma.sync";
}

// Whole numbers so small that every sum of their products is exact.
template <layout Layout, class T>
auto small_values(const oracle::shape& form, placement where = {}) {
  auto result = pitched<Layout.text, const T>(form.ordered(Layout.text).extents, where);
  result.randomise(-4, 4);
  return result;
}

// Checks the values, and that tensor cores made them. Returns the launches.
template <layout Layout, class T = float, class Expression>
int check_gemm(const Expression& e, const array& expected, output_options options = {},
               std::source_location caller = std::source_location::current()) {
  check<Layout.text, T>(e, expected, options, caller);
  const hd::plan plan = plan_of<Layout.text, T>(e, expected);
  CHECK(count_steps(plan, "gemm") == 1);
  CHECK(plan.steps.size() == 1);
  return plan.launches;
}

}  // namespace test
