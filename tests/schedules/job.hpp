// One statement for each of the GPU's kernels, behind an interface without types. What every
// schedule must bear is then written, and compiled, once.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "../support/buffer.hpp"
#include "../support/sparse.hpp"

namespace test {

// Where a job runs: on `cpu`, or else on the program's device, which is a GPU or the emulator.
struct target {
  bool cpu = false;
  void* stream = nullptr;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  // For the emulator only, which explains them.
  std::int64_t max_items = INT32_MAX;
  unsigned end_blocks = 0;
};

struct job_plan {
  std::string schedule;  // of the last step
  int launches;
  std::size_t workspace_bytes;
};

// A job takes halves to a result that is 0 where they are. It gives the same result wherever they
// lie in an image, to within `period` on each axis, and reaches no further than that.
struct job {
  static constexpr int period = 6;

  std::string name;
  std::string schedule;
  std::string walked;  // the axes along which the share of one block grows with the extent
  int channels = 1;    // the fewest with which it takes that schedule
  double tolerance = 0;
  int side = 35;  // of an image of several tiles

  std::string layout = {};  // of the input: n, c, h and w in some order
  std::string out_layout = {};
  element out_type = {};
  std::function<oracle::array(const oracle::array& x)> expected = {};
  std::function<long_list(const region& x)> out_extents = {};
  std::function<job_plan(const target&, const region& x, const region& out)> explain = {};
  std::function<void(const target&, const region& x, const region& out)> run = {};
};

inline constexpr element half{element::family::floating, 2, 10};

// Each test program defines these two.
const std::vector<job>& jobs();
bool emulated();

// The program's device, and `cpu` if that shares its memory.
std::vector<target> targets();

// `body` for each job, whose name is then part of any failure.
void for_each_job(const std::function<void(const job&)>& body);

// Packed strides for these extents, but for one element between rows.
oracle::list pitched_strides(const oracle::list& extents);

// A job's input and output, with extents given in the order n, c, h, w.
class job_data {
 public:
  using spacing = std::function<oracle::list(const oracle::list& extents)>;

  job_data(const job& what, const oracle::list& extents, const spacing& in = pitched_strides,
           const spacing& out = pitched_strides);
  // Several tiles of several samples.
  explicit job_data(const job& what)
      : job_data(what, {2, what.channels + 1, what.side, what.side + 4}) {}

  job_plan explain(const target& where) const { return job_->explain(where, from_, to_); }
  void run(const target& where) const { job_->run(where, from_, to_); }

  // New inputs, and an output that is wrong for them.
  void renew();
  void require_untouched() const;
  void require_result() const;

  void check(const target& where);

 private:
  const job* job_;
  buffer x_;
  oracle::array expected_;
  buffer out_;
  region from_;
  region to_;
  std::vector<std::uint64_t> poison_;
};

}  // namespace test
