// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gpu/stencil_layouts_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../gpu/transpose_test.cpp"        // NOLINT(bugprone-suspicious-include)
