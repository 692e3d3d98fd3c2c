#include "compiler.hpp"

#include <doctest/doctest.h>
#include <stdlib.h>  // NOLINT(modernize-deprecated-headers): POSIX puts mkdtemp here

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <thread>
#include <vector>

namespace test {
namespace {

namespace fs = std::filesystem;

const std::string marker = "error: ";

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::vector<std::string> lines_of(std::istream&& stream) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The source with one misuse, which keeps its line number. The functions that hold the others are
// left out, since they would take most of the time.
void write_alone(const std::vector<std::string>& lines, std::size_t kept, const fs::path& path) {
  std::ofstream file(path);
  std::size_t skipped_to = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].starts_with("void ") && !lines[i - 1].starts_with("template")) {
      std::size_t end = i;
      while (lines.at(end) != "}") ++end;
      if (kept < i || kept > end) skipped_to = end + 1;
    }
    if (i == kept || (i >= skipped_to && !contains(lines[i], marker))) file << lines[i];
    file << '\n';
  }
}

void check_error(const std::string& misuse, std::size_t number, const fs::path& source,
                 const compilation& result, int most_lines) {
  INFO(misuse, "\n", result.messages);
  CHECK_FALSE(result.succeeded);
  std::vector<std::string> lines = lines_of(std::istringstream(result.messages));
  if (!contains(misuse, "// long")) CHECK(std::ssize(lines) <= most_lines);
  if (contains(misuse, "under 4 KB") && source.extension() == ".cpp")
    CHECK(result.messages.size() <= 4096);

  const std::string line = std::to_string(number);
  CHECK((contains(result.messages, source.string() + ":" + line + ":") ||
         contains(result.messages, "line " + line + " of " + source.string())));

  std::erase_if(lines, [](const std::string& text) { return !contains(text, ": " + marker); });
  CHECK(lines.size() == 1);
  const std::string words = misuse.substr(misuse.find(marker) + marker.size());
  CHECK((!lines.empty() && contains(lines.front(), words)));
}

}  // namespace

temporary_folder::temporary_folder() {
  std::string name = fs::temp_directory_path() / "heddle-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string shell_word(const fs::path& path) {
  std::string word = "'";
  for (const char c : path.string()) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

compilation compile(const std::string& command, const fs::path& source) {
  const std::string whole = command + " " + shell_word(source) + " 2>&1";
  FILE* const pipe = popen(whole.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (pipe == nullptr) return {false, "the compiler could not be started"};
  std::string messages;
  std::array<char, 4096> chunk{};
  while (std::fgets(chunk.data(), chunk.size(), pipe) != nullptr) messages += chunk.data();
  return {pclose(pipe) == 0, messages};
}

void check_misuses(const misuse_check& how) {
  const auto lines = lines_of(std::ifstream(project_root / "tests/compiler/misuses.inc"));
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool wanted =
        contains(lines[i], "nvcc " + marker) ? how.suffix == ".cu" : i % how.every == 0;
    if (wanted && contains(lines[i], marker)) chosen.push_back(i);
  }
  REQUIRE(std::ssize(chosen) >= 25);

  const temporary_folder folder;
  const auto source = [&](std::size_t i) {
    return folder.path() / (std::to_string(i) + how.suffix);
  };
  const std::string command = how.command + " -I" + shell_word(project_root / "tests");
  std::vector<compilation> results(chosen.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(std::max(std::thread::hardware_concurrency(), 1U));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = next++; i < chosen.size(); i = next++) {
        write_alone(lines, chosen[i], source(i));
        results[i] = compile(command, source(i));
      }
    });
  }
  workers.clear();
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    check_error(lines[chosen[i]], chosen[i] + 1, source(i), results[i], how.most_lines);
  }
}

}  // namespace test
