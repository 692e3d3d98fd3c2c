// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gradients/deep_test.cpp"       // NOLINT(bugprone-suspicious-include)
#include "../gradients/precision_test.cpp"  // NOLINT(bugprone-suspicious-include)
