// How much of a random operand's placement is drawn.
#pragma once

#include <cstdint>

namespace test {

enum class spread : std::uint8_t {
  packed,   // its alignment
  pitched,  // gaps between its rows and planes too
  strided,  // and the order and signs of its strides, which for an input may be 0
};

}  // namespace test
