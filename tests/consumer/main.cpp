// A user's program. It prints heddle's version if its result is right.
#include <heddle/heddle.hpp>
#include <iostream>
#include <vector>

namespace hd = heddle;

#ifdef WITH_KERNEL
int gpu_launches(std::vector<float>& out, const std::vector<float>& in);
#endif

int main() try {
  const std::vector<float> in{1, 2, 3};
  std::vector<float> out(3);
  hd::run(hd::cpu{}, hd::assign(hd::view<"w">(out, 3), hd::flip<"w">(hd::view<"w">(in, 3))));
  if (out != std::vector<float>{3, 2, 1}) return 1;
#ifdef WITH_KERNEL
  if (gpu_launches(out, in) != 1 || out != std::vector<float>{3, 2, 1}) return 1;
#endif
  std::cout << HEDDLE_VERSION_MAJOR << '.' << HEDDLE_VERSION_MINOR << '.' << HEDDLE_VERSION_PATCH
            << '\n';
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
