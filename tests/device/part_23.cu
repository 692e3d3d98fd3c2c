// A share of the cases, compiled for hd::gpu. The shares take about equally long to compile.
#include "../ops/join_test.cpp"     // NOLINT(bugprone-suspicious-include)
#include "../ops/pool_test.cpp"     // NOLINT(bugprone-suspicious-include)
#include "../ops/presets_test.cpp"  // NOLINT(bugprone-suspicious-include)
