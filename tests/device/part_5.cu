// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../core/conversions_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../ops/im2col_test.cpp"        // NOLINT(bugprone-suspicious-include)
#include "../ops/narrow_test.cpp"        // NOLINT(bugprone-suspicious-include)
