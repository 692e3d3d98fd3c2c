// What generated programs are written in, whether they are checked or timed.
#pragma once

#include <heddle/nn.hpp>
#include <heddle/vision.hpp>

#include "../support/operands.hpp"
#include "spread.hpp"

namespace test {

// An operand holds the whole numbers between these.
template <class T>
inline constexpr int least_drawn = std::is_unsigned_v<T> ? 0 : -9;
template <class T>
inline constexpr int most_drawn = std::is_same_v<const T, const bool> ? 1 : 9;

template <layout Layout, spread How, class T, class Stride, class... Extents>
auto spread_view(T* origin, [[maybe_unused]] const Stride& stride_of, Extents... extents) {
  if constexpr (How == spread::packed || Layout.rank == 0) {
    return hd::view<Layout.text>(origin, extents...);
  } else {
    const auto with_last = [&]<std::size_t... I>(std::index_sequence<I...>, auto last) {
      return hd::view<Layout.text>(origin, hd::size(extents...),
                                   hd::strides(stride_of(I)..., last));
    };
    constexpr std::make_index_sequence<Layout.rank - 1> others;
    if constexpr (How == spread::pitched) {
      return with_last(others, 1_c);
    } else {
      return with_last(others, stride_of(Layout.rank - 1));
    }
  }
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

}  // namespace test
