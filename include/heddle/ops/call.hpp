// `call`: applies a function to expressions, and keeps the names inside it private.
#pragma once

#include <heddle/nodes/scope.hpp>

namespace heddle {
namespace detail {

/// The name of an argument. It holds the function's type, so that a lambda inside the function can
/// use both its own arguments and these.
template <class Function, int I>
struct argument;

template <class Function, int... I, class Root, std::size_t... J, class... B, class... Arguments>
auto scope_node(std::integer_sequence<int, I...>, const Root& root,
                [[maybe_unused]] const members<std::index_sequence<J...>, B...>& bindings,
                const Arguments&... arguments) {
  using labels = tuple<label<argument<Function, I>>..., label<typename B::name>...>;
  return make_node<typename Root::operand_type>(
      scope<sizeof...(I), labels>{}, root.shape, arguments...,
      abridged(nth<J>(bindings).value, places_of<typename B::node_type>{})...,
      abridged(root, places_of<Root>{}));
}

/// `Sound` is as for `compose`.
template <bool Sound, class Function, class... X>
auto call_if(Function&& f, X&&... arguments) {
  using function = std::remove_cvref_t<Function>;
  return compose<Sound>(
      [&]<class... Roots>(const Roots&... roots) {
        return [&]<int... I>(std::integer_sequence<int, I...> places) {
          const auto body = as_expression(f(make_expression(make_node<typename Roots::operand_type>(
              reference<argument<function, I>>{}, roots.shape))...));
          if constexpr (mistaken<decltype(body)>) {
            return body.root;
          } else {
            return scope_node<function>(places, body.root, body.bindings, roots...);
          }
        }(std::make_integer_sequence<int, sizeof...(Roots)>{});
      },
      std::forward<X>(arguments)...);
}

}  // namespace detail

/// f(arguments...). `f` runs once, now, on stand-ins for the arguments, which are thus shared as if
/// named. All names inside it are private, so that it can be called many times in one expression.
template <class Function, detail::operand... X>
auto call(Function&& f, X&&... arguments) {
  return detail::call_if<true>(f, std::forward<X>(arguments)...);
}

}  // namespace heddle
