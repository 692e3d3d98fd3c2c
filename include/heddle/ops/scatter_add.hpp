// `scatter_add`, the adjoint of `gather`, and `histogram`, which scatters ones.
#pragma once

#include <heddle/nodes/scatter.hpp>
#include <heddle/ops/gather.hpp>
#include <heddle/ops/logic.hpp>
#include <heddle/ops/reduce.hpp>

namespace heddle {
namespace detail {

template <char A, class Summed, class Border, class Shape, class Values, class Indices>
auto scatter_node(const Border& border, const Shape& shape, const Values& x,
                  const Indices& indices) {
  return make_node<summed_type<typename Values::operand_type>>(
      scatter<Summed, gather_map<A, Summed, Border>>{{border}}, shape, x, indices);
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

template <class Summed, class Map>
auto adjoint(const scatter<Summed, Map>& policy, auto, const auto& dy, const auto&, const auto& x,
             const auto&... indices) {
  return index_map_node(policy.map, x.shape, dy, indices...);
}

/// `A` takes the place of the summed axes, which the values have.
template <char A, class Summed, class Extent, class Values, class Indices>
auto scattered_along(const Extent& added, const Values& values, const Indices& indices) {
  using all = typename Values::names;
  using name = axis<A>;
  using names =
      united<without<replaced<all, letter_at<common<all, Summed>, 0>, name>, without<Summed, name>>,
             name>;
  return scatter_node<A, Summed>(filled_border<zero>{}, arrange<names>(added, values.shape), values,
                                 indices);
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
  constexpr bool is_indexed = mistaken<X> || mistaken<Indices> || has_any<axes_of<Indices>, name> ||
                              !has_any<axes_of<X>, name>;
  static_assert(is_indexed,
                "heddle::scatter_add: the values have the axis, but the indices lack it");
  return compose<is_indexed>(
      [&]<class Root, class Chosen>(const Root& root, const Chosen& chosen) {
        static_assert(std::is_integral_v<typename Chosen::value_type>,
                      "heddle::scatter_add: indices must be integers; cast them");
        constexpr char letter = letter_at<name, 0>;
        using summed =
            std::conditional_t<has<typename Chosen::names, letter>, name, typename Chosen::names>;
        using all = united<typename Root::names, typename Chosen::names>;
        return scattered_along<letter, summed>(
            added, reshaped(meet<all>("scatter_add", root.shape, chosen.shape), root), chosen);
      },
      std::forward<X>(x), std::forward<Indices>(indices));
}

/// How often each integer below `size(n)` occurs along the axes `Over`, whose place `Axis` takes.
/// Other integers are dropped.
template <detail::literal Over, detail::literal Axis, detail::shaped X,
          detail::tagged<detail::size_tag> Size>
auto histogram(X&& x, const Size& extent) {
  using namespace detail;
  using name = axes_from<Axis>;
  using over = reduced_in<Over, X>;
  static_assert(name::rank == 1, "heddle::histogram: name one axis for the bins");
  const auto added = detail::bind<name>(extent);
  check_range<0>("histogram", "size", added);
  constexpr bool is_new = mistaken<X> || !has_any<without<axes_of<X>, over>, name>;
  static_assert(is_new, "heddle::histogram: the operand keeps an axis with the bins' name");
  return compose<finds<over, X>::all && is_new && name::rank == 1>(
      [&]<class Root>(const Root& root) {
        static_assert(std::is_integral_v<typename Root::value_type>,
                      "heddle::histogram: it counts integers; cast the values to their bins");
        return scattered_along<letter_at<name, 0>, over>(
            added, reshaped(root.shape, make_node<int>(number<int>{{{1}}}, no_dims{})), root);
      },
      std::forward<X>(x));
}

}  // namespace heddle
