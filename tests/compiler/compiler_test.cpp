// Cases that run the C++ compiler: misuses give plain errors, and the installed headers build.
#include <doctest/doctest.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

// The build defines these two. Their defaults serve a run from the project's root.
#ifndef HEDDLE_TEST_COMPILER
#define HEDDLE_TEST_COMPILER "c++"
#endif
#ifndef HEDDLE_TEST_ROOT
#define HEDDLE_TEST_ROOT "."
#endif

namespace {

namespace fs = std::filesystem;

const fs::path root = HEDDLE_TEST_ROOT;

struct compilation {
  bool succeeded;
  std::string messages;
};

std::string shell_word(const fs::path& path) {
  std::string word = "'";
  for (const char c : path.string()) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

compilation compile(const fs::path& source, const fs::path& headers) {
  const std::string command = HEDDLE_TEST_COMPILER " -std=c++20 -fsyntax-only -I" +
                              shell_word(headers) + " -x c++ " + shell_word(source) + " 2>&1";
  FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  REQUIRE(pipe != nullptr);
  std::string messages;
  std::array<char, 4096> chunk{};
  while (std::fgets(chunk.data(), chunk.size(), pipe) != nullptr) messages += chunk.data();
  return {pclose(pipe) == 0, messages};
}

// Compilers also quote source lines, so the words count only on the line of a failed assertion.
bool has_assertion(const std::string& messages, const std::string& words) {
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(words, line.find(" failed")) != std::string::npos) return true;
  }
  return false;
}

TEST_CASE("compiler: each misuse is refused in plain words, and traced to the user's line") {
  const fs::path source = root / "tests/compiler/misuses.inc";
  const compilation result = compile(source, root / "include");
  CHECK_FALSE(result.succeeded);

  const std::string marker = "// error: ";
  std::ifstream lines(source);
  int misuses = 0;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::size_t found = line.find(marker);
    if (found == std::string::npos) continue;
    ++misuses;
    CAPTURE(line);
    CHECK(has_assertion(result.messages, line.substr(found + marker.size())));
    CHECK(result.messages.find("misuses.inc:" + std::to_string(number) + ":") != std::string::npos);
  }
  CHECK(misuses > 0);
}

TEST_CASE("compiler: the two roots merge into one folder, which builds") {
  const fs::path merged = fs::temp_directory_path() / ("heddle-merged-" + std::to_string(getpid()));
  REQUIRE(fs::create_directory(merged));
  for (const char* part : {"include", "kernels"}) {
    CHECK_NOTHROW(
        fs::copy(root / part, merged, fs::copy_options::recursive));  // throws if a file is in both
  }
  const compilation result = compile(root / "tests/compiler/installed.cpp", merged);
  fs::remove_all(merged);
  INFO(result.messages);
  CHECK(result.succeeded);
}

}  // namespace
