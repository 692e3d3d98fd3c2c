// `grad`: a vector-Jacobian product. It stays one node until the plan expands it.
#pragma once

#include <array>
#include <heddle/plan/alias.hpp>
#include <heddle/plan/listing.hpp>

namespace heddle {
namespace detail {

template <class Node>
struct lone_tree {
  Node tree;
};

/// The vertices that `start` depends on other than through `wall`, `stop_grad` or a saved view.
template <int Size>
constexpr std::array<bool, Size> reached_from(outline_view g, int start, int wall) {
  std::array<bool, Size> reached{};
  std::array<int, Size> pending{};
  int count = 0;
  const auto visit = [&](int id) {
    if (id != wall && !std::exchange(reached[id], true)) pending[count++] = id;
  };
  for (visit(start); count > 0;) {
    const int id = pending[--count];
    if (g[id].what == kind::scope || g[id].says == note::saved) {
      visit(child_of(g, id, g[id].arity - 1));
    } else if (g[id].says != note::stopped) {
      g.for_each_operand(id, [&](int operand, int) { visit(operand); });
    }
  }
  return reached;
}

constexpr int behind_references(outline_view g, int id) {
  while (g[id].target >= 0) id = g[id].target;
  return id;
}

/// Whether a scope holds copies of all the bindings that are `needed`, as it does if its function
/// captured them.
template <class Listing, class Scope, class Needed>
bool holds_copies(const Listing& y, const Scope& n, const Needed& needed) {
  bool all = true;
  for_each_ordinal<Listing::binding_count>([&]<int I>(ordinal<I>) {
    using name = typename nth_type<I, typename Listing::labels>::name;
    constexpr int place = binding_index<name, typename Scope::policy_type::labels>;
    bool same = false;
    if constexpr (place >= 0) {
      if constexpr (std::is_same_v<child_type<Scope, place>,
                                   decltype(abridged(y.template tree<I>()))>) {
        same = same_value(nth<place>(n.children), abridged(y.template tree<I>()));
      }
    }
    all = all && (same || !needed[outline<Listing>.roots[I]]);
  });
  return all;
}

/// The vertices of `y` through which a gradient would flow other than by the name.
template <class Name, class Listing>
class other_paths {
  static constexpr outline_view g = outline<Listing>.view();
  static constexpr int size = g.roots[g.trees];
  static constexpr int target = g.roots[binding_index<Name, typename Listing::labels>];
  static constexpr auto reached = reached_from<size>(g, g.roots[g.bindings], target);

 public:
  /// Refuses a `y` that has the named value on one of them.
  static void check(const Listing& y) {
    const auto& named = node_at<behind_references(g, target)>(y);
    for_each_ordinal<g.trees>([&]<int Tree>(ordinal<Tree>) {
      for_each_vertex(y.template tree<Tree>(), g.roots[Tree], [&](int id, const auto& n) {
        check_view(named, id, n);
        check_capture(y, id, n);
      });
    });
  }

 private:
  template <class Named, class Node>
  static void check_view([[maybe_unused]] const Named& named, [[maybe_unused]] int id,
                         [[maybe_unused]] const Node& n) {
    if constexpr (in_memory<Named> && in_memory<Node>) {
      if (reached[id] && overlap(region_of(named), region_of(n))) {
        fail("grad", "the view named \"", &Name::letters[0],
             "\" also occurs without that name, so its gradient would be lost there; use the name, "
             "as an argument if inside call, or say stop_grad");
      }
    }
  }

  template <class Node>
  static void check_capture([[maybe_unused]] const Listing& y, [[maybe_unused]] int id,
                            [[maybe_unused]] const Node& n) {
    if constexpr (Node::what == kind::scope) {
      if constexpr (constexpr int place = binding_index<Name, typename Node::policy_type::labels>;
                    place >= 0) {
        static constexpr auto needed = reached_from<size>(g, target, -1);
        if (reached[child_of(g, id, place)] && holds_copies(y, n, needed)) {
          fail("grad", "a function given to call captures \"", &Name::letters[0],
               "\", so its gradient would be lost there; pass it as an argument, or say stop_grad");
        }
      }
    }
  }
};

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
    static_assert(floating<strong<type>>, "heddle::grad: the named value must be floating");
    (meet<axes<>>("grad", y.root.shape, dy.root.shape), ...);
    other_paths<Name, written<bindings, lone_tree<root>>>::check({y.bindings, {{{y.root}}}});
    using upstream = std::conditional_t<sizeof...(Dy) == 0, real_type<typename root::operand_type>,
                                        real_type<typename Dy::root_type::operand_type...>>;
    return make_expression(make_node<real_type<type, upstream>>(
                               gradient{}, named.shape, y.root,
                               make_node<type>(reference<Name>{}, named.shape), dy.root...),
                           merged(y.bindings, dy.bindings...));
  } else {
    return y;
  }
}

}  // namespace detail

/// The sum over y's elements of dy * (the derivative of y in the named value), in that value's
/// shape. For a scalar `y`, `dy` may be left out.
template <detail::literal Name, detail::shaped Y, detail::operand... Dy>
  requires(sizeof...(Dy) <= 1)
auto grad(Y&& y, Dy&&... dy) {
  return detail::gradient_of<detail::spelled<Name>>(detail::as_expression(std::forward<Y>(y)),
                                                    detail::as_expression(std::forward<Dy>(dy))...);
}

}  // namespace heddle
