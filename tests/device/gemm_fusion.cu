// Cases for tensor cores, compiled for hd::gpu.
#include "../gemm/fusion_test.cpp"  // NOLINT(bugprone-suspicious-include)
