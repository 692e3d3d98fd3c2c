// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gpu/reduce_schedule_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../gradients/rearrange_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../ops/split_merge_test.cpp"      // NOLINT(bugprone-suspicious-include)
