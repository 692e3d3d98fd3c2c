// ResNet-18's layers and their weights in host memory, with batch norm folded in.
#pragma once

#include <optional>
#include <vector>

namespace resnet {

constexpr int classes = 1000;

struct layer_shape {
  int outputs;
  int inputs;
  int taps;  // on each side
  int stride;

  int filter_size() const { return outputs * inputs * taps * taps; }
  // The output's extent for this one of the input, with taps / 2 of padding on each side.
  int extent_after(int extent) const { return (extent + stride - 1) / stride; }
};

struct layer_weights {
  layer_shape shape;
  std::vector<float> filter;  // "kcrs"
  std::vector<float> bias;
};

// A block that halves the image has a layer on its shortcut too.
template <class Layer>
struct block {
  Layer first;
  Layer second;
  std::optional<Layer> shortcut;
};

struct weights {
  layer_weights stem;
  std::vector<block<layer_weights>> blocks;
  layer_weights classifier;
};

// Takes each convolution from `convolution(shape)`, in the order of the members, and then the last
// layer from `classifier(shape)`.
weights make_weights(auto convolution, auto classifier) {
  weights all{convolution(layer_shape{64, 3, 7, 2}), {}, {}};
  int inputs = 64;
  for (const int outputs : {64, 64, 128, 128, 256, 256, 512, 512}) {
    const int stride = outputs / inputs;
    all.blocks.push_back({convolution(layer_shape{outputs, inputs, 3, stride}),
                          convolution(layer_shape{outputs, outputs, 3, 1}), std::nullopt});
    if (stride == 2) all.blocks.back().shortcut = convolution(layer_shape{outputs, inputs, 1, 2});
    inputs = outputs;
  }
  all.classifier = classifier(layer_shape{classes, inputs, 1, 1});
  return all;
}

}  // namespace resnet
