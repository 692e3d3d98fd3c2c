// Elementwise nodes: a function of the children's values at the same point.
#pragma once

#include <heddle/nodes/expression.hpp>

namespace heddle::detail {

/// A function may name as `type` another with the same values, which is faster in a loop where its
/// second operand stays the same.
template <class Function>
struct for_steady_operand {};

/// Likewise for a pack whose lanes share the second operand.
template <class Function>
struct for_shared_operand {};

template <class Node, class Point>
concept has_shared_operand = requires {
  typename for_shared_operand<decltype(Node::policy_type::function)>::type;
  requires(lanes_along<Point, typename Node::names> > 2);
  requires lanes_along<Point, typename child_type<Node, 1>::names> == 0;
  requires !std::is_same_v<slot_type<style_key, Point>, host_access>;
};

template <class Node, class Style>
concept has_steady_operand = requires {
  typename for_steady_operand<decltype(Node::policy_type::function)>::type;
  requires has_any<typename Node::names, typename Style::looped>;
  requires !has_any<typename child_type<Node, 1>::names, typename Style::looped>;
};

/// A function may name as `type` a faster one for haste, which gives NaN where it cannot give the
/// right value.
template <class Function>
struct in_haste : std::type_identity<Function> {};

template <class Node, class Style>
struct steadied : std::type_identity<decltype(Node::policy_type::function)> {};
template <class Node, class Style>
  requires has_steady_operand<Node, Style>
struct steadied<Node, Style> : for_steady_operand<decltype(Node::policy_type::function)> {};

/// The function that an elementwise node applies at a point.
template <class Point, class Node>
HEDDLE_DETAIL_INLINE decltype(auto) function_at([[maybe_unused]] const Node& n) {
  using steady = typename steadied<Node, slot_type<style_key, Point>>::type;
  using chosen = std::conditional_t<Point::hasty, typename in_haste<steady>::type, steady>;
  if constexpr (std::is_same_v<chosen, decltype(Node::policy_type::function)>) {
    return (n.policy.function);
  } else {
    return chosen{};
  }
}

/// Whether a function gives NaN if any of its operands is NaN.
template <class Function>
inline constexpr bool gives_nan_for_nan = false;
template <floating To>
inline constexpr bool gives_nan_for_nan<conversion<To>> = true;

/// Whether a function has `usual`; see `clamped_loads`.
template <class Function>
inline constexpr bool has_usual_case = false;

/// What an elementwise function computes, as far as a schedule may use that.
enum class meaning : std::uint8_t {
  unknown,
  sum,
  difference,
  negation,
  product,
  times_slope,  // in a derived gradient: a product
  over_slope,   // or a quotient
  exponential,
  less
};

template <class Function>
inline constexpr meaning meaning_of = meaning::unknown;

template <class Function>
struct elementwise {
  static constexpr kind what = kind::elementwise;
  static constexpr bool passes_nan = gives_nan_for_nan<Function>;

  Function function;

  template <class Value, class Shape, class... Children, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const node<elementwise, Value, Shape, Children...>& n,
                                            const Point& p) {
    return apply(n, p, std::index_sequence_for<Children...>{});
  }

  template <class Node, class Point, std::size_t... I>
  HEDDLE_DETAIL_INLINE static auto apply(const Node& n, const Point& p, std::index_sequence<I...>) {
    if constexpr (requires { requires Function::live_lanes_only; }) {
      constexpr bool real_values = !std::is_same_v<slot_type<style_key, Point>, prefetches>;
      return guarded(n.policy.function, both(real_values, get<live_key>(p)),
                     evaluate(nth<I>(n.children), p)...);
    } else if constexpr (has_usual_case<Function> &&
                         requires { requires slot_type<style_key, Point>::interior; }) {
      bool& unusual = *get<style_key>(p).near_border;
      return lanewise([&](const auto&... x) { return Function::usual(unusual, x...); },
                      evaluate(nth<I>(n.children), p)...);
    } else if constexpr (Point::hasty || loops<slot_type<style_key, Point>>) {
      return lanewise(function_at<Point>(n), evaluate(nth<I>(n.children), p)...);
    } else if constexpr (has_shared_operand<Node, Point>) {
      return lanewise(typename for_shared_operand<Function>::type{},
                      evaluate(nth<I>(n.children), p)...);
    } else {
      return lanewise(n.policy.function, evaluate(nth<I>(n.children), p)...);
    }
  }

  /// For a function that may not accept what a dead lane holds.
  template <class Mask, class... T>
  HEDDLE_DETAIL_INLINE static auto guarded(const Function& f, const Mask& live, const T&... x) {
    const auto if_live = [&](bool on, const auto&... value) {
      return on ? f(value...) : decltype(f(value...)){};
    };
    if constexpr (common_lanes<T...> == 0) {
      return if_live(any(live), x...);
    } else {
      return lanewise(if_live, live, x...);
    }
  }

  bool operator==(const elementwise&) const = default;
};

template <class Node, meaning What>
concept means = meaning_of<decltype(Node::policy_type::function)> == What;

template <class Value>
struct choose {
  template <class Condition, class A, class B>
  HEDDLE_DETAIL_INLINE Value operator()(const Condition& condition, const A& a, const B& b) const {
    return convert<bool>(condition) ? convert<Value>(a) : convert<Value>(b);
  }

