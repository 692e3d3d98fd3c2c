// Running a compiler from a test.
#pragma once

#include <filesystem>
#include <string>

// The build defines these. Their defaults serve a run from the project's root.
#ifndef HEDDLE_TEST_COMPILER
#define HEDDLE_TEST_COMPILER "c++"
#endif
#ifndef HEDDLE_TEST_NVCC
#define HEDDLE_TEST_NVCC "nvcc"
#endif
#ifndef HEDDLE_TEST_EVERY
#define HEDDLE_TEST_EVERY 1
#endif
#ifndef HEDDLE_TEST_ROOT
#define HEDDLE_TEST_ROOT "."
#endif

namespace test {

inline const std::filesystem::path project_root = HEDDLE_TEST_ROOT;

class temporary_folder {
 public:
  temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

struct compilation {
  bool succeeded = false;
  std::string messages;
};

std::string shell_word(const std::filesystem::path& path);

compilation compile(const std::string& command, const std::filesystem::path& source);

struct misuse_check {
  std::string command;
  std::string suffix;  // with .cu, the misuses of the gpu executor count too
  int most_lines = 0;
  int every = 1;  // a share of the misuses that are not particular to nvcc
};

// Compiles each line of misuses.inc without the others, and checks its one error.
void check_misuses(const misuse_check& how);

}  // namespace test
