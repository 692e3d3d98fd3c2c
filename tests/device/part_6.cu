// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../core/tensors_test.cpp"   // NOLINT(bugprone-suspicious-include)
#include "../ops/rearrange_test.cpp"  // NOLINT(bugprone-suspicious-include)
