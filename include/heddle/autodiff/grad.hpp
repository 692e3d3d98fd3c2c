// `grad`: a vector-Jacobian product. It stays one node until the plan expands it.
#pragma once

#include <heddle/autodiff/lost_paths.hpp>
#include <heddle/graph/listing.hpp>

namespace heddle {
namespace detail {

template <class Node>
struct lone_tree {
  using tree_type = Node;

  Node tree;
};

template <class Bindings, class Root>
void check_paths(const Bindings& bindings, const Root& root) {
  const written<Bindings, lone_tree<Root>> listing(bindings, {root});
  const site_table table = listing.table();
  lost_paths<>::check(table, table.g.roots[Bindings::count]);
}

template <class Name, class Y, class... Dy>
auto gradient_of(const Y& y, const Dy&... dy) {
  using bindings = decltype(y.bindings);
  using root = typename Y::root_type;
  constexpr int place = binding_index<Name, bindings>;
  static_assert(place >= 0, "heddle::grad: the expression has no value with this name");
  static_assert(sizeof...(Dy) == 1 || root::names::rank == 0,
                "heddle::grad: give dy, unless the expression is a scalar");
  static_assert((has_all<typename root::names, typename Dy::root_type::names> && ...),
                "heddle::grad: dy has an axis that the expression lacks");
  if constexpr (place >= 0) {
    const auto& named = nth<place>(y.bindings).value;
    using type = typename std::remove_cvref_t<decltype(named)>::operand_type;
    constexpr bool is_floating = floating<strong<type>>;
    static_assert(is_floating, "heddle::grad: the named value must be floating");
    (meet<axes<>>("grad", y.root.shape, dy.root.shape), ...);
    using upstream = std::conditional_t<sizeof...(Dy) == 0, real_type<typename root::operand_type>,
                                        real_type<typename Dy::root_type::operand_type...>>;
    const auto result =
        make_expression(make_node<real_type<type, upstream>>(
                            gradient{}, named.shape, y.root,
                            make_node<type>(reference<Name>{}, named.shape), dy.root...),
                        merged(y.bindings, dy.bindings...));
    check_paths(result.bindings, result.root);
    return result;
  } else {
    return mistaken_expression();
  }
}

}  // namespace detail

/// The sum over y's elements of dy * (the derivative of y in the named value), in that value's
/// shape. For a scalar `y`, `dy` may be left out.
template <detail::literal Name, detail::shaped Y, detail::operand... Dy>
  requires(sizeof...(Dy) <= 1)
auto grad(Y&& y, Dy&&... dy) {
  using namespace detail;
  if constexpr ((mistaken<Y> || ... || mistaken<Dy>)) {
    return mistaken_expression<Y, Dy...>();
  } else {
    return gradient_of<spelled<Name>>(as_expression(std::forward<Y>(y)),
                                      as_expression(std::forward<Dy>(dy))...);
  }
}

}  // namespace heddle
