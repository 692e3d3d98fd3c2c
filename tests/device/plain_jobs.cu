// The jobs without tensor cores, compiled for hd::gpu.
#include "../schedules/plain_jobs.cpp"  // NOLINT(bugprone-suspicious-include)
