// Uses both roots: the language from include/ and, through the emulator, the schedules from
// kernels/.
#include <heddle/heddle.hpp>

#include "../emulator/executor.hpp"

void increment(float* values, int count) {
  const auto x = heddle::view<"w">(values, count);
  heddle::run(heddle::cpu{}, heddle::assign(x, x + 1));
  heddle::run(heddle::testing::emulator{}, heddle::assign(x, x + 1));
}
