// Cases of the classic operators, compiled for hd::gpu.
#include "../compat/torch7_map_test.cpp"  // NOLINT(bugprone-suspicious-include)
