// Rows for the time that the host spends in a `run` of one launch.
#include <algorithm>
#include <chrono>

#include "../harness/cuda.cuh"
#include "../harness/row.cuh"
#include "first.cpp"  // NOLINT(bugprone-suspicious-include): here nvcc compiles it

namespace bench {
namespace {

constexpr double most_added_microseconds = 2;

__global__ void nothing() {}

// A batch is short enough for CUDA's queue, so that the host never waits for the device.
template <class Enqueue>
double host_microseconds(const Enqueue& enqueue) {
  constexpr int calls = 100;
  std::array<double, 15> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) enqueue();
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    require(cudaGetLastError());
    require(cudaDeviceSynchronize());
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / calls;
}

host_cost launch_cost(int n) {
  constexpr int side = 256;
  constexpr index channels = 16;
  const array pixels(element::f32, {n, channels, side, side});
  const array weights(element::f32, {channels, 5, 5});
  const array biases(element::f32, {channels});
  const array result(element::f32, {n, 480, 480, channels});
  const auto indices = allocate<int>(n);
  require(cudaMemset(indices.get(), 0, n * sizeof(int)));

  const auto floats = [](const array& a) { return static_cast<float*>(a.data()); };
  const double time = host_microseconds([&] {
    first_example(floats(pixels), indices.get(), floats(weights), floats(biases), floats(result), n,
                  side, side);
  });
  const double bare = host_microseconds([] { nothing<<<1, 1>>>(); });
  return {time, bare, bare + most_added_microseconds};
}

const registration rows{
    host_row("H1", "launching D1's chain on one image", [] { return launch_cost(1); }),
    host_row("H2", "the same on 32 images", [] { return launch_cost(32); }),
};

}  // namespace
}  // namespace bench
