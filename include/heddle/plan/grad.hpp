// `grad`: a vector-Jacobian product. It stays one node until the plan expands it.
#pragma once

#include <array>
#include <heddle/plan/listing.hpp>

namespace heddle {
namespace detail {

template <class Node>
struct lone_tree {
  using tree_type = Node;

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

/// Whether a tree has a scope with a private value of this name.
template <class Name, class Node>
inline constexpr bool hides = false;
template <class Name, class Policy, class Value, class Shape, class... Children>
inline constexpr bool hides<Name, node<Policy, Value, Shape, Children...>> =
    binding_index<Name, typename labels_for<Policy, INT32_MAX>::type> >= 0 ||
    (hides<Name, Children> || ...);

/// Whether a scope has this binding too, privately.
template <class Scope, class Name, class Node>
bool holds_copy([[maybe_unused]] const Scope& n,
                [[maybe_unused]] const binding<Name, Node>& outer) {
  constexpr int place = binding_index<Name, typename Scope::policy_type::labels>;
  if constexpr (place >= 0) {
    if constexpr (std::is_same_v<child_type<Scope, place>, decltype(abridged(outer.value))>) {
      return same_value(nth<place>(n.children), abridged(outer.value));
    }
  }
  return false;
}

/// Refuses a `y` that has the named value by another path than its name.
template <class Name, class Bindings, class Root>
class other_paths {
  using listing = written<Bindings, lone_tree<Root>>;
  static constexpr outline_view g = listing::outline.view();
  static constexpr int size = listing::outline.size;
  static constexpr int target = g.roots[binding_index<Name, Bindings>];
  static constexpr auto reached = reached_from<size>(g, g.roots[g.bindings], target);

 public:
  static void check(const Bindings& bindings, const Root& root) {
    const listing y(bindings, {root});
    const site_table table = y.table();
    const int named = behind_references(g, target);
    for (int id = 0; id < size && table.reads_memory(named); ++id) {
      if (reached[id] && table.reads_memory(id) &&
          overlap(table.region_at(named), table.region_at(id))) {
        fail("grad", "the view named \"", &Name::letters[0],
             "\" also occurs without that name, so its gradient would be lost there; use the name, "
             "as an argument if inside call, or say stop_grad");
      }
    }
    for_each_ordinal<Bindings::count>(
        [&]<int I>(ordinal<I>) { check_scopes(bindings, nth<I>(bindings).value, g.roots[I]); });
    check_scopes(bindings, root, g.roots[g.bindings]);
  }

 private:
  template <class Node>
  static void check_scopes([[maybe_unused]] const Bindings& bindings,
                           [[maybe_unused]] const Node& n, [[maybe_unused]] int id) {
    if constexpr (hides<Name, Node>) {
      constexpr int place =
          binding_index<Name, typename labels_for<typename Node::policy_type, INT32_MAX>::type>;
      if constexpr (place >= 0) {
        if (reached[child_of(g, id, place)] && captures(bindings, n)) {
          fail("grad", "a function given to call captures \"", &Name::letters[0],
               "\", so its gradient would be lost there; pass it as an argument, or say stop_grad");
        }
      }
      for_each_child(
          n, [&](int i, const auto& child) { check_scopes(bindings, child, child_of(g, id, i)); });
    }
  }

  /// A function that captured the named value holds copies of all the bindings that it needs.
  template <class Scope>
  static bool captures(const Bindings& bindings, const Scope& n) {
    static constexpr auto needed = reached_from<size>(g, target, -1);
    return with_ordinals<Bindings::count>([&]<int... I>(ordinal<I>...) {
      return ((!needed[g.roots[I]] || holds_copy(n, nth<I>(bindings))) && ...);
    });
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
    constexpr bool is_floating = floating<strong<type>>;
    static_assert(is_floating, "heddle::grad: the named value must be floating");
    (meet<axes<>>("grad", y.root.shape, dy.root.shape), ...);
    other_paths<Name, bindings, root>::check(y.bindings, y.root);
    using upstream = std::conditional_t<sizeof...(Dy) == 0, real_type<typename root::operand_type>,
                                        real_type<typename Dy::root_type::operand_type...>>;
    return make_expression(make_node<real_type<type, upstream>>(
                               gradient{}, named.shape, y.root,
                               make_node<type>(reference<Name>{}, named.shape), dy.root...),
                           merged(y.bindings, dy.bindings...));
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
    return mistaken_expression();
  } else {
    return gradient_of<spelled<Name>>(as_expression(std::forward<Y>(y)),
                                      as_expression(std::forward<Dy>(dy))...);
  }
}

}  // namespace heddle
