// References that would take the host minutes: plain loops in double, run on the device.
#pragma once

#include <vector>

#include "array.cuh"
#include "cuda.cuh"

namespace bench {

// An array of floats with four axes, as device code reaches it.
class device_array {
 public:
  explicit device_array(const array& source) : data_(static_cast<float*>(source.data())) {
    for (int axis = 0; axis < 4; ++axis) extents_[axis] = static_cast<int>(source.extents()[axis]);
  }

  __device__ float& operator()(int n, int c, int i, int j) const {
    return data_[((index{n} * extents_[1] + c) * extents_[2] + i) * extents_[3] + j];
  }

 private:
  float* data_;
  int extents_[4] = {};
};

// The positions of a batch of planes.
struct pixels {
  int batch;
  int height;
  int width;
};

// A row of the grid takes one sum, and a block whole rows of pixels.
template <class Term>
__global__ void add_terms(double* sums, pixels all, Term term) {
  const auto which = static_cast<int>(blockIdx.y);
  double sum = 0;
  for (auto row = static_cast<int>(blockIdx.x); row < all.batch * all.height;
       row += static_cast<int>(gridDim.x)) {
    for (auto j = static_cast<int>(threadIdx.x); j < all.width; j += block_threads) {
      sum += term(which, row / all.height, row % all.height, j);
    }
  }
  for (int distance = warpSize / 2; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(~0U, sum, distance);
  }
  if (threadIdx.x % warpSize == 0) atomicAdd(&sums[which], sum);
}

// For each `which` below `count`, the sum of term(which, n, i, j) over all the pixels. Each
// term is evaluated once.
template <class Term>
std::vector<double> long_sums(int count, pixels all, const Term& term) {
  constexpr int blocks_for_each = 128;
  const auto sums = allocate<double>(count);
  require(cudaMemset(sums.get(), 0, count * sizeof(double)));
  add_terms<<<dim3(blocks_for_each, count), block_threads>>>(sums.get(), all, term);
  require(cudaGetLastError());
  std::vector<double> result(count);
  require(cudaMemcpy(result.data(), sums.get(), count * sizeof(double), cudaMemcpyDeviceToHost));
  return result;
}

}  // namespace bench
