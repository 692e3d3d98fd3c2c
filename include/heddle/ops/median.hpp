// `median`, by a network of comparisons that the compiler unrolls.
#pragma once

#include <bit>
#include <heddle/ops/reduce.hpp>

namespace heddle {
namespace detail {

inline constexpr index most_median_terms = 81;

/// Batcher's merge exchange sorts `count` values. `f(low, high)` for each of its comparisons.
template <class F>
constexpr void for_each_exchange(int count, F f) {
  const int top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))) / 2;
  for (int bit = top; bit > 0; bit /= 2) {
    for (int distance = bit, wanted = 0, span = top;; wanted = bit, span /= 2) {
      for (int i = 0; i + distance < count; ++i) {
        if ((i / bit % 2) * bit == wanted) f(i, i + distance);
      }
      if (span == bit) break;
      distance = span - bit;
    }
  }
}

/// The comparisons that the middle of `Count` sorted values depends on, last first.
template <int Count>
struct median_network {
  static constexpr int middle = (Count - 1) / 2;
  static constexpr int most = Count * 12;

  int places[most][2] = {};
  int size = 0;

  constexpr median_network() {
    int all[most][2] = {};
    int count = 0;
    for_each_exchange(Count, [&](int low, int high) {
      all[count][0] = low;
      all[count++][1] = high;
    });
    bool needed[Count] = {};
    needed[middle] = true;
    while (count-- > 0) {
      const auto [low, high] = all[count];
      if (!needed[low] && !needed[high]) continue;
      needed[low] = needed[high] = true;
      places[size][0] = low;
      places[size++][1] = high;
    }
  }
};

template <int Count>
inline constexpr median_network<Count> network_for{};
template <int Count, int Step, int Side>
inline constexpr int exchanged =
    network_for<Count>.places[network_for<Count>.size - 1 - Step][Side];
template <int Count>
inline constexpr int exchange_count = network_for<Count>.size;

/// Both results of a comparison with NaN are NaN, and every term has a way to the middle.
template <class T>
HEDDLE_DETAIL_INLINE void put_in_order(T& low, T& high) {
  const T least = extremum<false>{}(low, high);
  high = extremum<true>{}(low, high);
  low = least;
}

/// Whether one instruction compares two such values with two others.
template <class T>
inline constexpr bool compares_in_pairs =
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    std::is_integral_v<T> && sizeof(T) <= 2;
#else
    false;
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
template <class T>
struct paired {
  unsigned bits;

  HEDDLE_DETAIL_INLINE static paired of(int low, int high) {
    return {__byte_perm(low, high, 0x5410)};
  }
  HEDDLE_DETAIL_INLINE T half(int i) const {
    return static_cast<T>(static_cast<std::uint16_t>(bits >> (16 * i)));
  }
};

template <class T>
HEDDLE_DETAIL_INLINE void put_in_order(paired<T>& low, paired<T>& high) {
  constexpr bool has_sign = std::is_signed_v<T>;
  const unsigned least = has_sign ? __vmins2(low.bits, high.bits) : __vminu2(low.bits, high.bits);
  high.bits = has_sign ? __vmaxs2(low.bits, high.bits) : __vmaxu2(low.bits, high.bits);
  low.bits = least;
}
#else
template <class T>
struct paired;
#endif

template <class Extents>
struct middle_term {
  static constexpr kind what = kind::axis_window;
  static constexpr bool blends = true;
  static constexpr bool sorts_terms = true;
  static constexpr int count = static_stride<Extents>(-1);
  using summed = typename Extents::names;
  using touched = summed;

  template <char A>
  HEDDLE_DETAIL_INLINE static auto taps(axis<A>) {
    return constant<static_at<Extents, A>>{};
  }

  /// Each lane keeps its terms in registers.
  static constexpr int most_lanes(char) { return count <= 12 ? 4 : 1 + int{count <= 25}; }

