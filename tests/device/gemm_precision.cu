// Cases for tensor cores, compiled for hd::gpu.
#include "../gemm/precision_test.cpp"  // NOLINT(bugprone-suspicious-include)
