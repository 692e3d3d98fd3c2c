// Allocates the rows' arrays and fills them with random data on the device.
#include "array.cuh"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <utility>

#include "cuda.cuh"

namespace bench {
namespace {

std::uint64_t fresh_seed() {
  static std::mt19937_64 generator{std::random_device{}()};
  return generator();
}

index width_of(element type) {
  return with_type(type, []<class T>(T) { return index{sizeof(T)}; });
}

// Cut to the 24 bits that a float holds exactly, so that host and device agree.
template <class T>
__host__ __device__ T random_element(std::uint64_t seed, index offset) {
  const auto real = static_cast<float>(mixed(seed, offset) >> 40);
  return static_cast<T>(std::is_integral_v<T> ? real * 0x1p-16f : real * 0x1p-23f - 1.0f);
}

template <class T>
__global__ void fill_random(T* data, index size, std::uint64_t seed) {
  for (index i = thread_in_grid(); i < size; i += grid_threads) {
    data[i] = random_element<T>(seed, i);
  }
}

}  // namespace

array::array(element type, std::vector<index> extents, int lead)
    : type_(type), extents_(std::move(extents)) {
  const index skipped = lead * width_of(type);
  const auto whole = allocate<std::byte>(skipped + bytes());
  memory_ = {whole, whole.get() + skipped};
}

index array::size() const {
  return std::accumulate(extents_.begin(), extents_.end(), index{1}, std::multiplies{});
}

index array::bytes() const { return size() * width_of(type_); }

index array::offset(std::span<const index> position) const {
  index result = 0;
  for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
    if (position[axis] < 0 || position[axis] >= extents_[axis]) {
      throw std::out_of_range("the reference reads outside an array");
    }
    result = result * extents_[axis] + position[axis];
  }
  return result;
}

void array::randomize() {
  seed_ = fresh_seed();
  with_type(type_, [this]<class T>(T) {
    fill_random<<<grid_blocks, block_threads>>>(static_cast<T*>(data()), size(), seed_);
  });
  require(cudaGetLastError());
}

double array::random_value(std::span<const index> position) const {
  return with_type(type_, [&]<class T>(T) {
    return static_cast<float>(random_element<T>(seed_, offset(position)));
  });
}

template <class T>
mirrored<T>::mirrored(std::vector<T> values)
    : host(std::move(values)), device(allocate<T>(std::ssize(host))) {
  require(cudaMemcpy(device.get(), host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
}

template struct mirrored<int>;
template struct mirrored<float>;
template struct mirrored<std::uint8_t>;

mirrored<int> permutation(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  std::ranges::shuffle(values, std::mt19937_64{fresh_seed()});
  return mirrored<int>(std::move(values));
}

mirrored<int> random_indices(int count, int limit) {
  std::vector<int> values(count);
  std::mt19937_64 generator{fresh_seed()};
  for (int& value : values) value = std::uniform_int_distribution{0, limit - 1}(generator);
  return mirrored<int>(std::move(values));
}

}  // namespace bench
