// ResNet-18's forward pass, with one statement for each layer. Taps and strides are constants and
// all other extents are not, so its twenty convolutions share five kernels.
#pragma once

#include <heddle/heddle.hpp>

#include <optional>
#include <vector>

#include "weights.hpp"

namespace resnet {

namespace hd = heddle;
using namespace hd::literals;

// A layout gives the order of the activations' axes, and the same for the filters'.
struct nchw {
  template <class T>
  static auto activations(const auto& executor, int n, int c, int h, int w) {
    return hd::empty<T, "nchw">(executor, n, c, h, w);
  }
  static auto filter(auto* data, int k, int c, auto taps) {
    return hd::view<"kcrs">(data, k, c, taps, taps);
  }
};

struct nhwc {
  template <class T>
  static auto activations(const auto& executor, int n, int c, int h, int w) {
    return hd::empty<T, "nhwc">(executor, n, h, w, c);
  }
  static auto filter(auto* data, int k, int c, auto taps) {
    return hd::view<"krsc">(data, k, taps, taps, c);
  }
};

// Filters and activations are stored as T, which is float or a half type. Sums and biases are
// float. The constructor allocates all of them.
template <class Executor, class T, class Layout>
class network {
 public:
  network(const Executor& executor, const weights& all, int batch, int height, int width)
      : executor_(executor),
        images_(Layout::template activations<T>(executor, batch, 3, height, width)),
        stem_(executor, all.stem, images_),
        pooled_(after(executor, {all.stem.shape.outputs, all.stem.shape.outputs, 3, 2}, stem_.out)),
        features_(hd::empty<float, "nc">(executor, batch, all.classifier.shape.inputs)),
        classifier_(executor, all.classifier) {
    for (const auto& [first, second, shortcut] : all.blocks) {
      const activations& x = blocks_.empty() ? pooled_ : blocks_.back().second.out;
      layer one(executor, first, x);
      layer two(executor, second, one.out);
      block<layer> next{std::move(one), std::move(two), std::nullopt};
      if (shortcut) next.shortcut.emplace(executor, *shortcut, x);
      blocks_.push_back(std::move(next));
    }
  }

  // Where the normalised images go.
  auto images() { return images_.view(); }

  // `logits` has the axes n and k.
  void forward(auto& logits) {
    for_each_layer(logits, [this](const auto& statement) { hd::run(executor_, statement); });
  }

  // Calls `f` with each layer's statement in turn.
  void for_each_layer(auto& logits, const auto& f) {
    f(hd::assign(stem_.out, hd::relu(stem_(images_, 7_c, 2_c))));
    f(hd::assign(pooled_,
                 hd::max_pool(stem_.out, hd::window(3_c, 3_c), hd::stride(2_c), hd::padding(1_c))));

    auto x = pooled_.view();
    for (auto& [first, second, shortcut] : blocks_) {
      if (shortcut) {
        f(hd::assign(first.out, hd::relu(first(x, 3_c, 2_c))));
        f(hd::assign(shortcut->out, (*shortcut)(x, 1_c, 2_c)));
        x = shortcut->out.view();
      } else {
        f(hd::assign(first.out, hd::relu(first(x, 3_c, 1_c))));
      }
      f(hd::assign(second.out, hd::relu(second(first.out, 3_c, 1_c) + x)));
      x = second.out.view();
    }

    f(hd::assign(features_, hd::mean<"hw">(x)));
    const auto matrix =
        hd::view<"kc">(classifier_.filter.data(), classes, classifier_.shape.inputs);
    f(hd::assign(logits,
                 hd::sum<"c">(features_ * matrix) + hd::rename<"c", "k">(classifier_.bias)));
  }

 private:
  using activations = decltype(Layout::template activations<T>(Executor{}, 0, 0, 0, 0));

  // Room for what a layer of this shape makes of `x`.
  static activations after(const Executor& executor, const layer_shape& shape,
                           const activations& x) {
    return Layout::template activations<T>(executor, hd::extent<"n">(x), shape.outputs,
                                           shape.extent_after(hd::extent<"h">(x)),
                                           shape.extent_after(hd::extent<"w">(x)));
  }

  // A layer's weights in the executor's memory.
  struct parameters {
    parameters(const Executor& executor, const layer_weights& from)
        : shape(from.shape),
          filter(hd::empty<T, "i">(executor, shape.filter_size())),
          bias(hd::empty<float, "c">(executor, shape.outputs)) {
      const auto [k, c, taps, stride] = shape;
      std::vector<T> stored(from.filter.size());
      hd::run(hd::cpu{}, hd::assign(Layout::filter(stored.data(), k, c, taps),
                                    hd::view<"kcrs">(from.filter, k, c, taps, taps)));
      hd::copy(executor, filter, stored);
      hd::copy(executor, bias, from.bias);
    }

    layer_shape shape;
    decltype(hd::empty<T, "i">(Executor{}, 0)) filter;
    decltype(hd::empty<float, "c">(Executor{}, 0)) bias;
  };

  // A convolution, and room for its result.
  struct layer : parameters {
    layer(const Executor& executor, const layer_weights& from, const activations& x)
        : parameters(executor, from), out(after(executor, from.shape, x)) {}

    auto operator()(const auto& x, auto taps, auto stride) const {
      const auto w =
          Layout::filter(this->filter.data(), this->shape.outputs, this->shape.inputs, taps);
      return hd::conv(x, w, hd::stride(stride), hd::padding(taps / 2_c)) + this->bias;
    }

    activations out;
  };

  Executor executor_;
  activations images_;
  layer stem_;
  activations pooled_;
  std::vector<block<layer>> blocks_;
  decltype(hd::empty<float, "nc">(Executor{}, 0, 0)) features_;
  parameters classifier_;
};

}  // namespace resnet
