// `scatter_add`: the adjoint of `gather`.
#pragma once

#include <heddle/nodes/scatter.hpp>
#include <heddle/ops/gather.hpp>
#include <heddle/ops/logic.hpp>

namespace heddle {
namespace detail {

/// Refuses an index that is too large to invert with 32-bit numbers.
template <class Summed, class Shape>
void check_invertible(const Shape& indices, index extent) {
  const index count = element_count("scatter_add", indices);
  const index lists =
      element_count("scatter_add", arrange<without<typename Shape::names, Summed>>(indices));
  constexpr index most = index{1} << 30;
  if (count > most) fail("scatter_add", "there are ", count, " indices, but the most is ", most);
  if (lists != 0 && extent > most / lists) {
    fail("scatter_add", "the indices can name ", lists, " x ", extent, " places, but the most is ",
         most);
  }
}

template <char A, class Summed, class Border, class Shape, class Values, class Indices>
auto scatter_node(const Border& border, const Shape& shape, const Values& x,
                  const Indices& indices) {
  check_invertible<Summed>(indices.shape, at<A>(shape));
  return make_node<summed_type<typename Values::operand_type>>(
      scatter<A, Summed, gather_map<A, Summed, Border>>{{border}}, shape, x, indices);
}

template <char A, class Added, class Border, class Indices>
auto adjoint(const gather_map<A, Added, Border>& map, auto, const auto& dy, const auto&,
             const auto& x, const Indices& indices) {
  if constexpr (Added::rank == 0 && !folds<Border>) {  // no two indices can meet
    const auto place = make_node<index>(coordinate<A>{}, arrange<axis<A>>(x.shape));
    return heddle::where(make_expression(place) == make_expression(indices), make_expression(dy), 0)
        .root;
  } else if constexpr (folds<Border>) {
    return scatter_node<A, Added>(static_cast<const Border&>(map), x.shape, dy, indices);
  } else {
    return scatter_node<A, Added>(filled_border<zero>{}, x.shape, dy, indices);
  }
}

template <char A, class Summed, class Map>
auto adjoint(const scatter<A, Summed, Map>& policy, auto, const auto& dy, const auto&,
             const auto& x, const auto& indices) {
  return index_map_node(policy.map, x.shape, dy, indices);
}

}  // namespace detail

/// result[..., i, ...] = the sum of x[..., j, ...] over all j with indices[j] = i, for i below
/// `size(n)`. If `indices` has the axis, j is that axis and its others are matched by name; if not,
/// j stands for all of its axes. Indices outside are dropped.
template <detail::literal Axis, detail::operand X, detail::shaped Indices,
          detail::tagged<detail::size_tag> Size>
auto scatter_add(X&& x, Indices&& indices, const Size& extent) {
  using namespace detail;
  using name = axes_from<Axis>;
  static_assert(name::rank == 1, "heddle::scatter_add: name one axis");
  const auto added = detail::bind<name>(extent);
  check_range<0>("scatter_add", "size", added);
  return compose(
      [&]<class Root, class Chosen>(const Root& root, const Chosen& chosen) {
        static_assert(std::is_integral_v<typename Chosen::value_type>,
                      "heddle::scatter_add: indices must be integers; cast them");
        constexpr char letter = letter_at<name, 0>;
        using summed =
            std::conditional_t<has<typename Chosen::names, letter>, name, typename Chosen::names>;
        static_assert(has<summed, letter> || !has<typename Root::names, letter>,
                      "heddle::scatter_add: the values have the axis, but the indices lack it");
        using all = united<typename Root::names, typename Chosen::names>;
        const auto values = reshaped(meet<all>("scatter_add", root.shape, chosen.shape), root);
        using names = united<
            without<replaced<all, letter_at<common<all, summed>, 0>, name>, without<summed, name>>,
            name>;
        return scatter_node<letter, summed>(filled_border<zero>{},
                                            arrange<names>(added, values.shape), values, chosen);
      },
      std::forward<X>(x), std::forward<Indices>(indices));
}

}  // namespace heddle
