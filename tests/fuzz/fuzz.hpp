// What a generated program includes: operands that lie where a trial says, and the two checks.
#pragma once

#include <algorithm>
#include <cmath>

#include "../support/check.hpp"
#include "../support/oracle_composed.hpp"
#include "terms.hpp"
#include "trial.hpp"

namespace test {

// `T` is const for an input, which holds whole numbers of at most 9.
template <layout Layout, class T, spread How, class... Extents>
auto drawn(trial& t, Extents... extents) {
  const oracle::list sizes{static_cast<int>(extents)...};
  const drawn_place place = t.place(sizes, How, std::is_const_v<T>);
  auto result = make_operand<Layout.text, T>(sizes, place.strides, place.offset, [&](T* origin) {
    return spread_view<Layout.text, How>(
        origin, [&](std::size_t axis) { return place.strides[axis]; }, extents...);
  });
  result.randomise(least_drawn<T>, most_drawn<T>);
  return result;
}

// `out` is what `statement` writes. If that reads it, it holds what the trial's last step took.
template <class Statement>
void check_result(trial& t, buffer& out, const Statement& statement, bool reads_output = false) {
  t.settle();
  on_each_executor([&](const auto& executor) {
    reads_output ? out.restore() : out.poison(t.result());
    hd::run(executor, statement);
    t.require_result(out);
  });
}

template <class Statement>
void check_gradient(const trial& t, buffer& gradient, const Statement& statement) {
  on_each_executor([&](const auto& executor) {
    gradient.poison(0);
    hd::run(executor, statement);
    t.require_gradient(gradient);
  });
}

}  // namespace test