  template <class Node, class Point>
  HEDDLE_DETAIL_INLINE static auto value_at(const Node& n, const Point& p) {
    using terms = decltype(convert_lanes<total_type<Node>>(evaluate_first(n, p, summed{})));
    terms all[count];
    int next = 0;
    for_each_term<Extents>(p, summed{}, [&](const auto& q) {
      all[next++] = convert_lanes<total_type<Node>>(evaluate(nth<0>(n.children), q));
    });
    using value = typename Node::value_type;
    constexpr int lanes = lanes_of<terms>;
    if constexpr (compares_in_pairs<value> && lanes > 1) {
      // Half the lanes apart, so that the windows of neighbours share their pairs.
      constexpr int half = (lanes + 1) / 2;
      pack<value, lanes> result;
      HEDDLE_DETAIL_UNROLL
      for (int i = 0; i < half; ++i) {
        const int other = lesser(i + half, lanes - 1);
        const auto two = middle_of(
            [&](int k) { return paired<value>::of(all[k].values[i], all[k].values[other]); });
        result.values[other] = two.half(1);
        result.values[i] = two.half(0);
      }
      return result;
    } else {
      return lanewise(
          [&](int i) { return convert<value>(middle_of([&](int k) { return lane(all[k], i); })); },
          std::conditional_t<lanes == 0, int, ramp<int, lanes>>{});
    }
  }

  template <class Term>
  HEDDLE_DETAIL_INLINE static auto middle_of(const Term& term) {
    decltype(term(0)) own[count];
    HEDDLE_DETAIL_UNROLL
    for (int k = 0; k < count; ++k) own[k] = term(k);
    sort_middle(own, std::make_integer_sequence<int, exchange_count<count>>{});
    return own[(count - 1) / 2];
  }

  template <class Node, class Point, char... A>
  HEDDLE_DETAIL_INLINE static auto evaluate_first(const Node& n, const Point& p, axes<A...>) {
    return evaluate(nth<0>(n.children), with(p, put<A>(typename Point::index_type{0})...));
  }

  /// A list, since clang nests a fold expression only 256 deep.
  template <class T, int... Step>
  HEDDLE_DETAIL_INLINE static void sort_middle([[maybe_unused]] T (&x)[count],
                                               std::integer_sequence<int, Step...>) {
    [[maybe_unused]] const bool done[] = {
        true, (put_in_order(x[exchanged<count, Step, 0>], x[exchanged<count, Step, 1>]), true)...};
  }

  bool operator==(const middle_term&) const = default;
};

template <class Extents>
inline constexpr int terms_in_place<middle_term<Extents>> = middle_term<Extents>::count;

template <class Extents>
auto adjoint(middle_term<Extents>, auto, const auto& dy, const auto& y, const auto& x) {
  return shared_among_ties<typename Extents::names>(dy, y, x);
}

template <class Axes, class X>
consteval bool has_few_terms() {
  if constexpr (finds<Axes, X>::all) {
    using extents = decltype(arrange<Axes>(shape_type_of<X>{}));
    constexpr bool few = all_fixed<extents> && static_stride<extents>(-1) >= 1 &&
                         static_stride<extents>(-1) <= most_median_terms;
    static_assert(
        few,
        "heddle::median: its axes need constant extents, such as 5_c, with 1 to 81 terms in all");
    return few;
  } else {
    return false;
  }
}

}  // namespace detail

/// The middle element, or the lower of two, or NaN if there is one. Equal elements share the
/// gradient.
template <detail::literal Axes = "", detail::shaped X>
auto median(X&& x) {
  using namespace detail;
  using names = reduced_in<Axes, X>;
  return compose<has_few_terms<names, X>()>(
      []<class Root>(const Root& root) {
        using extents = decltype(arrange<common<typename Root::names, names>>(root.shape));
        return make_node<typename Root::operand_type>(
            middle_term<extents>{}, arrange<without<typename Root::names, names>>(root.shape),
            root);
      },
      std::forward<X>(x));
}

}  // namespace heddle
