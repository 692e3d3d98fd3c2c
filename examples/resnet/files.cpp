// Reads the weights and the names of the classes, and folds batch norm into the layers.
#include "files.hpp"

#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <stdexcept>

namespace resnet {
namespace {

static_assert(std::endian::native == std::endian::little, "the weights' file is little-endian");

[[noreturn]] void fail(const std::string& verb, const std::string& path, const std::string& why) {
  throw std::runtime_error("cannot " + verb + " '" + path + "': " + why);
}

std::ifstream open(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("read", path, std::strerror(errno) + std::string("; see scripts/fetch-resnet"));
  return file;
}

// (conv(x, filter) - mean) / sqrt(variance + epsilon) * gain + offset, as one filter and a bias.
layer_weights folded(const layer_shape& shape, const auto& next) {
  constexpr float epsilon = 1e-5f;
  layer_weights layer{shape, next(shape.filter_size()), {}};
  const std::vector<float> gain = next(shape.outputs);
  const std::vector<float> offset = next(shape.outputs);
  const std::vector<float> mean = next(shape.outputs);
  const std::vector<float> variance = next(shape.outputs);
  auto tap = layer.filter.begin();
  for (int k = 0; k < shape.outputs; ++k) {
    const float scale = gain[k] / std::sqrt(variance[k] + epsilon);
    for (int i = 0; i < shape.filter_size() / shape.outputs; ++i) *tap++ *= scale;
    layer.bias.push_back(offset[k] - mean[k] * scale);
  }
  return layer;
}

}  // namespace

weights read_weights(const std::string& path) {
  std::ifstream file = open(path);
  const auto next = [&](int count) {
    std::vector<float> values(count);
    file.read(reinterpret_cast<char*>(values.data()), std::streamsize{sizeof(float)} * count);
    if (!file) fail("read", path, "it is too short for ResNet-18's weights");
    return values;
  };
  weights all =
      make_weights([&](const layer_shape& shape) { return folded(shape, next); },
                   [&](const layer_shape& shape) {
                     return layer_weights{shape, next(shape.filter_size()), next(shape.outputs)};
                   });
  if (file.peek() != EOF) fail("read", path, "it is too long for ResNet-18's weights");
  return all;
}

std::vector<std::string> read_class_names(const std::string& path) {
  std::ifstream file = open(path);
  std::vector<std::string> names;
  for (std::string line; std::getline(file, line);) names.push_back(line);
  if (names.size() != classes) {
    fail("read", path,
         "it has " + std::to_string(names.size()) + " lines, and not " + std::to_string(classes));
  }
  return names;
}

void write_bytes(const std::string& path, std::span<const std::byte> bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  if (!file.flush()) fail("write", path, std::strerror(errno));
}

}  // namespace resnet
