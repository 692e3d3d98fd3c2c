// Cases of the classic operators, compiled for hd::gpu.
#include "../compat/caffe2_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../compat/nd4j_test.cpp"    // NOLINT(bugprone-suspicious-include)
#include "../compat/paddle_test.cpp"  // NOLINT(bugprone-suspicious-include)
