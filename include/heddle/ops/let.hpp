// `let`: names a value so that it is stored once and its uses share their work.
#pragma once

#include <heddle/nodes/expression.hpp>

namespace heddle {
namespace detail {

template <class Name, class Root, class Bindings>
auto named(Name, const Root& root, const Bindings& bindings) {
  // NOLINTNEXTLINE(modernize-type-traits): as in `make_node`, this forgets how `Root` was spelled
  const binding<Name, typename std::type_identity<Root>::type> added{root};
  return with_bindings(make_node<typename Root::operand_type>(reference<Name>{}, root.shape),
                       bindings, tuple_of(added));
}

/// `let` for the library's own operators, inside a `call`.
template <char Name, class Expression>
auto under_name(const Expression& e) {
  return named(axis<Name>{}, e.root, e.bindings);
}

}  // namespace detail

/// `x` under a name. All uses of the name in a `run` are one value.
template <detail::literal Name, detail::operand X>
auto let(X&& x) {
  static_assert(sizeof(Name.text) > 1, "heddle::let: the name is empty");
  const auto& e = detail::as_expression(std::forward<X>(x));
  if constexpr (detail::mistaken<X>) {
    return e;
  } else {
    return detail::named(detail::spelled<Name>{}, e.root, e.bindings);
  }
}

}  // namespace heddle
