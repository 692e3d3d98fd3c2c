// What the gpu executor does when CUDA fails, or is given memory that it cannot use.
#include <doctest/doctest.h>

#include <heddle/gpu.cuh>
#include <heddle/heddle.hpp>
#include <utility>
#include <vector>

#include "../support/harness.hpp"
#include "runtime.hpp"

namespace test {
namespace {

namespace hd = heddle;

constexpr int count = 64;
constexpr std::size_t needed = count * sizeof(float);

// Two launches, with workspace between them.
template <class Executor>
void run_job(const Executor& executor, float* to, const float* from) {
  const auto doubled = hd::materialize(hd::view<"w">(from, count) * 2);
  hd::run(executor, hd::assign(hd::view<"w">(to, count), hd::flip<"w">(doubled)));
}

struct fault {
  using tensor = decltype(hd::empty<float, "w">(hd::gpu{}, count));

  static tensor make() { return hd::empty<float, "w">(hd::gpu{}, count); }
  void run(const hd::gpu& executor = {}) { run_job(executor, out.data(), in.data()); }

  // It is refused, writes nothing, leaks nothing and leaves no error, and the executor goes on.
  void check(action body, const char* operation, std::initializer_list<const char*> words,
             std::source_location caller = std::source_location::current()) {
    const auto faults = std::exchange(mock.faults, {});
    run();  // from now on the stream has its block of workspace
    mock.faults = faults;
    mock.writes = 0;
    const std::size_t held = mock.blocks.size();
    check_refused(body, operation, words, caller);
    CHECK(mock.writes == 0);
    CHECK(mock.blocks.size() == held);
    CHECK(cudaGetLastError() == cudaSuccess);
    mock.faults.clear();
    run();
    CHECK(mock.writes == 2);
    CHECK(mock.blocks.size() == held);
  }

