// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gpu/map_test.cpp"           // NOLINT(bugprone-suspicious-include)
#include "../ops/conv_filters_test.cpp"  // NOLINT(bugprone-suspicious-include)
