// Cases of the classic operators, compiled for hd::gpu.
#include "../compat/torch7_conv_test.cpp"  // NOLINT(bugprone-suspicious-include)
