// `argmax` and `argmin`: where the first extreme lies. A NaN counts as the extreme for both.
#pragma once

#include <heddle/core/rounded.hpp>
#include <heddle/ops/call.hpp>
#include <heddle/ops/classify.hpp>
#include <heddle/ops/let.hpp>
#include <heddle/ops/reduce.hpp>

namespace heddle {
namespace detail {

/// Each term's number, as if the axes were merged in this order.
template <class Shape>
auto term_position(axes<>, const Shape&) {
  return as_expression(std::int32_t{0});
}

template <char First, char... Rest, class Shape>
auto term_position(axes<First, Rest...>, const Shape& shape) {
  const auto along =
      make_expression(make_node<std::int32_t>(coordinate<First>{}, arrange<axis<First>>(shape)));
  if constexpr (sizeof...(Rest) == 0) {
    return along;
  } else {
    const index stride = element_count("argmax", arrange<axes<Rest...>>(shape));
    return (along * static_cast<std::int32_t>(stride)) + term_position(axes<Rest...>{}, shape);
  }
}

template <class Extents>
void check_positions(const char* operation, const Extents& extents) {
  using names = typename Extents::names;
  require_terms(operation, names{}, extents);
  if (const index count = element_count(operation, extents); count > INT32_MAX) {
    fail(operation, "the axes \"", &names::letters[0], "\" have ", count,
         " terms, but the most is ", INT32_MAX);
  }
}

/// A number of 16 bits or fewer leaves this many of 32 for its position.
inline constexpr unsigned short_position_bits = 13;

template <class Key>
inline constexpr std::uint32_t position_mask =
    sizeof(Key) == 4 ? (1U << short_position_bits) - 1 : UINT32_MAX;

/// A number of 32 bits or fewer and its position, as one key. The better number has the larger key,
/// and of equal numbers the earlier one does.
template <bool Largest, class Key>
struct ranking_key {
  template <class T>
  HEDDLE_DETAIL_INLINE Key operator()(const T& x, std::int32_t place) const {
    static_assert(sizeof(Key) == 8 || sizeof(T) <= 2);
    const auto high = static_cast<std::make_unsigned_t<Key>>(rank(convert<arithmetic_type<T>>(x)));
    const std::uint32_t low = ~static_cast<std::uint32_t>(place) & position_mask<Key>;
    if constexpr (sizeof(Key) == 8) {
      return static_cast<Key>((high << 32U) | low);
    } else if constexpr (half_type<T>) {
      return static_cast<Key>((high & ~position_mask<Key>) | low);
    } else {
      return static_cast<Key>((high << short_position_bits) | low);
    }
  }

  HEDDLE_DETAIL_INLINE static std::int32_t rank(std::int32_t x) { return Largest ? x : ~x; }

  HEDDLE_DETAIL_INLINE static std::int32_t rank(std::uint32_t x) {
    return rank(static_cast<std::int32_t>(x ^ 0x80000000U));
  }

  /// The bits of a magnitude are in its order. Adding 0 makes both zeros one, and on a GPU gives
  /// every NaN the bits of INT32_MAX.
  HEDDLE_DETAIL_INLINE static std::int32_t rank(float x) {
#ifndef __CUDA_ARCH__
    if (is_nan(x)) return INT32_MAX;
#endif
    const auto bits = same_bits<std::int32_t>(rounded_sum(Largest ? x : -x, 0.0F));
    return bits < 0 ? bits ^ INT32_MAX : bits;
  }

  bool operator==(const ranking_key&) const = default;
};

/// The key has no room for a `double`, and must not ask for one because it is a wide integer.
template <bool Largest, class Key>
inline constexpr wish wish_of<elementwise<ranking_key<Largest, Key>>> = wish::narrow;

struct position_in_key {
  template <class Key>
  HEDDLE_DETAIL_INLINE std::int32_t operator()(Key key) const {
    return static_cast<std::int32_t>(~static_cast<std::uint32_t>(key) & position_mask<Key>);
  }

