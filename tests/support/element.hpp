// Element types described at run time, so that the code that fills and checks buffers is compiled
// once.
#pragma once

#include <cstdint>

namespace test {

struct element {
  enum class family { boolean, signed_integer, unsigned_integer, floating };

  family kind;
  int bytes;
  int fraction_bits = 0;  // of a floating type

  // Rounds to nearest, ties to even. An integer saturates, and takes NaN as 0.
  std::uint64_t encode(double value) const;
  double decode(std::uint64_t bits) const;
};

}  // namespace test
