// The same calls, as each of two files with different flags makes them.
#pragma once

#include <string>

namespace test {

struct flagged_file {
  std::string (*dense_schedule)();
  void (*run)(float* pixel);  // each of these launches on the default stream
  void (*eval)(float* pixel);
  void (*classic)(float* pixel);
};

extern const flagged_file turing;  // sm_75, a default stream for each thread, and no sort
extern const flagged_file hopper;  // sm_90, the legacy default stream, and NVTX

}  // namespace test
