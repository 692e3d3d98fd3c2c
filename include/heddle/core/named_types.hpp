// `view_of` and `tensor_of`: the types of views and tensors, for members and for functions that are
// no templates.
#pragma once

#include <heddle/core/tensor.hpp>

namespace heddle {
namespace detail {

template <class Axes, index... Extents>
struct named_dims;
template <char... A, index... Extents>
struct named_dims<axes<A...>, Extents...> {
  static_assert(sizeof...(Extents) == 0 || sizeof...(Extents) == sizeof...(A),
                "heddle: give one extent for each axis, or none");
  static_assert(((Extents == dynamic || Extents >= 0) && ...),
                "heddle: an extent is at least 0, or dynamic");

  using names = axes<A...>;
  using shape = std::conditional_t<sizeof...(Extents) == sizeof...(A), dims<names, Extents...>,
                                   dims<names, static_at<no_dims, A>...>>;
  using strides = dims<names, (A == last_letter<names> ? 1 : dynamic)...>;
};

}  // namespace detail

/// An extent that is known only at run time.
using detail::dynamic;

/// A view whose strides are run-time values, but for the last, which is 1.
template <class T, detail::literal Layout, std::int64_t... Extents>
using view_of = detail::exposed::view<
    T, detail::hidden<typename detail::named_dims<detail::axes_from<Layout>, Extents...>::shape>,
    detail::hidden<typename detail::named_dims<detail::axes_from<Layout>, Extents...>::strides>>;

template <class T, detail::literal Layout, class Executor, std::int64_t... Extents>
using tensor_of = tensor<
    T, detail::hidden<typename detail::named_dims<detail::axes_from<Layout>, Extents...>::shape>,
    Executor>;

}  // namespace heddle
