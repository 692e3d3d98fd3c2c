// Decodes made-up outputs of a detector, and lists the candidates. It needs a GPU.
//
//   nvcc -std=c++20 -arch=sm_90 -Iinclude -Ikernels examples/detector/main.cu -o detector
#include <iostream>
#include <vector>

#include "select.cuh"

namespace hd = heddle;
using namespace hd::literals;

namespace {

constexpr int images = 2;
constexpr int classes = 80;
constexpr int cells = 80;  // along a side, each with one anchor
constexpr int pitch = 8;

template <class Tensor>
auto download(const hd::gpu& gpu, const Tensor& tensor) {
  std::vector<typename Tensor::value_type> values(static_cast<std::size_t>(tensor.size()));
  hd::copy(gpu, values, tensor);
  return values;
}

}  // namespace

int main() try {
  const hd::gpu gpu{};
  constexpr int places = cells * cells;
  const auto logits = hd::eval(gpu, hd::normal<"nak">(1, hd::size(images, places, classes)) - 4);
  const auto offsets = hd::eval(gpu, hd::normal<"nab">(2, hd::size(images, places, 4_c)) / 4);

  // A square of four cells a side around each cell's centre. The anchors need no memory.
  const auto cell = hd::iota<"a">(places);
  const auto along = hd::where(hd::iota<"b">(4_c) % 2, cell % cells, hd::floor_div(cell, cells));
  const auto anchors = (along + hd::taps<"b">(hd::size(4_c), {-1.5F, -1.5F, 2.5F, 2.5F})) * pitch;

  const auto boxes = examples::decoded_boxes(anchors, offsets, cells * pitch, cells * pitch);
  const auto found = examples::candidates(gpu, hd::sigmoid(logits), boxes, 0.5F);

  const auto image = download(gpu, found.image);
  const auto label = download(gpu, found.label);
  const auto score = download(gpu, found.score);
  const auto box = download(gpu, found.box);
  std::cout << score.size() << " of " << logits.size() << " scores pass\n";
  for (std::size_t i = 0; i < score.size() && i < 10; ++i) {
    std::cout << "image " << image[i] << ", class " << label[i] << ", score " << score[i]
              << ", box";
    for (std::size_t b = 0; b < 4; ++b) std::cout << ' ' << box[(4 * i) + b];
    std::cout << '\n';
  }
  return 0;
} catch (const std::exception& problem) {
  std::cerr << "detector: " << problem.what() << '\n';
  return 1;
}
