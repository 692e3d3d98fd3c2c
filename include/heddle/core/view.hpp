// Views: a pointer with a named shape and strides. A view owns nothing.
#pragma once

#include <cstdint>
#include <heddle/core/dims.hpp>
#include <heddle/core/element.hpp>
#include <heddle/core/options.hpp>
#include <heddle/core/tuple.hpp>
#include <span>

namespace heddle {
namespace detail {

template <class T>
inline constexpr bool is_expression = false;

/// It takes any expression and forgets its type, which keeps the error for assigning one short.
struct any_expression {
  template <class E>
    requires is_expression<E>
  any_expression(const E&) {}
};

/// Whether `To` has the same axes, and no constant that `From` lacks.
template <class From, class To>
inline constexpr bool only_forgets = false;
template <class Axes, index... From, index... To>
inline constexpr bool only_forgets<dims<Axes, From...>, dims<Axes, To...>> =
    ((To == dynamic || To == From) && ...);

/// The constants, and else 0.
template <class Dims>
Dims least_dims() {
  Dims least{};
  for (int i = 0; i < Dims::rank; ++i)
    least.values[i] = Dims::statics[i] == dynamic ? 0 : Dims::statics[i];
  return least;
}

template <class To, class From>
To retyped_dims(const From& from) {
  To to{};
  for (int i = 0; i < To::rank; ++i) to.values[i] = from.values[i];
  return to;
}

/// The types that users hold. Lookup by argument finds the operators here, but none of the helpers
/// in `detail`, which would clash with users' own functions: template arguments are passed as
/// members of `hide`, and lookup does not follow those.
namespace exposed {

template <class T>
struct hide {
  struct member {
    using type = T;
  };
};

template <class T, class HiddenShape, class HiddenStrides>
struct view {
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using shape_type = typename HiddenShape::type;
  using strides_type = typename HiddenStrides::type;

  T* pointer;
  shape_type shape;
  strides_type strides;

  /// It has no memory, and its run-time extents are 0.
  view() : view(nullptr, least_dims<shape_type>(), least_dims<strides_type>()) {}
  HEDDLE_DETAIL_INLINE constexpr view(T* first, const shape_type& extents,
                                      const strides_type& steps)
      : pointer(first), shape(extents), strides(steps) {}

  /// To a view that only adds `const`, or forgets constants.
  template <class U, class Shape, class Strides>
    requires std::is_same_v<std::remove_const_t<U>, value_type> && std::is_convertible_v<T*, U*> &&
             only_forgets<shape_type, typename Shape::type> &&
             only_forgets<strides_type, typename Strides::type>
  operator view<U, Shape, Strides>() const {
    return {pointer, retyped_dims<typename Shape::type>(shape),
            retyped_dims<typename Strides::type>(strides)};
  }

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it only explains a mistake
  void operator=(any_expression) {
    static_assert(sizeof(T) == 0,
                  "heddle: to store an expression, write run(executor, assign(view, expression))");
  }

  /// The element whose coordinates are all 0.
  [[nodiscard]] T* data() const { return pointer; }

  /// The number of elements.
  [[nodiscard]] index size() const { return element_count("size", shape); }

  void require_memory() const {
    if (pointer == nullptr && !is_empty(shape)) fail("view", "it was never given memory");
  }

