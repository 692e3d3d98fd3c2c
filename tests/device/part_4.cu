// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../core/arithmetic_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../ops/corners_test.cpp"      // NOLINT(bugprone-suspicious-include)
#include "../ops/pad_test.cpp"          // NOLINT(bugprone-suspicious-include)
