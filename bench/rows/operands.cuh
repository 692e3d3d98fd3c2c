// What the rows are written with: the harness's arrays seen as heddle views, and heddle statements
// wrapped for the harness. The references read the arrays, and never go through heddle.
#pragma once

#include <heddle/gpu.cuh>
#include <heddle/heddle.hpp>

#include <algorithm>
#include <array>
#include <tuple>

#include "../harness/cuda.cuh"
#include "../harness/row.cuh"

namespace bench {

namespace hd = heddle;
using namespace hd::literals;

template <class View, std::size_t Rank>
struct operand {
  array data;
  View view;

  // An input's value at a position, given in layout order.
  template <class... Coordinates>
    requires(sizeof...(Coordinates) == Rank)
  double operator()(Coordinates... position) const {
    return data.random_value(std::array<index, Rank>{position...});
  }
};

template <hd::detail::literal Layout, class T, class... Extents>
auto allocate_operand(int lead, Extents... extents) {
  const array data(element_of<T>, {static_cast<index>(extents)...}, lead);
  auto view = hd::view<Layout>(static_cast<T*>(data.data()), extents...);
  return operand<decltype(view), sizeof...(Extents)>{data, view};
}

// `input` does not call this: nvcc 13.0 emits broken host code for a function that is given the
// same string both as a literal and through another template.
template <hd::detail::literal Layout, class T = float, class... Extents>
auto output(Extents... extents) {
  return allocate_operand<Layout, T>(0, extents...);
}

template <hd::detail::literal Layout, class T = float, class... Extents>
auto input(Extents... extents) {
  auto result = allocate_operand<Layout, T>(0, extents...);
  result.data.randomize();
  return result;
}

// The bytes of all the operands together.
template <class... Operands>
index bytes_of(const Operands&... operands) {
  return (operands.data.bytes() + ...);
}

// Says that `out` must hold reference(i, j, ...), with coordinates in its layout order. `kept` are
// the job's operands that the reference does not hold.
template <class View, std::size_t Rank, class Reference, class... Kept>
expectation expect(const operand<View, Rank>& out, double tolerance, const Reference& reference,
                   const Kept&... kept) {
  const auto at = [reference](std::span<const index> position) {
    std::array<index, Rank> coordinates{};
    std::ranges::copy(position, coordinates.begin());
    return std::apply(reference, coordinates);
  };
  return {out.data, tolerance, at, std::make_tuple(kept...)};
}

// The same with all the values given, in layout order.
template <class View, std::size_t Rank, class... Kept>
expectation expect_all(const operand<View, Rank>& out, double tolerance,
                       const std::vector<double>& values, const Kept&... kept) {
  const auto at = [data = out.data, values](std::span<const index> position) {
    return values.at(data.offset(position));
  };
  return {out.data, tolerance, at, std::make_tuple(kept...)};
}

// One `run` of the statements, with workspace that is allocated once.
template <class... Statements>
program run_of(const Statements&... statements) {
  const hd::plan plan = hd::explain(hd::gpu{}, statements...);
  const std::size_t bytes = plan.workspace_bytes;
  const auto memory = allocate<std::byte>(static_cast<index>(bytes));
  std::string steps;
  for (const auto& step : plan.steps) {
    if (!steps.empty()) steps += "; ";
    steps.append(step.schedule).append(" ").append(step.tile);
  }
  const auto enqueue = [=] {
    hd::run(hd::gpu{cudaStream_t{}, hd::workspace(memory.get(), bytes)}, statements...);
  };
  return {enqueue, plan.launches, steps};
}

// Whether 0 <= i < extent.
inline bool inside(index i, index extent) { return 0 <= i && i < extent; }

// i * (from - 1) / (to - 1), rounded to the nearest integer with ties up.
inline index aligned_source(index i, index from, index to) {
  return (2 * i * (from - 1) + (to - 1)) / (2 * (to - 1));
}

}  // namespace bench
