// Makes a job of a formula, for the one file of a program that defines `jobs`.
#pragma once

#include <utility>

#include "../support/check.hpp"
#include "job.hpp"

// g++ builds the cases with -fwhole-program.
#if defined(__clang__) || defined(__CUDACC__)
#define HEDDLE_TEST_EXPORTED
#else
#define HEDDLE_TEST_EXPORTED [[gnu::externally_visible]]
#endif

namespace test {

// The last stride is always 1.
template <layout Layout, class T>
auto view_of(const region& r) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return hd::view<Layout.text>(static_cast<T*>(r.origin),
                                 hd::size(r.extents[I]..., r.extents.back()),
                                 hd::strides(r.strides[I]..., 1_c));
  }(std::make_index_sequence<Layout.rank - 1>{});
}

#ifdef __CUDACC__
inline constexpr bool on_emulator = false;

inline hd::gpu device_for(const target& where) {
  auto* const stream = static_cast<cudaStream_t>(where.stream);
  if (where.workspace == nullptr) return hd::gpu{stream};
  return hd::gpu{stream, hd::workspace(where.workspace, where.workspace_bytes)};
}

template <class Statement>
void run_on(const target& where, const Statement& statement) {
  hd::run(device_for(where), statement);
}
#else
inline constexpr bool on_emulator = true;

inline hd::testing::emulator device_for(const target& where) {
  return {
      .max_items = where.max_items, .end_blocks = where.end_blocks, .workspace = where.workspace};
}

template <class Statement>
void run_on(const target& where, const Statement& statement) {
  where.cpu ? hd::run(hd::cpu{}, statement) : hd::run(device_for(where), statement);
}
#endif

// `formula` takes the input's view, and `expected` its values.
template <layout In, layout Out, class T = f16, class Formula>
job make_job(job what, Formula formula, oracle::array (*expected)(const oracle::array&)) {
  const auto value = [formula](const region& x) { return formula(view_of<In.text, const f16>(x)); };
  const auto statement = [value](const region& x, const region& out) {
    return hd::assign(view_of<Out.text, T>(out), value(x));
  };
  what.layout = In.text;
  what.out_layout = Out.text;
  what.out_type = describe<T>();
  what.expected = expected;
  what.out_extents = [value](const region& x) {
    const auto shape = hd::detail::shape_of(hd::permute<Out.text>(value(x)));
    return long_list(std::begin(shape.values), std::end(shape.values));
  };
  what.explain = [statement](const target& where, const region& x, const region& out) {
    const hd::plan plan = hd::explain(device_for(where), statement(x, out));
    return job_plan{plan.steps.empty() ? "" : plan.steps.back().schedule, plan.launches,
                    static_cast<std::size_t>(plan.workspace_bytes)};
  };
  what.run = [statement](const target& where, const region& x, const region& out) {
    run_on(where, statement(x, out));
  };
  return what;
}

// Weights of -1, 0 and 1 that need no memory. `others` is the sum of any more coordinates.
template <class Others>
auto weights(const Others& others) {
  return hd::cast<f16>((others + hd::iota<"r">(3_c) + 2 * hd::iota<"s">(2_c)) % 3 - 1);
}

inline oracle::array expected_weights(const oracle::array& others) {
  return oracle::apply(others + oracle::iota('r', 3) + oracle::iota('s', 2) * 2,
                       [](double v) { return (static_cast<int>(v) % 3) - 1; });
}

template <class View>
auto channels_of(const View& x) {
  return hd::iota<"c">(hd::extent<"c">(x));
}

inline oracle::array expected_channels(const oracle::array& x) {
  return oracle::iota('c', x.extent('c'));
}

}  // namespace test
