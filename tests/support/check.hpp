// The header that every case includes: it runs an expression on each executor and compares it with
// the oracle.
//
//   const auto x = input<"hw">(h, w);
//   check<"hw">(hd::flip<"w">(x.view), oracle::flip(x.values(), "w"));
//
// A C++ compiler runs the case on hd::cpu and on the emulator, and nvcc runs it on hd::gpu. Each
// distinct type of statement compiles its own kernels, so a case covers its ground by looping over
// run-time values.
#pragma once

#include <doctest/doctest.h>

#include <heddle/heddle.hpp>
#include <source_location>
#include <string>
#include <vector>

#include "harness.hpp"
#include "operands.hpp"
#include "oracle.hpp"
#include "oracle_sums.hpp"

#ifdef __CUDACC__
#include <heddle/gpu.cuh>
#else
#include "../emulator/executor.hpp"
#endif

namespace test {

#ifdef __CUDACC__
// The executor that runs the GPU's schedules.
inline hd::gpu device() { return hd::gpu{cudaStream_t{}}; }

template <class Body>
void on_each_executor(const Body& body) {
  labelled("gpu", [&] { body(device()); });
}
#else
inline hd::testing::emulator device() { return {}; }

template <class Body>
void on_each_executor(const Body& body) {
  using hd::testing::emulator;
  using hd::testing::thread_order;
  labelled("cpu", [&] { body(hd::cpu{}); });
  labelled("the emulator, forward", [&] { body(emulator{thread_order::forward}); });
  labelled("the emulator, in reverse", [&] { body(emulator{thread_order::reverse}); });
}
#endif

// Assigns `e` to `out`, which is poisoned first.
template <class View, class Expression>
void check_into(operand<View>& out, const Expression& e, const oracle::array& expected,
                double tolerance = 0,
                std::source_location caller = std::source_location::current()) {
  on_each_executor([&](const auto& executor) {
    out.poison(expected);
    hd::run(executor, hd::assign(out.view, e));
    out.require(expected, tolerance, caller);
  });
}

struct output_options {
  placement where = {};
  double tolerance = 0;
};

// The same into a new output with the oracle's extents, which `assign` holds the expression to.
template <layout Layout, class T = float, class Expression>
void check(const Expression& e, const oracle::array& expected, output_options options = {},
           std::source_location caller = std::source_location::current()) {
  auto out = pitched<Layout.text, T>(expected.form().ordered(Layout.text).extents, options.where);
  check_into(out, e, expected, options.tolerance, caller);
}

// The device's plan for the statement that `check` runs.
template <layout Layout, class T = float, class Expression>
hd::plan plan_of(const Expression& e, const oracle::array& expected) {
  const auto out = pitched<Layout.text, T>(expected.form().ordered(Layout.text).extents, {});
  return hd::explain(device(), hd::assign(out.view, e));
}

inline int count_steps(const hd::plan& plan, const std::string& schedule) {
  int count = 0;
  for (const auto& step : plan.steps) count += step.schedule == schedule ? 1 : 0;
  return count;
}

// Runs `e` into `out` three times on each executor, which must give the same bits each time. Use
// values whose sums round.
template <class View, class Expression>
void check_repeatable(operand<View>& out, const Expression& e, const oracle::array& expected,
                      double tolerance,
                      std::source_location caller = std::source_location::current()) {
  on_each_executor([&](const auto& executor) {
    std::vector<u64> first;
    for (int round = 0; round < 3; ++round) {
      out.poison(expected);
      hd::run(executor, hd::assign(out.view, e));
      out.require(expected, tolerance, caller);
      if (round == 0) first = out.load_bits();
      CHECK(out.load_bits() == first);
    }
  });
}

// The expressions side by side along a new axis o, so that one statement tests them all.
template <int Count = 0, class First, class... Rest>
auto stacked(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    constexpr int left = 1 + sizeof...(Rest);
    constexpr int count = Count == 0 ? left : Count;
    return hd::where(hd::iota<"o">(count) == count - left, first, stacked<count>(rest...));
  }
}

}  // namespace test
