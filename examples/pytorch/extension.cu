// A layer for PyTorch: a depthwise 3x3 filter with a mirrored border, tanh, and a residual.
// [operator]
#include <heddle/interop/torch.hpp>
namespace hd = heddle;

const bool defined =
    hd::torch_operator<hd::torch_tensor<"nchw">, hd::torch_tensor<"crs", hd::dynamic, 3, 3>,
                       double>("heddle_example", "mix", [](auto x, auto filter, double gain) {
      return x + (gain * hd::tanh(hd::conv(x, filter, hd::same, hd::reflect)));
    });
// [/operator]
