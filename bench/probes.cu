// What probes.py measures with: a loop of multiply-adds, and the host's time in a launch.
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "../examples/vision/letterbox.hpp"
#include "first.cpp"  // NOLINT(bugprone-suspicious-include): here nvcc compiles it

namespace {

// Enough independent chains to hide the latency of a multiply-add, in a loop body long enough that
// counting the rounds takes under 1% of the issue slots.
constexpr int chains = 16;
constexpr int unrolled_steps = 32;
constexpr int rounds = 64;
constexpr int block_threads = 256;

// Each thread iterates x = x * factor + 1 from `chains` starting points, in registers.
__global__ void multiply_add(float* results, float factor) {
  float x[chains];
#pragma unroll
  for (int i = 0; i < chains; ++i) x[i] = static_cast<float>(threadIdx.x + i);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < chains * unrolled_steps; ++i) {
      x[i % chains] = fmaf(x[i % chains], factor, 1.0F);
    }
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < chains; ++i) sum += x[i];
  results[(blockIdx.x * block_threads) + threadIdx.x] = sum;
}

__global__ void nothing() {}

// A batch is short enough for CUDA's queue, so that the host never waits for the device.
template <class Enqueue>
double host_microseconds(const Enqueue& enqueue, int calls = 100) {
  std::array<double, 15> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) enqueue();
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    cudaDeviceSynchronize();
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / calls;
}

}  // namespace

// Enqueues one thread for each result, and returns their operations.
extern "C" double multiply_adds(float* results, int count) {
  multiply_add<<<count / block_threads, block_threads>>>(results, -0.9999F);
  return 2.0 * count * rounds * unrolled_steps * chains;
}

extern "C" double empty_launch() {
  return host_microseconds([] { nothing<<<1, 1>>>(); });
}

extern "C" double first_launch(const float* pixels, const int* indices, const float* weights,
                               const float* biases, float* result, int n, int side) {
  return host_microseconds(
      [&] { first_example(pixels, indices, weights, biases, result, n, side, side); });
}

extern "C" double empty_round_trip() {
  return host_microseconds([] {
    nothing<<<1, 1>>>();
    cudaDeviceSynchronize();
  });
}

// From the call until the canvas is ready.
extern "C" double letterbox_round_trip(const std::uint8_t* frame, __half* canvas) {
  return host_microseconds([&] {
    const auto boxed = examples::letterbox(hd::view<"hwc">(frame, 1080, 1920, 3_c), 640, 640);
    hd::run(hd::gpu{}, hd::assign(hd::view<"chw">(canvas, 3_c, 640, 640), boxed));
    cudaDeviceSynchronize();
  });
}

// The host's time in one run of so many statements, each for other pixels of the frame.
extern "C" double range_launch(const std::uint8_t* frame, __half* canvas, int count) {
  const auto batch = hd::view<"nchw">(canvas, count, 3_c, 32, 32);
  const auto one = [&](int i) {
    const auto image = hd::view<"hwc">(frame + (std::int64_t{3000} * i), 20 + (i % 30), 20, 3_c);
    return hd::assign(hd::select<"n">(batch, i), examples::letterbox(image, 32, 32));
  };
  std::vector<decltype(one(0))> each;
  each.reserve(count);
  for (int i = 0; i < count; ++i) each.push_back(one(i));
  return host_microseconds([&] { hd::run(hd::gpu{}, each); }, 4);
}
