// Rows for the processor time that compilers take.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness/row.cuh"

namespace bench {
namespace {

const std::string root = HEDDLE_BENCH_ROOT;
const std::string example = root + "/bench/host/first.cpp";

double microseconds_to_compile(std::vector<std::string> command) {
  command.insert(command.end(), {"-std=c++20", "-O2", "-I" + root + "/include",
                                 "-I" + root + "/kernels", "-c", "-o", "/dev/null"});
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  pid_t child = 0;
  int status = 0;
  rusage used{};
  if (posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ) != 0 ||
      wait4(child, &status, 0, &used) != child || status != 0) {
    throw std::runtime_error(command[0] + " is missing, or failed");
  }
  const auto microseconds = [](timeval t) {
    return static_cast<double>((t.tv_sec * 1'000'000) + t.tv_usec);
  };
  return microseconds(used.ru_utime) + microseconds(used.ru_stime);
}

host_cost with_nvcc() {
  const double cub = microseconds_to_compile(
      {"nvcc", "-arch=sm_90", "-x", "cu", "-include", "cub/block/block_reduce.cuh", "/dev/null"});
  return {microseconds_to_compile({"nvcc", "-arch=sm_90", "-x", "cu", example}), cub, 1.5 * cub};
}

host_cost with_gcc() {
  return {microseconds_to_compile({"g++", example}),
          microseconds_to_compile({"g++", "-x", "c++", "-include", "iostream", "/dev/null"}), 5e6};
}

const registration rows{
    host_row("H3", "compiling it with nvcc", with_nvcc),
    host_row("H4", "compiling it with g++", with_gcc),
};

}  // namespace
}  // namespace bench
