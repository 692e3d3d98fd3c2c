// The operators heddle_example::forward and ::backward, for tensors on the host or on a GPU.
#include <ATen/Dispatch.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <cuda_fp16.h>
#include <torch/library.h>

#include <heddle/gpu.cuh>

#include "layer.hpp"

namespace examples {
namespace {

template <class Scalar>
using element = std::conditional_t<std::is_same_v<Scalar, at::Half>, __half, Scalar>;

template <class T>
auto image_view(const at::Tensor& t) {
  return hd::view<"nchw">(static_cast<T*>(t.data_ptr()), t.size(0), t.size(1), t.size(2),
                          t.size(3));
}

template <class T>
auto filter_view(const at::Tensor& t) {
  return hd::view<"crs">(static_cast<T*>(t.data_ptr()), t.size(0), 3_c, 3_c);
}

// On a GPU it takes PyTorch's current stream, and workspace from PyTorch's allocator.
template <class... Statements>
void run_beside(const at::Tensor& t, const Statements&... statements) {
  if (t.is_cpu()) return hd::run(hd::cpu{}, statements...);
  const c10::cuda::CUDAGuard on_its_device(t.device());
  const std::size_t bytes = hd::explain(hd::gpu{}, statements...).workspace_bytes;
  const at::Tensor space =
      at::empty({static_cast<std::int64_t>(bytes)}, t.options().dtype(at::kByte));
  hd::run(hd::gpu{c10::cuda::getCurrentCUDAStream(), hd::workspace(space.data_ptr(), bytes)},
          statements...);
}

// `other` packed, if it can go with `x`.
at::Tensor packed_like(const at::Tensor& x, const at::Tensor& other, at::IntArrayRef sizes) {
  TORCH_CHECK(other.sizes() == sizes, "expected sizes ", sizes, ", but got ", other.sizes());
  TORCH_CHECK(other.dtype() == x.dtype() && other.device() == x.device(),
              "the operands differ in dtype or device");
  return other.contiguous();
}

std::pair<at::Tensor, at::Tensor> packed_operands(const at::Tensor& x, const at::Tensor& filter) {
  TORCH_CHECK(x.dim() == 4, "the image must be NCHW, but has ", x.dim(), " axes");
  return {x.contiguous(), packed_like(x, filter, {x.size(1), 3, 3})};
}

template <class T>
at::Tensor forward_in(const at::Tensor& x, const at::Tensor& filter) {
  at::Tensor y = at::empty(x.sizes(), x.options());
  run_beside(x, hd::assign(image_view<T>(y),
                           mixing_layer(image_view<const T>(x), filter_view<const T>(filter))));
  return y;
}

template <class T>
std::tuple<at::Tensor, at::Tensor> backward_in(const at::Tensor& x, const at::Tensor& filter,
                                               const at::Tensor& upstream) {
  at::Tensor dx = at::empty(x.sizes(), x.options());
  at::Tensor dfilter = at::empty(filter.sizes(), filter.options());
  const auto y = mixing_layer(image_view<const T>(x), filter_view<const T>(filter));
  const auto dy = hd::let<"dy">(image_view<const T>(upstream));
  run_beside(x, hd::assign(image_view<T>(dx), hd::grad<"x">(y, dy)),
             hd::assign(filter_view<T>(dfilter), hd::grad<"filter">(y, dy)));
  return {dx, dfilter};
}

at::Tensor forward(const at::Tensor& image, const at::Tensor& filter) {
  const auto [x, f] = packed_operands(image, filter);
  return AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "forward",
                                             [&] { return forward_in<element<scalar_t>>(x, f); });
}

std::tuple<at::Tensor, at::Tensor> backward(const at::Tensor& image, const at::Tensor& filter,
                                            const at::Tensor& upstream) {
  const auto [x, f] = packed_operands(image, filter);
  const at::Tensor dy = packed_like(x, upstream, x.sizes());
  return AT_DISPATCH_FLOATING_TYPES_AND_HALF(
      x.scalar_type(), "backward", [&] { return backward_in<element<scalar_t>>(x, f, dy); });
}

TORCH_LIBRARY(heddle_example, library) {
  library.def("forward(Tensor x, Tensor filter) -> Tensor");
  library.def("backward(Tensor x, Tensor filter, Tensor dy) -> (Tensor, Tensor)");
  for (const auto key : {c10::DispatchKey::CPU, c10::DispatchKey::CUDA}) {
    library.impl("forward", torch::dispatch(key, &forward));
    library.impl("backward", torch::dispatch(key, &backward));
  }
}

}  // namespace
}  // namespace examples
