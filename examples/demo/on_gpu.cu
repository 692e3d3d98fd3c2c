// Runs the demo's pipeline on the GPU, timed with CUDA events.
#include "on_gpu.hpp"

#include <heddle/gpu.cuh>

#include <stdexcept>
#include <string>

#include "pipeline.hpp"

namespace demo {
namespace {

void require(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
  }
}

template <class Work>
long microseconds_on_gpu(const Work& work) {
  cudaEvent_t start{};
  cudaEvent_t end{};
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  require(cudaEventRecord(start));
  work();
  require(cudaEventRecord(end));
  require(cudaEventSynchronize(end));
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start, end));
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(end));
  return static_cast<long>(1e3f * milliseconds);
}

}  // namespace

std::optional<image> process_on_gpu(const std::optional<image>& input) {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess) return std::nullopt;
  std::cout << "executor: gpu (" << device.name << ")\n";
  return process(hd::gpu{cudaStream_t{}}, input,
                 [](const auto& work) { return microseconds_on_gpu(work); });
}

}  // namespace demo
