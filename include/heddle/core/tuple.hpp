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

/// `f(ordinal<I>{})` for each I below `Count`, in order.
template <int Count, class F>
constexpr void for_each_ordinal([[maybe_unused]] F&& f) {
  with_ordinals<Count>([&](auto... i) { (f(i), ...); });
}

}  // namespace heddle::detail
