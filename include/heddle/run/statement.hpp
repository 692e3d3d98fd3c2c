// Statements: an output and the expression that goes into it.
#pragma once

#include <heddle/graph/task.hpp>
#include <heddle/nodes/accumulation.hpp>
#include <heddle/ops/arithmetic.hpp>
#include <heddle/ops/cast.hpp>

namespace heddle {
namespace detail {

template <class Task, class Bindings>
struct statement {
  Task work;
  Bindings bindings;
};

template <class T>
inline constexpr bool is_statement = false;
template <class Task, class Bindings>
inline constexpr bool is_statement<statement<Task, Bindings>> = true;

/// After a failed assertion it gives a view like the one that was meant, so no other error follows.
template <class Out>
auto output_view(Out&& out) {
  constexpr bool is_stored = stored<Out>;
  static_assert(is_stored || mistaken<Out>, "heddle: only a view or a tensor can be written to");
  using value = typename std::remove_cvref_t<Out>::value_type;
  if constexpr (is_stored) {
    const auto v = as_view(std::forward<Out>(out));
    static_assert(!std::is_const_v<typename decltype(v)::element_type>,
                  "heddle: a view of const elements cannot be written to");
    return make_view(const_cast<value*>(v.pointer), v.shape, v.strides);
  } else {
    return packed_view("", static_cast<value*>(nullptr), out.root.shape);
  }
}

template <bool Sound, class Expression>
decltype(auto) root_if([[maybe_unused]] const Expression& e) {
  if constexpr (Sound) {
    return (e.root);
  } else {
    return mistake_node();
  }
}

template <class Out, class Expression>
auto make_statement(const char* operation, const Out& out, const Expression& e) {
  static_assert(report_mistake<Expression>);
  using names = typename Out::shape_type::names;
  constexpr bool fits = has_all<names, typename Expression::root_type::names>;
  static_assert(fits, "heddle: the expression has an axis that the output lacks");
  const auto& root = root_if<fits>(e);
  meet<names>(operation, out.shape, root.shape);
  auto tree = cast_node<typename Out::value_type>(root);
  return statement<task<Out, decltype(tree)>, decltype(e.bindings)>{{out, tree}, e.bindings};
}

}  // namespace detail

/// out = e, matched by axis name. `e` is broadcast along the axes that only `out` has.
template <detail::shaped Out, detail::operand E>
[[nodiscard]] auto assign(Out&& out, E&& e) {
  using namespace detail;
  const auto target = output_view(std::forward<Out>(out));
  if constexpr (mistaken<Out>) {
    return make_statement("assign", target, out);
  } else {
    return make_statement("assign", target, as_expression(std::forward<E>(e)));
  }
}

/// out = alpha * e + beta * out. With `beta` 0 the old contents are not read.
template <detail::shaped Out, detail::operand E, detail::plain_number Alpha = int,
          detail::plain_number Beta = int>
[[nodiscard]] auto accumulate(Out&& out, E&& e, Alpha alpha = 1, Beta beta = 1) {
  using namespace detail;
  const auto target = output_view(std::forward<Out>(out));
  static_assert(report_mistake<E>);
  const auto& added = as_expression(std::forward<E>(e));
  const auto sum =
      accumulation_node(added.root, memory_node(target), number_node(alpha), number_node(beta));
  return make_statement("accumulate", target, make_expression(sum, added.bindings));
}

}  // namespace heddle
