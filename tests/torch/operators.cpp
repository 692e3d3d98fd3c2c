// The operators that test_operators.py loads. `mix` is the example's, in other dtypes.
#include <heddle/interop/torch.hpp>
#include <heddle/nn.hpp>

namespace {

namespace hd = heddle;
using image = hd::torch_tensor<"nchw">;

const bool mixes = hd::torch_operator<image, hd::torch_tensor<"crs", hd::dynamic, 3, 3>, double>(
    "heddle_example", "mix",
    [](auto x, auto filter, double gain) {
      return x + (gain * hd::tanh(hd::conv(x, filter, hd::same, hd::reflect)));
    },
    hd::torch_types<float, __nv_bfloat16>{});

// A scalar comes first, and the result has another shape.
const bool differs =
    hd::torch_operator<std::int64_t, hd::torch_tensor<"nc">, hd::torch_tensor<"nc">,
                       hd::torch_tensor_of<std::int64_t, "n">>(
        "heddle_test", "pick",
        [](std::int64_t copies, auto a, auto b, auto labels) {
          return hd::gather<"c">(a * hd::sin(b), labels) * hd::iota<"i">(copies);
        },
        hd::torch_types<double>{});

// The result is of integers, and does not merely follow the batch.
const bool finds = hd::torch_operator<hd::torch_tensor<"nkrs">>(
    "heddle_test", "best", [](auto x) { return hd::argmax<"rs">(hd::merge<"nk", "n">(x)); },
    hd::torch_types<float>{});

const bool drops = hd::torch_operator<image>(
    "heddle_test", "drop", [](auto x) { return hd::nn::dropout(x, 0.5, 7); },
    hd::torch_types<float>{});

}  // namespace
