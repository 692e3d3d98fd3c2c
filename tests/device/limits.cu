// The limits are nvcc's, so these cases are always compiled for hd::gpu.
#include "../plan/limits_test.cpp"  // NOLINT(bugprone-suspicious-include)
