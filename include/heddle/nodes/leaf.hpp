// Leaves: memory, numbers, coordinates and tables.
#pragma once

#include <heddle/core/access.hpp>
#include <heddle/core/precision.hpp>
#include <heddle/core/view.hpp>
#include <heddle/nodes/known.hpp>

namespace heddle::detail {

/// A view's elements.
template <class T, class Strides>
struct memory {
  static constexpr kind what = kind::leaf;
  using strides_type = Strides;

  const T* data;
  Strides strides;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return load(n.policy.data, n.policy.strides, p);
  }

  bool operator==(const memory&) const = default;
};

template <class Node>
concept in_memory = requires { typename Node::policy_type::strides_type; };

template <class View>
auto memory_node(const View& v) {
  using value = typename View::value_type;
  return make_node<value>(memory<value, typename View::strides_type>{v.pointer, v.strides},
                          v.shape);
}

template <in_memory Node>
auto leaf_view(const Node& leaf) {
  return make_view(leaf.policy.data, leaf.shape, leaf.policy.strides);
}

template <class T>
struct number {
  static constexpr kind what = kind::leaf;

  by_bits<T> held;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static T value_at(const Node& n, const Point&) {
    return n.policy.held.value;
  }

  bool operator==(const number&) const = default;
};

template <class Node>
concept is_number = std::is_same_v<typename Node::policy_type, number<typename Node::value_type>>;

/// A plain number beside `float`s, which keeps its digits in case they are widened.
struct rounded_number {
  static constexpr kind what = kind::leaf;
  using launched_as = number<float>;

  number<float> rounded;
  number<double> exact;

  bool operator==(const rounded_number&) const = default;
};

inline number<double> widened(const rounded_number& policy) { return policy.exact; }

inline auto rounded_node(float rounded, double exact) {
  return make_node<weak<float>>(rounded_number{{{{rounded}}}, {{{exact}}}}, no_dims{});
}

template <class T>
concept plain_number = element<T> || integer<T> || std::is_same_v<T, long double>;

/// A plain number as an element.
template <plain_number T>
auto plain_value([[maybe_unused]] T value) {
  if constexpr (fixed<T>) {
    constexpr bool small = T::value >= INT32_MIN && T::value <= INT32_MAX;
    return std::conditional_t<small, std::int32_t, index>{T::value};
  } else if constexpr (std::is_enum_v<T>) {
    return +value;
  } else if constexpr (std::is_same_v<T, long double>) {
    return static_cast<double>(value);
  } else if constexpr (half_type<T>) {
    return half_to_float(value);
  } else {
    return value;
  }
}

template <plain_number T>
auto number_node(T value) {
  using type = decltype(plain_value(value));
  return make_node<weak<type>>(number<type>{{{plain_value(value)}}}, no_dims{});
}

/// The coordinate along `A`.
template <char A>
struct coordinate {
  static constexpr kind what = kind::leaf;
  using touched = axis<A>;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node&, const Point& p) {
    return lanewise([](auto x) { return static_cast<typename Node::value_type>(x); }, get<A>(p));
  }

  bool operator==(const coordinate&) const = default;
};

/// An element's number in a packed array. Consecutive numbers are given as a ramp.
template <class Strides>
struct element_number {
  static constexpr kind what = kind::leaf;
  using touched = typename Strides::names;

  Strides strides;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return read(n.policy, p, touched{});
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto read(const element_number& self, [[maybe_unused]] const Point& p,
                                        axes<A...>) {
    const auto number = [&](auto... x) {
      return (
          std::uint64_t{0} + ... +
          (static_cast<std::uint64_t>(x) * static_cast<std::uint64_t>(index(at<A>(self.strides)))));
    };
    if constexpr (((ramp_axis<Point, touched> == A && static_at<Strides, A> == 1) || ...)) {
      return ramp<std::uint64_t, lanes_along<Point, touched>>{number(lane(get<A>(p), 0)...)};
    } else {
      return lanewise(number, get<A>(p)...);
    }
  }

  bool operator==(const element_number&) const = default;
};

/// A leaf that depends on its point only through the offset that its `strides` give.
template <class Node>
concept goes_by_offset =
    in_memory<Node> || std::is_same_v<typename Node::policy_type,
                                      element_number<decltype(Node::policy_type::strides)>>;

/// A small packed array that travels with the expression.
template <class T, int Count, class Strides>
struct table {
  static constexpr kind what = kind::leaf;
  using touched = typename Strides::names;
  using values_type = pack<T, Count>;

  by_bits<values_type> held;
  Strides strides;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    return read(n.policy, p, typename Strides::names{});
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto read(const table& self, [[maybe_unused]] const Point& p,
                                        axes<A...>) {
    // Clamped, so that a dead lane reads some entry too.
    const auto entry = [&](auto... x) {
      const index offset = (index{0} + ... + (widen(x) * at<A>(self.strides)));
      return self.held.value.values[bounded<index>(offset, 0, Count - 1)];
    };
    return lanewise(entry, get<A>(p)...);
  }

  bool operator==(const table&) const = default;
};

/// A table of `double`s beside `float`s, as `rounded_number` is a number.
template <int Count, class Strides>
struct rounded_table {
  static constexpr kind what = kind::leaf;
  using launched_as = table<float, Count, Strides>;
  using touched = typename Strides::names;

  launched_as rounded;
  table<double, Count, Strides> exact;

  bool operator==(const rounded_table&) const = default;
};

template <int Count, class Strides>
table<double, Count, Strides> widened(const rounded_table<Count, Strides>& policy) {
  return policy.exact;
}

template <int Count, class Strides, class Shape>
auto rounded_node(const node<table<double, Count, Strides>, weak<double>, Shape>& exact) {
  const auto& [held, strides] = exact.policy;
  return make_node<weak<float>>(
      rounded_table<Count, Strides>{{{convert_lanes<float>(held.value)}, strides}, exact.policy},
      exact.shape);
}

/// A packed array whose values are part of its type.
template <class Strides, index... Values>
struct constant_table {
  static constexpr kind what = kind::leaf;
  static constexpr bool is_constant = true;
  using touched = typename Strides::names;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node&, const Point& p) {
    return read(p, touched{});
  }

  template <class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto read([[maybe_unused]] const Point& p, axes<A...>) {
    // Choices, since an array with an index that is not constant would go to local memory.
    const auto entry = [](auto... x) {
      auto left = static_cast<std::uint32_t>((index{0} + ... + (widen(x) * static_at<Strides, A>)));
      int found = 0;
      ((found = left-- == 0 ? static_cast<int>(Values) : found), ...);
      return found;
    };
    return lanewise(entry, get<A>(p)...);
  }
  bool operator==(const constant_table&) const = default;
};

/// 1 at every point of its shape.
struct all_ones {
  static constexpr kind what = kind::leaf;
  static constexpr bool is_constant = true;

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static int value_at(const Node&, const Point&) {
    return 1;
  }

  bool operator==(const all_ones&) const = default;
};

template <class Node>
concept is_all_ones = std::is_same_v<typename Node::policy_type, all_ones>;

/// Whether all the values of a node are known to the compiler.
template <class Node>
concept has_constant_values = requires { requires Node::policy_type::is_constant; };

}  // namespace heddle::detail
