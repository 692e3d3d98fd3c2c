// What a generated program includes: operands that lie where a trial says, and the two checks.
#pragma once

#include <algorithm>
#include <cmath>

#include "../support/check.hpp"
#include "../support/oracle_composed.hpp"
#include "trial.hpp"

namespace test {

// `T` is const for an input, which holds whole numbers of at most 9.
template <layout Layout, class T, spread How, class... Extents>
auto drawn(trial& t, Extents... extents) {
  const oracle::list sizes{static_cast<int>(extents)...};
  const drawn_place place = t.place(sizes, How, std::is_const_v<T>);
  auto result = make_operand<Layout.text, T>(sizes, place.strides, place.offset, [&](T* origin) {
    if constexpr (How == spread::packed || Layout.rank == 0) {
      return hd::view<Layout.text>(origin, extents...);
    } else {
      const auto with_last = [&]<std::size_t... I>(std::index_sequence<I...>, auto last) {
        return hd::view<Layout.text>(origin, hd::size(extents...),
                                     hd::strides(place.strides[I]..., last));
      };
      constexpr std::make_index_sequence<Layout.rank - 1> others;
      if constexpr (How == spread::pitched) {
        return with_last(others, 1_c);
      } else {
        return with_last(others, place.strides.back());
      }
    }
  });
  result.randomise(std::is_unsigned_v<T> ? 0 : -9, std::is_same_v<const T, const bool> ? 1 : 9);
  return result;
}

struct parabola {
  template <class T>
  HEDDLE_HOST_DEVICE T operator()(T x) const {
    return x * (x + 1);
  }
  template <class T>
  HEDDLE_HOST_DEVICE T derivative(T x) const {
    return 2 * x + 1;
  }
};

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
