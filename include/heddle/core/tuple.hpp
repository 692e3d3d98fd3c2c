// A flat tuple that device code can read, which `std::tuple` is not.
#pragma once

#include <cstddef>
#include <heddle/core/config.hpp>
#include <type_traits>
#include <utility>

namespace heddle::detail {

template <std::size_t I, class T>
struct member {
  T value;

  bool operator==(const member&) const = default;
};

template <class Indices, class... T>
struct members;
template <std::size_t... I, class... T>
struct members<std::index_sequence<I...>, T...> : member<I, T>... {
  static constexpr int count = sizeof...(T);

  bool operator==(const members&) const = default;
};

// Every tree ends in this tuple, and its array of bytes exempts whatever contains it from
// type-based alias analysis. Without that, g++ 12 and 13 at -O2 lose stores when two temporaries
// that begin alike, such as a list of bindings and a longer one, take turns in one stack slot.
template <>
struct members<std::index_sequence<>> {
  static constexpr int count = 0;
  unsigned char untyped[1] = {};

  bool operator==(const members&) const = default;
};

// The sizes that nest deeply have no base classes. For each `const` variable nvcc walks the members
// of its type, and those of a base class twice: exponential time in the depth of a tree.
template <class A>
struct members<std::index_sequence<0>, A> {
  static constexpr int count = 1;
  member<0, A> first;

  bool operator==(const members&) const = default;
};

template <class A, class B>
struct members<std::index_sequence<0, 1>, A, B> {
  static constexpr int count = 2;
  member<0, A> first;
  member<1, B> second;

  bool operator==(const members&) const = default;
};

template <class A, class B, class C>
struct members<std::index_sequence<0, 1, 2>, A, B, C> {
  static constexpr int count = 3;
  member<0, A> first;
  member<1, B> second;
  member<2, C> third;

  bool operator==(const members&) const = default;
};

template <class... T>
using tuple = members<std::index_sequence_for<T...>, T...>;

template <class... T>
constexpr tuple<T...> tuple_of(const T&... values) {
  return {{values}...};
}

template <std::size_t I, class T>
HEDDLE_DETAIL_INLINE constexpr const T& nth(const member<I, T>& from) {
  return from.value;
}

template <std::size_t I, class T>
HEDDLE_DETAIL_INLINE constexpr T& nth(member<I, T>& from) {
  return from.value;
}

template <std::size_t I, class Tuple>
  requires(std::remove_reference_t<Tuple>::count <= 3)
HEDDLE_DETAIL_INLINE constexpr auto& nth(Tuple&& from) {
  if constexpr (I == 0) {
    return from.first.value;
  } else if constexpr (I == 1) {
    return from.second.value;
  } else {
    static_assert(I == 2);
    return from.third.value;
  }
}

template <std::size_t I, class Tuple>
struct nth_member {
  using type = std::remove_cvref_t<decltype(nth<I>(std::declval<const Tuple&>()))>;
};

template <std::size_t I, class Tuple>
using nth_type = typename nth_member<I, Tuple>::type;

template <int I>
using ordinal = std::integral_constant<int, I>;

/// `f(ordinal<0>{}, ..., ordinal<Count - 1>{})`.
template <int Count, class F>
constexpr decltype(auto) with_ordinals(F&& f) {
  return [&]<int... I>(std::integer_sequence<int, I...>) -> decltype(auto) {
    return f(ordinal<I>{}...);
  }(std::make_integer_sequence<int, Count>{});
}

template <class F, int... I>
constexpr void for_each_of([[maybe_unused]] F& f, std::integer_sequence<int, I...>) {
  (f(ordinal<I>{}), ...);
}

/// `f(ordinal<I>{})` for each I below `Count`, in order. Walks of trees recurse through this, and
/// compilers limit how deeply calls nest, so it takes few.
template <int Count, class F>
constexpr void for_each_ordinal(F&& f) {
  for_each_of(f, std::make_integer_sequence<int, Count>{});
}

template <std::size_t... I, class... T, class F>
void for_each_member([[maybe_unused]] const members<std::index_sequence<I...>, T...>& all,
                     [[maybe_unused]] const F& f) {
  (f(nth<I>(all)), ...);
}

}  // namespace heddle::detail
