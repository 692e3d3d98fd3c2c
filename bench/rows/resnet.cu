// A whole network: the ResNet-18 of examples/resnet/, with random weights.
#include <cmath>
#include <numeric>
#include <random>

#include "../../examples/resnet/network.hpp"
#include "dense.cuh"

namespace bench {
namespace {

// Each of 21 layers rounds its filter and its result.
constexpr double network_tolerance = 2 * tolerance::f16;

// One square image, channel by channel, for the reference.
struct planes {
  int side;
  std::vector<float> values;
};

// Calls f(output, input), with offsets in a plane, wherever the tap r, s lies on the image.
template <class F>
void for_each_pixel(const resnet::layer_shape& shape, int side, int r, int s, const F& f) {
  const int outputs = shape.extent_after(side);
  for (int i = 0; i < outputs; ++i) {
    const int y = i * shape.stride + r - shape.taps / 2;
    if (!inside(y, side)) continue;
    for (int j = 0; j < outputs; ++j) {
      const int x = j * shape.stride + s - shape.taps / 2;
      if (inside(x, side)) f(i * outputs + j, y * side + x);
    }
  }
}

planes convolved(const planes& x, const resnet::layer_weights& layer) {
  const auto [outputs, inputs, taps, stride] = layer.shape;
  planes y{layer.shape.extent_after(x.side), {}};
  auto tap = layer.filter.begin();
  for (int k = 0; k < outputs; ++k) {
    std::vector<float> sums(index{y.side} * y.side, layer.bias[k]);
    for (int c = 0; c < inputs; ++c) {
      const float* plane = &x.values[index{c} * x.side * x.side];
      for (int t = 0; t < taps * taps; ++t) {
        const float weight = *tap++;
        for_each_pixel(layer.shape, x.side, t / taps, t % taps,
                       [&](int to, int from) { sums[to] += weight * plane[from]; });
      }
    }
    y.values.insert(y.values.end(), sums.begin(), sums.end());
  }
  return y;
}

planes rectified(planes x) {
  for (float& value : x.values) value = std::max(value, 0.0f);
  return x;
}

// The largest of each 3x3 window at stride 2, or 0 if that is more.
planes pooled(const planes& x, int channels) {
  const resnet::layer_shape shape{channels, channels, 3, 2};
  const int side = shape.extent_after(x.side);
  planes y{side, std::vector<float>(index{channels} * side * side)};
  for (index c = 0; c < channels; ++c) {
    for (int t = 0; t < 9; ++t) {
      for_each_pixel(shape, x.side, t / 3, t % 3, [&](int to, int from) {
        float& largest = y.values[c * side * side + to];
        largest = std::max(largest, x.values[c * x.side * x.side + from]);
      });
    }
  }
  return y;
}

std::vector<float> reference_logits(const planes& image, const resnet::weights& all) {
  planes x = pooled(convolved(image, all.stem), all.stem.shape.outputs);
  for (const auto& [first, second, shortcut] : all.blocks) {
    const planes y = convolved(rectified(convolved(x, first)), second);
    if (shortcut) x = convolved(x, *shortcut);
    std::ranges::transform(x.values, y.values, x.values.begin(), std::plus{});
    x = rectified(x);
  }
  planes means{1, {}};
  const int pixels = x.side * x.side;
  for (auto plane = x.values.begin(); plane != x.values.end(); plane += pixels) {
    means.values.push_back(std::reduce(plane, plane + pixels) / static_cast<float>(pixels));
  }
  return convolved(means, all.classifier).values;
}

// The convolutions' operations for one image.
index operations_of(const resnet::weights& all, int side) {
  const auto of = [&](const resnet::layer_weights& layer) {
    return index{2} * layer.shape.filter_size() * side * side;
  };
  side = all.stem.shape.extent_after(side);
  index total = of(all.stem);
  side = (side + 1) / 2;
  for (const auto& [first, second, shortcut] : all.blocks) {
    side = first.shape.extent_after(side);
    total += of(first) + of(second) + (shortcut ? of(*shortcut) : 0);
  }
  return total;
}

// The reference takes seconds an image, so the batch repeats three. They differ in contrast, since
// the logits of one noise are much like another's.
job classify(nudge by) {
  constexpr int batch = 64;
  constexpr int distinct = 3;
  const int side = by(224);
  std::mt19937 generator{std::random_device{}()};
  const auto noise = [&](index count, double reach) {
    std::vector<float> values(count);
    for (float& value : values)
      value = static_cast<float>(std::uniform_real_distribution(-reach, reach)(generator));
    return values;
  };
  index weight_count = 0;
  const auto random_layer = [&](const resnet::layer_shape& shape) {
    weight_count += shape.filter_size();
    const double reach = std::sqrt(4.0 * shape.outputs / shape.filter_size());
    return resnet::layer_weights{shape, noise(shape.filter_size(), reach),
                                 noise(shape.outputs, 0.1)};
  };
  const resnet::weights all = resnet::make_weights(random_layer, random_layer);

  std::vector<float> pixels;
  std::vector<std::vector<float>> logits;
  for (int n = 0; n < distinct; ++n) {
    const planes image{side, noise(index{3} * side * side, n + 1)};
    pixels.insert(pixels.end(), image.values.begin(), image.values.end());
    logits.push_back(reference_logits(image, all));
  }

  using network = resnet::network<hd::gpu, __half, resnet::nhwc>;
  const auto net = std::make_shared<network>(hd::gpu{}, all, batch, side, side);
  const mirrored<float> images(pixels);
  const auto few = hd::view<"nchw">(images.device.get(), distinct, 3, side, side);
  hd::run(hd::gpu{},
          hd::assign(net->images(), hd::gather<"n">(few, hd::iota<"n">(batch) % distinct)));

  const auto out = output<"nk">(batch, resnet::classes);
  std::vector<program> layers;
  net->for_each_layer(out.view,
                      [&](const auto& statement) { layers.push_back(run_of(statement)); });
  program whole{[layers] {
                  for (const program& layer : layers) layer.enqueue();
                },
                0, ""};
  for (const program& layer : layers) {
    whole.launches += layer.launches;
    if (whole.plan.find(layer.plan) != std::string::npos) continue;
    whole.plan += (whole.plan.empty() ? "" : "; ") + layer.plan;
  }
  const auto reference = [logits](index n, index k) { return double{logits[n % distinct][k]}; };
  return {whole,
          {expect(out, network_tolerance, reference, net)},
          bytes_of(out) + (net->images().size() + weight_count) * index{sizeof(__half)},
          batch * operations_of(all, side),
          f16_rate};
}

const registration rows{{"R18", "ResNet-18, f16 NHWC", unscored, classify}};

}  // namespace
}  // namespace bench
