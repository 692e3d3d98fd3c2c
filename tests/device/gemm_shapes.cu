// Cases for tensor cores, compiled for hd::gpu.
#include "../gemm/shapes_test.cpp"  // NOLINT(bugprone-suspicious-include)
