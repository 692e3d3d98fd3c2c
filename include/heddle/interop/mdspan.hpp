// Views from and to `std::mdspan` or `cuda::std::mdspan`. Include the one that you use.
#pragma once

#include <algorithm>
#include <array>
#include <heddle/core/tensor.hpp>

namespace heddle {
namespace detail {

template <class M>
concept mdspan_like = requires(const M& m) {
  typename M::extents_type;
  m.mapping();
  m.data_handle();
};

template <class M>
inline constexpr bool is_plain_mdspan =
    M::is_always_strided() &&
    std::is_same_v<typename M::data_handle_type, typename M::element_type*> &&
    std::is_same_v<typename M::reference, typename M::element_type&>;

template <class M, int I>
inline constexpr index mdspan_extent =
    M::static_extent(I) == std::dynamic_extent ? dynamic : static_cast<index>(M::static_extent(I));

/// A stride of a packed layout is a constant if it does not change with the run-time extents.
template <class M, int I>
inline constexpr index mdspan_stride = [] {
  using extents = typename M::extents_type;
  if constexpr (M::is_always_exhaustive() &&
                std::is_constructible_v<typename M::mapping_type, extents>) {
    return []<std::size_t... D>(std::index_sequence<D...>) {
      const auto stride_for = []([[maybe_unused]] int extent) {
        return typename M::mapping_type(extents((static_cast<void>(D), extent)...)).stride(I);
      };
      return stride_for(1) == stride_for(2) ? static_cast<index>(stride_for(1)) : dynamic;
    }(std::make_index_sequence<M::rank_dynamic()>{});
  } else {
    return dynamic;
  }
}();

template <class Axes, class M, int... I>
auto view_of_mdspan(const M& m, std::integer_sequence<int, I...>) {
  const dims<Axes, mdspan_extent<M, I>...> shape{{static_cast<index>(m.extent(I))...}};
  const dims<Axes, mdspan_stride<M, I>...> steps{{static_cast<index>(m.stride(I))...}};
  check_range<0>("from_mdspan", "extent", shape);
  return checked_view(make_view(m.data_handle(), shape, steps));
}

/// `layout_stride` wants positive strides, each of which spans all the smaller ones. An axis that
/// has no neighbours gets one that does.
template <class Mapping, class View>
Mapping strided_mapping(const typename Mapping::extents_type& extents, const View& v) {
  constexpr int rank = View::shape_type::rank;
  std::array<int, rank> order{};
  for (int i = 0; i < rank; ++i) order[i] = i;
  const auto is_free = [&](int i) { return v.shape.values[i] == 1 || is_empty(v.shape); };
  std::ranges::sort(order, {}, [&](int i) { return is_free(i) ? INT64_MAX : v.strides.values[i]; });

  decltype(std::declval<Mapping>().strides()) steps{};
  index spanned = 1;
  for (const int i : order) {
    const index stride = is_free(i) ? spanned : v.strides.values[i];
    if (stride < spanned) {
      fail("to_mdspan", "axis ", View::shape_type::names::letters[i], " has stride ", stride,
           ", but an mdspan needs at least ", spanned);
    }
    spanned = checked_product("to_mdspan", stride, greater<index>(v.shape.values[i], 1));
    steps[i] = static_cast<typename Mapping::index_type>(stride);
  }
  if (!std::in_range<typename Mapping::index_type>(spanned))
    fail("to_mdspan", "the view spans ", spanned, " elements, too many for the index type");
  return Mapping(extents, steps);
}

template <class Mapping, class View>
Mapping packed_mapping(const typename Mapping::extents_type& extents, const View& v) {
  if (!std::in_range<typename Mapping::index_type>(v.size()))
    fail("to_mdspan", "the view has ", v.size(), " elements, too many for the index type");
  const Mapping mapping(extents);
  if constexpr (View::shape_type::rank > 0) {
    for (int i = 0; i < View::shape_type::rank && !is_empty(v.shape); ++i) {
      if (v.shape.values[i] == 1 || std::cmp_equal(mapping.stride(i), v.strides.values[i]))
        continue;
      fail("to_mdspan", "axis ", View::shape_type::names::letters[i], " has stride ",
           v.strides.values[i], ", but this layout has ", mapping.stride(i), "; use layout_stride");
    }
  }
  return mapping;
}

template <class M, class View, int... I>
M mdspan_of(const View& v, std::integer_sequence<int, I...>) {
  using mapping = typename M::mapping_type;
  const index wanted[] = {mdspan_extent<M, I>..., dynamic};
  for (int i = 0; i < View::shape_type::rank; ++i) {
    const index extent = v.shape.values[i];
    if (wanted[i] == dynamic ? std::in_range<typename M::index_type>(extent) : wanted[i] == extent)
      continue;
    fail("to_mdspan", "axis ", View::shape_type::names::letters[i], " has extent ", extent,
         ", which the mdspan's type cannot have");
  }
  const typename M::extents_type extents(static_cast<typename M::index_type>(v.shape.values[I])...);
  if constexpr (std::is_constructible_v<mapping, typename M::extents_type>) {
    return M(v.data(), packed_mapping<mapping>(extents, v));
  } else {
    return M(v.data(), strided_mapping<mapping>(extents, v));
  }
}

}  // namespace detail

/// A view of the same elements. Static extents, and the strides that they fix, become constants.
template <detail::literal Layout, detail::mdspan_like M>
auto from_mdspan(const M& m) {
  using names = detail::axes_from<Layout>;
  static_assert(names::rank == M::rank(), "heddle::from_mdspan: give one letter for each axis");
  static_assert(detail::is_plain_mdspan<M>,
                "heddle::from_mdspan: the layout must have strides, and the accessor be plain");
  return detail::view_of_mdspan<names>(m, std::make_integer_sequence<int, names::rank>{});
}

/// An mdspan of the type `M` over the same elements, in layout order. It throws if that type cannot
/// have the extents or the strides.
template <detail::mdspan_like M, detail::stored X>
M to_mdspan(X&& x) {
  const auto v = detail::as_view(std::forward<X>(x));
  constexpr int rank = decltype(v.shape)::rank;
  static_assert(rank == M::rank(), "heddle::to_mdspan: the ranks differ");
  static_assert(std::is_convertible_v<decltype(v.data()), typename M::data_handle_type>,
                "heddle::to_mdspan: the element types differ, or const would be lost");
  return detail::mdspan_of<M>(v, std::make_integer_sequence<int, rank>{});
}

}  // namespace heddle
