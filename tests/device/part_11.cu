// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gpu/stencil_sizes_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../gpu/stencil_steps_test.cpp"  // NOLINT(bugprone-suspicious-include)
