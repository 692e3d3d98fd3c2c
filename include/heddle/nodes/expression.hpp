// An expression is a list of named bindings, each stored once, plus a root that refers to them.
// A binding comes after those that it refers to.
#pragma once

#include <algorithm>
#include <array>
#include <heddle/core/node.hpp>
#include <heddle/core/tensor.hpp>
#include <heddle/nodes/mistakes.hpp>

namespace heddle::detail {

template <class Name, class Node>
struct binding {
  using name = Name;
  using node_type = Node;

  Node value;
};

/// Stands for the binding with this name.
template <class Name>
struct reference {
  static constexpr kind what = kind::reference;
  using name = Name;

  bool operator==(const reference&) const = default;
};

namespace exposed {

template <class HiddenRoot, class HiddenBindings>
struct expression {
  using root_type = typename HiddenRoot::type;
  using value_type = typename root_type::value_type;

  root_type root;
  typename HiddenBindings::type bindings;

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it only explains a mistake
  void operator=(any_expression) {
    static_assert(sizeof(HiddenRoot) == 0,
                  "heddle: give each expression a variable of its own, since its type holds its "
                  "operators. In a loop, keep a tensor, and run an assign to it in each turn");
  }
};

}  // namespace exposed

// As in `make_node`, the return type forgets how its arguments were spelled.
// NOLINTBEGIN(modernize-type-traits): an alias would be remembered too
template <class Root, class Bindings = tuple<>>
exposed::expression<typename exposed::hide<typename std::type_identity<Root>::type>::member,
                    typename exposed::hide<typename std::type_identity<Bindings>::type>::member>
make_expression(const Root& root, const Bindings& bindings = {}) {
  return {root, bindings};
}
// NOLINTEND(modernize-type-traits)

template <class Root, class Bindings>
inline constexpr bool is_expression<exposed::expression<Root, Bindings>> = true;

/// An expression, a view or a tensor.
template <class X>
concept shaped = is_expression<std::remove_cvref_t<X>> || stored<X>;

template <class X>
concept operand = shaped<X> || plain_number<std::remove_cvref_t<X>>;

/// What an elementwise operator takes: operands that are not all plain numbers.
template <class... X>
concept operands = (operand<X> && ...) && (shaped<X> || ...);

template <operand X>
decltype(auto) as_expression(X&& x) {
  if constexpr (stored<X>) {
    return make_expression(memory_node(as_view(std::forward<X>(x))));
  } else if constexpr (shaped<X>) {
    return std::as_const(x);
  } else {
    return make_expression(number_node(x));
  }
}

template <shaped X>
auto shape_of(const X& x) {
  return as_expression(x).root.shape;
}

template <class X>
using shape_type_of = decltype(as_expression(std::declval<X&>()).root.shape);

template <class X>
using axes_of = typename shape_type_of<X>::names;

/// What an operator gives that cannot go on with these operands.
template <class... X>
auto mistaken_expression() {
  return make_expression(mistake_node<typename cause_among<X...>::type>());
}

/// Whether an operator can go on with the axes that it names, all of which its operand must have.
template <class Axes, class X>
struct finds {
  static constexpr bool all = !mistaken<X> && has_all<axes_of<X>, Axes>;
  static_assert(all || mistaken<X>, "heddle: the operand has no such axis");
};

/// The place of the binding with this name, or -1.
template <class Name, class Bindings>
inline constexpr int binding_index = -1;
template <class Name, std::size_t... I, class... B>
inline constexpr int binding_index<Name, members<std::index_sequence<I...>, B...>> =
    (-1 + ... + (std::is_same_v<Name, typename B::name> ? static_cast<int>(I) + 1 : 0));

/// Its return type is deduced for the same reason as that of `check_range`.
template <class Bindings, class Name, class Node>
auto check_same_value([[maybe_unused]] const Bindings& known_so_far,
                      [[maybe_unused]] const binding<Name, Node>& other) {
  constexpr int place = binding_index<Name, Bindings>;
  if constexpr (place >= 0) {
    if constexpr (!std::is_same_v<nth_type<place, Bindings>, binding<Name, Node>>) {
      static_assert(sizeof(typename name_clash<Name>::report) != 0);
    } else {
      if (!same_value(nth<place>(known_so_far).value, other.value)) {
        fail("let", "two different values have the name \"", &Name::letters[0],
             "\"; rename one, or keep it private with heddle::call");
      }
    }
  }
}

template <class Bindings, class Binding>
inline constexpr bool rebinds = false;
template <std::size_t... I, class... B, class Binding>
inline constexpr bool rebinds<members<std::index_sequence<I...>, B...>, Binding> =
    ((std::is_same_v<typename B::name, typename Binding::name> && !std::is_same_v<B, Binding>) ||
     ...);

/// The first name that two lists give to values of different types, or `void`.
template <class First, class Second>
struct clashing_name : std::type_identity<void> {};
template <class First, std::size_t... I, class... B>
  requires(rebinds<First, B> || ...)
struct clashing_name<First, members<std::index_sequence<I...>, B...>> {
  static constexpr int place = std::min({(rebinds<First, B> ? int{I} : INT32_MAX)...});
  using type = typename nth_type<place, tuple<B...>>::name;
};

/// The places of those bindings `B` whose names `Bindings` lacks, and last how many there are.
template <class Bindings, class... B>
inline constexpr auto new_bindings = [] {
  const bool is_new[] = {(binding_index<typename B::name, Bindings> < 0)..., false};
  std::array<std::size_t, sizeof...(B) + 1> places{};
  std::size_t count = 0;
  for (std::size_t i = 0; i != sizeof...(B); ++i) {
    if (is_new[i]) places[count++] = i;
  }
  places.back() = count;
  return places;
}();

/// All the bindings of some lists, each once.
inline tuple<> merged() { return {}; }

template <class First>
First merged(const First& first) {
  return first;
}

template <std::size_t... I, class... A, std::size_t... J, class... B, class... Rest>
auto merged(const members<std::index_sequence<I...>, A...>& first,
            [[maybe_unused]] const members<std::index_sequence<J...>, B...>& second,
            const Rest&... rest) {
  (check_same_value(first, nth<J>(second)), ...);
  const auto append = [&]<std::size_t... K>(std::index_sequence<K...>) {
    return tuple_of(nth<I>(first)..., nth<new_bindings<tuple<A...>, B...>[K]>(second)...);
  };
  return merged(append(std::make_index_sequence<new_bindings<tuple<A...>, B...>.back()>{}),
                rest...);
}

template <operand X>
decltype(auto) bindings_of([[maybe_unused]] const X& x) {
  if constexpr (is_expression<X>) {
    return (x.bindings);
  } else {
    return tuple<>{};
  }
}

// Walks of a tree recurse in the compiler, and each use of an unnamed value is a copy of its tree.
inline constexpr int most_unnamed_depth = 64;
inline constexpr int most_unnamed_nodes = 4096;

/// `root` with the bindings of all the lists. `merged` itself reports a clash with a list past the
/// second.
template <class Root, class First = tuple<>, class Second = tuple<>, class... Rest>
auto with_bindings(const Root& root, const First& first = {}, const Second& second = {},
                   const Rest&... rest) {
  using name = typename clashing_name<First, Second>::type;
  if constexpr (Root::depth > most_unnamed_depth || Root::size > most_unnamed_nodes) {
    return make_expression(mistake_node<expression_too_large<Root::depth, Root::size>>());
  } else if constexpr (!std::is_void_v<name>) {
    return make_expression(mistake_node<name_clash<name>>());
  } else {
    return make_expression(root, merged(first, second, rest...));
  }
}

/// The expression whose root is `build(the operands' roots...)`. Every operator goes through this.
/// `Sound` is what the operator has asserted.
template <bool Sound = true, class Build, operand... X>
auto compose([[maybe_unused]] const Build& build, [[maybe_unused]] X&&... x) {
  if constexpr (Sound && !(mistaken<X> || ...)) {
    // NOLINTBEGIN(bugprone-use-after-move): forwarding only shows a temporary, and moves nothing
    return with_bindings(build(as_expression(std::forward<X>(x)).root...), bindings_of(x)...);
    // NOLINTEND(bugprone-use-after-move)
  } else {
    return mistaken_expression<X...>();
  }
}

}  // namespace heddle::detail

namespace heddle {

/// Whether the type of a view, a tensor or an expression has this axis.
template <class X, char Axis>
concept has_axis = detail::shaped<X> && detail::has<detail::axes_of<X>, Axis>;

/// The extent of one axis of a view, a tensor or an expression: a constant, if it is one.
template <detail::literal Axis, detail::shaped X>
auto extent(const X& x) {
  using name = detail::axes_from<Axis>;
  static_assert(name::rank == 1, "heddle::extent: name one axis");
  static_assert(detail::report_mistake<X>);
  if constexpr (detail::finds<name, X>::all) {
    return detail::at<detail::letter_at<name, 0>>(detail::shape_of(x));
  } else {
    return detail::index{1};
  }
}

}  // namespace heddle
