// Statements: an output and the expression that goes into it.
#pragma once

#include <heddle/nodes/expression.hpp>
#include <heddle/ops/arithmetic.hpp>
#include <heddle/ops/cast.hpp>

namespace heddle {
namespace detail {

/// A tree of the output's element type, to be evaluated at each of the output's points.
template <class Out, class Tree>
struct task {
  using out_type = Out;
  using tree_type = Tree;

  Out out;
  Tree tree;
};

template <class Out, class Tree>
task<Out, Tree> make_task(const Out& out, const Tree& tree) {
  return {out, tree};
}

template <class Task, class Bindings>
struct statement {
  Task work;
  Bindings bindings;
};

template <class T>
inline constexpr bool is_statement = false;
template <class Task, class Bindings>
inline constexpr bool is_statement<statement<Task, Bindings>> = true;

/// alpha * the first child + beta * the second, which is only evaluated if it `reads`. It branches
/// once for all lanes, so that a plain assignment by this way costs next to nothing more.
template <class Working>
struct accumulation {
  static constexpr kind what = kind::elementwise;

  Working alpha;
  Working beta;
  bool reads;
  bool operator==(const accumulation&) const = default;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    using result = lanes_type<Working, lanes_along<Point, typename Node::names>>;
    const accumulation& by = n.policy;
    const auto fresh = convert_lanes<Working>(evaluate(nth<0>(n.children), p));
    if (by.reads) {
      return lanewise(
          [&](Working x, Working old) {
            return wrapping_sum(wrapping_product(x, by.alpha), wrapping_product(old, by.beta));
          },
          fresh, convert_lanes<Working>(evaluate(nth<1>(n.children), p)));
    }
    if (by.alpha == 1) return lanewise([](Working x, Working) { return x; }, fresh, result{});
    return lanewise([&](Working x, Working) { return wrapping_product(x, by.alpha); }, fresh,
                    result{});
  }
};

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
  const auto& added = as_expression(std::forward<E>(e));
  // Both terms work in one type, so that a `double` on either side keeps the factors' precision.
  using working =
      exact_type<typename decltype(target)::value_type, typename decltype(added.root)::operand_type,
                 typename decltype(number_node(alpha))::operand_type,
                 typename decltype(number_node(beta))::operand_type>;
  const accumulation<working> how{as_operand<working, multiply>(plain_value(alpha)),
                                  as_operand<working, multiply>(plain_value(beta)),
                                  convert<bool>(plain_value(beta))};
  const auto sum =
      make_node<working>(how, joint_shape("accumulate", target.shape, added.root.shape), added.root,
                         memory_node(target));
  return make_statement("accumulate", target, make_expression(sum, added.bindings));
}

}  // namespace heddle
