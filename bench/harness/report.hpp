// The benchmark's results, and their two forms: a table and a JSON file.
#pragma once

#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bench {

// Times are in microseconds.
struct result {
  std::string id;
  std::string title;
  std::optional<double> must;
  std::string
      baseline{};  // if not empty, the row or peer whose time `must` multiplies, and not the floor
  std::string failure{};  // if not empty, why the row has no time
  double time = 0;
  double floor = 0;
  double error = 0;
  int launches = 0;
  std::string plan{};
  std::vector<double> odd_ratios{};  // each nudged shape's time per element, over the row's
  std::map<std::string, double> peers{};
};

struct report {
  std::string gpu;
  double copy_rate;        // bytes a microsecond
  double arithmetic_rate;  // operations a microsecond
  std::vector<result> rows{};
};

// Adds the times in lines of the form "ROW PEER MICROSECONDS". A row shares its baseline's.
void read_peer_times(std::istream& in, report& to);

void write_table(std::ostream& out, const report& results);

// Rows that failed are left out.
void write_json(std::ostream& out, const report& results);

}  // namespace bench
