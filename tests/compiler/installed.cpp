// Uses both roots: the language from include/ and, through the emulator, the schedules from
// kernels/.
#include <heddle/heddle.hpp>

#include "../emulator/executor.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  float values[3] = {};
  const auto x = heddle::view<"w">(values, 3);
  heddle::run(heddle::cpu{}, heddle::assign(x, x + 1));
  heddle::run(heddle::testing::emulator{}, heddle::assign(x, x + 1));
}
