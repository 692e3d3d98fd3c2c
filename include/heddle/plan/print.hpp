// Shapes, views, tensors and expressions as text.
#pragma once

#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

/// As in "nchw" 8x3x5x5.
template <class Extent>
std::string shape_text(const char* letters, const Extent& extent_at) {
  std::string result = text("\"", letters, "\"");
  for (int i = 0; letters[i] != '\0'; ++i) result += text(i == 0 ? " " : "x", extent_at(i));
  return result;
}

template <class T>
std::string type_text() {
  if (std::is_same_v<T, __half>) return "__half";
  if (std::is_same_v<T, __nv_bfloat16>) return "__nv_bfloat16";
  if (floating<T>) return std::is_same_v<T, float> ? "float" : "double";
  if (std::is_same_v<T, bool>) return "bool";
  if constexpr (std::is_integral_v<T>)
    return text(std::is_signed_v<T> ? "int" : "uint", 8 * sizeof(T), "_t");
  return {};
}

namespace exposed {

template <class HiddenShape>
struct shape {
  typename HiddenShape::type extents;

  template <class Traits>
  friend text_stream<Traits>& operator<<(text_stream<Traits>& to, const shape& s) {
    return to << shape_text(HiddenShape::type::names::letters,
                            [&](int i) { return s.extents.values[i]; });
  }
};

template <class Traits, class T, class Shape, class Strides>
text_stream<Traits>& operator<<(text_stream<Traits>& to, const view<T, Shape, Strides>& v) {
  to << "view of " << (std::is_const_v<T> ? "const " : "") << type_text<std::remove_const_t<T>>()
     << ' ' << shape<Shape>{v.shape};
  for (int i = 0; i < Shape::type::rank; ++i)
    to << (i == 0 ? ", strides " : " ") << text(v.strides.values[i]);
  return to;
}

template <class Traits, class Root, class Bindings>
text_stream<Traits>& operator<<(text_stream<Traits>& to, const expression<Root, Bindings>& e) {
  return to << "expression of " << type_text<typename Root::type::value_type>() << ' '
            << shape<hidden<typename Root::type::shape_type>>{e.root.shape};
}

}  // namespace exposed
}  // namespace detail

/// The axes and extents of a view, a tensor or an expression, to print.
template <detail::shaped X>
auto shape(const X& x) {
  return detail::exposed::shape<detail::hidden<detail::shape_type_of<const X>>>{
      detail::shape_of(x)};
}

template <class Traits, class T, class Shape, class Executor>
detail::text_stream<Traits>& operator<<(detail::text_stream<Traits>& to,
                                        const tensor<T, Shape, Executor>& t) {
  const auto extents = heddle::shape(t);  // it throws for a tensor without memory
  return to << "tensor of " << detail::type_text<T>() << ' ' << extents
            << (detail::has_own_memory<Executor> ? ", on the device" : ", on the host");
}

}  // namespace heddle
