// Every schedule in a CUDA graph.
#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include "../support/memory.hpp"
#include "job.hpp"

namespace test {
namespace {

// Captures the job, then replays it on new inputs. Returns the graph's number of nodes.
int check_capture(job_data& data, const target& where) {
  auto* const stream = static_cast<cudaStream_t>(where.stream);
  data.renew();
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(data.run(where));
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  data.require_untouched();

  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaGraphInstantiate(&replay, graph, 0) == cudaSuccess);
  for (int round = 0; round < 2; ++round) {
    data.renew();
    REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
    data.require_result();
  }
  std::size_t nodes = 0;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess);
  CHECK(cudaGraphExecDestroy(replay) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
  return static_cast<int>(nodes);
}

TEST_CASE("every schedule: it can be captured, and with the caller's workspace is only kernels") {
  const memory::stream stream = memory::make_stream();
  for_each_job([&](const job& each) {
    // So many rows that a sum takes two launches, and a sort several tiles. The oracle is slow
    // with many channels.
    job_data data(each, {2, each.channels + 2, each.schedule == "gemm" ? 200 : 3000, 10});
    target where{.stream = stream.get()};
    check_capture(data, where);

    const job_plan plan = data.explain(where);
    const buffer space({element::family::unsigned_integer, 1},
                       {"i", {static_cast<int>(plan.workspace_bytes)}}, {1}, 0, filler::output);
    where.workspace = space.origin();
    where.workspace_bytes = plan.workspace_bytes;
    CHECK(check_capture(data, where) == plan.launches);
    space.require(space.load());  // its guard bands
  });
}

}  // namespace
}  // namespace test
