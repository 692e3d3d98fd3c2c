// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../ops/conv_channels_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../ops/reduce_test.cpp"         // NOLINT(bugprone-suspicious-include)
