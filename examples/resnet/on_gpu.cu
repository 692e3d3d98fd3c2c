// Meson picks the compiler by a file's suffix, so this hands the same program to nvcc.
#include "main.cpp"  // NOLINT(bugprone-suspicious-include)
