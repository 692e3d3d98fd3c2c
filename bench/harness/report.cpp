// Judges each row against its limits, and lays the results out.
#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <utility>

namespace bench {
namespace {

// A shape a few pixels off may take this much of the row's time per element.
constexpr double odd_limit = 1.15;
// The rows L, a network's layers, may take this much of their peers' time in the geometric mean.
constexpr double layers_limit = 1.3;

using line = std::vector<std::string>;

std::string number(double value, int digits, std::ios::fmtflags form = std::ios::fixed) {
  std::ostringstream out;
  out.setf(form, std::ios::floatfield);
  out << std::setprecision(digits) << value;
  return out.str();
}

// The row's time over that of its baseline, if that was timed.
std::optional<double> over_baseline(const result& row, const report& results) {
  if (row.peers.contains(row.baseline)) return row.time / row.peers.at(row.baseline);
  const auto baseline = std::ranges::find(results.rows, row.baseline, &result::id);
  if (baseline == results.rows.end() || !baseline->failure.empty()) return std::nullopt;
  return row.time / baseline->time;
}

// A row that is held to a peer cannot be judged without it.
bool is_judged(const result& row, const report& results) {
  return row.must && (row.baseline.empty() || !row.failure.empty() || over_baseline(row, results));
}

bool meets_must(const result& row, const report& results) {
  const auto ratio = row.baseline.empty() ? row.time / row.floor : over_baseline(row, results);
  return row.must && row.failure.empty() && ratio && *ratio <= *row.must;
}

std::string judged(double value, bool met) { return number(value, 2) + (met ? " ok" : " MISS"); }

// The row's cells, each with its column's heading.
std::vector<std::pair<std::string, std::string>> cells_of(const result& row,
                                                          const report& results) {
  const auto relative = over_baseline(row, results);
  const auto peer = [&](const std::string& name) {
    return row.peers.contains(name) ? number(row.peers.at(name), 1) : "";
  };
  const auto fastest =
      std::ranges::min_element(row.peers, {}, [](const auto& p) { return p.second; });
  std::string odd;
  for (const double ratio : row.odd_ratios) {
    odd += (odd.empty() ? "" : ", ") + judged(ratio, ratio <= odd_limit);
  }
  return {{"id", row.id},
          {"job", row.title},
          {"us", number(row.time, 1)},
          {"floor", number(row.floor, 1)},
          {"/floor", number(row.time / row.floor, 3)},
          {"/baseline", relative ? number(*relative, 3) : ""},
          {"must",
           row.must && is_judged(row, results) ? judged(*row.must, meets_must(row, results)) : ""},
          {"smaller, larger", odd},
          {"eager", peer("eager")},
          {"compile", peer("compile")},
          {"/peer", row.peers.empty() ? "" : number(row.time / fastest->second, 2)},
          {"error", row.error == 0 ? "0" : number(row.error, 0, std::ios::scientific)},
          {"launches", std::to_string(row.launches)},
          {"plan", row.plan}};
}

// Aligns the lines under the first, which holds the headings. Columns with no entry are left out.
void write_columns(std::ostream& out, const std::vector<line>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    for (std::size_t i = 1; i < lines.size(); ++i) {
      if (lines[i][column].empty()) continue;
      widths[column] = std::max({widths[column], lines[0][column].size(), lines[i][column].size()});
    }
  }
  for (const line& cells : lines) {
    std::string text;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      text += cells[column] + std::string(widths[column] + 2 - cells[column].size(), ' ');
    }
    out << text.substr(0, text.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace

void read_peer_times(std::istream& in, report& to) {
  std::string id;
  std::string peer;
  for (double time = 0; in >> id >> peer >> time;) {
    for (result& row : to.rows) {
      if (row.id == id || row.baseline == id) row.peers[peer] = time;
    }
  }
}

void write_table(std::ostream& out, const report& results) {
  out << results.gpu << ": copy " << number(results.copy_rate / 1e6, 3) << " TB/s, float "
      << number(results.arithmetic_rate / 1e6, 1) << " TFLOP/s\n";

  std::vector<line> lines(1);
  for (const result& row : results.rows) {
    if (!row.failure.empty()) continue;
    lines.emplace_back();
    for (const auto& [heading, text] : cells_of(row, results)) {
      if (lines.size() == 2) lines.front().push_back(heading);
      lines.back().push_back(text);
    }
  }
  write_columns(out, lines);

  for (const result& row : results.rows) {
    if (!row.failure.empty()) out << row.id << " FAILED: " << row.failure << '\n';
  }
  double logs = 0;
  int layers = 0;
  for (const result& row : results.rows) {
    const auto ratio = over_baseline(row, results);
    if (!row.id.starts_with('L') || !row.failure.empty() || !ratio) continue;
    logs += std::log(*ratio);
    ++layers;
  }
  if (layers > 0) {
    const double mean = std::exp(logs / layers);
    out << "geometric mean of " << layers
        << " layers over cuDNN: " << judged(mean, mean <= layers_limit) << '\n';
  }
  const auto met = [&](const result& row) { return meets_must(row, results); };
  out << std::ranges::count_if(results.rows, met) << " of "
      << std::ranges::count_if(results.rows,
                               [&](const result& row) { return is_judged(row, results); })
      << " musts met\n";
}

void write_json(std::ostream& out, const report& results) {
  out << R"({"gpu": )" << std::quoted(results.gpu) << R"(, "rows": {)";
  const char* row_separator = "";
  for (const result& row : results.rows) {
    if (!row.failure.empty()) continue;
    out << std::exchange(row_separator, ",") << "\n  " << std::quoted(row.id) << R"(: {"us": )"
        << number(row.time, 2) << R"(, "floor_us": )" << number(row.floor, 2) << R"(, "launches": )"
        << row.launches << R"(, "peers": {)";
    const char* peer_separator = "";
    for (const auto& [name, time] : row.peers) {
      out << std::exchange(peer_separator, ", ") << std::quoted(name) << ": " << number(time, 2);
    }
    out << "}}";
  }
  out << "\n}}\n";
}

}  // namespace bench
