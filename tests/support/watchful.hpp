// A functor that shows whether it was given a value that no element has.
#pragma once

#include <heddle/core/config.hpp>

namespace test {

// Notes, in the executor's memory, whether it has been given less than `least`.
struct watchful {
  float least;
  int* saw_less;

  HEDDLE_HOST_DEVICE float operator()(float value) const {
    if (value < least) *saw_less = 1;
    return value;
  }
};

}  // namespace test
