// Every schedule from many host threads at once, each with a stream of its own.
#include <doctest/doctest.h>

#include <future>
#include <latch>

#include "../support/memory.hpp"
#include "job.hpp"

namespace test {
namespace {

constexpr int threads = 8;
constexpr int most_rounds = 3;

TEST_CASE("every schedule: many threads and streams at once") {
  // The threads' sizes differ, so that a launch which took another's settings would show.
  std::vector<std::vector<job_data>> work(threads);
  for (int i = 0; i < threads; ++i) {
    for (const job& each : jobs())
      work[i].emplace_back(each, oracle::list{2, each.channels + 2 * i, 3 + i, 12 - i}).renew();
  }
  std::latch start(threads);
  std::vector<std::future<void>> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    running.push_back(std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      const memory::stream stream = memory::make_stream();
      target where = targets()[i % targets().size()];
      where.stream = stream.get();
      // Only the last round shows. Some stop after the first, in which a stream gets workspace.
      for (int round = 0; round <= i % most_rounds; ++round) {
        for (const job_data& data : work[i]) data.run(where);
      }
    }));
  }
  for (int i = 0; i < threads; ++i) {
    running[i].get();
    for (const job_data& data : work[i]) data.require_result();
  }
}

}  // namespace
}  // namespace test
