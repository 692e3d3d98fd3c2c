// A schedule with more work items than one launch may hold splits its grid. The emulator's limit
// can be lowered, so this runs on the host only.
#include <doctest/doctest.h>

#include "job.hpp"

namespace test {
namespace {

TEST_CASE("every schedule: a grid that is split") {
  for_each_job([](const job& each) {
    job_data data(each);
    const int least = each.schedule == "gemm" ? 30 : 1;  // whose items are pixels
    for (const int max_items : {least, 7 * least, 500}) {
      CAPTURE(max_items);
      data.check({.max_items = max_items});
    }
    CHECK(data.explain({.max_items = 1}).launches > data.explain({}).launches);
  });
}

}  // namespace
}  // namespace test
