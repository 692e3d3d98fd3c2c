// Thrust's vectors as storage, and expressions as iterators for Thrust and CUB.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <heddle/interop/reader.hpp>

namespace heddle {
namespace detail {

/// A container whose `data()` wraps a pointer, as those of Thrust's device vectors do.
template <class T>
concept wraps_memory = !contiguous<T> && requires(T& vector) {
  requires std::is_pointer_v<decltype(vector.data().get())>;
  vector.size();
};

template <class Reader>
struct element_by_number {
  Reader source;

  HEDDLE_DETAIL_INLINE typename Reader::value_type operator()(std::int64_t number) const {
    return source[number];
  }
};

}  // namespace detail

/// A packed view of a `thrust::device_vector`, which must have exactly as many elements.
template <detail::literal Layout, detail::wraps_memory Vector, detail::integer... Extents>
auto view(Vector&& vector, Extents... extents) {
  static_assert(std::is_lvalue_reference_v<Vector>,
                "heddle: a view of a temporary container would dangle");
  return detail::view_of_all<detail::axes_from<Layout>>(vector.data().get(), vector.size(),
                                                        extents...);
}

/// A random-access iterator at the first element of what `reader` takes. It computes each element
/// that is read, with the last axis fastest.
template <detail::shaped X>
auto iterator(X&& x) {
  auto source = heddle::reader(std::forward<X>(x));
  return thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0),
                                         detail::element_by_number<decltype(source)>{source});
}

}  // namespace heddle
