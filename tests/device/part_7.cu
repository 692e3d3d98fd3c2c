// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../ops/col2im_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../ops/gather_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../plan/alias_test.cpp"  // NOLINT(bugprone-suspicious-include)
