// Samples an output on the device and compares the samples with the reference on the host.
#include "check.cuh"

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "cuda.cuh"

namespace bench {
namespace {

using position = std::vector<index>;

constexpr int sample_count = 8192;
constexpr index border_width = 4;  // how near an end counts as an edge

template <class T>
__global__ void count_nans(const T* data, index size, unsigned long long* count) {
  unsigned long long found = 0;
  for (index i = thread_in_grid(); i < size; i += grid_threads) {
    if (isnan(static_cast<float>(data[i]))) ++found;
  }
  if (found != 0) atomicAdd(count, found);
}

template <class T>
__global__ void fetch_samples(const T* data, const index* offsets, float* samples) {
  for (index i = thread_in_grid(); i < sample_count; i += grid_threads) {
    samples[i] = static_cast<float>(data[offsets[i]]);
  }
}

__global__ void add_hashes(const std::uint8_t* data, index size, unsigned long long* total) {
  unsigned long long own = 0;
  for (index i = thread_in_grid(); i < size; i += grid_threads) own += mixed(data[i], i);
  atomicAdd(total, own);
}

// What the kernel that `launch(total)` starts adds up.
template <class Launch>
unsigned long long total_of(const Launch& launch) {
  unsigned long long total = 0;
  const auto counter = allocate<unsigned long long>(1);
  require(cudaMemset(counter.get(), 0, sizeof total));
  launch(counter.get());
  require(cudaGetLastError());
  require(cudaMemcpy(&total, counter.get(), sizeof total, cudaMemcpyDeviceToHost));
  return total;
}

unsigned long long nans_in(const array& output) {
  return total_of([&](unsigned long long* count) {
    with_type(output.type(), [&]<class T>(T) {
      const auto* data = static_cast<const T*>(output.data());
      count_nans<<<grid_blocks, block_threads>>>(data, output.size(), count);
    });
  });
}

// Every corner, then positions whose coordinates each lie near an end one time in four.
std::vector<position> choose_positions(const std::vector<index>& extents) {
  std::mt19937_64 generator{std::random_device{}()};
  const auto below = [&](index n) {
    return std::uniform_int_distribution<index>{0, n - 1}(generator);
  };
  const int corners = 1 << extents.size();

  std::vector<position> positions(sample_count);
  for (int sample = 0; sample < sample_count; ++sample) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const index extent = extents[axis];
      const bool corner = sample < corners;
      const bool from_end = (corner ? (sample >> axis) % 2 : below(2)) == 1;
      const index reach = below(4) == 0 ? std::min(border_width, extent) : extent;
      const index distance = corner ? 0 : below(reach);
      positions[sample].push_back(from_end ? extent - 1 - distance : distance);
    }
  }
  return positions;
}

std::vector<float> fetch(const array& output, const std::vector<position>& positions) {
  std::vector<index> offsets(sample_count);
  std::ranges::transform(positions, offsets.begin(),
                         [&](const position& at) { return output.offset(at); });
  const auto device_offsets = allocate<index>(sample_count);
  const auto device_samples = allocate<float>(sample_count);
  require(cudaMemcpy(device_offsets.get(), offsets.data(), sample_count * sizeof(index),
                     cudaMemcpyHostToDevice));
  with_type(output.type(), [&]<class T>(T) {
    const auto* data = static_cast<const T*>(output.data());
    fetch_samples<<<grid_blocks, block_threads>>>(data, device_offsets.get(), device_samples.get());
  });
  require(cudaGetLastError());
  std::vector<float> samples(sample_count);
  require(cudaMemcpy(samples.data(), device_samples.get(), sample_count * sizeof(float),
                     cudaMemcpyDeviceToHost));
  return samples;
}

}  // namespace

void poison(const array& output) {
  // All ones is a NaN in every floating type.
  require(cudaMemset(output.data(), 0xff, output.bytes()));
}

std::uint64_t digest(const array& output) {
  return total_of([&](unsigned long long* total) {
    const auto* data = static_cast<const std::uint8_t*>(output.data());
    add_hashes<<<grid_blocks, block_threads>>>(data, output.bytes(), total);
  });
}

double check(const expectation& expected) {
  if (const auto nans = nans_in(expected.output); nans != 0) {
    throw std::runtime_error(std::to_string(nans) + " of " +
                             std::to_string(expected.output.size()) +
                             " outputs are unwritten or NaN");
  }
  const auto positions = choose_positions(expected.output.extents());
  const auto samples = fetch(expected.output, positions);

  std::vector<double> differences(sample_count);
  double error_squared = 0;
  double norm_squared = 0;
  for (int i = 0; i < sample_count; ++i) {
    const double reference = expected.reference(positions[i]);
    differences[i] = std::abs(samples[i] - reference);
    error_squared += differences[i] * differences[i];
    norm_squared += reference * reference;
  }
  const double error = std::sqrt(error_squared / norm_squared);
  if (error <= expected.tolerance) return error;

  const auto worst = std::ranges::max_element(differences) - differences.begin();
  std::ostringstream message;
  message << "relative error " << error << " is over " << expected.tolerance << "; the output at";
  for (const index coordinate : positions[worst]) message << ' ' << coordinate;
  message << " is " << samples[worst] << ", not " << expected.reference(positions[worst]);
  throw std::runtime_error(message.str());
}

}  // namespace bench
