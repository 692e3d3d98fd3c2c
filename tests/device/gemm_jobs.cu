// The jobs for tensor cores, compiled for hd::gpu.
#include "../schedules/gemm_jobs.cpp"  // NOLINT(bugprone-suspicious-include)
