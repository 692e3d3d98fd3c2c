// A first program: gather, crop, resize, filter, bias and relu as one kernel. It prints and checks
// the plan, which needs no GPU; if there is one, it also runs the kernel and checks the result.
//
//   nvcc -std=c++20 -arch=sm_90 -Iinclude -Ikernels examples/first.cu -o first

// [preamble]
#include <heddle/gpu.cuh>     // the gpu executor: nvcc -std=c++20
#include <heddle/heddle.hpp>  // the language and the cpu executor: g++ or clang, no CUDA
// [/preamble]

#include <iostream>
#include <stdexcept>
#include <vector>

// [preamble]
namespace hd = heddle;
using namespace hd::literals;
// [/preamble]

namespace {

constexpr int batch = 2;
constexpr int side = 256;

void example(const float* pixels, const int* indices, const float* weights, const float* biases,
             float* result, int n, int h, int w, cudaStream_t stream, bool have_gpu) {
  // clang-format off
  // [chain]
  auto x     = hd::view<"nchw">(pixels, n, 16_c, h, w);  // 16_c is a constant; n, h and w are not
  auto order = hd::view<"n">(indices, n);
  auto taps  = hd::view<"crs">(weights, 16_c, 5_c, 5_c);
  auto bias  = hd::view<"c">(biases, 16_c);
  auto out   = hd::view<"nhwc">(result, n, 480, 480, 16_c);

  auto crop = hd::narrow<"hw">(hd::gather<"n">(x, order), hd::start(8, 8), hd::size(240, 240));
  auto big  = hd::resize(crop, hd::scale(2_c, 2_c), hd::nearest);
  auto y    = hd::relu(hd::conv(big, taps, hd::same) + bias);  // nothing has run yet
  // [/chain]
  // clang-format on

  const hd::plan plan = hd::explain(hd::gpu{stream}, hd::assign(out, y));
  std::cout << plan;
  if (plan.launches != 1 || plan.workspace_bytes != 0) {
    throw std::runtime_error("the plan is not one launch without workspace");
  }
  if (!have_gpu) return;

  // [chain]
  hd::run(hd::gpu{stream}, hd::assign(out, y));  // one kernel, unrolled for 5x5, no temporary
  // [/chain]
}

// [upload]
template <class T>
auto upload(const hd::gpu& gpu, const std::vector<T>& values) {
  auto tensor = hd::empty<T, "i">(gpu, static_cast<int>(values.size()));
  hd::copy(gpu, tensor, values);
  return tensor;
}
// [/upload]

}  // namespace

int main() try {
  // An image of ones and an image of twos, taken in reverse order, under a filter that sums.
  constexpr std::size_t image_size = std::size_t{16} * side * side;
  std::vector<float> pixels(image_size, 1.0f);
  pixels.resize(batch * image_size, 2.0f);
  const std::vector<int> indices{1, 0};
  const std::vector<float> weights(std::size_t{16} * 5 * 5, 1.0f);
  const std::vector<float> biases(16, 0.5f);
  std::vector<float> result(std::size_t{batch} * 480 * 480 * 16);
  cudaStream_t stream{};

  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    example(pixels.data(), indices.data(), weights.data(), biases.data(), result.data(), batch,
            side, side, stream, false);
    std::cout << "There is no GPU, so nothing was run.\n";
    return 0;
  }

  const hd::gpu gpu{stream};
  const auto gpu_pixels = upload(gpu, pixels);
  const auto gpu_indices = upload(gpu, indices);
  const auto gpu_weights = upload(gpu, weights);
  const auto gpu_biases = upload(gpu, biases);
  auto gpu_result = upload(gpu, result);
  example(gpu_pixels.data(), gpu_indices.data(), gpu_weights.data(), gpu_biases.data(),
          gpu_result.data(), batch, side, side, stream, true);
  hd::copy(gpu, result, gpu_result);

  // In a corner, 3x3 of the filter's taps lie on the image.
  std::cout << "first output " << result.front() << ", last output " << result.back() << '\n';
  if (result.front() != 9 * 2.0f + 0.5f || result.back() != 9 * 1.0f + 0.5f) {
    throw std::runtime_error("the outputs should be 18.5 and 9.5");
  }
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "first: " << problem.what() << '\n';
  return 1;
}
