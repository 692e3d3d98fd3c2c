// `concat` and `stack`. Each operand is padded to the whole result, and so is read only in its
// part.
#pragma once

#include <heddle/ops/logic.hpp>
#include <heddle/ops/pad.hpp>

namespace heddle {
namespace detail {

template <class Before>
struct part_map : pad_map<Before, filled_border<zero>> {
  static constexpr bool is_part = true;
};

template <char A, class Node>
Node concat_node(const char*, const Node& x) {
  return x;
}

template <char A, class First, class Second, class... Rest>
auto concat_node(const char* operation, const First& first, const Second& second,
                 const Rest&... rest) {
  using others = without<united<typename First::names, typename Second::names>, axis<A>>;
  meet<others>(operation, arrange<common<typename First::names, others>>(first.shape),
               arrange<common<typename Second::names, others>>(second.shape));
  const auto seam = at<A>(first.shape);
  const auto whole = make_dims<axis<A>>(checked_sum(operation, seam, at<A>(second.shape)));
  const auto placed = [&](auto start, const auto& x) {
    auto before = make_dims<axis<A>>(start);
    return make_expression(
        index_map_node(part_map<decltype(before)>{{{}, before}}, updated(x.shape, whole), x));
  };
  const auto place = make_expression(make_node<index>(coordinate<A>{}, whole));
  const auto joined = heddle::where(place < seam, placed(zero{}, first), placed(seam, second)).root;
  using names = united<typename First::names, typename Second::names>;
  return concat_node<A>(operation, reshaped(arrange<names>(joined.shape), joined), rest...);
}

}  // namespace detail

/// The operands one after another along an axis that all of them have. Their other axes meet by
/// name.
template <detail::literal Axis, detail::shaped... X>
  requires(sizeof...(X) > 0)
auto concat(X&&... x) {
  using namespace detail;
  using name = axes_from<Axis>;
  static_assert(name::rank == 1, "heddle::concat: name one axis");
  constexpr bool sound = ((mistaken<X> || has_all<axes_of<X>, name>) && ...);
  static_assert(sound, "heddle::concat: an operand lacks the axis");
  return compose<sound>(
      [](const auto&... roots) { return concat_node<letter_at<name, 0>>("concat", roots...); },
      std::forward<X>(x)...);
}

/// The operands, which may be numbers, along a new first axis.
template <detail::literal Axis, detail::operand... X>
  requires(sizeof...(X) > 0)
auto stack(X&&... x) {
  using namespace detail;
  using name = axes_from<Axis>;
  static_assert(name::rank == 1, "heddle::stack: name one axis");
  return compose(
      []<class... Roots>(const Roots&... roots) {
        static_assert(!(has_any<typename Roots::names, name> || ...),
                      "heddle::stack: an operand already has the axis");
        const auto layer = make_dims<name>(one{});
        return concat_node<letter_at<name, 0>>(
            "stack",
            reshaped(arrange<joined<name, typename Roots::names>>(layer, roots.shape), roots)...);
      },
      std::forward<X>(x)...);
}

}  // namespace heddle
