// What a row of the benchmark gives the harness, and the list in which rows register themselves.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check.cuh"

namespace bench {

// Turns a row's own heights and widths into those of the variant being run: the same, or odd
// numbers a few pixels away.
struct nudge {
  int pixels = 0;

  int operator()(int extent) const { return pixels == 0 ? extent : (extent + pixels) | 1; }
};

struct program {
  std::function<void()> enqueue;  // on the default stream
  int launches;
  std::string plan;  // each launch's schedule and tile
};

// A row with its data allocated. `least_bytes` counts each needed input and each output once;
// `operations` are the direct method's. The references hold the inputs, and so keep them alive.
struct job {
  program work;
  std::vector<expectation> expectations;
  index least_bytes;
  index operations = 0;
  std::optional<double> matrix_rate{};  // operations a microsecond, if tensor cores set the floor
};

// In microseconds: heddle's time, that of the least like job, and the most that heddle may take.
struct host_cost {
  double time;
  double floor;
  double most;
};

struct row {
  std::string id;
  std::string title;
  std::optional<double> must;  // the most that the row may take, as a multiple of its floor
  std::function<job(nudge)> prepare;
  // If given, a peer or a row with the same job, whose time `must` multiplies instead.
  std::string baseline{};
  std::function<host_cost()> on_host{};  // in place of `prepare`
};

inline row host_row(std::string id, std::string title, std::function<host_cost()> measure) {
  return {std::move(id), std::move(title), std::nullopt, {}, {}, std::move(measure)};
}

constexpr std::nullopt_t unscored = std::nullopt;

inline std::vector<row>& all_rows() {
  static std::vector<row> rows;
  return rows;
}

// One of these at namespace scope adds its rows to the benchmark.
struct registration {
  registration(std::initializer_list<row> rows) { all_rows().insert(all_rows().end(), rows); }
};

}  // namespace bench
