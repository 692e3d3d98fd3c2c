// `let`: names a value so that it is stored once and its uses share their work.
#pragma once

#include <heddle/core/expression.hpp>

namespace heddle {

/// `x` under a name. All uses of the name in a `run` are one value.
template <detail::literal Name, detail::operand X>
auto let(X&& x) {
  using namespace detail;
  using name = spelled<Name>;
  static_assert(name::rank > 0, "heddle::let: the name is empty");
  const auto& e = as_expression(std::forward<X>(x));
  using root = decltype(e.root);
  return make_expression(make_node<typename root::operand_type>(reference<name>{}, e.root.shape),
                         merged(e.bindings, tuple_of(binding<name, root>{e.root})));
}

}  // namespace heddle
