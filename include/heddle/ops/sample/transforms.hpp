// What the samplers share whose coordinates come from a few numbers: a matrix or a box.
#pragma once

#include <heddle/ops/resize/kernels.hpp>
#include <heddle/ops/sample/places.hpp>
#include <heddle/ops/slice.hpp>

namespace heddle::detail {

/// One number of a matrix or a box, or one for each sample.
template <class Axes, class Numbers, index... Place>
auto entry_of(const Numbers& numbers, constant<Place>... place) {
  const auto& shape = numbers.root.shape;
  using kept = without<typename Numbers::root_type::names, Axes>;
  return sliced("", numbers, arrange<kept>(shape), make_dims<Axes>(place...), no_dims{});
}

/// The type that coordinates are worked out in, from the types of an image and of a matrix or a
/// box. They are `double` without widening the result for integers, and if `Exact`.
template <class Image, class Numbers, bool Exact>
using place_type =
    std::conditional_t<std::is_same_v<real_type<typename Image::root_type::operand_type,
                                                typename Numbers::root_type::operand_type>,
                                      double>,
                       double,
                       std::conditional_t<Exact || std::is_integral_v<typename Numbers::value_type>,
                                          weak<double>, float>>;

template <class Place, class Numbers>
auto as_places(const Numbers& numbers) {
  if constexpr (std::is_same_v<Place, weak<double>>) {
    return applied<Place>("", conversion<double>{}, numbers);
  } else {
    return promoted<Place>(numbers);
  }
}

/// The coordinates of the result along one axis.
template <char A, class Place, class Size>
auto output_places(const Size& extents) {
  using type = std::conditional_t<std::is_same_v<Place, weak<double>>, weak<int>, int>;
  return make_expression(make_node<type>(coordinate<A>{}, arrange<axis<A>>(extents)));
}

template <class... Options>
inline constexpr bool takes_nearest = (std::is_same_v<Options, nearest_method> || ...);

/// The result's h and w. It also checks that the matrix or the boxes have the `wanted` extents.
template <class Wanted, class Shape, class... Options>
auto warped_size(const char* operation, const Wanted& wanted, const Shape& numbers,
                 const Options&... options) {
  static_assert(times_given<size_tag, Options...> > 0, "heddle: give the result's size(...)");
  meet<axes<>>(operation, wanted, numbers);
  const auto extents = detail::bind<axes<'h', 'w'>>(pick<size_tag>(heddle::size(0), options...));
  check_range<0>(operation, "size", extents, most_reach);
  return extents;
}

}  // namespace heddle::detail