  bool operator==(const choose&) const = default;
};

/// Whether a policy applies a user's functor.
template <class Policy>
inline constexpr bool is_users_own =
    requires { requires decltype(Policy::function)::live_lanes_only; };

template <class Node>
inline constexpr bool has_users_functor = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool has_users_functor<node<Policy, Value, Shape, Children...>> =
    is_users_own<Policy> || (has_users_functor<Children> || ...);

template <class Function, int I>
inline constexpr bool is_constant_in<elementwise<Function>, I> = is_constant_in<Function, I>;

/// A function's adjoint is written in the language: it takes and gives expressions.
template <class Function>
auto adjoint(const elementwise<Function>& policy, auto i, const auto&... nodes) {
  return adjoint(policy.function, i, make_expression(nodes)...).root;
}

/// Passes its child's value on, under a shape with its axes reordered or with more of them.
struct reshaping {
  static constexpr kind what = kind::elementwise;
  static constexpr bool passes_nan = true;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return evaluate(nth<0>(n.children), p);
  }

  bool operator==(const reshaping&) const = default;
};

auto adjoint(reshaping, auto, const auto& dy, const auto&...) { return dy; }

/// `x` under `shape`, which has all of its axes.
template <class Shape, class Node>
auto reshaped([[maybe_unused]] const Shape& shape, const Node& x) {
  if constexpr (std::is_same_v<Shape, typename Node::shape_type>) {
    return x;
  } else {
    return make_node<typename Node::operand_type>(reshaping{}, shape, x);
  }
}

/// Whether a tree's value is NaN wherever the value under this key is.
template <int Key, class Node>
inline constexpr bool passes_nan_of = false;
template <int Key, class Policy, class Value, class Shape, class... Children>
inline constexpr bool passes_nan_of<Key, node<Policy, Value, Shape, Children...>> =
    (std::is_same_v<Policy, known<Key>> && floating<strong<Value>>) ||
    (passes_nan<Policy> && (passes_nan_of<Key, Children> || ...));

/// Evaluates its first child once, and then its second, which finds that value under `Key`.
template <int Key>
struct sharing {
  static constexpr kind what = kind::elementwise;
  static constexpr bool shares = true;
  static constexpr bool passes_nan = true;
  static constexpr int key = Key;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return evaluate(nth<1>(n.children),
                    with(p, put<Key>(evaluate(nth<0>(n.children), sharing_point<Node>(p)))));
  }

  /// Where the first child is evaluated: in haste only if its NaN would show.
  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static decltype(auto) sharing_point(const Point& p) {
    if constexpr (Point::hasty) {
      return with(p, put<passes_nan_of<Key, child_type<Node, 1>> ? haste_key : calm_key>(true));
    } else {
      return p;
    }
  }

  bool operator==(const sharing&) const = default;
};

template <class Node>
concept is_sharing = Node::policy_type::shares;

template <int Key, int Other, class Value, class Shape, class First, class Second>
inline constexpr bool passes_nan_of<Key, node<sharing<Other>, Value, Shape, First, Second>> =
    (Key != Other && passes_nan_of<Key, Second>) ||
    (passes_nan_of<Key, First> && passes_nan_of<Other, Second>);

/// Whether a tree uses no shared values but its own and those with these keys.
template <class Node, int... Keys>
constexpr bool is_closed() {
  using policy = typename Node::policy_type;
  if constexpr (is_sharing<Node>) {
    return is_closed<child_type<Node, 0>, Keys...>() &&
           is_closed<child_type<Node, 1>, policy::key, Keys...>();
  } else if constexpr (is_known<policy>) {
    return (std::is_same_v<policy, known<Keys>> || ...);
  } else {
    return with_ordinals<Node::arity>(
        []<int... I>(ordinal<I>...) { return (is_closed<child_type<Node, I>, Keys...>() && ...); });
  }
}

/// An elementwise node whose two operands are one value, which it evaluates once.
template <class Policy>
struct of_one_operand : Policy {
  using original = Policy;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    const auto x = evaluate(nth<0>(n.children), p);
    return lanewise(function_at<Point>(n), x, x);
  }
};

template <class Shape>
Shape meet_all(const char*, const Shape& so_far) {
  return so_far;
}

template <class Shape, class Next, class... Rest>
auto meet_all(const char* operation, const Shape& so_far, const Next& next, const Rest&... rest) {
  using names = united<typename Shape::names, typename Next::names>;
  return meet_all(operation, meet<names>(operation, so_far, next), rest...);
}

/// The shape in which operands meet: ordered like the first of those with the most axes, and the
/// other axes after.
template <class... Shapes>
auto joint_shape(const char* operation, const Shapes&... shapes) {
  constexpr int widest = [] {
    const int ranks[] = {Shapes::rank...};
    int best = 0;
    for (int i = 0; i < int{sizeof...(Shapes)}; ++i) best = ranks[i] > ranks[best] ? i : best;
    return best;
  }();
  return meet_all(operation, nth<widest>(tuple_of(shapes...)), shapes...);
}

template <class Value, class Function, class... Children>
auto elementwise_node(const char* operation, const Function& f, const Children&... children) {
  return make_node<Value>(elementwise<Function>{f}, joint_shape(operation, children.shape...),
                          children...);
}

}  // namespace heddle::detail
