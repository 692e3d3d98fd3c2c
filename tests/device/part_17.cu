// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../gradients/sharing_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../plan/call_test.cpp"          // NOLINT(bugprone-suspicious-include)
