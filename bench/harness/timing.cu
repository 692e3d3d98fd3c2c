// The timer, and the copy and the arithmetic loop that give the ceilings.
#include "timing.cuh"

#include <algorithm>
#include <array>

#include "array.cuh"
#include "cuda.cuh"

namespace bench {
namespace {

// An event costs the stream a microsecond or two, which a batch spreads thin. The peers are timed
// with the same two numbers.
constexpr int batch_count = 15;
constexpr int batch_calls = 8;

// Enough independent chains to hide the latency of a multiply-add, in a loop body long enough that
// counting the rounds takes under 1% of the issue slots.
constexpr int chains = 16;
constexpr int unrolled_steps = 32;
constexpr int rounds = 64;

class event {
 public:
  event() { require(cudaEventCreate(&handle_)); }
  ~event() { cudaEventDestroy(handle_); }
  event(const event&) = delete;
  event& operator=(const event&) = delete;

  void record() { require(cudaEventRecord(handle_)); }

  double microseconds_since(const event& start) const {
    float milliseconds = 0;
    require(cudaEventSynchronize(handle_));
    require(cudaEventElapsedTime(&milliseconds, start.handle_, handle_));
    return 1e3 * milliseconds;
  }

 private:
  cudaEvent_t handle_{};
};

// Each thread iterates x = x * factor + 1 from `chains` starting points, in registers.
__global__ void multiply_add(float* results, float factor) {
  float x[chains];
#pragma unroll
  for (int i = 0; i < chains; ++i) x[i] = static_cast<float>(threadIdx.x + i);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < chains * unrolled_steps; ++i) {
      x[i % chains] = fmaf(x[i % chains], factor, 1.0f);
    }
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < chains; ++i) sum += x[i];
  results[thread_in_grid()] = sum;
}

__global__ void wait_for_host() {
  constexpr long long cycles = 10'000'000;
  const long long start = clock64();
  while (clock64() - start < cycles) continue;
}

}  // namespace

double median_microseconds(const std::function<void()>& enqueue) {
  // The host gets a head start, so that a short row's time is the device's.
  wait_for_host<<<1, 1>>>();
  // The batch before the first event is the warm-up.
  std::array<event, batch_count + 1> events;
  for (event& end_of_batch : events) {
    for (int call = 0; call < batch_calls; ++call) enqueue();
    end_of_batch.record();
  }
  require(cudaGetLastError());

  std::array<double, batch_count> times{};
  for (int i = 0; i < batch_count; ++i) times[i] = events[i + 1].microseconds_since(events[i]);
  std::ranges::sort(times);
  return times[batch_count / 2] / batch_calls;
}

double measure_copy_rate() {
  constexpr index size = index{1} << 28;  // 1 GiB, twenty times an H100's cache
  array from(element::f32, {size});
  const array to(element::f32, {size});
  from.randomize();
  const double time = median_microseconds([&] {
    require(cudaMemcpyAsync(to.data(), from.data(), from.bytes(), cudaMemcpyDeviceToDevice));
  });
  return static_cast<double>(from.bytes() + to.bytes()) / time;
}

double measure_arithmetic_rate() {
  const auto results = allocate<float>(grid_threads);
  const double time = median_microseconds(
      [&] { multiply_add<<<grid_blocks, block_threads>>>(results.get(), -0.9999f); });
  return 2.0 * grid_threads * rounds * unrolled_steps * chains / time;
}

}  // namespace bench
