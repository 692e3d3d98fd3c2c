// Tensors: packed views that own their memory.
#pragma once

#include <heddle/core/backend.hpp>
#include <heddle/core/view.hpp>
#include <utility>

namespace heddle {

/// A move-only owner of an executor's memory, usable wherever a view is. `empty` and `eval` make
/// one.
template <class T, class HiddenShape, class Executor>
class tensor {
  using shape_type = typename HiddenShape::type;
  using view_type = decltype(detail::packed_view("", static_cast<T*>(nullptr), shape_type{}));

 public:
  using value_type = T;

  /// It has no elements, and its run-time extents are 0.
  tensor() = default;

  tensor(const Executor& executor, const shape_type& shape)
      : view_(detail::packed_view("empty", static_cast<T*>(nullptr), shape)) {
    const auto bytes = static_cast<std::size_t>(detail::byte_count<T>("empty", shape));
    if (bytes != 0) {
      view_.pointer = static_cast<T*>(detail::backend<Executor>::allocate(executor, bytes));
    }
  }

  tensor(tensor&& other) noexcept : view_(other.view_) { other.view_.pointer = nullptr; }

  /// From a tensor that has more constant extents.
  template <class Other>
    requires detail::only_forgets<typename Other::type, shape_type>
  tensor(tensor<T, Other, Executor>&& other) noexcept : view_(other.view_) {
    other.view_.pointer = nullptr;
  }

  tensor(const tensor&) = delete;
  tensor& operator=(const tensor&) = delete;

  tensor& operator=(tensor&& other) noexcept {
    tensor taken(std::move(other));
    std::swap(view_, taken.view_);
    return *this;
  }

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it only explains a mistake
  void operator=(detail::any_expression) {
    static_assert(
        sizeof(T) == 0,
        "heddle: to store an expression, write run(executor, assign(tensor, expression)), "
        "or tensor = eval(executor, expression) for new memory");
  }

  ~tensor() {
    if (view_.pointer != nullptr) detail::backend<Executor>::release(view_.pointer);
  }

  [[nodiscard]] T* data() { return view_.pointer; }
  [[nodiscard]] const T* data() const { return view_.pointer; }
  [[nodiscard]] std::int64_t size() const { return data() == nullptr ? 0 : view_.size(); }

  /// A view of all the elements.
  [[nodiscard]] auto view() & { return view_at(data()); }
  [[nodiscard]] auto view() const& { return view_at(data()); }
  void view() const&& = delete;

  /// To whatever that view converts to. A temporary converts to nothing, since it would dangle.
  template <class U, class Shape, class Strides>
    requires std::is_convertible_v<view_type, detail::exposed::view<U, Shape, Strides>>
  operator detail::exposed::view<U, Shape, Strides>() & {
    return view();
  }

  template <class Shape, class Strides>
    requires std::is_convertible_v<view_type, detail::exposed::view<const T, Shape, Strides>>
  operator detail::exposed::view<const T, Shape, Strides>() const& {
    return view();
  }

  template <class U, class Shape, class Strides>
  operator detail::exposed::view<U, Shape, Strides>() const&& = delete;

  /// The element at these coordinates, in layout order. The tensor must be in host memory.
  template <detail::integer... Coordinates>
  T& operator()(Coordinates... coordinates) {
    return host_view(*this)(coordinates...);
  }

  template <detail::integer... Coordinates>
  const T& operator()(Coordinates... coordinates) const {
    return host_view(*this)(coordinates...);
  }

 private:
  template <class, class, class>
  friend class tensor;

  template <class Self>
  static auto host_view(Self& self) {
    static_assert(!detail::has_own_memory<Executor>,
                  "heddle: the tensor is on the device; copy it to the host to reach an element");
    return self.view();
  }

  template <class Element>
  auto view_at(Element* pointer) const {
    if (pointer == nullptr && !detail::is_empty(view_.shape)) {
      detail::fail("tensor", "it has been moved from, or was never given memory");
    }
    return detail::make_view(pointer, view_.shape, view_.strides);
  }

  view_type view_;
};

/// A packed tensor in the executor's memory. Its elements are not initialised.
template <class T, detail::literal Layout, detail::executor Executor, detail::integer... Extents>
auto empty(const Executor& executor, Extents... extents) {
  static_assert(detail::element<T>,
                "heddle: elements are float, double, __half, __nv_bfloat16, integers or bool");
  auto shape = detail::checked_shape<detail::axes_from<Layout>>("empty", extents...);
  return tensor<T, detail::hidden<decltype(shape)>, Executor>(executor, shape);
}

namespace detail {

template <class T>
inline constexpr bool is_tensor = false;
template <class T, class Shape, class Executor>
inline constexpr bool is_tensor<tensor<T, Shape, Executor>> = true;

/// A view or a tensor.
template <class X>
concept stored = is_view<std::remove_cvref_t<X>> || is_tensor<std::remove_cvref_t<X>>;

template <stored X>
auto as_view(X&& x) {
  if constexpr (is_view<std::remove_cvref_t<X>>) {
    x.require_memory();
    return x;
  } else {
    static_assert(std::is_lvalue_reference_v<X>,
                  "heddle: a temporary tensor would dangle: keep it in a variable first");
    return x.view();
  }
}

}  // namespace detail
}  // namespace heddle