  /// The element at these coordinates, in layout order. The view must be of host memory.
  template <integer... Coordinates>
  T& operator()(Coordinates... coordinates) const {
    static_assert(sizeof...(Coordinates) == shape_type::rank,
                  "heddle: a view takes one coordinate for each of its axes");
    require_memory();
    const index given[] = {static_cast<index>(coordinates)..., 0};
    index offset = 0;
    for (int i = 0; i < shape_type::rank; ++i) {
      if (given[i] < 0 || given[i] >= shape.values[i]) {
        fail("view", "axis ", shape_type::names::letters[i], " has extent ", shape.values[i],
             ", but the coordinate is ", given[i]);
      }
      offset += given[i] * strides.values[i];
    }
    return pointer[offset];
  }
};

}  // namespace exposed

template <class T>
using hidden = typename exposed::hide<T>::member;

template <class T>
inline constexpr bool is_view = false;
template <class T, class Shape, class Strides>
inline constexpr bool is_view<exposed::view<T, Shape, Strides>> = true;

template <class T, class Shape, class Strides>
exposed::view<T, hidden<Shape>, hidden<Strides>> make_view(T* pointer, const Shape& shape,
                                                           const Strides& strides) {
  return {pointer, shape, strides};
}

template <class T, class Shape>
auto packed_view(const char* operation, T* pointer, const Shape& shape) {
  return make_view(pointer, shape, packed_strides(operation, shape));
}

template <class T, class Shape>
index byte_count(const char* operation, const Shape& shape) {
  return checked_product(operation, element_count(operation, shape), sizeof(T));
}

/// The axis along which neighbours are closest in memory, as far as the types tell: the one whose
/// stride is the constant 1 or -1, else the last. An axis of constant extent 1 does not count.
template <class Shape, class Strides>
consteval char find_fastest_axis() {
  char unit = 0;
  char last = 0;
  for (int i = 0; i < Shape::rank; ++i) {
    if (Shape::statics[i] == 1) continue;
    last = Shape::names::letters[i];
    if (Strides::statics[i] == 1 || Strides::statics[i] == -1) unit = last;
  }
  return unit != 0 ? unit : last;
}

template <class View>
inline constexpr char fastest_axis =
    find_fastest_axis<typename View::shape_type, typename View::strides_type>();

struct byte_stride {
  index count;
};

template <class... Values>
struct stride_list {
  tuple<Values...> values;
};

template <class T, class Stride>
auto stride_in_elements(char name, Stride stride) {
  if constexpr (std::is_same_v<Stride, byte_stride>) {
    constexpr index width = sizeof(T);
    if (stride.count % width != 0) {
      fail("view", "axis ", name, " has a stride of ", stride.count,
           " bytes, which is no multiple of the element's ", width);
    }
    return stride.count / width;
  } else {
    return stride;
  }
}

template <class T, class Axes, class... Strides>
auto strides_along(const stride_list<Strides...>& given) {
  static_assert(sizeof...(Strides) == Axes::rank, "heddle: give one stride for each axis");
  return tabulate(Axes{}, [&]<char A>(axis<A>) {
    constexpr int place = lesser<int>(position<Axes, A>, sizeof...(Strides) - 1);
    return stride_in_elements<T>(A, nth<place>(given.values));
  });
}

template <class Axes, integer... Extents>
auto checked_shape(const char* operation, Extents... extents) {
  static_assert(sizeof...(Extents) == Axes::rank, "heddle: give one extent for each axis");
  if constexpr (sizeof...(Extents) == Axes::rank) {
    const auto shape = make_dims<Axes>(extents...);
    check_range<0>(operation, "extent", shape);
    return shape;
  } else {
    return uniform_dims<Axes>(index{1});
  }
}

/// Refuses a view whose pointer cannot be used, or whose offsets in bytes do not fit 64 bits.
template <class T, class Shape, class Strides>
  requires element<std::remove_const_t<T>>
auto checked_view(const exposed::view<T, Shape, Strides>& v) {
  if (element_count("view", v.shape) == 0) return v;
  if (v.pointer == nullptr) fail("view", "the pointer is null, but there are elements");
  if (reinterpret_cast<std::uintptr_t>(v.pointer) % sizeof(T) != 0) {
    fail("view", "the pointer is not aligned to the element's ", sizeof(T), " bytes");
  }
  index reach = 1;
  for (int i = 0; i < v.shape.rank; ++i) {
    const index last = v.shape.values[i] - 1;
    const index stride = v.strides.values[i];
    reach = checked_sum("view", reach, checked_product("view", stride, stride < 0 ? -last : last));
  }
  checked_product("view", reach, sizeof(T));
  return v;
}

/// A view of bytes stands in, so that no other error follows.
template <class T, class Shape, class Strides>
auto checked_view(const exposed::view<T, Shape, Strides>& v) {
  static_assert(sizeof(T*) == 0,
                "heddle: view elements as float, double, __half, __nv_bfloat16, integers or bool; "
                "for a type such as uchar3, cast the pointer to its components' type and add an "
                "axis for them");
  return make_view(static_cast<std::uint8_t*>(nullptr), v.shape, v.strides);
}

/// A packed view of all the elements of a container.
template <class Axes, class T, class Count, class... Extents>
auto view_of_all(T* pointer, Count count, Extents... extents) {
  const auto result = packed_view("view", pointer, checked_shape<Axes>("view", extents...));
  if (std::cmp_not_equal(count, element_count("view", result.shape)))
    fail("view", "the range has ", count, " elements, but the extents need ", result.size());
  return checked_view(result);
}

template <class T>
concept contiguous = requires(T& range) {
  { std::data(range) } -> std::contiguous_iterator;
  std::size(range);
  std::begin(range);
};

}  // namespace detail

/// A stride in bytes, such as an image's pitch.
constexpr detail::byte_stride bytes(detail::integer auto count) {
  return {static_cast<detail::index>(count)};
}

/// Strides in layout order: in elements, or as `bytes(pitch)`. They may be negative or zero.
template <class... Values>
  requires((detail::integer<Values> || std::same_as<Values, detail::byte_stride>) && ...)
constexpr detail::stride_list<Values...> strides(Values... values) {
  return {detail::tuple_of(values...)};
}

/// A packed view: the layout's last axis is the fastest.
template <detail::literal Layout, class Pointer, detail::integer... Extents>
  requires std::is_pointer_v<Pointer>
auto view(const Pointer& pointer, Extents... extents) {
  const auto shape = detail::checked_shape<detail::axes_from<Layout>>("view", extents...);
  return detail::checked_view(detail::packed_view("view", pointer, shape));
}

/// A packed view of a contiguous range, which must have exactly as many elements.
template <detail::literal Layout, detail::contiguous Range, detail::integer... Extents>
auto view(Range&& range, Extents... extents) {
  constexpr bool lasts = std::ranges::borrowed_range<Range>;
  static_assert(lasts, "heddle: a view of a temporary container would dangle");
  return detail::view_of_all<detail::axes_from<Layout>>(std::data(range), std::size(range),
                                                        extents...);
}

/// A view with any strides. `pointer` is the element whose coordinates are all 0.
template <detail::literal Layout, class T, detail::tagged<detail::size_tag> Size, class... Strides>
auto view(T* pointer, const Size& extents, const detail::stride_list<Strides...>& steps) {
  using namespace detail;
  using names = axes_from<Layout>;
  const auto shape = detail::bind<names>(extents);
  check_range<0>("view", "extent", shape);
  return checked_view(make_view(pointer, shape, strides_along<T, names>(steps)));
}

}  // namespace heddle
