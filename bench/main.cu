// The benchmark program: checks and times the rows that are linked into it, and prints one table.
//
// usage: bench [--json FILE] [--odd] [--repeat] [--once] [--list] [--peer-times FILE] [PREFIX...]
//
// scripts/bench describes the first four options, and uses the other two to add the peers.
// The exit status is 1 if a row fails or is wrong; a row that is only slow is marked in the table.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>

#include "harness/cuda.cuh"
#include "harness/report.hpp"
#include "harness/row.cuh"
#include "harness/timing.cuh"

namespace bench {
namespace {

struct options {
  std::optional<std::string> json;
  std::optional<std::string> peer_times;
  bool odd = false;
  bool repeat = false;
  bool once = false;
  bool list = false;
  std::vector<std::string> prefixes;
};

options parse(const std::vector<std::string>& arguments) {
  options chosen;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const auto file = [&] {
      if (word + 1 == arguments.end()) throw std::runtime_error(*word + " needs a file");
      return *++word;
    };
    if (*word == "--json") {
      chosen.json = file();
    } else if (*word == "--peer-times") {
      chosen.peer_times = file();
    } else if (*word == "--odd") {
      chosen.odd = true;
    } else if (*word == "--repeat") {
      chosen.repeat = true;
    } else if (*word == "--once") {
      chosen.once = true;
    } else if (*word == "--list") {
      chosen.list = true;
    } else if (word->starts_with('-')) {
      throw std::runtime_error("unknown option '" + *word + "'");
    } else {
      chosen.prefixes.push_back(*word);
    }
  }
  if (chosen.once && (chosen.json || chosen.odd || chosen.repeat)) {
    throw std::runtime_error(
        "--once only launches, so it does not go with --json, --odd or --repeat");
  }
  return chosen;
}

// The rows that the prefixes pick and their baselines, or all if there are none, with A2 before
// A12.
std::vector<row> select_rows(const std::vector<std::string>& prefixes) {
  std::vector<row> rows = all_rows();
  for (const std::string& prefix : prefixes) {
    if (std::ranges::none_of(rows, [&](const row& r) { return r.id.starts_with(prefix); })) {
      throw std::runtime_error("no row's id starts with '" + prefix + "'");
    }
  }
  const auto picked = [&](const row& r) {
    const auto picks = [&](const std::string& prefix) { return r.id.starts_with(prefix); };
    return prefixes.empty() || std::ranges::any_of(prefixes, picks);
  };
  std::erase_if(rows, [&](const row& r) {
    const auto needs = [&](const row& other) { return other.baseline == r.id && picked(other); };
    return !picked(r) && std::ranges::none_of(all_rows(), needs);
  });
  std::ranges::sort(
      rows, [](const row& a, const row& b) { return strverscmp(a.id.c_str(), b.id.c_str()) < 0; });
  return rows;
}

std::string gpu_name() {
  cudaDeviceProp properties{};
  if (const auto status = cudaGetDeviceProperties(&properties, 0); status != cudaSuccess) {
    throw std::runtime_error(std::string("no usable GPU: ") + cudaGetErrorString(status));
  }
  return properties.name;
}

void run_and_wait(const job& task) {
  task.work.enqueue();
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
}

void run_afresh(const job& task) {
  for (const expectation& expected : task.expectations) poison(expected.output);
  run_and_wait(task);
}

// Returns the largest error of the job's outputs.
double run_and_check(const job& task) {
  run_afresh(task);
  double error = 0;
  for (const expectation& expected : task.expectations) error = std::max(error, check(expected));
  return error;
}

// Throws unless a hundred more runs leave the bits that the outputs hold now.
void check_repeats(const job& task) {
  const auto digests = [&] {
    std::vector<std::uint64_t> all;
    all.reserve(task.expectations.size());
    for (const expectation& expected : task.expectations) all.push_back(digest(expected.output));
    return all;
  };
  const auto first = digests();
  for (int repeat = 1; repeat <= 100; ++repeat) {
    run_afresh(task);
    if (digests() != first)
      throw std::runtime_error("repeat " + std::to_string(repeat) + " gave other bits");
  }
}

// What a job's time should grow with. A sum's outputs do not grow with its input, but its
// operations do.
double elements_of(const job& task) {
  return static_cast<double>(std::max(task.expectations.front().output.size(), task.operations));
}

result measure(const row& subject, const report& ceilings, const options& chosen) {
  result measured{subject.id, subject.title, subject.must, subject.baseline};
  std::string variant;
  try {
    if (subject.on_host) {
      const host_cost cost = subject.on_host();
      measured.time = cost.time;
      measured.floor = cost.floor;
      measured.must = cost.most / cost.floor;
      return measured;
    }
    const job task = subject.prepare(nudge{});
    measured.error = run_and_check(task);
    if (chosen.repeat) check_repeats(task);
    measured.time = median_microseconds(task.work.enqueue);
    measured.floor = std::max(
        static_cast<double>(task.least_bytes) / ceilings.copy_rate,
        static_cast<double>(task.operations) / task.matrix_rate.value_or(ceilings.arithmetic_rate));
    measured.launches = task.work.launches;
    measured.plan = task.work.plan;
    if (!chosen.odd) return measured;

    for (const int pixels : {-2, 2}) {
      variant = pixels < 0 ? "on the smaller shape, " : "on the larger shape, ";
      const job nudged = subject.prepare(nudge{pixels});
      run_and_check(nudged);
      const double expected_time = measured.time * elements_of(nudged) / elements_of(task);
      measured.odd_ratios.push_back(median_microseconds(nudged.work.enqueue) / expected_time);
    }
  } catch (const std::exception& problem) {
    measured.failure = variant + problem.what();
  }
  return measured;
}

// Returns whether every row ran and was right.
bool measure_all(const std::vector<row>& rows, const options& chosen) {
  report results{gpu_name(), measure_copy_rate(), measure_arithmetic_rate()};
  for (const row& subject : rows) results.rows.push_back(measure(subject, results, chosen));

  if (chosen.peer_times) {
    std::ifstream file(*chosen.peer_times);
    if (!file) throw std::runtime_error("cannot read '" + *chosen.peer_times + "'");
    read_peer_times(file, results);
  }
  write_table(std::cout, results);
  if (chosen.json) {
    std::ofstream file(*chosen.json);
    write_json(file, results);
    if (!file.flush()) throw std::runtime_error("cannot write '" + *chosen.json + "'");
  }
  return std::ranges::all_of(results.rows, [](const result& r) { return r.failure.empty(); });
}

void launch_each_once(const std::vector<row>& rows) {
  std::cout << gpu_name() << '\n';
  for (const row& subject : rows) {
    if (subject.on_host) continue;
    const job task = subject.prepare(nudge{});
    std::cout << subject.id << ": " << task.work.plan << '\n' << std::flush;
    run_and_wait(task);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const auto chosen = bench::parse({argv + 1, argv + argc});
  const auto rows = bench::select_rows(chosen.prefixes);
  if (chosen.list) {
    for (const auto& row : rows) std::cout << row.id << '\n';
  } else if (chosen.once) {
    bench::launch_each_once(rows);
  } else if (!bench::measure_all(rows, chosen)) {
    return 1;
  }
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "bench: " << problem.what() << '\n';
  return 1;
}
