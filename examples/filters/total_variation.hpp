// Two operators of a user's own, each with its gradient, and a loss that is made of them.
#pragma once

#include <cmath>
#include <heddle/heddle.hpp>

namespace examples {

namespace hd = heddle;
using namespace hd::literals;

// A new function of elements is a functor with its derivatives. This one is a vector's length,
// rounded off at 0 so that it has a slope there.
// [functor]
struct soft_length {
  double epsilon;

  template <class T>
  HEDDLE_HOST_DEVICE T operator()(T a, T b) const {
    return std::sqrt((a * a) + (b * b) + static_cast<T>(epsilon * epsilon));
  }

  template <std::int64_t I, class T>
  HEDDLE_HOST_DEVICE T derivative(hd::constant<I>, T a, T b) const {
    return (I == 0 ? a : b) / (*this)(a, b);
  }
};
// [/functor]

// A new operator on neighbours is a function of the others, whose gradients make up its own. This
// one is the next pixel less this one, and 0 at the end.
template <class Image, class Rows, class Columns>
auto difference(const Image& x, Rows down, Columns across) {
  return hd::pad<"hw">(x, hd::before(-down, -across), hd::after(down, across), hd::edge) - x;
}

// `call` shares the image among its four uses.
template <class Image>
auto total_variation(const Image& image, double epsilon) {
  const auto loss = [=](const auto& x) {
    return hd::sum(hd::map(soft_length{epsilon}, difference(x, 1_c, 0_c), difference(x, 0_c, 1_c)));
  };
  return hd::call(loss, image);
}

}  // namespace examples