  bool operator==(const position_in_key&) const = default;
};

template <class Root, class Axes,
          index Terms = static_stride<decltype(arrange<Axes>(std::declval<Root>().shape))>(-1)>
using key_type = std::conditional_t<sizeof(typename Root::value_type) <= 2 && Terms != dynamic &&
                                        Terms <= index{1} << short_position_bits,
                                    std::int32_t, std::int64_t>;

/// Whether a tree, or a list of bindings, reads a view of integers of 32 bits or more.
template <class T>
inline constexpr bool reads_wide_integers = false;
template <class Policy, class Value, class Shape, class... Children>
inline constexpr bool reads_wide_integers<node<Policy, Value, Shape, Children...>> =
    (in_memory<node<Policy, Value, Shape, Children...>> && wide_integer<Value>) ||
    (reads_wide_integers<Children> || ...);
template <class Places, class... Bindings>
inline constexpr bool reads_wide_integers<members<Places, Bindings...>> =
    (reads_wide_integers<typename Bindings::node_type> || ...);

/// Whether an expression's values may have 64 bits when they are compared. Those of a `float` that
/// is made from wide integers do; see core/precision.hpp.
template <class Root, class Bindings>
inline constexpr bool compares_wide =
    sizeof(typename Root::value_type) == 8 ||
    (std::is_same_v<typename Root::value_type, float> && !has_own_precision<Root> &&
     (reads_wide_integers<Root> || reads_wide_integers<Bindings>));

/// For values that leave a key no room: the extreme first, and then the least position that has it.
template <bool Largest, class Axes>
struct first_match_over {
  template <class X>
  auto operator()(const X& x) const {
    const auto terms = make_expression(annotated<note::exact>(x.root));
    const auto best = under_name<'m'>(make_expression(
        reduction_node<typename X::root_type::operand_type, seeking<Largest>, Axes>(x.root)));
    const auto places = heddle::where(terms == best || heddle::isnan(terms),
                                      term_position(Axes{}, x.root.shape), INT32_MAX);
    return make_expression(reduction_node<std::int32_t, seeking<false>, Axes>(places.root),
                           places.bindings);
  }
};

template <bool Largest, class Axes, class X>
auto position_of_extreme([[maybe_unused]] const char* operation, [[maybe_unused]] X&& x) {
  if constexpr (finds<Axes, X>::all) {
    const auto& e = as_expression(std::forward<X>(x));
    check_positions(operation, arrange<Axes>(e.root.shape));
    if constexpr (compares_wide<decltype(e.root), decltype(e.bindings)>) {
      return call_if<true>(first_match_over<Largest, Axes>{}, e);
    } else {
      return compose(
          [&]<class Root>(const Root& root) {
            using key = key_type<Root, Axes>;
            const auto keys = elementwise_node<key>(operation, ranking_key<Largest, key>{}, root,
                                                    term_position(Axes{}, root.shape).root);
            return elementwise_node<std::int32_t>(operation, position_in_key{},
                                                  reduction_node<key, seeking<true>, Axes>(keys));
          },
          e);
    }
  } else {
    return mistaken_expression<X>();
  }
}

}  // namespace detail

/// The position of the first largest element, or of the first NaN, as `int32_t`. Several axes count
/// as merged in the order named.
template <detail::literal Axes = "", detail::shaped X>
auto argmax(X&& x) {
  using names = detail::reduced_in<Axes, X>;
  return detail::position_of_extreme<true, names>("argmax", std::forward<X>(x));
}

/// The same for the first smallest element.
template <detail::literal Axes = "", detail::shaped X>
auto argmin(X&& x) {
  using names = detail::reduced_in<Axes, X>;
  return detail::position_of_extreme<false, names>("argmin", std::forward<X>(x));
}

}  // namespace heddle