  const hd::gpu unused_stream{cudaStreamPerThread};  // so it has no workspace yet
  tensor in = make();
  tensor out = make();
  std::vector<float> host = std::vector<float>(count, 1);
};

TEST_CASE_FIXTURE(fault, "faults: host memory given to gpu") {
  check([&] { run_job(hd::gpu{}, out.data(), host.data()); }, "run", {"input", "host memory"});
  auto on_host = hd::empty<float, "w">(hd::cpu{}, count);
  check([&] { run_job(hd::gpu{}, on_host.data(), in.data()); }, "run", {"output", "host memory"});
}

TEST_CASE_FIXTURE(fault,
                  "faults: a range asks once for each allocation, and finds what is in none") {
  const auto quarter = [&](std::ptrdiff_t i, const float* from) {
    return hd::assign(hd::view<"w">(out.data() + (i * 16), 16), hd::view<"w">(from + (i * 16), 16));
  };
  std::vector each{quarter(0, in.data()), quarter(1, in.data()), quarter(2, in.data())};
  mock.lookups = 0;
  hd::run(hd::gpu{}, each);
  CHECK(mock.lookups == 2);
  each.push_back(quarter(3, host.data()));
  check([&] { hd::run(hd::gpu{}, each); }, "run", {"statement 4", "host memory"});
}

TEST_CASE_FIXTURE(fault, "faults: pageable memory is accepted by a device that reaches it") {
  mock.reaches_pageable = true;
  mock.writes = 0;
  CHECK_NOTHROW(run_job(hd::gpu{}, out.data(), host.data()));
  CHECK(mock.writes == 2);
  check([&] { run(hd::gpu{nullptr, hd::workspace(nullptr, needed)}); }, "run", {"workspace"});
  mock.reaches_pageable = false;
}

TEST_CASE_FIXTURE(fault, "faults: only a capture can use memory that a graph has yet to allocate") {
  const auto add_one = [&](float* to) {
    hd::run(hd::gpu{cudaStreamPerThread}, hd::assign(hd::view<"w">(to, count), in + 1));
  };
  tensor later = make();
  mock.blocks.at(reinterpret_cast<char*>(later.data())).type = cudaMemoryTypeUnregistered;
  check([&] { add_one(later.data()); }, "run", {"output", "host memory"});
  mock.is_capturing = true;
  CHECK_NOTHROW(add_one(later.data()));
  check_refused([&] { add_one(host.data()); }, "run", {"output", "host memory"});
  mock.is_capturing = false;
  CHECK(mock.needless_failures == 0);
}

TEST_CASE_FIXTURE(fault, "faults: each device's workspace is from a pool that keeps its memory") {
  cudaMemPool_t pools[2] = {};
  for (const int i : {0, 1}) {
    mock.device = 6 + i;
    fault{}.run();
    pools[i] = mock.last_pool;
    CHECK(mock.kept_bytes.at(pools[i]) == UINT64_MAX);
  }
  CHECK(pools[0] != pools[1]);
  mock.device = 0;
}

TEST_CASE_FIXTURE(fault, "faults: a stream keeps a small workspace, within a bound for all") {
  mock.device = 4;
  tensor one = make();
  const auto held_after = [&](cudaStream_t stream, std::int64_t megabytes) {
    const auto wide = hd::materialize(hd::cast<float>(hd::iota<"w">(megabytes << 18)));
    hd::run(hd::gpu{stream}, hd::assign(one, hd::narrow<"w">(wide, hd::size(count))));
    std::size_t bytes = 0;
    for (const auto& [first, block] : mock.blocks) bytes += block.device == 4 ? block.bytes : 0;
    return bytes >> 20U;
  };
  char names[3] = {};
  const auto stream = [&](int i) { return reinterpret_cast<cudaStream_t>(&names[i]); };
  CHECK(held_after(stream(0), 3) == 4);
  mock.last_pool = nullptr;
  CHECK(held_after(stream(0), 4) == 4);
  CHECK(mock.last_pool == nullptr);
  CHECK(held_after(stream(0), 33) == 4);
  CHECK(held_after(stream(0), 32) == 32);
  CHECK(held_after(stream(1), 32) == 64);
  CHECK(held_after(stream(2), 1) == 64);
  mock.device = 0;
}

TEST_CASE_FIXTURE(fault, "faults: a device without memory pools") {
  mock.device = 5;
  mock.has_pools = false;
  fault there;
  mock.writes = 0;
  check_refused([&] { there.run(); }, "run", {"device 5 has no memory pools", "workspace("});
  CHECK(mock.writes == 0);
  tensor space = make();
  CHECK_NOTHROW(there.run(hd::gpu{nullptr, hd::workspace(space.data(), needed)}));
  mock.has_pools = true;
  mock.device = 0;
}

TEST_CASE_FIXTURE(fault, "faults: a gpu tensor given to cpu") {
  check([&] { run_job(hd::cpu{}, host.data(), in.data()); }, "run", {"input", "gpu tensor"});
  check([&] { hd::copy(hd::cpu{}, host, in); }, "copy", {"gpu tensor"});
  const auto last = hd::select<"w">(out, count - 1);
  check([&] { hd::run(hd::cpu{}, hd::assign(last, 0)); }, "run", {"output", "gpu tensor"});
  CHECK(host == std::vector<float>(count, 1));

  const float* const freed = make().data();
  CHECK(hd::detail::backend<hd::cpu>::obstacle({}, freed).empty());
}

TEST_CASE_FIXTURE(fault, "faults: a tensor of another device") {
  mock.device = 3;
  const tensor far = make();
  mock.device = 0;
  check([&] { run_job(hd::gpu{}, out.data(), far.data()); }, "run",
        {"input", "device 3", "current device, 0"});
}

TEST_CASE_FIXTURE(fault, "faults: a workspace that is small, misaligned, misplaced or in use") {
  auto space = hd::empty<float, "w">(hd::gpu{}, 2 * count);
  const auto with = [&](float* first, std::size_t bytes) {
    run(hd::gpu{nullptr, hd::workspace(first, bytes)});
  };
  check([&] { with(space.data(), needed - 1); }, "run", {"255 bytes", "256 are needed"});
  check([&] { with(space.data() + 1, needed); }, "run", {"boundary of 16"});
  check([&] { with(host.data(), needed); }, "run", {"workspace", "host memory"});
  check([&] { with(nullptr, needed); }, "run", {"workspace"});
  check([&] { with(in.data(), needed); }, "run", {"overlaps the workspace"});
  CHECK_NOTHROW(with(space.data() + 4, needed));
}

TEST_CASE_FIXTURE(fault, "faults: memory runs out") {
  mock.faults["cudaMalloc"] = cudaErrorMemoryAllocation;
  check([] { return make(); }, "gpu", {"allocating 256 bytes", "out of memory"});
  mock.faults["cudaMallocFromPoolAsync"] = cudaErrorMemoryAllocation;
  check([&] { run(unused_stream); }, "gpu", {"bytes of workspace", "out of memory"});
  // Its result has been allocated by then.
  mock.faults["cudaMallocFromPoolAsync"] = cudaErrorMemoryAllocation;
  check([&] { return hd::eval(unused_stream, hd::materialize(in + 1) * 2); }, "gpu", {"workspace"});
}

TEST_CASE_FIXTURE(fault, "faults: no driver, and no kernel for the architecture") {
  mock.faults["*"] = cudaErrorInsufficientDriver;
  check([&] { run(); }, "gpu", {"driver is missing"});
  mock.faults["cudaFuncGetAttributes"] = cudaErrorNoKernelImageForDevice;
  check([&] { hd::run(hd::gpu{}, hd::assign(out, -in)); }, "gpu",
        {"no kernel image", "-arch=sm_86"});
  mock.faults["cuLaunchKernelEx"] = cudaErrorLaunchFailure;
  check([&] { run(); }, "gpu", {"launching a kernel", "launch failure"});
}

TEST_CASE_FIXTURE(fault, "faults: a kernel is loaded again in another context, and only then") {
  run();
  mock.loads = 0;
  run();
  CHECK(mock.loads == 0);
  mock.device = 3;
  fault{}.run();
  mock.device = 0;
  run();
  CHECK(mock.loads == 4);
}

TEST_CASE_FIXTURE(fault,
                  "faults: a thread without a context gets one, and no call fails meanwhile") {
  mock.has_context = false;
  CHECK_NOTHROW(hd::run(hd::gpu{}, hd::assign(out, in + 1)));
  CHECK(mock.has_context);
  CHECK(mock.needless_failures == 0);
}

TEST_CASE_FIXTURE(fault, "faults: an earlier error of the caller's is not swallowed") {
  mock.last_error = cudaErrorInvalidPitchValue;
  run();
  hd::copy(hd::gpu{}, host, out);
  make();
  CHECK(cudaPeekAtLastError() == cudaErrorInvalidPitchValue);

  mock.faults["cudaMallocFromPoolAsync"] = cudaErrorMemoryAllocation;
  check_refused([&] { run(unused_stream); }, "gpu",
                {"out of memory", "earlier", cudaGetErrorString(cudaErrorInvalidPitchValue)});
  mock.faults.clear();
  CHECK(cudaGetLastError() != cudaSuccess);
}

}  // namespace
}  // namespace test
