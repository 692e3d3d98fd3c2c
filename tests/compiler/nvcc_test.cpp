// The misuses, under nvcc.
#include <doctest/doctest.h>

#include "compiler.hpp"

namespace test {
namespace {

TEST_CASE("nvcc: each misuse gives one short error in plain words, with the user's line" *
          doctest::test_suite("needs no device")) {
  // The warnings would be for the variables of the misuses that are left out.
  check_misuses({.command = HEDDLE_TEST_NVCC " -std=c++20 -w -ptx -o /dev/null -I" +
                            shell_word(project_root / "include") + " -I" +
                            shell_word(project_root / "kernels"),
                 .suffix = ".cu",
                 .most_lines = 15,
                 .every = HEDDLE_TEST_EVERY});
}

}  // namespace
}  // namespace test
