// Schedules that call CUB or clear their scratch memory: in a graph, and beside a caller's error.
#undef HEDDLE_NO_SORT
#include "../support/check.hpp"
#include "../support/memory.hpp"

namespace test {
namespace {

// Too many for a sort by counting, and for a scan in one block.
struct long_jobs {
  static constexpr int count = 40'000;
  static constexpr int bins = 50;

  decltype(input<"i">(0)) x = input<"i">(count);
  decltype(input<"i", i32>(0)) places = input<"i", i32>(count);
  decltype(output<"i">(0)) sums = output<"i">(bins);
  decltype(output<"i">(0)) counts = output<"i">(bins);
  decltype(output<"i">(0)) running = output<"i">(count);

  void renew() {
    x.randomise(-9, 9);
    places.randomise(0, bins - 1);
  }

  void run(cudaStream_t stream) const {
    hd::run(hd::gpu{stream},
            hd::assign(sums.view, hd::scatter_add<"i">(x.view, places.view, hd::size(bins))),
            hd::assign(counts.view, hd::scatter_add<"i">(1, places.view, hd::size(bins))),
            hd::assign(running.view, hd::cumsum(x.view)));
  }

  void require_results() {
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    sums.require(oracle::scatter_add(x.values(), 'i', places.values(), bins));
    counts.require(oracle::scatter_add((x.values() * 0) + 1, 'i', places.values(), bins));
    oracle::array expected = x.values();
    double so_far = 0;
    expected.form().for_each(
        [&](const oracle::point& at) { expected[at] = so_far += expected[at]; });
    running.require(expected);
  }
};

TEST_CASE("gpu: a long scatter, a histogram and a scan are replayed on new data") {
  const memory::stream owned = memory::make_stream();
  auto* const stream = static_cast<cudaStream_t>(owned.get());
  long_jobs jobs;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(jobs.run(stream));
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph, 0) == cudaSuccess);
  for (int round = 0; round < 3; ++round) {
    jobs.renew();
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
    jobs.require_results();
  }
  CHECK(cudaGraphExecDestroy(replay) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
}

TEST_CASE("gpu: a sort leaves the caller's pending error, and is right" *
          doctest::test_suite("refused by CUDA")) {
  const memory::stream owned = memory::make_stream();
  for (cudaStream_t stream :
       {cudaStream_t{}, cudaStreamPerThread, static_cast<cudaStream_t>(owned.get())}) {
    long_jobs jobs;
    jobs.renew();
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    REQUIRE(cudaSetDevice(-1) == cudaErrorInvalidDevice);
    CHECK_NOTHROW(jobs.run(stream));
    CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
    jobs.require_results();
  }
}

}  // namespace
}  // namespace test
