// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gradients/sums_test.cpp"   // NOLINT(bugprone-suspicious-include)
#include "../ops/scatter_add_test.cpp"  // NOLINT(bugprone-suspicious-include)
