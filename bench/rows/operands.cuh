// What the rows are written with: the harness's arrays seen as heddle views, and heddle statements
// wrapped for the harness. The references read the arrays, and never go through heddle.
#pragma once

#include <heddle/gpu.cuh>
#include <heddle/heddle.hpp>

#include <algorithm>
#include <array>
#include <tuple>
#include <type_traits>

#include "../harness/row.cuh"

namespace bench {

namespace hd = heddle;
using namespace hd::literals;

// A layout such as "nchw", as a template argument.
template <std::size_t Size>
struct layout {
  consteval layout(const char (&text)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) letters[i] = text[i];
  }

  char letters[Size]{};
};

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

template <layout Layout, class T = float, class... Extents>
auto output(Extents... extents) {
  const array data(element_of<T>, {static_cast<index>(extents)...});
  const auto view = hd::view<Layout.letters>(static_cast<T*>(data.data()), extents...);
  return operand<std::remove_const_t<decltype(view)>, sizeof...(Extents)>{data, view};
}

template <layout Layout, class T = float, class... Extents>
auto input(Extents... extents) {
  auto result = output<Layout, T>(extents...);
  result.data.randomize();
  return result;
}

// The bytes of all the operands together.
template <class... Operands>
index bytes_of(const Operands&... operands) {
  return (operands.data.bytes() + ...);
}

// Says that `out` must hold reference(i, j, ...), with coordinates in its layout order.
template <class View, std::size_t Rank, class Reference>
expectation expect(const operand<View, Rank>& out, double tolerance, const Reference& reference) {
  return {out.data, tolerance, [reference](std::span<const index> position) {
            std::array<index, Rank> coordinates{};
            std::ranges::copy(position, coordinates.begin());
            return std::apply(reference, coordinates);
          }};
}

// One `run` of the statements.
template <class... Statements>
program run_of(const Statements&... statements) {
  const hd::gpu executor{cudaStream_t{}};
  const hd::plan plan = hd::explain(executor, statements...);
  std::string steps;
  for (const auto& step : plan.steps) {
    if (!steps.empty()) steps += "; ";
    steps.append(step.schedule).append(" ").append(step.tile);
  }
  return {[=] { hd::run(executor, statements...); }, static_cast<int>(plan.launches), steps};
}

// Whether 0 <= i < extent.
inline bool inside(index i, index extent) { return 0 <= i && i < extent; }

}  // namespace bench
