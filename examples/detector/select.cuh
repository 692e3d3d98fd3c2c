// The candidates whose score passes a threshold. Their number is data, and an expression's extents
// are not, so CUB selects them. It reads the scores through an iterator, and they are never stored.
#pragma once

#include <thrust/iterator/counting_iterator.h>

#include <algorithm>
#include <array>
#include <cub/device/device_select.cuh>
#include <heddle/gpu.cuh>
#include <heddle/interop/thrust.hpp>
#include <stdexcept>
#include <utility>

#include "decode.hpp"

namespace examples {

// `scores` is "nak" and `boxes` is "nab". It waits for the stream, to learn how many there are.
template <class Scores, class Boxes>
detections<hd::gpu> candidates(const hd::gpu& gpu, const Scores& scores, const Boxes& boxes,
                               float threshold) {
  const std::int64_t all =
      hd::extent<"n">(scores) * hd::extent<"a">(scores) * hd::extent<"k">(scores);
  if (!std::in_range<int>(all)) throw std::length_error("there are too many scores for an int");
  auto numbers = hd::empty<int, "i">(gpu, all);
  auto count = hd::empty<int, "i">(gpu, 1);

  std::size_t bytes = 0;
  // [select]
  const auto passes = hd::iterator(hd::permute<"nak">(scores) > threshold);
  const auto select = [&](void* space) {
    return cub::DeviceSelect::Flagged(space, bytes, thrust::counting_iterator<int>(0), passes,
                                      numbers.data(), count.data(), all, gpu.stream());
  };
  // [/select]
  const auto check = [](cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  };
  check(select(nullptr));  // only sets `bytes`
  auto space = hd::empty<std::uint8_t, "i">(
      gpu, std::max(static_cast<std::ptrdiff_t>(bytes), std::ptrdiff_t{1}));
  check(select(space.data()));

  std::array<int, 1> kept{};
  hd::copy(gpu, kept, count);
  return best_first(gpu, scores, boxes, hd::narrow<"i">(numbers, hd::size(kept[0])));
}

}  // namespace examples
