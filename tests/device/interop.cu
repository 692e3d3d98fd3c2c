// The cases for mdspans and readers, compiled by nvcc.
#include "../interop/mdspan_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "../interop/reader_test.cpp"  // NOLINT(bugprone-suspicious-include)
