// The arguments of a PyTorch operator, and their views.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <heddle/heddle.hpp>

#if __has_include(<cuda_fp16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace heddle {
namespace detail {

template <class T>
consteval at::ScalarType torch_dtype() {
  if constexpr (std::is_same_v<T, __half>) {
    return at::kHalf;
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return at::kBFloat16;
  } else {
    return c10::CppTypeToScalarType<T>::value;
  }
}

/// Whether PyTorch has a channels-last format for these axes.
template <class Axes>
inline constexpr bool is_torch_image =
    (Axes::rank == 4 || Axes::rank == 5) && letter_at<Axes, 1> == 'c' && last_letter<Axes> == 'w';

/// A tensor whose axes are in PyTorch's order in `Shape`. `Fixed` is its element type, or `void`
/// for the operator's.
template <class Fixed, class Shape>
struct torch_operand {
  using names = typename Shape::names;
  static constexpr bool follows_dtype = std::is_void_v<Fixed>;
  static constexpr bool is_image = is_torch_image<names>;
  /// A model's filters become channels-last with it, and may be so when its input is not.
  static constexpr bool takes_any_strides = names::rank >= 4 && !is_image;

  template <class T>
  using value = std::conditional_t<follows_dtype, T, Fixed>;

  static constexpr at::MemoryFormat format(bool channels_last) {
    if (!is_image || !channels_last) return at::MemoryFormat::Contiguous;
    return names::rank == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::ChannelsLast3d;
  }

  static Shape shape_of(at::IntArrayRef sizes) {
    Shape shape{};
    std::copy_n(sizes.begin(), names::rank, shape.values);
    return shape;
  }

  /// Of memory that is packed in `format(ChannelsLast)`.
  template <bool ChannelsLast, class T>
  static auto packed(T* pointer, const Shape& shape) {
    using order = std::conditional_t<is_image && ChannelsLast,
                                     joined<without<names, axis<'c'>>, axis<'c'>>, names>;
    return packed_view("torch_operator", pointer, arrange<order>(shape));
  }

  /// `t` itself, unless it has to be copied for `reading`.
  static at::Tensor readable(const at::Tensor& t, bool channels_last) {
    return takes_any_strides ? t : t.contiguous(format(channels_last));
  }

  template <class T, bool ChannelsLast>
  static auto reading(const value<T>* pointer, at::IntArrayRef sizes, at::IntArrayRef strides) {
    if constexpr (takes_any_strides) {
      using steps = typename named_dims<names>::shape;
      return make_view(pointer, shape_of(sizes), torch_operand<void, steps>::shape_of(strides));
    } else {
      return packed<ChannelsLast>(pointer, shape_of(sizes));
    }
  }

  template <class T, bool ChannelsLast>
  static auto writing(const at::Tensor& t) {
    return packed<ChannelsLast>(static_cast<value<T>*>(t.mutable_data_ptr()), shape_of(t.sizes()));
  }

  template <class T>
  static void check(const std::string& operation, int place, const at::Tensor& t,
                    const at::Tensor& first) {
    const auto which = [&] { return c10::str(operation, ": argument ", place); };
    TORCH_CHECK(t.defined() && t.dim() == names::rank, which(), " needs the axes \"",
                &names::letters[0], "\", but has the shape ", t.sym_sizes());
    for (int i = 0; i < names::rank; ++i) {
      TORCH_CHECK(Shape::statics[i] == dynamic || t.sym_size(i) == Shape::statics[i], which(),
                  " needs the extent ", Shape::statics[i], " on axis '", names::letters[i],
                  "', but has the shape ", t.sym_sizes());
    }
    constexpr at::ScalarType dtype = torch_dtype<value<T>>();
    TORCH_CHECK(t.scalar_type() == dtype, which(), " needs the dtype ", dtype, ", but has ",
                t.scalar_type());
    TORCH_CHECK(t.device() == first.device(), which(), " is on ", t.device(),
                ", but the first tensor is on ", first.device());
  }
};

template <class A>
concept torch_scalar =
    std::same_as<A, double> || std::same_as<A, std::int64_t> || std::same_as<A, bool>;

template <class A>
concept torch_array = requires { A::follows_dtype; };

/// An argument as PyTorch's dispatcher passes it.
template <class A>
using torch_passed = std::conditional_t<torch_scalar<A>, A, const at::Tensor&>;

}  // namespace detail

/// A tensor of the operator's dtype, with these axes in PyTorch's order. The extents are as for
/// `view_of`.
template <detail::literal Layout, std::int64_t... Extents>
using torch_tensor = detail::torch_operand<
    void, typename detail::named_dims<detail::axes_from<Layout>, Extents...>::shape>;

/// One that always has the elements `T`, as labels or coordinates do.
template <class T, detail::literal Layout, std::int64_t... Extents>
using torch_tensor_of = detail::torch_operand<
    T, typename detail::named_dims<detail::axes_from<Layout>, Extents...>::shape>;

/// The dtypes that an operator is compiled for.
template <detail::floating... T>
  requires(sizeof...(T) > 0)
struct torch_types {};

namespace detail {
#if __has_include(<cuda_fp16.h>)
using usual_torch_types = torch_types<float, __half, __nv_bfloat16>;
#else
using usual_torch_types = torch_types<float>;
#endif
}  // namespace detail

}  // namespace heddle
