// The default workspace, and memory in CUDA graphs.
#include <future>
#include <vector>

#include "../support/check.hpp"
#include "../support/memory.hpp"

namespace test {
namespace {

void require(cudaError_t status) {
  REQUIRE_MESSAGE(status == cudaSuccess, cudaGetErrorString(status));
}

struct job_on_stream {
  static constexpr int count = 1 << 22;  // so that the workspace shows in the free memory

  job_on_stream() {
    hd::run(device(), hd::assign(x, 0));
    require(cudaDeviceSynchronize());
  }

  [[nodiscard]] cudaStream_t stream() const { return static_cast<cudaStream_t>(own.get()); }

  // to = from + 1, through workspace.
  void step(float* to, const float* from) const {
    const auto next = hd::materialize(hd::view<"w">(from, count) + 1);
    hd::run(hd::gpu{stream()}, hd::assign(hd::view<"w">(to, count), hd::flip<"w">(next)));
  }

  void step_twice() {
    step(y.data(), x.data());
    step(x.data(), y.data());
  }

  template <class Body>
  [[nodiscard]] cudaGraph_t capture(const Body& body) const {
    cudaGraph_t graph = nullptr;
    require(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    CHECK_NOTHROW(body());
    require(cudaStreamEndCapture(stream(), &graph));
    return graph;
  }

  // The graph is destroyed first, so that only its instance keeps the workspace.
  void launch_once(cudaGraph_t graph) const {
    cudaGraphExec_t instance = nullptr;
    require(cudaGraphInstantiate(&instance, graph, 0));
    require(cudaGraphDestroy(graph));
    require(cudaGraphLaunch(instance, stream()));
    require(cudaGraphExecDestroy(instance));
    require(cudaStreamSynchronize(stream()));
  }

  void require_all(float expected) const {
    std::vector<float> seen(count);
    hd::copy(hd::gpu{stream()}, seen, x);
    CHECK(std::ranges::count(seen, expected) == count);
  }

  static std::int64_t free_workspaces() {
    std::size_t free = 0;
    std::size_t total = 0;
    require(cudaMemGetInfo(&free, &total));
    return static_cast<std::int64_t>(free / (count * sizeof(float)));
  }

  memory::stream own = memory::make_stream();
  decltype(hd::empty<float, "w">(device(), count)) x = hd::empty<float, "w">(device(), count);
  decltype(x) y = hd::empty<float, "w">(device(), count);
};

TEST_CASE_FIXTURE(job_on_stream, "workspace: the device's own pool is left alone") {
  cudaMemPool_t pool = nullptr;
  require(cudaDeviceGetMemPool(&pool, 0));
  std::uint64_t value = 0;
  require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &value));
  step_twice();
  require_all(2);
  for (const auto attribute : {cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReleaseThreshold}) {
    require(cudaMemPoolGetAttribute(pool, attribute, &value));
    CHECK(value == 0);
  }
}

TEST_CASE_FIXTURE(job_on_stream, "workspace: a graph that took some can be cloned and nested") {
  cudaGraph_t graph = capture([&] { step_twice(); });
  cudaGraph_t clone = nullptr;
  cudaGraph_t outer = nullptr;
  cudaGraphNode_t child = nullptr;
  require(cudaGraphClone(&clone, graph));
  require(cudaGraphCreate(&outer, 0));
  require(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
  for (cudaGraph_t each : {graph, clone, outer}) {
    launch_once(each);
    step_twice();
  }
  require_all(12);
}

TEST_CASE_FIXTURE(job_on_stream,
                  "workspace: a capture's runs share it, and it ends with the graph") {
  constexpr int times = 20;
  const auto many_steps = [&] {
    for (int i = 0; i < times; ++i) {
      step_twice();
      require(cudaMemsetAsync(y.data(), 0, sizeof(float), stream()));
    }
  };
  const std::int64_t before = free_workspaces();
  for (int i = 0; i < times; ++i) launch_once(capture(many_steps));
  CHECK(before - free_workspaces() < times / 2);
  require_all(2 * times * times);
}

TEST_CASE_FIXTURE(job_on_stream, "workspace: an instance that is updated keeps the new graph's") {
  cudaGraph_t first = capture([&] { step(y.data(), x.data()); });
  cudaGraph_t second = capture([&] { step(x.data(), y.data()); });
  cudaGraphExec_t instance = nullptr;
  cudaGraphExecUpdateResultInfo outcome{};
  require(cudaGraphInstantiate(&instance, first, 0));
  require(cudaGraphLaunch(instance, stream()));
  require(cudaGraphExecUpdate(instance, second, &outcome));
  require(cudaGraphDestroy(first));
  require(cudaGraphDestroy(second));
  require(cudaGraphLaunch(instance, stream()));
  step_twice();
  require_all(4);
  require(cudaGraphExecDestroy(instance));
}

TEST_CASE_FIXTURE(job_on_stream, "workspace: another thread takes some during a capture") {
  job_on_stream other;
  launch_once(capture([&] {
    step_twice();
    std::async(std::launch::async, [&] { other.step_twice(); }).get();
  }));
  require_all(2);
  other.require_all(2);
}

TEST_CASE_FIXTURE(job_on_stream, "graphs: memory that a capture allocates is the device's") {
  // initcheck looks at a copy's source when its graph is launched, before any kernel of that.
  require(cudaMemsetAsync(y.data(), 0, count * sizeof(float), stream()));
  float* inner = nullptr;
  cudaGraph_t first = capture([&] {
    require(cudaMallocAsync(&inner, (count + 1) * sizeof(float), stream()));
    step(inner + 1, x.data());
  });
  // It is another graph's, which has not been launched.
  cudaGraph_t second = capture([&] {
    step(y.data(), inner + 1);
    hd::copy(hd::gpu{stream()}, hd::view<"w">(inner, count), y);
    step(x.data(), inner);
    require(cudaFreeAsync(inner, stream()));
  });
  launch_once(first);
  launch_once(second);
  require_all(3);
}

TEST_CASE_FIXTURE(job_on_stream, "graphs: host memory is still refused, and the capture goes on" *
                                     doctest::test_suite("refused by CUDA")) {
  if (hd::detail::device_attribute(cudaDevAttrPageableMemoryAccess) != 0) return;
  const std::vector<float> host(count);
  launch_once(capture([&] {
    check_refused([&] { step(y.data(), host.data()); }, "run", {"input", "host memory"});
    step_twice();
  }));
  CHECK(cudaGetLastError() == cudaSuccess);
  require_all(2);
}

TEST_CASE_FIXTURE(job_on_stream, "graphs: what a launched graph has allocated is the device's") {
  float* inner = nullptr;
  cudaGraph_t graph = capture([&] {
    require(cudaMallocAsync(&inner, count * sizeof(float), stream()));
    step(inner, x.data());
  });
  cudaGraphExec_t instance = nullptr;
  require(cudaGraphInstantiate(&instance, graph, 0));
  require(cudaGraphLaunch(instance, stream()));
  step(x.data(), inner);
  require(cudaFreeAsync(inner, stream()));
  require_all(2);
  require(cudaGraphExecDestroy(instance));
  require(cudaGraphDestroy(graph));
}

}  // namespace
}  // namespace test
