// `gather`: reads an axis at coordinates that are data.
#pragma once

#include <heddle/nodes/expression.hpp>
#include <heddle/nodes/index_map.hpp>
#include <heddle/nodes/scatter.hpp>
#include <heddle/ops/border.hpp>

namespace heddle {
namespace detail {

/// `Added` are the axes that take the place of `A`.
template <char A, class Added, class Border>
struct gather_map : Border {
  using sets = axis<A>;
  using uses = axes<>;
  static constexpr bool picks = !has_colour<Border>;

  static constexpr char moves(char letter) {
    return find_letter(Added::letters, letter) >= 0 ? A : letter;
  }

  template <class Point, class Indices>
  HEDDLE_DETAIL_INLINE auto source(axis<A>, const Point&, index extent,
                                   const Indices& indices) const {
    using index_type = typename Point::index_type;
    using given = lane_type<Indices>;
    // An index is tested at its own width, before it narrows to a coordinate.
    using wide =
        std::conditional_t<is_less(highest<index_type>, highest<given>), index, index_type>;
    return lanewise(
        [&](given value) {
          const auto i = convert<wide>(value);
          if constexpr (folds<Border>) {
            return static_cast<index_type>(Border::fold(i, static_cast<wide>(extent)));
          } else {
            return within(i, extent) ? static_cast<index_type>(i) : index_type{-1};
          }
        },
        indices);
  }

  template <class Given>
  HEDDLE_DETAIL_INLINE static scatter_cell cell_of(Given value, int extent) {
    return {gather_map{}.source(axis<A>{}, make_point<int>(), extent, value)};
  }

  bool operator==(const gather_map&) const = default;
};

template <char A, class Root, class Chosen, class... Options>
auto gather_node(const Root& root, const Chosen& chosen, const Options&... options) {
  static_assert(std::is_integral_v<typename Chosen::value_type>,
                "heddle::gather: indices must be integers; cast them");
  using kept = without<typename Root::names, axis<A>>;
  using added = without<typename Chosen::names, kept>;
  const auto shape = meet<replaced<typename Root::names, A, added>>(
      "gather", arrange<kept>(root.shape), chosen.shape);
  using value = typename Root::value_type;
  const auto nothing = fill(floating<value> ? not_a_number<float> : 0);
  auto border = border_for<value>("gather", pick<border_tag>(nothing, options...), shape);
  check_border<decltype(border)>("gather", arrange<axis<A>>(root.shape), shape);
  return index_map_node(gather_map<A, added, decltype(border)>{border}, shape, root, chosen);
}

}  // namespace detail

/// result[..., j, ...] = x[..., indices[j], ...], where j stands for the axes of `indices`; those
/// that `x` has too are matched by name. An index outside the axis reads the border: by default
/// NaN, or 0 for integers.
template <detail::literal Axis, detail::shaped X, detail::operand Indices, class... Options>
auto gather(X&& x, Indices&& indices, const Options&... options) {
  using namespace detail;
  using name = axes_from<Axis>;
  static_assert(name::rank == 1, "heddle::gather: name one axis");
  static_assert(takes_option<decltype(stray_among<border_tag>(options...))>,
                "heddle::gather: remove an option; it takes only a border");
  return compose<finds<name, X>::all>(
      [&](const auto& root, const auto& chosen) {
        return gather_node<letter_at<name, 0>>(root, chosen, options...);
      },
      std::forward<X>(x), std::forward<Indices>(indices));
}

}  // namespace heddle
