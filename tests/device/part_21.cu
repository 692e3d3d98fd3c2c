// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gpu/stencil_held_test.cpp"      // NOLINT(bugprone-suspicious-include)
#include "../ops/conv_filter_grad_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../ops/conv_transpose_test.cpp"    // NOLINT(bugprone-suspicious-include)
